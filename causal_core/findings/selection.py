"""Stepwise selection among the significant rules.

Add the rule that clears its own level by the most once the kept rules join the strata, then drop
or replace any kept rule that the others make needless, until nothing changes. Folding only hides rules.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow.compute as pc
from scipy.special import ndtri

from ..counting.evidence import Evidence
from ..families.exact.approximate import z_scores
from ..progress import slices
from ..strata.crossing import by_rule, cross

MAX_FINDINGS = 20
MAX_ROUNDS = 6
TABLES_PER_STEP = 4_000_000  # past this, a step ranks only the strongest of the waiting rules
# A rule that keeps this much of its own strength is not explained, even if chance nudges it below its level.
UNTOUCHED = 0.9


@dataclass(frozen=True)
class Strengths:
    """Each rule's signed z-score given some other rules, remembered so that a new δ reuses it."""

    evidence: Evidence
    _given: dict[frozenset[int], Evidence | None] = field(default_factory=dict)
    _known: dict[frozenset[int], tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)

    def within(self, kept: frozenset[int]) -> Evidence | None:
        """The evidence once the kept rules join the strata; None when those can tell nothing, or are too many."""
        if kept and kept not in self._given:
            base = self.evidence
            parts = [base.strata, *(by_rule(base.language.stretches(rule)) for rule in sorted(kept))]
            crossing = cross(base.batches, parts, varying=base.outcome)
            self._given[kept] = replace(base, strata=crossing.strata) if crossing and len(crossing.keys) else None
        return self._given[kept] if kept else self.evidence

    def of(self, rules: np.ndarray, kept: frozenset[int]) -> np.ndarray:
        """NaN for a rule that the kept ones leave nothing to say about."""
        known, values = self._known.get(kept, (rules[:0], np.empty(0)))
        if len(new := np.sort(rules[~np.isin(rules, known, kind="table")])):
            evidence = self.within(kept)
            if evidence is None:
                found = np.full(len(new), np.nan)
            elif kept:
                found = z_scores(replace(evidence, rules=new))
            else:
                found = z_scores(evidence, new)
            order = np.argsort(np.append(known, new), kind="stable")
            self._known[kept] = known, values = np.append(known, new)[order], np.append(values, found)[order]
        return values[np.searchsorted(known, rules)]

    @property
    def is_large(self) -> bool:
        return len(self._known) > 500 or sum(len(known) for known, _ in list(self._known.values())) > 2_000_000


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


class _Selection:
    def __init__(self, strengths: Strengths, rules: np.ndarray, level: np.ndarray, raises: np.ndarray) -> None:
        self.strengths, self.rules, self.raises = strengths, rules, raises
        signed = np.nan_to_num(strengths.of(rules, frozenset()))
        self.sign, self.own = np.where(signed < 0, -1, 1), np.maximum(np.abs(signed), 1e-6)
        self.needed = -ndtri(level / 2)
        self.enough = np.minimum(self.needed, UNTOUCHED * self.own)

    def given(self, kept: Sequence[int]) -> frozenset[int]:
        return frozenset(self.rules[list(kept)].tolist())

    def strength(self, positions: np.ndarray, kept: Sequence[int]) -> np.ndarray:
        """In each rule's own direction: one that reverses given the others says nothing that its sentence would."""
        if not kept:
            return self.own[positions]
        return self.sign[positions] * self.strengths.of(self.rules[positions], self.given(kept))

    def clearing(self, positions: np.ndarray, kept: Sequence[int]) -> np.ndarray:
        """Those that clear their level given the kept rules, best first."""
        strength = self.strength(positions, kept)
        clear = strength > self.enough[positions]
        positions, margin = positions[clear], (strength - self.needed[positions])[clear].round(6)
        ranked = positions[np.argsort(-margin, kind="stable")]
        if (tied := np.count_nonzero(margin == margin.max(initial=-np.inf))) > 1:
            language, top = self.strengths.evidence.language, ranked[:tied]
            by_text = pc.rank(language.texts.take(self.rules[top])).to_numpy()
            ranked[:tied] = top[np.lexsort([by_text, ~self.raises[top], language.lengths[self.rules[top]]])]
        return ranked

    def extended(self, kept: list[int]) -> list[int]:
        """Add rules one by one. A rule that fails to clear its level waits for the next round."""
        kept, waiting = list(kept), np.argsort(self.needed - self.own, kind="stable")
        waiting = waiting[~np.isin(waiting, kept)]
        while len(waiting) and len(kept) < MAX_FINDINGS and (evidence := self.strengths.within(self.given(kept))):
            now = (
                slices(len(waiting), max(100, TABLES_PER_STEP // evidence.strata.size))[0]
                if kept
                else slice(0, len(waiting))
            )
            ranked = self.clearing(waiting[now], kept)
            kept += ranked[:1].tolist()
            waiting = np.append(ranked[1:], waiting[now.stop :])
        return kept

    def revised(self, kept: list[int]) -> list[int]:
        """Let each kept rule, and the rules folded under it, compete for its place given the others."""
        if len(kept) < 2:
            return kept
        owner = self.owners(kept)
        for finding in reversed(list(kept)):
            others = [other for other in kept if other != finding]
            evidence = self.strengths.within(self.given(others))
            rivals = np.flatnonzero(owner == finding)
            rivals = rivals[np.argsort((self.needed - self.own)[rivals], kind="stable")]
            rivals = rivals[: TABLES_PER_STEP // (evidence.strata.size if evidence else 1) // len(kept)]
            kept = others + self.clearing(np.union1d(rivals, finding), others)[:1].tolist()
        return kept

    def owners(self, kept: list[int]) -> np.ndarray:
        everyone = np.arange(len(self.rules))
        if len(kept) == 1:
            return np.full(len(everyone), kept[0])
        left = [np.nan_to_num(np.abs(self.strength(everyone, [finding])), nan=-1) for finding in kept]
        owner = np.array(kept)[np.argmin(np.round(left, 6), axis=0)]
        owner[kept] = kept
        return owner
