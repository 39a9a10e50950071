"""The interval for the risk difference: Clopper–Pearson limits for each arm, joined by square-and-add (MOVER)."""

import numpy as np
from scipy.special import ndtri

from ...rules.tables import Sums
from ...runtime.threads import in_parallel, slices

RULES_PER_BLOCK = 16_000


def difference_limits(sums: Sums, level: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lower and the upper limits. They are NaN for a rule with no overlap."""
    arrays = sums.rate1, sums.size1, sums.rate0, sums.size0, level
    blocks = slices(len(level), RULES_PER_BLOCK)
    lower, upper = np.hstack(in_parallel(lambda part: _limits(*(values[part] for values in arrays)), blocks))
    return lower, upper


def _limits(
    rate1: np.ndarray, size1: np.ndarray, rate0: np.ndarray, size0: np.ndarray, level: np.ndarray
) -> np.ndarray:
    z = -ndtri(np.minimum(level, 0.5) / 2)
    down = np.sqrt(room_above(1 - rate1, size1, z) ** 2 + room_above(rate0, size0, z) ** 2)
    up = np.sqrt(room_above(rate1, size1, z) ** 2 + room_above(1 - rate0, size0, z) ** 2)
    # Square-and-add assumes near-normal arms, and runs a little short when both are tiny.
    stretch, difference = 1 + 1 / (size1 + size0), rate1 - rate0
    return np.clip([difference - stretch * down, difference + stretch * up], -1, 1)


def room_above(rate: np.ndarray, size: np.ndarray, z: np.ndarray) -> np.ndarray:
    """Clopper and Pearson's upper limit at the normal score z, less the rate.

    The limit is a beta quantile. Solving r* = z for t, its distance from the mode in logits, gives it to within 1%.
    SciPy's `betainccinv` would make a large search twice as slow.
    """
    a, b = rate * size + 1, np.maximum((1 - rate) * size, 0.1)
    sigma, skew = np.sqrt((a + b) / (a * b)), (b - a) / (a + b)
    # With many rows a series will do.
    w = z * sigma - skew * sigma**2 / 3
    t = w * (1 + w * (w * (skew**2 + 3) / 144 - skew / 6))
    few = np.flatnonzero((z * sigma > 0.5) | (sigma > 0.125))
    t[few] = _solve(a[few], b[few], z[few], sigma[few], skew[few])
    return np.maximum(a / (a + b * np.exp(-t)) - rate, 0)


def _solve(a: np.ndarray, b: np.ndarray, z: np.ndarray, sigma: np.ndarray, skew: np.ndarray) -> np.ndarray:
    """Three Newton steps towards r*(t) = z."""
    bend = skew * z * sigma / 3
    t = z * sigma * np.where(bend > 0, 1 / np.sqrt(1 + np.abs(bend)), 1 - bend / 2)
    for _ in range(3):
        grown = a / (a + b) * np.expm1(np.minimum(t, 600))
        r, slope = np.sqrt(2 * ((a + b) * np.log1p(grown) - a * t)), b * grown / (1 + grown)
        t = np.minimum(np.maximum(t + (z - r - np.log(slope * sigma / r) / r) * r / slope, t / 4), 600)
    return t
