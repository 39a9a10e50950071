"""F_R: the share of rows where rule and target agree, less the share where they disagree (thesis, section 3.3)."""

from typing import NamedTuple

import numpy as np

from ..counting.signs import SignTables, largest
from ..counting.tables import Tables, basics
from .base import Case, Estimates, Family, SampleFunctions, around
from .bounds import Range

RANGE = Range(z=1, c=2, v=1)


class _Sums(NamedTuple):
    agreement: np.ndarray
    excess: np.ndarray


def _sums(tables: Tables) -> _Sums:
    return _Sums((2 * (tables.a - tables.c) + tables.n0 - tables.n1).sum(axis=0), tables.excess)


def _judge(case: Case) -> Estimates:
    sums, rows = case.measure(_sums), case.evidence.rows
    # statistic − null is 4/m · Σ (A − E[A]), whose row weights 4/m · (σ − n₁/n) have squares that add up to 16/m² · Σ w.
    floor = case.floor(16 / rows**2 * case.measure(basics).weight)
    null = (sums.agreement - 4 * sums.excess) / rows
    return around(sums.agreement / rows, np.maximum(case.bounds[0].epsilon, floor), null)


def _best_fit(signs: SignTables) -> np.ndarray:
    # The function for "not y" is minus that for "y".
    return largest(np.abs(signs.a + signs.d - signs.b - signs.c))[None]


FAMILY = Family(
    title="F_R",
    statistic="agreement of rule and target, (A + D − B − C) / m",
    guarantee="no false rule; a Rademacher bound on the statistic",
    judge=_judge,
    to_effect=lambda weight, rows: rows / 4 / np.where(weight > 0, weight, np.nan),
    functions=SampleFunctions(("agreement",), lambda case: _best_fit, lambda cases, support: RANGE),
    in_points=False,
)
