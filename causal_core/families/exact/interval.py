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
        down = np.sqrt(room_above(1 - rate1, size1, z) ** 2 + room_above(rate0, size0, z) ** 2)
        up = np.sqrt(room_above(rate1, size1, z) ** 2 + room_above(1 - rate0, size0, z) ** 2)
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
    curvature = np.sqrt(a * b / (a + b))
    start, bend = z / curvature, (b - a) / (a + b) / 3
    t = _closer(
        start / np.sqrt(1 + np.maximum(bend * start, 0)) * (1 - np.minimum(bend * start, 0) / 2), a, b, z, curvature
    )
    if len(few := np.flatnonzero((start > 0.5) | (curvature < 3))):  # with few rows, the first guess is further off
        rest = [np.broadcast_to(part, t.shape)[few] for part in (a, b, z, curvature)]
        t[few] = _closer(_closer(t[few], *rest), *rest)
    return np.maximum(1 / (1 + b / a * np.exp(-t)) - rate, 0)


def _closer(t: np.ndarray, a: np.ndarray, b: np.ndarray, z: np.ndarray, curvature: np.ndarray) -> np.ndarray:
    """One Newton step towards r*(t) = z, where t is the distance from the mode of Beta(a, b) in logits."""
    grown = a / (a + b) * np.expm1(np.minimum(t, 600))
    r, slope = np.sqrt(2 * ((a + b) * np.log1p(grown) - a * t)), b * grown / (1 + grown)
    return np.clip(t + (z - r - np.log(slope / curvature / r) / r) * r / slope, t / 4, 600)
