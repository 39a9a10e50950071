"""Ways to group the rows by their confounders. A model gives each group an intercept if its residuals call for that."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..table.covariates import Covariate
from .design import Lookup, shares_below

PERIODS = (7, 12, 24)  # of numbers that count days, months or hours
STRETCHES = (30, 150)  # of one number: they follow what is too wavy for its spline
SIDES = (8, 24, 64)  # of a grid on two numbers, such as latitude and longitude
FEW_CONFOUNDERS = 6  # up to here, every pair gets its grids
MOST_CELLS = 20_000
MOST_PAIRS = 40
DATES_AS_DIGITS = (19000101, 21001231)


@dataclass(frozen=True, eq=False)
class Grouping:
    """A line's group is the sum of what its codes look up."""

    size: int
    digits: tuple[Lookup, ...]
    is_own: bool = False  # a group for each value of one confounder

    @staticmethod
    def by(row: int, keys: np.ndarray) -> Grouping:
        """A group for each key that the codes have, and one for the missing."""
        groups, distinct = pd.factorize(keys, use_na_sentinel=False)
        return Grouping(len(distinct) + 1, ((row, np.append(groups, len(distinct))),))

    @staticmethod
    def own(one: Covariate) -> Grouping:
        return Grouping(len(one.counts), ((one.row, np.arange(len(one.counts))),), is_own=True)

    @property
    def rows(self) -> tuple[int, ...]:
        return tuple(row for row, _ in self.digits)

    def __call__(self, codes: np.ndarray) -> np.ndarray:
        first, *others = (table.take(codes[row]) for row, table in self.digits)
        return sum(others, first)

    def __mul__(self, other: Grouping) -> Grouping:
        digits = ((row, table * other.size) for row, table in self.digits)
        return Grouping(self.size * other.size, (*digits, *other.digits))


def candidates(confounders: Sequence[Covariate]) -> list[Grouping]:
    """First each confounder's own values, in their order."""
    curves = [one for one in confounders if one.is_curve]
    return [
        *map(Grouping.own, confounders),
        *(_in_bins(one, bins) for one in curves for bins in STRETCHES if one.coding.size > 2 * bins),
        *(grouping for one in curves for grouping in _cycles(one)),
        *itertools.islice((pair for pair in _pairs(confounders) if pair.size <= MOST_CELLS), MOST_PAIRS * len(SIDES)),
    ]


def _in_bins(one: Covariate, bins: int) -> Grouping:
    return Grouping.by(one.row, (shares_below(one) * bins).astype(int)) if one.is_curve else Grouping.own(one)


def _cycles(one: Covariate) -> list[Grouping]:
    if one.clocks:
        weekday, hour = _weekday_and_hour(one)
        days = one.clocks[0].origin + np.arange(one.clocks[0].size)
        calendar = _calendar(one.row + 1, pd.DatetimeIndex(days.astype("datetime64[D]")))
        return [*calendar, Grouping.by(one.row + 1, days), hour, weekday * hour]
    if one.coding.ordered or not (one.profile.histogram and one.profile.is_whole):
        return []
    values = one.profile.histogram.values
    if DATES_AS_DIGITS[0] <= values[0] and values[-1] <= DATES_AS_DIGITS[1]:
        return _calendar(one.row, pd.to_datetime(values.astype(int).astype(str), format="%Y%m%d", errors="coerce"))
    with np.errstate(invalid="ignore"):
        return [Grouping.by(one.row, values % period) for period in PERIODS if len(values) > 2 * period]


def _calendar(row: int, dates: pd.DatetimeIndex) -> list[Grouping]:
    parts = dates.day_of_week, dates.day, dates.month, dates.day_of_year // 7
    return [Grouping.by(row, part.to_numpy()) for part in parts]


def _weekday_and_hour(one: Covariate) -> tuple[Grouping, Grouping]:
    return Grouping.by(one.row + 1, np.arange(one.clocks[0].size) % 7), Grouping.by(one.row + 2, np.arange(24))


def _pairs(confounders: Sequence[Covariate]) -> Iterator[Grouping]:
    """What a product of two terms cannot follow: a map, or names and times that act differently in each group."""
    for (at, one), (other_at, other) in itertools.combinations(enumerate(confounders), 2):
        if one.has_many_names or other.has_many_names:
            yield _in_bins(one, 4) * _in_bins(other, 4)
        elif len(confounders) <= FEW_CONFOUNDERS or other_at == at + 1:
            sides = SIDES[: 1 + sum(side < max(_values(one), _values(other)) for side in SIDES[:-1])]
            yield from (_in_bins(one, side) * _in_bins(other, side) for side in sides)
        for timed, partner in ((one, other), (other, one)):
            yield from (part * _in_bins(partner, 4) for part in (_weekday_and_hour(timed) if timed.clocks else ()))


def _values(one: Covariate) -> int:
    return one.coding.size * one.is_curve
