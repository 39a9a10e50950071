"""The interval for the risk difference: Clopper–Pearson limits for each arm, joined by square-and-add (MOVER)."""

import math

import numpy as np
from scipy.special import ndtri

from ...rules.tables import Sums
from ...runtime.jit import Tiered, helper, square
from ...runtime.threads import in_parallel, slices

RULES_PER_BLOCK = 40_000


def difference_limits(sums: Sums, level: np.ndarray) -> np.ndarray:
    """The lower and the upper limits, as two rows."""
    runs = np.flatnonzero(np.diff(level, prepend=-1))  # rules of one length share a level
    z = np.repeat(-ndtri(np.minimum(level[runs], 0.5) / 2), np.diff(runs, append=len(level)))
    limits = np.empty((2, len(level)))

    def block(part: slice) -> None:
        arrays = (values[part] for values in (sums.rate1, sums.size1, sums.rate0, sums.size0, z, *limits))
        _limits(*arrays, steps=200 * (part.stop - part.start))

    in_parallel(block, slices(len(level), RULES_PER_BLOCK))
    return limits


@Tiered
def _limits(
    rate1: np.ndarray,
    size1: np.ndarray,
    rate0: np.ndarray,
    size0: np.ndarray,
    z: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
) -> None:
    for at in range(len(z)):
        if not size1[at] + size0[at] > 0:  # the rule has no overlap
            lower[at] = upper[at] = np.nan
            continue
        down = square(room_above(1 - rate1[at], size1[at], z[at])) + square(room_above(rate0[at], size0[at], z[at]))
        up = square(room_above(rate1[at], size1[at], z[at])) + square(room_above(1 - rate0[at], size0[at], z[at]))
        # Square-and-add assumes near-normal arms, and runs a little short when both are tiny.
        stretch, difference = 1 + 1 / (size1[at] + size0[at]), rate1[at] - rate0[at]
        lower[at] = max(difference - stretch * math.sqrt(down), -1.0)
        upper[at] = min(difference + stretch * math.sqrt(up), 1.0)


@helper
def room_above(rate: float, size: float, z: float) -> float:
    """Clopper and Pearson's upper limit at the normal score z, less the rate.

    The limit is a beta quantile. Solving r* = z for t, its distance from the mode in logits, gives it to within 1%,
    hundreds of times sooner than inverting the incomplete beta function.
    """
    a, b = rate * size + 1, max((1 - rate) * size, 0.1)
    spread, skew = math.sqrt((a + b) / (a * b)), (b - a) / (a + b)
    start = z * spread
    if start <= 0.5 and spread <= 0.125:  # with many rows a series will do
        w = start - skew * square(spread) * (1 / 3)
        t = w * (1 + w * (w * (square(skew) + 3) * (1 / 144) - skew * (1 / 6)))
    else:
        bend = skew * start / 3
        t = start / math.sqrt(1 + bend) if bend > 0 else start * (1 - bend / 2)
        for _ in range(3):
            t = _closer(t, a, b, z, spread)
    return max(a / (a + b * math.exp(-t)) - rate, 0.0)


@helper
def _closer(t: float, a: float, b: float, z: float, spread: float) -> float:
    """One Newton step towards r*(t) = z."""
    grown = a / (a + b) * math.expm1(min(t, 600.0))
    r, slope = math.sqrt(2 * ((a + b) * math.log1p(grown) - a * t)), b * grown / (1 + grown)
    return min(max(t + (z - r - math.log(slope * spread / r) / r) * r / slope, t / 4), 600.0)
