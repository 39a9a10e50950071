"""The robust score test of every rule: for a target in its own units, sampling weights and repeated units.

The statistic is a difference of weighted means within strata. For a yes/no target and no weights it is Mantel and
Haenszel's. `score_test` holds the test itself, `rows` its variances for independent rows, and `units` those for units.
"""

from typing import NamedTuple

import numpy as np

from ...rules.tabulation import Tabulation
from ...rules.weighted import sum_by_stratum
from ...runtime.progress import each
from ...runtime.threads import slices
from .. import score_test
from ..base import Case, Estimates, Family
from ..score_test import Variance
from .rows import ByRows, Moments, Scale, by_rows, powers
from .units import by_units

SUMS_PER_PASS = 1_000_000  # rules × strata


class Scores(NamedTuple):
    """For each rule, with the target on its `Scale`. A variance is the three parts of a `Variance`."""

    score: np.ndarray
    information: np.ndarray  # NaN where no stratum holds both arms
    pooled: np.ndarray
    sandwich: np.ndarray
    moved: np.ndarray

    @staticmethod
    def of(sums: ByRows) -> Scores:
        information = np.where(sums.information > 0, sums.information, np.nan)
        variances = [Variance.of_squares(*squares.T) for squares in (sums.pooled, sums.sandwich)]
        variances.append(score_test.moved(variances[1], sums.score / information, sums.arms.transpose(2, 1, 0)))
        return Scores(sums.score, information, *(np.column_stack(np.broadcast_arrays(*own)) for own in variances))

    @property
    def p_value(self) -> np.ndarray:
        variances = [Variance(*self.pooled.T), Variance(*self.sandwich.T)]
        return np.where(self.information > 0, score_test.p_value(self.score, variances), 1)

    def limits(self, level: float | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        variances = [Variance(*own.T) for own in (self.pooled, self.sandwich, self.moved)]
        return score_test.limits(self.score, self.information, variances, level)


def scores(tabulation: Tabulation) -> Scores:
    passes = slices(len(tabulation.rules), SUMS_PER_PASS // tabulation.strata.size)
    parts = each(lambda part: _scores(tabulation, tabulation.rules[part]), passes, len(passes))
    return Scores(*map(np.concatenate, zip(*parts, strict=True)))


def _scores(tabulation: Tabulation, rules: np.ndarray) -> Scores:
    scale = Scale.of(tabulation)
    sums = sum_by_stratum(tabulation.batches, tabulation.language, rules, powers(scale), tabulation.strata)
    inside, present = Moments.of(sums.inside), Moments.of(sums.present)
    found = tabulation.in_pieces(
        lambda part: by_rows(inside.take(part), present, sums.margin_of[part]), len(rules), effort=2
    )
    kinds = [by_units(tabulation, kind, rules, inside, present, found) for kind in range(tabulation.kinds_of_unit)]
    pooled, sandwich = score_test.with_units(found.pooled, found.sandwich, kinds)
    return Scores.of(found._replace(pooled=pooled, sandwich=sandwich))


def _judge(case: Case) -> Estimates:
    own, unit = case.measure(scores), Scale.of(case.tabulation).unit
    statistic, p_value = own.score / own.information, own.p_value
    significant = np.minimum(p_value * case.divisor, 1) <= case.delta
    lower, upper = score_test.agreeing(statistic, *own.limits(case.level), significant, widest=1)
    return Estimates(statistic * unit, np.zeros_like(statistic), lower * unit, upper * unit, p_value, significant)


def _error(case: Case) -> np.ndarray:
    own = case.measure(scores)
    return np.sqrt(np.maximum(own.pooled[:, 0], own.sandwich[:, 0])) / own.information * Scale.of(case.tabulation).unit


FAMILY = Family(
    title="Robust",
    statistic="Difference of means",
    guarantee="no false rule in large samples, also with skewed numbers, weights and repeated units",
    judge=_judge,
    error=_error,
)
