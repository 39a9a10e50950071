"""Stepwise selection among the significant rules.

Add the rule that clears its own level by the most once the kept rules join the strata, then drop
or replace any kept rule that the others make needless, until nothing changes. Folding only hides rules.

A pass over the rows for every step would cost many searches. So a round takes several steps on a forecast, and
the next round tests them all in one pass.
"""

from dataclasses import dataclass

import numpy as np

from ..runtime.threads import single_threaded_blas
from .candidates import Candidates
from .regression import Regression
from .rounds import MAX_FINDINGS, Round, extended
from .strengths import Strengths

ENOUGH_FINDINGS = 15  # a full list that keeps this many is not refilled: it would only trade its weakest places
MAX_ROUNDS = 30


@dataclass(frozen=True)
class Folded:
    """Positions among the significant rules."""

    findings: list[int]  # strongest first
    owner: np.ndarray  # the finding that accounts for most of each rule
    margin: np.ndarray  # by how much each rule clears its level, in z-scores
    cut_short: bool


@single_threaded_blas()
def fold(strengths: Strengths, rules: np.ndarray, level: np.ndarray, raises: np.ndarray) -> Folded:
    """Select among the significant rules of one target value."""
    order = strengths.tabulation.language.by_first_terms(rules)  # counted a third quicker that way
    candidates = Candidates(strengths, rules[order], level[order], raises[order])
    last, cut_short = _select(candidates)
    kept, owner, margin = order[last.kept], np.empty_like(order), np.empty(len(order))
    owner[order], margin[order] = kept[last.forecast.slots], candidates.own - candidates.needed
    return Folded(sorted(kept.tolist(), key=lambda finding: -margin[finding].round(6)), owner, margin, cut_short)


def _select(candidates: Candidates) -> tuple[Round, bool]:
    """The last round, and whether the list was cut short."""
    nothing = Regression.on_nothing(candidates).starting_from(candidates.z)
    current = Round(candidates, extended([], nothing, candidates.z))
    seen: list[set[int]] = []
    while set(current.kept) not in seen and len(seen) < MAX_ROUNDS:
        seen.append(set(current.kept))
        current = current.improved()
        if len(seen[-1]) == MAX_FINDINGS:
            current = current.pruned()
            if len(current.kept) >= ENOUGH_FINDINGS:
                return current, True
    return current if set(current.kept) == seen[-1] else current.pruned(), False
