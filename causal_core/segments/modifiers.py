"""How the effect of one action varies with the traits.

Let a be the action less its propensity, and r the outcome's residual on the controls and the action. Then r / a, with
weights a², is a number whose mean in any group is that group's effect less the overall one (the R-learner of Nie and
Wager, 2021). Rules on the traits are selected for it as for any outcome. Each is then tested as a comparison.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from ..adjustment.choose import Adjustment
from ..adjustment.controls import NO_CONTROLS, Controls
from ..effects.comparison import Estimate, Residuals
from ..effects.levels import Contrast
from ..effects.products import products_of
from ..effects.regression import LINES_AT_ONCE, LOGIT, Lines, Regression
from ..effects.selection import Selection, Terms
from ..effects.selector import CANDIDATES, PROMISING, ROUNDS
from ..effects.study import Question, Study
from ..effects.terms import Condition, Term, Vocabulary
from ..result.effects import Effect
from ..rules.weighted import sum_by_rule
from ..runtime.threads import slices
from ..table.batch import Batch, Response, own_value
from .halves import Half

SECOND_TRIES = 3  # times that other rules may take the place of those that failed their test
# A segment is untestable if it has under 1 / SLIVER of the comparisons that its size promises, and that is no chance.
SLIVER, LEAST_EXPECTED, MOST_UNTESTABLE = 30, 10, 3


@dataclass(frozen=True, kw_only=True)
class Scored(Batch):
    """Lines with what the fit of one comparison on the whole table says of them. It is 0 for those of other levels."""

    treated: np.ndarray
    contrast: np.ndarray  # a
    residual: np.ndarray  # r
    scores: np.ndarray  # the logit of the propensity, and the outcome to expect without the action


class Modifier(NamedTuple):
    rule: Term
    difference: Effect


@dataclass(frozen=True)
class _Beside(Term):
    """What a rule's test holds fixed. Equal terms share their values, so it must differ from the rule itself."""

    held: tuple[Condition, ...]


@dataclass(frozen=True)
class Modifiers:
    """Within a segment, the two scores stand for all the controls, which may be too many to fit there."""

    whole: Study
    vocabulary: Vocabulary  # of the traits
    adjustment: Adjustment  # its batches are `Scored`
    contrast: Contrast
    estimate: Estimate

    @staticmethod
    def of(whole: Study, vocabulary: Vocabulary, adjustment: Adjustment, contrast: Contrast) -> Modifiers | None:
        """None if the contrast is untestable."""
        (estimate,) = whole.estimates([Question(contrast, whole.confounders)])
        if not estimate.testable:
            return None
        full = adjustment.controls[whole.outcome]
        leverage = full.leverage + len(estimate.fitted.step.whitener) / estimate.rows
        controls = {whole.outcome: Controls(full.groups, _scores, 2, leverage)}
        batches = adjustment.batches.map(partial(_scored, estimate, whole.response))
        return Modifiers(whole, vocabulary, replace(adjustment, batches=batches, controls=controls), contrast, estimate)

    def on(self, half: Half) -> Modifiers:
        return replace(self, adjustment=replace(self.adjustment, batches=self.adjustment.batches.map(half.of)))

    @cached_property
    def _study(self) -> Study:
        whole = self.whole
        return Study(whole.table, whole.target, whole.outcome, self.vocabulary, lambda _: self.adjustment)

    def within(self, groups: Sequence[tuple[Condition, ...]], tests: float, delta: float) -> list[Effect]:
        """The effect among the rows that meet each group's conditions."""
        questions = [Question(self.contrast, only=conditions) for conditions in groups]
        return self._study.effects(questions, [tests] * len(groups), delta)

    def _sums(self, outside: tuple[Condition, ...] = ()) -> tuple[np.ndarray, np.ndarray]:
        language = self.vocabulary.language
        return sum_by_rule(self.adjustment.batches, language, np.arange(language.size), partial(_sizes, outside))

    @cached_property
    def _all_sums(self) -> tuple[np.ndarray, np.ndarray]:
        return self._sums()

    def untestable(self, min_support: float) -> list[Term]:
        """The largest segments in which the action, or the baseline, is all but never seen."""
        vocabulary, found = self.vocabulary, list[Term]()
        rows, usual = self.whole.table.rows, self.estimate.information / self.whole.table.rows
        while len(found) < MOST_UNTESTABLE:
            outside = tuple(replace(Condition.of_rule(vocabulary.language, one.rule), negated=True) for one in found)
            size, _, *arms = (self._sums(outside) if found else self._all_sums)[0].T
            lacking = (usual * size - SLIVER * np.minimum(*arms)) * (size >= min_support * rows)
            if lacking.max() < LEAST_EXPECTED:
                break
            found.append(vocabulary.rule(int(np.argmax(lacking >= 0.99 * lacking.max()))))  # the shortest comes first
        return found

    def find(self, tests: np.ndarray, delta: float, min_support: float) -> list[Modifier]:
        """`tests` is what δ is divided by for each rule. Selection only proposes: each rule must pass its test."""
        selection, terms = self._select(delta / tests, min_support)
        tries = 0
        while rules := sorted(terms):
            questions = [self._beside(rule, terms - {rule}) for rule in rules]
            differences = self._study.effects(questions, [tests[rule.rule] for rule in rules], delta)
            found = sorted(map(Modifier, rules, differences, strict=True), key=lambda one: one.difference.strength)
            if not (failed := [one.rule for one in found if not one.difference.significant]):
                return [self._facing_the_effect(one) for one in reversed(found)]
            weakest, tries = failed[: (len(failed) + 1) // 2], tries + 1
            allowed = set(selection.penalties if tries <= SECOND_TRIES else terms).difference(weakest)
            selection = replace(selection, penalties={term: selection.penalties[term] for term in sorted(allowed)})
            terms = selection.improved(terms)
        return []

    def _select(self, levels: np.ndarray, min_support: float) -> tuple[Selection, Terms]:
        """Each round screens all rules against what the chosen ones leave, and selects among the best."""
        vocabulary, (inside, present) = self.vocabulary, self._all_sums
        smaller = np.minimum(inside, present - inside)
        enough = smaller[:, 0] >= min_support * self.adjustment.batches.total(_rows, light=True) * (1 - 1e-12)
        rules = np.flatnonzero(enough & (smaller.min(axis=1) > 1e-6))
        sizes = inside[rules, 1] * (1 - inside[rules, 1] / present[rules, 1])
        distinct, nth = np.unique(levels[rules], return_inverse=True)
        batches = self.adjustment.batches.map(_as_outcome)
        products_for = partial(products_of, batches, Regression(NO_CONTROLS, (), own_value))
        terms = pool = Terms()
        products = products_for(pool)
        # The overall effect's variance allows for weights. Within units, though, segments may be known far better.
        dispersion = max(self.estimate.error**2 * self.estimate.information, 1e-6 * products.fits.variance(pool))
        dispersion = min(dispersion, products.fits.variance(pool)) if self.whole.table.units else dispersion
        selection = Selection(products.fits, dispersion, {})
        for _ in range(ROUNDS * bool(len(rules))):
            residuals = products.parts(terms, residual_only=True)
            scores = sum_by_rule(batches, vocabulary.language, rules, residuals)[0][:, 0]
            merit = scores**2 / sizes / dispersion / chdtri(1, distinct)[nth]
            best = np.argsort(-merit.round(6), kind="stable")[:CANDIDATES]
            if merit[best[0]] < PROMISING:
                break
            pool |= {vocabulary.rule(rule) for rule in np.intersect1d(self._relatives(rules[best]), rules)}
            products, before = products_for(pool), terms
            selection = Selection.of(products.fits, dispersion, lambda term: levels[term.rule])
            terms = min(selection.improved(before), selection.best(), key=lambda some: round(selection.cost(some), 3))
            if terms == before:
                break
        return selection, terms

    def _relatives(self, rules: np.ndarray) -> np.ndarray:
        """The rules, their conditions alone, and the mirror images of the best: a simpler set may fit as well."""
        language = self.vocabulary.language
        alone = np.flatnonzero((language.widths == 1) & np.isin(language.rules[:, -1], language.rules[rules]))
        return np.concatenate([rules, alone, language.mirror_images(rules[0])])

    def _beside(self, rule: Term, others: Terms) -> Question:
        """Does the action do more where the rule holds, once each of the others has an effect of its own?"""
        vocabulary, action = self.vocabulary, self.contrast.group
        own = Condition.of_rule(vocabulary.language, rule.rule)
        held = [*(Condition.of_rule(vocabulary.language, one.rule) for one in sorted(others)), Condition(())]
        held += vocabulary.gaps([rule, *others])
        terms = (_Beside(rule.rule, (), 3 + 4 * len(held), partial(_modified, own, held), tuple(held)),)
        text = vocabulary.language.texts[rule.rule].as_py()
        contrast = Contrast(text, "elsewhere", Condition((*action.codes, *own.codes)), self.contrast.among)
        return Question(contrast, terms=terms, linear=True)

    def _facing_the_effect(self, found: Modifier) -> Modifier:
        """Of a condition and its opposite, the one where the action does more."""
        vocabulary, difference = self.vocabulary, found.difference
        mirrors = vocabulary.language.mirror_images(found.rule.rule)
        if len(found.rule.levers) > 1 or len(mirrors) != 2 or difference.effect * self.estimate.effect >= 0:
            return found
        mirror = int(mirrors.sum() - found.rule.rule)
        text = vocabulary.language.texts[mirror].as_py()
        return Modifier(vocabulary.rule(mirror), replace(difference.of_other_value(), rule=text))


def _scored(estimate: Estimate, outcome: Response, _: int, batch: Batch) -> Scored:
    parts = []
    for part in slices(len(batch), LINES_AT_ONCE):
        left = Residuals(estimate.fitted, outcome, Lines(batch.take(part)))
        residual = left.of_outcome - estimate.effect * left.of_treatment
        untreated = left.outcome - residual - estimate.effect * left.treated
        values = [left.treated, left.contrast, residual, LOGIT.score(np.clip(left.propensity, 1e-6, 1 - 1e-6))]
        parts.append(left.frame.spread(np.array([*values, untreated])))
    scored = np.hstack(parts)
    return Scored(**vars(batch), treated=scored[0], contrast=scored[1], residual=scored[2], scores=scored[3:])


def _scores(batch: Batch) -> np.ndarray:
    assert isinstance(batch, Scored)
    return batch.scores


def _rows(batch: Batch) -> float:
    return batch.rows.sum()


def _sizes(outside: tuple[Condition, ...], batch: Batch) -> np.ndarray:
    """The rows, Σ a², and Σ |a| with the action and without."""
    assert isinstance(batch, Scored)
    weight = batch.mass * np.abs(batch.contrast)
    sizes = [batch.rows, weight * np.abs(batch.contrast), weight * batch.treated, weight * (1 - batch.treated)]
    return np.array(sizes) * np.all([one(batch) for one in outside], axis=0)


def _as_outcome(_: int, batch: Scored) -> Batch:
    kept = batch.take(np.flatnonzero(np.abs(batch.contrast) > 1e-6))
    assert isinstance(kept, Scored)
    weights = kept.contrast**2 * (1 if kept.weights is None else kept.weights)
    values = kept.residual / kept.contrast
    return Batch(kept.start, kept.target, kept.actionable, kept.covariates[:0], values, kept.counts, weights)


def _modified(own: Condition, held: Sequence[Condition], batch: Batch) -> np.ndarray:
    """Each segment has its own intercept and slopes on the scores, and each but the tested one its own effect."""
    assert isinstance(batch, Scored)
    parts = np.array([np.ones(len(batch)), batch.treated - batch.contrast, batch.scores[1], batch.treated])
    return np.vstack([parts[:-1] * own(batch), *(parts * one(batch) for one in held)])
