"""Rows that follow each other in time. Blocks that are long against their memory are nearly independent."""

import itertools
import math
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...wording import plural
from ..calendar import DAY, HOUR
from ..rows import Columns
from ..sample import Sample, hashed
from .numbering import ByColumn
from .timeline import Timeline, timelines

LEAST_MOMENTS = 40
MOST_TIMELINES = 5
CLEAR = 3  # standard errors of an autocorrelation
MATTERS = 1.15  # the factor by which dependence raises a variance


@dataclass(frozen=True)
class Blocks(ByColumn):
    timeline: Timeline
    start: float
    length: float
    kind = "time"

    @property
    def columns(self) -> tuple[Hashable, ...]:
        return self.timeline.columns

    def keys(self, columns: Columns) -> np.ndarray:
        return hashed(pd.Series(np.floor((self.timeline.moments(columns) - self.start) / self.length)))

    def describe(self, rows: int, units: int) -> str:
        length = f"{self.length:,.4g}"
        if self.timeline.in_seconds:
            noun, size = next(pair for pair in (("day", DAY), ("hour", HOUR), ("second", 0)) if self.length >= pair[1])
            length = plural(round(self.length / (size or 1)), noun)
        return (
            f"Rows that are close in {self.name} resemble each other, "
            f"so the units are {plural(units, 'block')} of {length}."
        )


def find_blocks(sample: Sample) -> Blocks | None:
    found = timelines({name: column for name, column in sample.columns.items() if name != sample.settings.target})
    return next(filter(None, (_blocks(sample, one) for one in itertools.islice(found, MOST_TIMELINES))), None)


def _blocks(sample: Sample, timeline: Timeline) -> Blocks | None:
    settings, name, moments = sample.settings, timeline.name, timeline.moments(sample.columns)
    known = np.isfinite(moments)
    distinct, nth, sizes = np.unique(moments[known], return_inverse=True, return_counts=True)
    count = len(distinct)
    # A number that is called time may be how long something took. A clock ticks evenly.
    if count < LEAST_MOMENTS or not (timeline.in_seconds or _ticks_evenly(distinct, sizes)):
        return None

    def series(names: list[Hashable]) -> np.ndarray:
        means = [np.bincount(nth, row[known]) / sizes for one in names for row in sample.scores(one)]
        found = np.reshape(means, (-1, count))
        return found - found.mean(axis=1, keepdims=True)

    target, clock = series([settings.target]).T, np.linspace(-1, 1, count)
    levers = series([one for one in sample.traits if one in settings.actionable and one != name])
    if name in settings.actionable:
        after = np.arange(count) > np.abs(np.cumsum(target[:, 0])).argmax()  # a change on one day is its effect
        levers = np.vstack([clock, after - after.mean(), levers])
    controls = [levers, series([one for one in sample.traits if one in settings.confounders])]
    if name in settings.confounders:
        controls.append(np.polynomial.legendre.legvander(clock, 4).T)
    design = np.vstack(controls)[: count // 5].T
    residuals = target - design @ np.linalg.lstsq(design, target, rcond=1e-8)[0]
    memory = _inflation(residuals.T[residuals.var(axis=0) > 1e-9 * target.var(axis=0)], levers)
    if memory < MATTERS:
        return None
    # Longer blocks lose less of the dependence, and shorter ones leave more units. The cube root balances the two.
    steps = math.ceil(1.2 * memory * (count / memory) ** (1 / 3))
    length = float(np.median(distinct[min(steps, count - 1) :] - distinct[: -min(steps, count - 1)]))
    return Blocks(name, timeline, float(distinct[0]), length)


def _ticks_evenly(distinct: np.ndarray, sizes: np.ndarray) -> bool:
    gaps = np.diff(distinct)
    return bool(np.mean(np.isclose(gaps, np.median(gaps))) > 0.7 and sizes.std() < 0.5 * sizes.mean())


def _inflation(residuals: np.ndarray, levers: np.ndarray) -> float:
    """Bartlett's factor for the variance of the product of two unrelated series, for the worst pair."""
    of_levers, factors = _clear_autocorrelations(levers), [1.0]
    for own in _clear_autocorrelations(residuals):
        lags = slice(np.argmax(own <= 0))
        factors += list(2 * of_levers[:, lags] @ own[lags] - 1)
    return max(factors)


def _clear_autocorrelations(series: np.ndarray) -> np.ndarray:
    """From lag 0, of the series that clearly have some."""
    count = series.shape[1]
    size = 2 << count.bit_length()
    follows = (series[:, 1:] * series[:, :-1]).sum(axis=1) > CLEAR / math.sqrt(count) * (series**2).sum(axis=1)
    covariances = np.fft.irfft(np.abs(np.fft.rfft(series[follows], size)) ** 2)[:, :count]
    return covariances / covariances[:, :1]
