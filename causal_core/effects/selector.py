"""Selection on a whole table: which terms to consider, and on which scale.

All rules are too many to put in one regression. So each round screens them against the residuals, and selects among
the levers, the rules kept so far and the best of the screen.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..adjustment.controls import Controls
from ..rules.weighted import sum_by_rule
from ..runtime.shards import Shards
from ..table.batch import Response
from .products import Products, products_of
from .regression import (
    LOGIT,
    Fit,
    Link,
    Regression,
    fit_all,
)
from .selection import Selection, Terms
from .terms import Condition, Term, Vocabulary

MOST_VARIABLES = 400  # of whole levers in one regression
CANDIDATES = 16  # rules from each screen
ROUNDS, REFITS = 8, 3
PROMISING = 0.25  # of the χ² that a rule needs. The screen understates a rule that goes along with its levers.
MANY_LEVERS = 4  # so many may all but add up to the outcome, and yet only stand in for some rules
LEAST_COMPLETE = 0.2  # the share of the rows that must have the columns of the kept rules
Level = Callable[[Term], float]
Only = tuple[Condition, ...]  # which lines enter


@dataclass(frozen=True)
class Candidates:
    """The rules that may be chosen."""

    rules: np.ndarray
    sizes: np.ndarray  # n₁n₀/n of each, to which the variance of its score is about proportional
    needed: np.ndarray  # the χ² of each


class Chosen(NamedTuple):
    terms: Terms
    selection: Selection  # on the plain scale


class Selector:
    """It remembers its passes over the table, so that another δ seldom needs a new one."""

    def __init__(
        self,
        table: Callable[[frozenset[int]], Shards],
        controls: Controls,
        outcome: Response,
        vocabulary: Vocabulary,
        other_scale: Link | None,
    ) -> None:
        """`table` gives lines that serve any regression on some levers."""
        self._table, self.vocabulary, self.other_scale = table, vocabulary, other_scale
        self._base = Regression(controls, (), outcome)
        self._known: dict[Any, Any] = {}

    @property
    def batches(self) -> Shards:
        return self._batches_for(self.vocabulary.levers, ())

    def _batches_for(self, terms: Iterable[Term], only: Only) -> Shards:
        in_terms = (lever for term in terms for lever in term.levers)
        return self._table(frozenset([*in_terms, *(lever for one in only for lever, _ in one.codes)]))

    def _remember(self, compute: Callable[..., Any], *arguments: Any) -> Any:
        key = (compute.__name__, *arguments)
        if key not in self._known:
            self._known[key] = compute(*arguments)
        return self._known[key]

    def choose(self, candidates: Candidates, level: Level) -> Chosen:
        """Where a rule's column is missing, its parts and proxies stand in for it. So those rows are left out."""
        required: list[int] = []
        while True:
            only = (self.vocabulary.present(required),) if required else ()
            chosen = self._on_plain_scale(candidates, level, only)
            more = sorted({*required, *self.vocabulary.with_gaps(term for term in chosen.terms if term.is_rule)})
            if more == required or self.vocabulary.share_present(more) < LEAST_COMPLETE:
                break
            required = more
        if self.other_scale and _rules_in(chosen.terms):
            chosen = chosen._replace(terms=min(chosen.terms, self._on_other_scale(chosen, level, only), key=_rules_in))
        fits, levers = chosen.selection.fits, len(chosen.terms) - _rules_in(chosen.terms)
        if len(candidates.rules) and levers >= MANY_LEVERS and fits.residual(chosen.terms) < fits.total / 2:
            return self._or_rules_alone(chosen, candidates, level, only)
        return chosen

    def _on_plain_scale(self, candidates: Candidates, level: Level, only: Only) -> Chosen:
        levers = self._levers(level, only)
        products = self.products(levers, only)
        # A yes/no outcome's variance is taken under the hypothesis: fits that are nearly perfect have none left.
        dispersion = products.fits.variance(frozenset() if self.other_scale is LOGIT else levers)
        selection = Selection.of(products.fits, dispersion, level)
        terms, fitted = selection.best(), levers
        if not len(candidates.rules):
            return Chosen(terms, selection)
        alone = self._screen(products, frozenset(), only)[candidates.rules]
        for _ in range(ROUNDS):
            left = self._screen(products, fitted, only)[candidates.rules]
            if not (promising := self._promising(candidates, left, alone, dispersion)):
                break
            kept = {self.vocabulary.rule(rule) for term in terms if term.is_rule for rule in self._mirrors(term.rule)}
            products = self.products(levers | terms | kept | promising | self.vocabulary.parts(promising), only)
            selection, before = Selection.of(products.fits, dispersion, level), terms
            terms = min(selection.improved(before), selection.best(), key=lambda some: round(selection.cost(some), 3))
            if terms == before or not _rules_in(terms):
                break
            fitted = terms
        return Chosen(terms, selection)

    def _or_rules_alone(self, first: Chosen, candidates: Candidates, level: Level, only: Only) -> Chosen:
        """Start again from nothing, with rules that raise the outcome, and keep the cheaper set."""
        terms: Terms = frozenset()
        selection, products = first.selection, self.products(frozenset(first.selection.fits.degrees), only)
        levers = frozenset(term for term in selection.penalties if not term.is_rule)
        for _ in range(ROUNDS):
            left = np.maximum(self._screen(products, terms, only)[candidates.rules], 0)
            promising = self._promising(candidates, left, left, selection.dispersion)
            products = self.products(levers | first.terms | terms | promising, only)
            selection, before = Selection.of(products.fits, selection.dispersion, level), terms
            terms = selection.with_raising_rules(terms)
            if terms == before or selection.penalty(terms) > 2 * selection.penalty(first.terms):
                break
        if selection.cost(terms) > selection.cost(first.terms) + selection.penalty(first.terms):
            return first

        def cost(some: Terms) -> float:
            on_logit = self.other_scale is LOGIT
            return self._deviance(some, only) + selection.penalty(some) if on_logit else selection.cost(some)

        return Chosen(min(first.terms, terms, key=cost), selection)

    def _mirrors(self, rule: int) -> np.ndarray:
        return self.vocabulary.language.mirror_images(rule)

    def _promising(self, candidates: Candidates, left: np.ndarray, alone: np.ndarray, dispersion: float) -> Terms:
        """The best rules for what is `left`. Each brings the rule on its columns that does best `alone`."""
        language, sizes = self.vocabulary.language, np.maximum(candidates.sizes, 1e-300)
        merit, own_merit = left**2 / sizes / dispersion / candidates.needed, alone / np.sqrt(sizes)
        best = np.argsort(-merit.round(6), kind="stable")[:CANDIDATES]
        best = best[merit[best] > PROMISING]
        blocks = language.block_of[candidates.rules]
        places = set(best.tolist())
        for block in np.unique(blocks[best]):
            siblings = np.flatnonzero(blocks == block)
            places |= {siblings[own_merit[siblings].round(6).argmax()], siblings[own_merit[siblings].round(6).argmin()]}
        return frozenset(self.vocabulary.rule(candidates.rules[place]) for place in places)

    def _levers(self, level: Level, only: Only) -> Terms:
        """All of them or, of too many, those with the most to say about what the best of the others leave."""
        vocabulary, room = self.vocabulary, min(MOST_VARIABLES, self.vocabulary.rows / 4)
        if sum(term.size for term in vocabulary.levers) <= room:
            return frozenset(vocabulary.levers)
        singles = np.flatnonzero(vocabulary.language.lengths == 1)
        owners = vocabulary.language.terms.column[vocabulary.language.rules[singles, -1]]
        levers: Terms = frozenset()
        for _ in range(2):
            products = self.products(levers, only)
            levers = Selection.of(products.fits, products.fits.variance(levers), level).best()
            scores = self._screen(products, levers, only)[singles] ** 2 / np.maximum(vocabulary.sizes[singles], 1e-300)
            for owner in owners[np.argsort(-scores, kind="stable")]:
                if not levers or sum(term.size for term in levers | {vocabulary.levers[owner]}) <= room:
                    levers |= {vocabulary.levers[owner]}
        return levers

    def _on_other_scale(self, chosen: Chosen, level: Level, only: Only) -> Terms:
        """Select again on the quadratic expansion at each fit, and keep the set whose true cost is least."""
        terms = self.vocabulary.parts(chosen.terms).intersection(chosen.selection.penalties)
        pool = terms | {term for term in chosen.selection.penalties if self.vocabulary.parts([term]) <= terms}
        dispersion, tried = self.products(pool, only, terms).dispersion, [chosen.terms]
        while terms not in tried and len(tried) <= REFITS:
            tried.append(terms)
            terms = Selection.of(self.products(pool, only, terms).fits, dispersion, level).improved(terms)
        return min(tried, key=lambda some: self._deviance(some, only) / dispersion + chosen.selection.penalty(some))

    def _deviance(self, terms: Terms, only: Only) -> float:
        return self._remember(self._fit, terms, only)[1]

    def _fit(self, terms: Terms, only: Only) -> tuple[Fit, float]:
        assert self.other_scale
        variables: tuple[Response, ...] = (*sorted(terms), *self.vocabulary.gaps(terms))
        (fitted,) = fit_all(
            self._batches_for(terms, only), [replace(self._base, terms=variables, link=self.other_scale, only=only)]
        )
        return fitted.fit.moved(fitted.step, 1), fitted.deviance - fitted.step.fitted_squares[0]

    def products(self, terms: Terms, only: Only = (), at: Terms | None = None) -> Products:
        """With `at`, on the other scale, expanded at the fit of those terms."""
        return self._remember(self._products, terms, only, at)

    def _products(self, terms: Terms, only: Only, at: Terms | None) -> Products:
        regression = replace(self._base, terms=self.vocabulary.gaps(terms), only=only)
        return products_of(
            self._batches_for(terms, only),
            regression,
            terms,
            None if at is None else self._remember(self._fit, at, only)[0],
        )

    def _screen(self, products: Products, terms: Terms, only: Only) -> np.ndarray:
        """Each rule's score: the sum, over its rows, of the residuals of the outcome on the terms."""
        key, language = ("screen", terms, products.regression.terms, only), self.vocabulary.language
        if key not in self._known:
            residuals = products.parts(terms, residual_only=True)
            scores, _ = sum_by_rule(self.batches, language, np.arange(language.size), residuals)
            self._known[key] = scores[:, 0].astype(np.float32)
        return self._known[key]


def _rules_in(terms: Terms) -> int:
    return sum(term.is_rule for term in terms)
