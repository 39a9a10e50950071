"""One group of rows against another, with everything else held fixed.

Each row is weighted by its chance of being in the other group, given the controls: the overlap weights of Li, Morgan
and Zaslavsky (2018). That balances every control exactly and extrapolates nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..families.score_test import ByUnits, Variance, moved, with_units
from ..runtime.shards import Shards
from ..table.batch import Response
from .regression import IDENTITY, Fitted, Lines, ModelFrame, Regression, add_up, by_group, fit_all

ROWS_PER_TERM = 200  # past this, every row is given the average leverage
FEW_UNITS = 500  # up to here, the controls can absorb a noticeable part of each unit's residual
CERTAIN = 0.01  # a row with less chance of being in the other group has nothing to be compared with
_DISTINCT = np.triu_indices(2)  # the entries of a symmetric 2 × 2 matrix


@dataclass(frozen=True)
class Comparison:
    propensity: Regression  # its response marks the first group
    outcome: Response


class Residuals:
    """The lines of a comparison, once the controls are taken out."""

    def __init__(self, fitted: Fitted, outcome: Response, lines: Lines) -> None:
        link = fitted.fit.regression.link
        self.frame = frame = ModelFrame(fitted.fit.regression, lines)
        self.treated, self.outcome = frame.response, frame.of(outcome).astype(float)
        mean = link.mean(fitted.fit.score(frame))
        self.variance = link.variance(mean)
        step, expected_outcome, expected_treated = fitted.step.fitted(frame.variables, frame.group)
        # Newton's next step, taken along the tangent, makes the balance exact.
        self.propensity = mean + self.variance * step
        self.contrast = self.treated - self.propensity
        self.of_outcome, self.of_treatment = self.outcome - expected_outcome, self.treated - expected_treated


@dataclass(frozen=True)
class Estimate:
    """All that a comparison's test and interval need, at any level."""

    fitted: Fitted
    rows: int
    rows_with: int
    overlap: float = 0.0  # the share of the first group that has something to be compared with
    precision: float = 0.0  # against a comparison of the same rows with nothing held fixed
    mean_with: float = np.nan
    mean_without: float = np.nan
    information: float = np.nan
    smaller_group: float = np.nan  # how many rows of equal weight it is worth
    variances: tuple[Variance, ...] = ()  # for the test
    moved_variance: Variance = Variance(0.0)  # noqa: RUF009 (it is a tuple). For the interval only.
    largest_variance: float = np.inf  # that an outcome between 0 and 1 allows; units have no such bound

    @property
    def testable(self) -> bool:
        return bool(self.variances)

    @property
    def effect(self) -> float:
        return self.mean_with - self.mean_without

    @property
    def error(self) -> float:
        """The standard error."""
        largest = max((variance.at(self.effect) for variance in self.variances), default=np.nan)
        return float(np.sqrt(max(largest, 0)) / self.information)


class _Sums(NamedTuple):
    """a is a row's weight times its contrast, u its weight in the fit, and r its residuals of outcome and treatment."""

    by_arm: np.ndarray  # the second group, then the first: see `_ByArm`
    rows_with_a_match: float
    squares: np.ndarray  # 2 × 2 matrices of Σ r·rᵀ, weighted by u, by u² and by a²
    weights: np.ndarray  # Σ u and Σ u²
    by_unit: tuple[_UnitSums, ...]  # for each kind of unit


class _UnitSums(NamedTuple):
    sums: np.ndarray  # units × (a, u, a·r, u·r)
    in_groups: Any = 0  # of few units: Σ u by group
    along_controls: Any = 0  # and Σ u · whitened controls


class _ByArm(NamedTuple):
    rows: np.ndarray
    mass: np.ndarray
    a: np.ndarray
    outcome: np.ndarray  # Σ a·y
    moments: np.ndarray  # Σ a² times the outcome's residual to the powers 0 to 3


def compare(batches: Shards, comparisons: Sequence[Comparison], units: Sequence[int]) -> list[Estimate]:
    """`units` says how many there are of each kind."""
    regressions = [one.propensity for one in comparisons]
    fits = fit_all(batches, regressions, [(one.outcome, one.propensity.response) for one in comparisons])
    sums = [partial(_sums, fitted, one.outcome, units) for fitted, one in zip(fits, comparisons, strict=True)]
    return [_estimate(*pair) for pair in zip(fits, add_up(batches, sums), strict=True)]


def _sums(fitted: Fitted, outcome: Response, units: Sequence[int], lines: Lines) -> _Sums:
    left, step = Residuals(fitted, outcome, lines), fitted.step
    frame = left.frame
    rows, weight = frame.rows, frame.mass / frame.rows
    a, u = weight * left.contrast, weight * left.variance
    few_units = any(count <= FEW_UNITS for count in units)
    few_rows = fitted.rows < ROWS_PER_TERM * len(step.whitener)
    whitened = step.whitened(frame.variables, frame.group) if few_rows or few_units else np.empty((0, len(a)))
    leverage = u * (1 / np.maximum(step.group_weight, 1e-300)).take(frame.group)
    leverage += u * (whitened**2).sum(axis=0) if few_rows else len(step.whitener) / max(fitted.rows, 1)
    leverage += fitted.fit.regression.controls.leverage
    r = np.array([left.of_outcome, left.of_treatment]) / np.sqrt(np.maximum(1 - leverage, 0.01))

    a_squared = rows * a * a
    by_line = [rows, frame.mass, rows * a, rows * a * left.outcome, a_squared]
    for _ in range(3):
        by_line.append(by_line[-1] * r[0])
    by_arm = np.array([1 - left.treated, left.treated]) @ np.array(by_line).T
    base_rate = 1 - fitted.fit.regression.link.mean(fitted.fit.intercepts).mean()
    matched = (rows * left.treated) @ (left.contrast > CERTAIN * min(1, 10 * base_rate))
    squares = np.array([r * by @ r.T for by in (rows * u, rows * u * u, a_squared)])

    def by_unit(kind: int, count: int) -> _UnitSums:
        assert lines.batch.units is not None
        unit = frame.pick(lines.batch.units[kind]).astype(np.intp)
        sums = by_group(np.array([a, u, *(a * r), *(u * r)]), rows, unit, count)
        if count > FEW_UNITS:
            return _UnitSums(sums)
        in_groups = sparse.coo_array((rows * u, (unit, frame.group)), (count, len(step.group_weight))).tocsr()
        return _UnitSums(sums, in_groups, by_group(whitened, rows * u, unit, count))

    of_units = tuple(by_unit(kind, count) for kind, count in enumerate(units))
    return _Sums(by_arm, matched, squares, np.array([rows @ u, rows @ (u * u)]), of_units)


def _estimate(fitted: Fitted, sums: _Sums) -> Estimate:
    rows, mass, a, outcome = sums.by_arm.T[:4]
    arms = _ByArm(rows, mass, a, outcome, sums.by_arm.T[4:])
    untestable = Estimate(fitted, round(rows.sum()), round(rows[1]))
    if not mass.all():
        return untestable
    information = a[1]
    precision, comparable_rows = information * mass.sum() / mass.prod(), 4 * information * rows.sum() / mass.sum()
    # A cut through a confounder leaves both groups in one of its fine bins, and that sliver is no overlap.
    is_sliver = comparable_rows < max(rows.sum() / 1000, 20) and precision < 0.03
    if comparable_rows < 1 or is_sliver:
        return untestable
    mean_with, mean_without = outcome[1] / information, -outcome[0] / information
    pooled, sandwich = _variances(fitted, sums, arms.moments[0].sum())
    is_linear = fitted.fit.regression.link.variance is IDENTITY.variance
    return Estimate(
        fitted,
        rows=untestable.rows,
        rows_with=untestable.rows_with,
        overlap=1.0 if is_linear else sums.rows_with_a_match / rows[1],
        precision=precision,
        mean_with=mean_with,
        mean_without=mean_without,
        information=information,
        smaller_group=information**2 / arms.moments[0].max(),
        variances=(pooled, sandwich),
        moved_variance=moved(sandwich, mean_with - mean_without, arms.moments),
        largest_variance=np.inf if sums.by_unit else arms.moments[0].sum() / 4,
    )


def _variances(fitted: Fitted, sums: _Sums, a_squared: float) -> tuple[Variance, Variance]:
    """The pooled variance and the sandwich, both under the hypothesis."""
    pooled, sandwich = sums.squares[0] / sums.weights[0] * a_squared, sums.squares[2]
    kinds = [_by_units(fitted, sums, units, pooled, a_squared) for units in sums.by_unit]
    pooled, sandwich = with_units(pooled[_DISTINCT], sandwich[_DISTINCT], kinds)
    return Variance.of_squares(*pooled), Variance.of_squares(*sandwich)


def _by_units(fitted: Fitted, sums: _Sums, units: _UnitSums, pooled: np.ndarray, a_squared: float) -> ByUnits:
    a, u, ar, ur = np.split(units.sums.T, [1, 2, 4])
    if np.ndim(units.along_controls):
        own = units.in_groups.power(2) @ (1 / np.maximum(fitted.step.group_weight, 1e-300))
        leverage = (own + (units.along_controls**2).sum(axis=1)) / np.maximum(u[0], 1e-300)
        # It matters as far as the groups differ between units rather than within them.
        between = min((a**2).sum() / max((u**2).sum(), 1e-300) * sums.weights[1] / a_squared, 1)
        ar, ur = (part / np.sqrt(np.maximum(1 - between * leverage, 0.1)) for part in (ar, ur))
    pairs = (u**2).sum() - sums.weights[1]
    covariance = (ur @ ur.T - sums.squares[1]) / pairs if pairs > 1e-9 * sums.weights[1] else 0
    pooled = pooled + covariance * ((a**2).sum() - a_squared)
    return ByUnits(pooled[_DISTINCT], (ar @ ar.T)[_DISTINCT], (a**2).sum() / a_squared)
