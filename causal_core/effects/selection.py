"""The set of terms with the least deviance + Σ penalty, found by small moves from two starts.

A term's penalty is the χ² that it needs at its own level, so it is kept only if it is significant beside the others.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc, chdtri

from .regression import whitener
from .terms import Term

Terms = frozenset[Term]
MOST_RULES = 20
RIDGE = 1e-9  # terms may repeat each other


class LeastSquares:
    """Every regression of an outcome on some of the terms, from one matrix of their products."""

    def __init__(self, terms: Sequence[Term], products: np.ndarray, squares: np.ndarray, rows: float) -> None:
        """The outcome comes last. The controls are already taken out of `products`, but not of `squares`."""
        ends = np.cumsum([0, *(term.size for term in terms)])
        blocks = [slice(start, end) for start, end in itertools.pairwise(ends)]
        whiteners = [whitener(products[block, block], squares[block]) for block in blocks]
        self.degrees = {term: len(own) for term, own in zip(terms, whiteners, strict=True)}
        # Each term's variables become orthonormal. A last variable of zeros pads the terms to one size.
        count = sum(self.degrees.values())
        self._transform, self._places = np.zeros((count + 1, ends[-1])), {}
        first = 0
        for term, block, own in zip(terms, blocks, whiteners, strict=True):
            self._places[term] = np.arange(first, first + len(own))
            self._transform[first : first + len(own), block] = own
            first += len(own)
        self._blocks = dict(zip(terms, blocks, strict=True))
        self._products = self._transform @ products[:-1, :-1] @ self._transform.T + RIDGE * np.eye(count + 1)
        self._with_outcome, self.total, self.rows = self._transform @ products[:-1, -1], products[-1, -1], rows

    def _positions(self, terms: Iterable[Term]) -> np.ndarray:
        return np.concatenate([np.empty(0, int), *(self._places[term] for term in sorted(terms))])

    def _solve(self, inside: np.ndarray, right: np.ndarray) -> np.ndarray:
        return np.linalg.solve(self._products[np.ix_(inside, inside)], right[inside])

    def residual(self, terms: Iterable[Term]) -> float:
        """The residual sum of squares."""
        inside = self._positions(terms)
        return max(self.total - self._with_outcome[inside] @ self._solve(inside, self._with_outcome), 0.0)

    def variance(self, terms: Terms) -> float:
        """Of one row about the fit."""
        freedom = self.rows - sum(self.degrees[term] for term in terms)
        return max(self.residual(terms) / max(freedom, 1), 1e-6 * self.total / max(self.rows, 1), 1e-300)

    def slopes(self, terms: Iterable[Term]) -> dict[Term, np.ndarray]:
        inside = self._positions(terms)
        slopes = self._solve(inside, self._with_outcome) @ self._transform[inside]
        return {term: slopes[self._blocks[term]] for term in sorted(terms)}

    def gains(self, terms: Iterable[Term], others: Sequence[Term]) -> np.ndarray:
        """How far each of the others, added alone, lowers the residual. It is negative for a rule that lowers y."""
        inside, zeros = self._positions(terms), len(self._products) - 1
        shared = self._solve(inside, self._products)
        left, score = self._products - self._products[:, inside] @ shared, self._with_outcome
        score = score - score[inside] @ shared
        places = np.full((len(others), max(1, *(self.degrees[term] for term in others))), zeros)
        for row, term in zip(places, others, strict=True):
            row[: self.degrees[term]] = self._places[term]
        blocks = left[places[:, :, None], places[:, None, :]] + 100 * RIDGE * np.eye(places.shape[1])
        slopes = np.linalg.solve(blocks, score[places][:, :, None])[:, :, 0]
        signs = [-1 if term.is_rule and slope < 0 else 1 for term, slope in zip(others, slopes[:, 0], strict=True)]
        return (slopes * score[places]).sum(axis=1) * signs

    def link(self, one: Term, other: Term) -> float:
        """The p-value of the hypothesis that two terms are unrelated, given the controls."""
        shared = self._products[np.ix_(self._places[one], self._places[other])]
        return float(chdtrc(shared.size, self.rows * (shared**2).sum())) if shared.size else 1.0


@dataclass(frozen=True)
class Selection:
    fits: LeastSquares
    dispersion: float  # turns a sum of squares into a deviance
    penalties: Mapping[Term, float]  # of the terms that may be chosen

    @staticmethod
    def of(fits: LeastSquares, dispersion: float, level: Callable[[Term], float]) -> "Selection":
        usable = sorted(term for term, degrees in fits.degrees.items() if degrees)
        return Selection(fits, dispersion, {term: chdtri(fits.degrees[term], level(term)) for term in usable})

    def penalty(self, terms: Terms) -> float:
        return sum(self.penalties[term] for term in sorted(terms))

    def cost(self, terms: Terms) -> float:
        return self.fits.residual(terms) / self.dispersion + self.penalty(terms)

    def best(self) -> Terms:
        """Levers that almost add up to the outcome can hide the rules behind it, hence the second start."""
        levers = frozenset(term for term in self.penalties if not term.is_rule)
        first = self.improved(self._grown(levers, raising=False))
        if levers and not any(term.is_rule for term in first):
            return first
        return min(
            first, self.improved(self.with_raising_rules(frozenset())), key=lambda terms: round(self.cost(terms), 3)
        )

    def improved(self, terms: Terms) -> Terms:
        """Take the best move of the first kind that helps, until none does."""
        terms = frozenset(term for term in terms if term in self.penalties)
        while True:
            for moves in (self._drops, self._additions, self._swaps, self._splits, self._merges):
                better = min(moves(terms), key=lambda moved: round(self.cost(moved), 3), default=terms)
                if self.cost(better) < self.cost(terms) - 1e-3:
                    terms = better
                    break
            else:
                return terms

    def with_raising_rules(self, terms: Terms) -> Terms:
        """Add rules that raise the outcome, and revise them, without a look at the whole levers."""
        rules = replace(self, penalties={term: penalty for term, penalty in self.penalties.items() if term.is_rule})
        return rules.improved(rules._grown(terms, raising=True))

    def _grown(self, terms: Terms, *, raising: bool) -> Terms:
        rules = [term for term in self.penalties if term.is_rule]
        while self.cost(larger := self._with_best(terms, rules, raising=raising)) < self.cost(terms) - 1e-3:
            terms = larger
        return terms

    def _with_best(self, terms: Terms, among: Iterable[Term], *, raising: bool = False) -> Terms:
        has_room = sum(term.is_rule for term in terms) < MOST_RULES
        if not (others := [term for term in among if term not in terms and (has_room or not term.is_rule)]):
            return terms
        gains = self.fits.gains(terms, others) / self.dispersion
        net = (gains if raising else np.abs(gains)) - [self.penalties[term] for term in others]
        return terms | {others[int(np.argmax(net.round(3)))]}

    def _drops(self, terms: Terms) -> Iterator[Terms]:
        return (terms - {term} for term in sorted(terms))

    def _additions(self, terms: Terms) -> Iterator[Terms]:
        yield self._with_best(terms, self.penalties)

    def _swaps(self, terms: Terms) -> Iterator[Terms]:
        return (self._with_best(terms - {term}, self.penalties) for term in sorted(terms))

    def _parts(self, rule: Term) -> Terms:
        return frozenset(term for term in self.penalties if not term.is_rule and term.levers[0] in rule.levers)

    def _splits(self, terms: Terms) -> Iterator[Terms]:
        return (terms - {rule} | self._parts(rule) for rule in sorted(terms) if rule.is_rule)

    def _merges(self, terms: Terms) -> Iterator[Terms]:
        """A rule takes the place of all that is made of its levers."""
        for rule in self.penalties:
            if rule.is_rule and len(inside := {term for term in terms if set(term.levers) <= set(rule.levers)}) > 1:
                yield terms - inside | {rule}
