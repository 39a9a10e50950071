"""Stepwise selection among the significant rules.

Add the rule that clears its own level by the most once the kept rules join the strata, then drop
or replace any kept rule that the others make needless, until nothing changes. Folding only hides rules.

Testing every rule at every step would cost many searches. So a linear forecast, which needs no pass over the rows,
says which rules a step tests.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from .strengths import Strengths

MAX_FINDINGS = 20
MAX_ROUNDS = 6
TABLES_PER_STEP = 50_000  # about as much work as sorting the rows into their new strata
TABLES_PER_SWEEP = 4_000_000  # a round's first step looks wider, for rules that the forecast underrates
# Joining the strata thins them, which costs every rule some strength. So a rule is folded only if the kept rules also
# account for this much of its excess.
A_REAL_SHARE = 0.25
A_TIE = 1e-4  # in z-scores: among billions of rows, rounding parts a rule from its mirror image a little


@dataclass(frozen=True)
class Folded:
    """Positions among the candidates."""

    findings: list[int]  # strongest first
    owner: np.ndarray  # the finding that accounts for most of each candidate
    margin: np.ndarray  # by how much each candidate clears its level, in z-scores


def fold(strengths: Strengths, rules: np.ndarray, level: np.ndarray, raises: np.ndarray) -> Folded:
    """Select among the significant rules of one target value."""
    selection = _Selection(strengths, rules, level, raises)
    kept: list[int] = []
    seen: set[frozenset[int]] = set()
    while frozenset(kept) not in seen and len(seen) < MAX_ROUNDS:
        seen.add(frozenset(kept))
        kept = selection.revised(selection.extended(kept))
    margin = selection.own - selection.needed
    kept.sort(key=lambda position: -round(margin[position], 6))
    return Folded(kept, selection.owners(kept), margin)


def _best_first(margin: np.ndarray) -> np.ndarray:
    return np.argsort(-margin.round(6), kind="stable")


class _Selection:
    def __init__(self, strengths: Strengths, rules: np.ndarray, level: np.ndarray, raises: np.ndarray) -> None:
        self.strengths, self.rules, self.raises = strengths, rules, raises
        signed = np.nan_to_num(strengths.of(rules, frozenset()))
        self.sign, self.own = np.where(signed < 0, -1, 1), np.abs(signed)
        self.needed = -ndtri(level / 2)
        totals = strengths.evidence.sums
        self.excess, self.weight, self.variance = totals.excess[rules], totals.weight[rules], totals.variance[rules]
        self._along: dict[int, np.ndarray] = {}

    def given(self, kept: Sequence[int]) -> frozenset[int]:
        return frozenset(self.rules[list(kept)].tolist())

    def along(self, positions: np.ndarray, kept: list[int]) -> np.ndarray:
        for finding in set(kept) - set(self._along):
            self._along[finding] = self.strengths.along(self.rules, int(self.rules[finding]))
        return np.array([self._along[finding][positions] for finding in kept]).reshape(len(kept), len(positions))

    def shares(self, positions: np.ndarray, kept: list[int]) -> np.ndarray:
        """Kept × positions: the part of a rule's excess that it would have if it only went along with a kept rule."""
        excess, effect = self.excess[positions], self.excess[kept] / self.weight[kept]
        return (effect[:, None] * self.along(positions, kept) / np.where(excess == 0, np.inf, excess)).round(9)

    def forecast(self, positions: np.ndarray, kept: list[int]) -> np.ndarray:
        """The signed z-scores that a linear regression on the kept rules would leave."""
        along, weight = self.along(positions, kept), self.weight[positions]
        slopes = np.einsum("jk,kp->jp", np.linalg.pinv(self.along(np.array(kept, int), kept), 1e-9), along)
        excess = self.excess[positions] - np.einsum("k,kp->p", self.excess[kept], slopes)
        unexplained = np.maximum(1 - np.einsum("kp,kp->p", along, slopes) / weight, 1e-6)
        return excess / np.sqrt(np.maximum(self.variance[positions] * unexplained, 1e-100))

    def margins(self, positions: np.ndarray, kept: list[int], z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """By how much these z-scores clear their levels, and which rules have little to do with the kept ones."""
        # In each rule's own direction: one that reverses given the others says nothing that its sentence would.
        strength = self.sign[positions] * z
        explained = np.maximum(self.shares(positions, kept), 0).sum(axis=0)
        apart = explained < A_REAL_SHARE
        strength = np.where(apart, np.fmax(strength, self.own[positions] * (1 - explained)), strength)
        return strength - self.needed[positions], apart

    def clearing(self, positions: np.ndarray, kept: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """Those that clear their level given the kept rules, or stand apart, and their margins; the best first."""
        margin, apart = self.margins(positions, kept, self.strengths.of(self.rules[positions], self.given(kept)))
        clear = apart | (margin > 0)
        positions, margin = positions[clear], margin[clear]
        order = _best_first(margin)
        ranked = positions[order]
        if (tied := np.count_nonzero(margin >= margin.max(initial=-np.inf) - A_TIE)) > 1:
            language, top = self.strengths.evidence.language, ranked[:tied]
            by_text = language.texts.take(self.rules[top]).to_pylist()
            ranked[:tied] = top[np.lexsort([by_text, ~self.raises[top], language.lengths[self.rules[top]]])]
        return ranked, margin[order]

    def affordable(self, kept: list[int], tables: int) -> int:
        """A number of rules. Going through its rows costs a rule about as much as 50 tables do."""
        evidence = self.strengths.within(self.given(kept))
        return max(30, tables // (50 + (evidence.strata.size if evidence else 1)))

    def extended(self, kept: list[int]) -> list[int]:
        """Add rules one by one. A rule that fails to clear its level, or has no hope to, waits for the next round."""
        kept, waiting = list(kept), np.setdiff1d(np.arange(len(self.rules)), kept, assume_unique=True)
        underrated, tables = np.zeros(len(self.rules)), TABLES_PER_SWEEP
        while len(waiting) and len(kept) < MAX_FINDINGS:
            now, later, forecast = waiting, waiting[:0], np.full(len(self.rules), np.inf)
            if kept and len(waiting) > self.affordable(kept, TABLES_PER_STEP):
                forecast[waiting], apart = self.margins(waiting, kept, self.forecast(waiting, kept))
                hope = forecast[waiting] + underrated[waiting]
                first, rest = np.split(_best_first(hope), [self.affordable(kept, tables)])
                now, later = waiting[first], waiting[rest[(apart | (hope > -self.needed[waiting] / 2))[rest]]]
            ranked, margin = self.clearing(now, kept)
            underrated[ranked] = np.maximum(margin - forecast[ranked], 0)
            kept += ranked[:1].tolist()
            waiting, tables = np.append(ranked[1:], later), TABLES_PER_STEP if len(ranked) else TABLES_PER_SWEEP
        return kept

    def revised(self, kept: list[int]) -> list[int]:
        """Let each kept rule, and the rules folded under it, compete for its place given the others."""
        if len(kept) < 2:
            return kept
        owner = self.owners(kept)
        for finding in reversed(list(kept)):
            others = [other for other in kept if other != finding]
            rivals = np.flatnonzero(owner == finding)
            if len(rivals) > (count := self.affordable(others, TABLES_PER_STEP)):
                hope, _ = self.margins(rivals, others, self.forecast(rivals, others))
                rivals = rivals[_best_first(hope)[:count]]
            kept = others + self.clearing(np.union1d(rivals, finding), others)[0][:1].tolist()
        return kept

    def owners(self, kept: list[int]) -> np.ndarray:
        everyone = np.arange(len(self.rules))
        if len(kept) == 1:
            return np.full(len(everyone), kept[0])
        owner = np.array(kept)[np.argmin(np.abs(1 - self.shares(everyone, kept)), axis=0)]
        owner[kept] = kept
        return owner
