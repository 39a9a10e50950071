"""Confounders that matter by their difference: admission and discharge, or a list price and the price paid.

Bins and curves of the two are far too coarse to follow it, so it becomes a covariate of its own.
"""

import itertools
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from .calendar import DAY
from .covariates import Covariate
from .profile import Profile
from .rows import Columns, Rows
from .values import as_numbers, typed

LINES, MOST = 1_000, 8
CLOSE = 0.5  # the spread of a difference, against that of its columns; about a correlation of 0.87
YEARS = (1850, 2100)
_ENDS = np.array([0.05, 0.95])


@dataclass(frozen=True)
class Difference:
    """It serves as its covariate's name."""

    first: Hashable
    second: Hashable
    unit: float | None  # None for a ratio

    def __str__(self) -> str:
        return f"{self.second} {'−' if self.unit else '/'} {self.first}"

    def of(self, columns: Columns) -> pd.Series:
        first, second = as_numbers(columns[self.first]), as_numbers(columns[self.second])
        with np.errstate(all="ignore"):
            return pd.Series((second - first) / self.unit if self.unit else second / first)


def profile_differences(rows: Rows, confounders: Sequence[Covariate]) -> list[Profile]:
    """Of pairs of dates or years, and of numbers that stay close to each other, as the first lines show."""
    curves = [one.profile for one in confounders if one.is_curve and one.name not in rows.settings.cuts]
    if len(curves) < 2:
        return []
    head = rows.source.head([one.name for one in curves], LINES)
    numbers = {one.name: as_numbers(typed(head[one.name])) for one in curves}
    spreads = {one.name: np.ptp(one.histogram.values[one.histogram.ranks(_ENDS)]) for one in curves if one.histogram}
    closeness = {}
    for one, other in itertools.combinations(curves, 2):
        known = np.isfinite(numbers[one.name]) & np.isfinite(numbers[other.name])
        first, second = numbers[one.name][known], numbers[other.name][known]
        if one.kind != other.kind or len(first) < 2:
            continue
        low, high = np.sort(second - first)[(_ENDS * len(first)).astype(int)]
        share = (high - low) / max(min(spreads[one.name], spreads[other.name]), 1e-300)
        if share < CLOSE or (_is_time(one) and _is_time(other)):
            unit = DAY if one.kind == "date" else None if _is_relative(first, second) else 1
            closeness[Difference(one.name, other.name, unit)] = share
    if not (chosen := sorted(closeness, key=closeness.__getitem__)[:MOST]):
        return []
    counts = rows.settings.counts
    names = [*(name for one in chosen for name in (one.first, one.second)), *([] if counts is None else [counts])]
    profiles = rows.total(names, partial(_profiles, chosen, counts), _added)
    return [one for one in profiles if one.distinct > 1]


def _is_time(one: Profile) -> bool:
    assert one.histogram
    first, last = one.histogram.values[[0, -1]]
    return one.kind == "date" or (one.is_whole and YEARS[0] <= first and last <= YEARS[1])


def _is_relative(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether the difference grows with the numbers, and their ratio does not shrink as much."""
    if min(first.min(), second.min()) <= 0:
        return False
    sizes = pd.DataFrame({"level": first + second, "plain": second - first, "ratio": np.log(second / first)})
    with_level = sizes.abs().corr("spearman")["level"].abs()
    return bool(with_level["ratio"] < with_level["plain"] - 0.2)


def _profiles(differences: Sequence[Difference], counts: Hashable, columns: Columns) -> list[Profile]:
    rows = None if counts is None else as_numbers(columns[counts]).astype(np.int64)
    return [Profile.of(one, one.of(columns), rows) for one in differences]


def _added(left: list[Profile], right: list[Profile]) -> list[Profile]:
    return [one + other for one, other in zip(left, right, strict=True)]
