"""The robust score test of a difference in means, and the interval that agrees with it.

With a = the treatment less its expectation and r = the outcome's residual, the score is T = Σ a·r. Under the
hypothesis that the effect is θ, the residual is r − θ·x, so the score is a line in θ and each estimate of its variance
is a parabola. The test takes the largest of several variances, since each of them alone fails on some tables.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

MOST_LENT_SKEW = 5  # more than that is one stray value, which says little about the other group
FOLLOWS = 2


class Variance(NamedTuple):
    """Of the score, if the effect is θ: at_zero + slope·θ + curvature·θ². Each part is a number or an array."""

    at_zero: Any
    slope: Any = 0.0
    curvature: Any = 0.0

    @staticmethod
    def of_squares(yy: Any, xy: Any, xx: Any, factor: Any = 1.0) -> Variance:
        """factor · Σ (y − θx)², from the sums of squares and products."""
        return Variance(factor * yy, -2 * factor * xy, factor * xx)

    def at(self, effect: Any) -> Any:
        return self.at_zero + effect * (self.slope + effect * self.curvature)


class ByUnits(NamedTuple):
    """Two variances that allow for one kind of unit, each as its sums (r·r, r·x, x·x) along the last axis."""

    pooled: np.ndarray
    sandwich: np.ndarray
    following: Any  # Σ (a unit's Σ a)² / Σ a²: about 1 if the treatment has nothing to do with the units


def with_units(pooled: np.ndarray, sandwich: np.ndarray, kinds: Sequence[ByUnits]) -> tuple[np.ndarray, np.ndarray]:
    """From the two variances for independent rows, those that allow for every kind of unit.

    Two kinds add up, less the rows that both count (Cameron, Gelbach and Miller, 2011), but never to less than either.
    The second has fewer units and costs more power, so it counts only for a treatment that follows it.
    """
    if len(kinds) < 2:
        return (kinds[0].pooled, kinds[0].sandwich) if kinds else (pooled, sandwich)

    def both(by_rows: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        options = np.array([first, second, first + second - by_rows])
        largest = options[..., :1].argmax(axis=0) * (np.expand_dims(kinds[1].following, -1) > FOLLOWS)
        return np.take_along_axis(options, largest[None], axis=0)[0]

    return both(pooled, *(kind.pooled for kind in kinds)), both(sandwich, *(kind.sandwich for kind in kinds))


def moved(sandwich: Variance, effect: Any, moments: np.ndarray) -> Variance:
    """The variance if each group's spread follows its mean, as in a skewed outcome: κ₂ + (κ₃/κ₂) · the move.

    A small group that happens to lack large values understates both its κ₂ and its κ₃, so the larger group's stand
    in where they say more. `moments` holds Σ a²·r^k for k from 0 to 3, for the second group and the first.
    """
    squares = moments[0]
    mean, second, third = moments[1:] / np.maximum(squares, 1e-300)
    spread, skew = np.maximum(second - mean**2, 0), third - 3 * mean * second + 2 * mean**3
    ratio = np.where(spread > 1e-9 * np.abs(second), skew, 0) / np.maximum(spread, 1e-300)
    share = squares / np.maximum(squares.sum(axis=0), 1e-300)  # the smaller group has more, and its mean moves more
    lent_mean, lent_spread, lent_ratio = ((share[::-1] * part).sum(axis=0) for part in (mean, spread, ratio))
    lent_ratio = np.clip(lent_ratio, -MOST_LENT_SKEW * lent_spread**0.5, MOST_LENT_SKEW * lent_spread**0.5)
    own, lent = (share * spread).sum(axis=0), lent_spread + lent_ratio * ((share * mean).sum(axis=0) - lent_mean)
    own_slope, lent_slope = (np.diff(share**2 * part, axis=0)[0] for part in (ratio, lent_ratio))
    scale = sandwich.at(effect) / np.where(own > 1e-9 * np.abs(lent), own, np.inf)
    slope = scale * np.where(np.abs(lent_slope) > np.abs(own_slope), lent_slope, own_slope)
    return Variance(scale * np.maximum(own, lent) - slope * effect, slope)


def p_value(score: Any, variances: Sequence[Variance], at_most: float = np.inf) -> Any:
    """The true variance is known to be `at_most` so large."""
    largest = np.minimum(np.max(np.broadcast_arrays(*(variance.at_zero for variance in variances)), axis=0), at_most)
    return 2 * ndtr(-np.abs(score) / np.sqrt(np.where(largest > 0, largest, np.inf)))


def limits(
    score: Any, information: Any, variances: Sequence[Variance], level: Any, at_most: float = np.inf
) -> tuple[Any, Any]:
    """The least and the greatest effect that some variance does not reject. `information` is Σ a·x.

    They are infinite where no effect is large enough to be rejected, as with a handful of units.
    """
    effect, squared = score / information, (ndtri(np.divide(level, 2)) / information) ** 2
    below, above = [], []
    for variance in variances:
        # A move d from the estimate is not rejected while d² ≤ squared · variance(effect + d).
        bend, tilt = 1 - squared * variance.curvature, squared * (variance.slope / 2 + effect * variance.curvature)
        root = np.sqrt(np.maximum(tilt**2 + bend * squared * np.maximum(variance.at(effect), 0), 0))
        bounded = np.where(bend > 0, bend, np.nan)
        below.append(np.where(bend > 0, (tilt - root) / bounded, -np.inf))
        above.append(np.where(bend > 0, (tilt + root) / bounded, np.inf))
    down, up = np.min(np.broadcast_arrays(*below), axis=0), np.max(np.broadcast_arrays(*above), axis=0)
    reach = np.sqrt(squared * at_most)
    return effect + np.maximum(down, -reach), effect + np.minimum(up, reach)


def agreeing(effect: Any, lower: Any, upper: Any, significant: Any, widest: float) -> tuple[Any, Any]:
    """The limits within what is possible, and short of 0 if the test, which leaves out `moved`, rejects that."""
    lower = np.where(significant & (effect > 0), np.maximum(lower, effect / 100), np.maximum(lower, -widest))
    upper = np.where(significant & (effect < 0), np.minimum(upper, effect / 100), np.minimum(upper, widest))
    return np.minimum(lower, effect), np.maximum(upper, effect)
