"""Stepwise selection among the significant rules.

Add the rule that clears its own level by the most once the kept rules join the strata, then drop
or replace any kept rule that the others make needless, until nothing changes. Folding only hides rules.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import ndtri

from ..counting.evidence import Evidence
from ..families.exact.approximate import EFFORT, all_z_scores, z_scores
from ..strata.crossing import by_rules, cross

MAX_FINDINGS = 20
MAX_ROUNDS = 6
TABLES_PER_STEP = 4_000_000  # past this, a step ranks only the strongest of the waiting rules
# Joining the strata thins them, which costs every rule some strength. So a rule is folded only if the kept rules also
# account for this much of its excess.
A_REAL_SHARE = 0.25
A_TIE = 1e-4  # in z-scores: among billions of rows, rounding parts a rule from its mirror image a little


@dataclass(frozen=True)
class Strengths:
    """Each rule's signed z-score given some other rules, remembered so that a new δ reuses it."""

    evidence: Evidence
    _given: dict[frozenset[int], Evidence | None] = field(default_factory=dict)
    _known: dict[Hashable, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)

    def within(self, kept: frozenset[int]) -> Evidence | None:
        """The evidence once the kept rules join the strata; None when those can tell nothing, or are too many."""
        if kept and kept not in self._given:
            base = self.evidence
            parts = [base.strata, by_rules(base.language, sorted(kept))]
            crossing = cross(base.batches, parts, varying=base.outcome)
            self._given[kept] = replace(base, strata=crossing.strata) if crossing and len(crossing.keys) else None
        return self._given[kept] if kept else self.evidence

    def of(self, rules: np.ndarray, kept: frozenset[int]) -> np.ndarray:
        """NaN for a rule that the kept ones leave nothing to say about."""

        def compute(new: np.ndarray) -> np.ndarray:
            if (evidence := self.within(kept)) is None:
                return np.full(len(new), np.nan)
            return replace(evidence, rules=new).evaluate(z_scores, effort=EFFORT)

        return self._remembered(kept, rules, compute) if kept else self.evidence.remember(all_z_scores)[rules]

    def share(self, rules: np.ndarray, finding: int) -> np.ndarray:
        """The part of each rule's excess that it would have if it only went along with the finding."""
        base = self.evidence

        def compute(new: np.ndarray) -> np.ndarray:
            along = replace(base, rules=new, instead=by_rules(base.language, [finding]).assign).sums.excess
            excess = base.sums.excess
            return excess[finding] / base.sums.weight[finding] * along / np.where(excess[new] == 0, np.inf, excess[new])

        return self._remembered(finding, rules, compute)

    def _remembered(self, key: Hashable, rules: np.ndarray, compute: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        if key not in self._known:
            new = np.sort(rules)
            self._known[key] = new, compute(new)
        known, values = self._known[key]
        places = np.searchsorted(known, rules)
        if len(new := np.sort(rules[known.take(places, mode="clip") != rules])):
            gaps = np.searchsorted(known, new)
            self._known[key] = known, values = np.insert(known, gaps, new), np.insert(values, gaps, compute(new))
            places = np.searchsorted(known, rules)
        return values[places]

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
        self.sign, self.own = np.where(signed < 0, -1, 1), np.abs(signed)
        self.needed = -ndtri(level / 2)
        self._shares: dict[int, np.ndarray] = {}

    def given(self, kept: Sequence[int]) -> frozenset[int]:
        return frozenset(self.rules[list(kept)].tolist())

    def shares(self, positions: np.ndarray, kept: Sequence[int]) -> np.ndarray:
        for finding in set(kept) - set(self._shares):
            self._shares[finding] = self.strengths.share(self.rules, int(self.rules[finding])).round(9)
        return np.array([self._shares[finding][positions] for finding in kept]).reshape(len(kept), len(positions))

    def clearing(self, positions: np.ndarray, kept: Sequence[int]) -> np.ndarray:
        """Those that clear their level given the kept rules, or have little to do with them; the best first."""
        # In each rule's own direction: one that reverses given the others says nothing that its sentence would.
        strength = self.sign[positions] * self.strengths.of(self.rules[positions], self.given(kept))
        explained = np.maximum(self.shares(positions, kept), 0).sum(axis=0)
        apart = explained < A_REAL_SHARE
        strength = np.where(apart, np.fmax(strength, self.own[positions] * (1 - explained)), strength)
        clear = apart | (strength > self.needed[positions])
        positions, margin = positions[clear], (strength - self.needed[positions])[clear].round(6)
        ranked = positions[np.argsort(-margin, kind="stable")]
        if (tied := np.count_nonzero(margin >= margin.max(initial=-np.inf) - A_TIE)) > 1:
            language, top = self.strengths.evidence.language, ranked[:tied]
            by_text = language.texts.take(self.rules[top]).to_pylist()
            ranked[:tied] = top[np.lexsort([by_text, ~self.raises[top], language.lengths[self.rules[top]]])]
        return ranked

    def affordable(self, kept: Sequence[int]) -> int:
        evidence = self.strengths.within(self.given(kept))
        return max(100, TABLES_PER_STEP // (evidence.strata.size if evidence else 1))

    def extended(self, kept: list[int]) -> list[int]:
        """Add rules one by one. A rule that fails to clear its level waits for the next round."""
        kept, waiting = list(kept), np.argsort(self.needed - self.own, kind="stable")
        waiting = waiting[~np.isin(waiting, kept)]
        while len(waiting) and len(kept) < MAX_FINDINGS:
            now = slice(self.affordable(kept) if kept else len(waiting))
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
            rivals = np.flatnonzero(owner == finding)
            rivals = rivals[np.argsort((self.needed - self.own)[rivals], kind="stable")]
            rivals = rivals[: self.affordable(others) // len(kept)]
            kept = others + self.clearing(np.union1d(rivals, finding), others)[:1].tolist()
        return kept

    def owners(self, kept: list[int]) -> np.ndarray:
        everyone = np.arange(len(self.rules))
        if len(kept) == 1:
            return np.full(len(everyone), kept[0])
        owner = np.array(kept)[np.argmin(np.abs(1 - self.shares(everyone, kept)), axis=0)]
        owner[kept] = kept
        return owner
