"""The set of terms with the least deviance + Σ penalty, found by small moves from two starts.

A term's penalty is the χ² that it needs at its own level, so it is kept only if it is significant beside the others.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtri

from .products import LeastSquares
from .terms import Term

Terms = frozenset[Term]
MOST_RULES = 20


@dataclass(frozen=True)
class Selection:
    fits: LeastSquares
    dispersion: float  # turns a sum of squares into a deviance
    penalties: Mapping[Term, float]  # of the terms that may be chosen

    @staticmethod
    def of(fits: LeastSquares, dispersion: float, level: Callable[[Term], float]) -> Selection:
        usable = sorted(term for term, degrees in fits.degrees.items() if degrees)
        return Selection(fits, dispersion, {term: chdtri(fits.degrees[term], level(term)) for term in usable})

    def penalty(self, terms: Terms) -> float:
        return math.fsum(self.penalties[term] for term in terms)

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
        yield self._pruned(terms, terms)

    def _pruned(self, terms: Terms, among: Terms) -> Terms:
        """From the least useful of some terms on, drop each one that is not worth its penalty."""
        for term in sorted(sorted(among), key=lambda term: round(self.cost(terms - {term}), 3)):
            terms = min(terms, terms - {term}, key=self.cost)
        return terms

    def _additions(self, terms: Terms) -> Iterator[Terms]:
        yield self._with_best(terms, self.penalties)

    def _swaps(self, terms: Terms) -> Iterator[Terms]:
        return (self._with_best(terms - {term}, self.penalties) for term in sorted(terms))

    def _parts(self, rule: Term) -> Terms:
        return frozenset(term for term in self.penalties if not term.is_rule and term.levers[0] in rule.levers)

    def _splits(self, terms: Terms) -> Iterator[Terms]:
        """A rule gives way to some of its levers, perhaps with another rule on them."""
        for rule in sorted(term for term in terms if term.is_rule):
            parts = self._parts(rule)
            yield self._pruned(terms - {rule} | parts, parts)
            for other in self.penalties:
                if other.levers == rule.levers and other not in terms - {rule}:
                    yield self._pruned(terms - {rule} | parts | {other}, parts)

    def _merges(self, terms: Terms) -> Iterator[Terms]:
        """A rule takes the place of all that is made of its levers."""
        for rule in self.penalties:
            if rule.is_rule and len(inside := {term for term in terms if set(term.levers) <= set(rule.levers)}) > 1:
                yield terms - inside | {rule}
