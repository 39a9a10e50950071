"""Round, readable cut points. They never look at the target."""

import math
from collections.abc import Iterator

import numpy as np

from .profile import Histogram
from .values import to_seconds

QUINTILES = np.array([0.2, 0.4, 0.6, 0.8])
SLACK = 0.025  # how far, as a share of the rows, a cut may move to reach a rounder number


def quantile_ranks(histogram: Histogram, shares: np.ndarray = QUINTILES) -> np.ndarray:
    """Positions of the values to cut after. A few values are all told apart."""
    last = len(histogram.values) - 1
    if len(shares) > 1 and last <= len(shares):
        return np.arange(last)
    return np.unique(np.minimum(histogram.ranks(shares), last - 1)) if last else np.arange(0)


def round_cuts(histogram: Histogram, shares: np.ndarray = QUINTILES, *, dates: bool = False) -> list[float]:
    values, share = histogram.values, np.cumsum(histogram.counts) / histogram.counts.sum()
    few = len(values) <= len(QUINTILES) + 1
    cuts: dict[int, float] = {}
    for rank in quantile_ranks(histogram, shares):
        near = [rank] if few else np.flatnonzero(np.abs(share[:-1] - share[rank]) <= SLACK)
        low, high = values[near[0]], values[near[-1] + 1]
        candidates = _round_moments(values[rank]) if dates else _round_numbers(values[rank])
        # A value that is alone within reach is its own best label.
        cut = next((cut for cut in candidates if low <= cut < high and len(near) > 1), float(values[rank]))
        cuts.setdefault(int(np.searchsorted(values, cut, side="right")), cut)
    return sorted(cuts.values())


def _round_numbers(value: float) -> Iterator[float]:
    """Numbers near the value, from the roundest on."""
    yield 0.0
    if value and math.isfinite(value):
        top = math.floor(math.log10(abs(value)))
        for power in range(top, max(top - 15, -300), -1):
            for step in (10.0**power, 10.0**power / 2):
                below = math.floor(value / step) * step
                for number in sorted((below, below + step), key=lambda number: abs(number - value)):
                    yield round(number, 1 - power)


def _round_moments(seconds: float) -> Iterator[float]:
    """The starts of the year, month, day, hour and so on around a moment."""
    moment = np.datetime64(math.floor(seconds), "s")
    for unit in "YMDhms":
        start = moment.astype(f"datetime64[{unit}]")
        yield from sorted(
            (to_seconds(edge.astype("datetime64[s]")) for edge in (start, start + np.array(1, f"timedelta64[{unit}]"))),
            key=lambda edge: abs(edge - seconds),
        )
