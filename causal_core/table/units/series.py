"""Rows that follow each other in time. Blocks that are long against their memory are nearly independent."""

import math
import re
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...wording import plural
from ..roles import words_of
from ..sample import Sample, hashed
from ..values import as_numbers, kind_of, label
from .numbering import ByColumn

_TIME = re.compile(
    r"(.*[\W_])?(date|day|week|month|quarter|year|hour|timestamp|period)([\W_](no|nr|number|index))?|t|time"
)
_ISO_DATE = re.compile(r"\d{4}-\d\d(-\d\d.*)?")
LEAST_MOMENTS = 40
MOST_COLUMNS = 5
CLEAR = 3  # standard errors of an autocorrelation
MATTERS = 1.15  # the factor by which dependence raises a variance
DAY = 86_400


@dataclass(frozen=True)
class Blocks(ByColumn):
    start: float
    length: float
    is_date: bool
    kind = "time"

    def keys(self, column: pd.Series) -> np.ndarray:
        return hashed(pd.Series(np.floor((_moments(column) - self.start) / self.length)))

    def describe(self, rows: int, units: int) -> str:
        length = f"{self.length:,.4g}"
        if self.is_date:
            noun, size = next(pair for pair in (("day", DAY), ("hour", 3600), ("second", 0)) if self.length >= pair[1])
            length = plural(round(self.length / (size or 1)), noun)
        return (
            f"Rows that are close in {self.name} resemble each other, "
            f"so the units are {plural(units, 'block')} of {length}."
        )


def find_blocks(sample: Sample) -> Blocks | None:
    names = [
        name for name, column in sample.columns.items() if name != sample.settings.target and _is_time(column, name)
    ]
    return next(filter(None, (_blocks(sample, name) for name in names[:MOST_COLUMNS])), None)


def _is_time(column: pd.Series, name: Hashable) -> bool:
    kind = kind_of(column)
    if kind == "name":
        first = column.iloc[:20].dropna()
        return len(first) > 0 and all(_ISO_DATE.fullmatch(label(value)) for value in first)
    return kind == "date" or bool(_TIME.fullmatch(words_of(name)))


def _moments(column: pd.Series) -> np.ndarray:
    if kind_of(column) == "name":
        column = pd.to_datetime(column.astype("str"), format="ISO8601", errors="coerce", utc=True)
    return as_numbers(column)


def _blocks(sample: Sample, name: Hashable) -> Blocks | None:
    settings, moments = sample.settings, _moments(sample.columns[name])
    known = np.isfinite(moments)
    distinct, nth, sizes = np.unique(moments[known], return_inverse=True, return_counts=True)
    count, is_date = len(distinct), kind_of(sample.columns[name]) != "number"
    # A number that is called time may be how long something took. A clock ticks evenly.
    if count < LEAST_MOMENTS or not (is_date or _ticks_evenly(distinct, sizes)):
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
    return Blocks(name, float(distinct[0]), length, is_date)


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
