"""F_R: the share of rows where rule and target agree, less the share where they disagree (thesis, section 3.3)."""

import numpy as np

from ..rules.signs import SignTables
from .base import Case, Estimates, Family, SampleFunctions, around
from .bounds import Range

RANGE = Range(z=1, c=2, v=1)


def _judge(case: Case) -> Estimates:
    sums, rows = case.sums, case.tabulation.rows
    agreement = 2 * (sums.a - sums.c) + sums.n0 - sums.n1
    # statistic − null is 4/m · Σ (A − E[A]).
    # Its row weights are 4/m · (σ − n₁/n), with squares that add to 16/m² · Σ w.
    half_width = np.maximum(case.bounds[0].epsilon, case.floor(16 / rows**2 * sums.weight))
    return around(agreement / rows, half_width, null=(agreement - 4 * sums.score) / rows)


def _best_fit(signs: SignTables) -> np.ndarray:
    # One layer holds (A − B) inside and (C − D) outside. The function for "not y" is minus that for "y".
    outside = signs.present.take(signs.set_of, axis=2) - signs.inside
    return np.abs(signs.inside - outside).max(axis=2)[0]


FAMILY = Family(
    title="F_R",
    statistic="agreement of rule and target, (A + D − B − C) / m",
    guarantee="no false rule; a Rademacher bound on the statistic",
    judge=_judge,
    to_effect=lambda weight, rows: rows / 4 / np.where(weight > 0, weight, np.nan),
    functions=SampleFunctions(("agreement",), lambda case: _best_fit, lambda cases, support: RANGE, contrast=True),
    in_points=False,
)
