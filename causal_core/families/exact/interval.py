"""The interval for the risk difference: Clopper–Pearson limits for each arm, joined by square-and-add (MOVER)."""

import numpy as np
from scipy.special import ndtri

from ...counting.tables import Sums
from ...progress import in_parallel, slices

RULES_PER_BLOCK = 10_000


def difference_limits(sums: Sums, level: np.ndarray) -> np.ndarray:
    """The lower and the upper limits, as two rows."""

    def block(part: slice) -> np.ndarray:
        rate1, size1, rate0, size0 = (values[part] for values in (sums.rate1, sums.size1, sums.rate0, sums.size0))
        z = -ndtri(np.minimum(level[part], 0.5) / 2)
        down = np.hypot(room_above(1 - rate1, size1, z), room_above(rate0, size0, z))
        up = np.hypot(room_above(rate1, size1, z), room_above(1 - rate0, size0, z))
        # Square-and-add assumes near-normal arms, and runs a little short when both are tiny.
        stretch = 1 + 1 / (size1 + size0)
        return np.clip([rate1 - rate0 - stretch * down, rate1 - rate0 + stretch * up], -1, 1)

    return np.hstack(in_parallel(block, slices(len(level), RULES_PER_BLOCK)))


def room_above(rate: np.ndarray, size: np.ndarray, z: np.ndarray) -> np.ndarray:
    """Clopper and Pearson's upper limit at the normal score z, less the rate.

    The limit is a beta quantile. Solving r* = z on the logit scale gives it to within 1%, some fifty times sooner
    than inverting the incomplete beta function.
    """
    a, b = rate * size + 1, np.maximum((1 - rate) * size, 0.1)
    total = a + b
    p, curvature = a / total, np.sqrt(a * b / total)
    start, bend = z / curvature, (1 - 2 * p) / 3
    t = start / np.sqrt(1 + np.maximum(bend * start, 0)) * (1 - np.minimum(bend * start, 0) / 2)
    for _ in range(3):
        grown = np.expm1(np.minimum(t, 600))
        r = np.sqrt(2 * (total * np.log1p(p * grown) - a * t))
        slope = b * p * grown / (1 + p * grown)
        t = np.clip(t + (z - r - np.log(slope / curvature / r) / r) * r / slope, t / 4, 600)
    return np.maximum(1 / (1 + b / a * np.exp(-t)) - rate, 0)
