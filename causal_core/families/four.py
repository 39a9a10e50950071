"""F₄: the effect from four means, each with a bound of its own (thesis, section 3.2)."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..rules.cells import TRIALS
from ..rules.signs import SignTables
from ..rules.tables import Tables, dot
from ..runtime.jit import compiled
from .base import Case, Estimates, Family, SampleFunctions, around, by_interval
from .bounds import Range

RANGE = Range(z=1, c=1, v=1 / 4)


class _Limits(NamedTuple):
    lower: np.ndarray
    upper: np.ndarray


def _limits(epsilons: list[float], other_value: bool, tables: Tables) -> _Limits:
    """Equations 3.42 to 3.46, in counts rather than means."""
    t = tables.for_other_value() if other_value else tables
    b1, b2, b3, b4 = (epsilon * t.sizes for epsilon in epsilons)

    def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
        return np.clip(top / np.maximum(bottom, 1e-100), 0, 1)

    lower = ratio(t.a - b1, t.n1 + b3) - ratio(t.c + b2, t.n0 - b4)
    upper = ratio(t.a + b1, t.n1 - b3) - ratio(t.c - b2, t.n0 + b4)
    return _Limits(dot(t.share, lower), dot(t.share, upper))


def _judge(case: Case, other_value: bool = False) -> Estimates:
    effect = case.sums.effect
    floored = around(0 - effect if other_value else effect, case.floor(case.sums.effect_squares))
    limits = case.tabulation.evaluate(
        partial(_limits, [bound.epsilon for bound in case.bounds], other_value), case.which
    )
    lower, upper = np.minimum(floored.lower, limits.lower), np.maximum(floored.upper, limits.upper)
    return by_interval(floored.statistic, floored.null, np.maximum(lower, -1), np.minimum(upper, 1))


def _best_fit(signs: SignTables) -> np.ndarray:
    """Each stratum has its own four means, and so have all the strata together."""
    best = np.full((4, TRIALS), np.iinfo(signs.inside.dtype).min, signs.inside.dtype)
    for own in signs.by_stratum_and_pooled():
        _raise_to_largest_sums(best, own.inside, own.present, own.set_of)
    return best


@compiled
def _raise_to_largest_sums(best: np.ndarray, inside: np.ndarray, present: np.ndarray, set_of: np.ndarray) -> None:
    """With 50 strata, NumPy makes the search twice as slow."""
    narrow = best.dtype.type  # numba would widen each sum to 64 bits
    for stratum in range(len(inside)):
        for rule in range(len(set_of)):
            margin = np.uint64(set_of[rule])
            for trial in range(TRIALS):
                a, b = inside[stratum, 1, rule, trial], inside[stratum, 0, rule, trial]
                c, d = narrow(present[stratum, 1, margin, trial] - a), narrow(present[stratum, 0, margin, trial] - b)
                best[0, trial] = max(best[0, trial], a, b)
                best[1, trial] = max(best[1, trial], c, d)
                best[2, trial] = max(best[2, trial], narrow(a + b))
                best[3, trial] = max(best[3, trial], narrow(c + d))


FAMILY = Family(
    title="F₄",
    statistic="effect, from four means",
    guarantee="no false rule; Rademacher bounds on the four means",
    judge=_judge,
    judge_other_value=partial(_judge, other_value=True),
    functions=SampleFunctions(
        ("rule and target", "no rule but target", "rule", "no rule"),
        lambda case: _best_fit,
        lambda cases, support: RANGE,
        per_stratum=True,
    ),
)
