"""F₄: the effect from four means, each with a bound of its own (thesis, section 3.2)."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..rules.signs import SignTables, largest
from ..rules.tables import Tables, dot
from .base import Case, Estimates, Family, SampleFunctions, around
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
    return floored._replace(lower=np.maximum(lower, -1), upper=np.minimum(upper, 1))


def _best_fit(signs: SignTables) -> np.ndarray:
    def fits(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> np.ndarray:
        return np.array([largest(sums) for sums in (np.maximum(a, b), np.maximum(c, d), a + b, c + d)])

    corners = signs.corners
    if len(corners[0]) == 1:
        return fits(*corners)
    return np.maximum(fits(*corners), fits(*(corner.sum(axis=0, dtype=corner.dtype) for corner in corners)))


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
