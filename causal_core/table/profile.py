"""What a column holds, in a summary that is the same for any order or split of the rows."""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from .values import Kind, as_names, as_numbers, kind_of, label, to_moment

MAX_DISTINCT = 60_000


@dataclass(frozen=True)
class Histogram:
    """Sorted values with their counts. Past MAX_DISTINCT values, each loses as few of its last bits as will do."""

    values: np.ndarray
    counts: np.ndarray
    lost_bits: int = 0

    @staticmethod
    def of(numbers: np.ndarray, weights: np.ndarray | None, lost_bits: int = 0) -> Histogram:
        if weights is None:
            numbers = np.sort(numbers)
        else:
            order = np.argsort(numbers, kind="stable")  # it merges two sorted halves in one pass
            numbers, weights = numbers[order], weights[order]
        present = np.searchsorted(numbers, np.nan)
        bits = (numbers[:present] + 0.0).view(np.uint64)  # adding 0 turns −0 into 0
        changes = bits[1:] ^ bits[:-1]
        if np.count_nonzero(changes) >= MAX_DISTINCT:
            lost_bits = bisect_left(range(64), True, lost_bits, key=partial(_few_enough, changes))
        starts = np.flatnonzero(np.append(present > 0, changes >> np.uint64(lost_bits) != 0))
        counts = np.diff(starts, append=present) if weights is None else np.add.reduceat(weights[:present], starts)
        values = (bits[starts] >> np.uint64(lost_bits) << np.uint64(lost_bits)).view(np.float64)
        return Histogram(values, counts, lost_bits)

    def __add__(self, other: Histogram) -> Histogram:
        values, counts = np.append(self.values, other.values), np.append(self.counts, other.counts)
        return Histogram.of(values, counts, max(self.lost_bits, other.lost_bits))

    def ranks(self, shares: np.ndarray) -> np.ndarray:
        """The position of the first value with at least each share of the rows at or below it."""
        below = np.cumsum(self.counts)
        return np.minimum(np.searchsorted(below, shares * below[-1] * (1 - 1e-12)), len(below) - 1)

    def fine_edges(self, bins: int) -> np.ndarray:
        """Upper ends of all bins but the last. Bins narrow in the tails, where values lie far apart."""
        if len(self.values) <= bins:
            return self.values[:-1]
        even = np.arange(1, bins) / bins
        ranks = self.ranks(even / 4 + 3 / 4 * np.sin(even * np.pi / 2) ** 2)
        # A value that fills bins by itself gets one to itself.
        heavy = np.flatnonzero(self.counts > 2 * self.counts.sum() / bins)
        ranks = np.unique(np.concatenate([ranks, heavy[heavy > 0] - 1]))
        return self.values[ranks[ranks < len(self.values) - 1]]


def _few_enough(changes: np.ndarray, lost_bits: int) -> bool:
    return int(np.count_nonzero(changes >= 1 << lost_bits)) < MAX_DISTINCT


@dataclass(frozen=True)
class Profile:
    name: Any
    kind: Kind
    present: int
    missing: int
    histogram: Histogram | None = None  # numbers and dates
    names: Counter[Any] | None = None  # None also when there are more than MAX_DISTINCT
    order: tuple[Any, ...] = field(default=())  # of an ordered categorical
    integers: bool = False

    @staticmethod
    def of(name: Any, column: pd.Series, weights: np.ndarray | None = None, *, nominal: bool = False) -> Profile:
        rows = len(column) if weights is None else int(weights.sum())
        kind = "name" if nominal else kind_of(column)
        if kind != "name":
            histogram = Histogram.of(as_numbers(column), weights)
            present = int(histogram.counts.sum())
            return Profile(name, kind, present, rows - present, histogram, integers=column.dtype.kind in "iu")
        positions, values = as_names(column)
        missing, *counts = (
            np.bincount(positions.astype(np.intp) + 1, weights, len(values) + 1).astype(np.int64).tolist()
        )
        names = Counter({value: count for value, count in zip(values, counts, strict=True) if count})
        order = tuple(values) if getattr(column.dtype, "ordered", False) and not nominal else ()
        return Profile(name, kind, rows - missing, missing, names=_capped(names), order=order)

    def __add__(self, other: Profile) -> Profile:
        present, missing = self.present + other.present, self.missing + other.missing
        if not (self.present and other.present):
            held = self if self.present else other
            return Profile(
                self.name, held.kind, present, missing, held.histogram, held.names, held.order, held.integers
            )
        if self.kind != other.kind or self.order != other.order:
            raise InputError(
                f"Column {self.name!r} changes type from one part of the data to the next. Give it one type."
            )
        histogram = self.histogram + other.histogram if self.histogram and other.histogram else None
        names = _capped(self.names + other.names) if self.names and other.names else None
        integers = self.integers and other.integers
        return Profile(self.name, self.kind, present, missing, histogram, names, self.order, integers)

    @property
    def distinct(self) -> int:
        """How many values occur; MAX_DISTINCT + 1 stands for any larger number."""
        if self.histogram and not self.histogram.lost_bits:
            return len(self.histogram.values)
        return MAX_DISTINCT + 1 if self.names is None else len(self.names)

    @property
    def is_whole(self) -> bool:
        """Whole numbers, or dates in whole seconds."""
        return self.histogram is not None and bool((self.histogram.values == np.floor(self.histogram.values)).all())

    def value(self, number: float) -> Any:
        """A number of the histogram, as the data hold it."""
        if self.kind == "date":
            return to_moment(number)
        return int(number) if self.integers and float(number).is_integer() else float(number)

    def levels(self) -> dict[Any, int]:
        """The values that occur, with their counts: in their own order if they have one, else sorted."""
        if self.histogram:
            return dict(zip(map(self.value, self.histogram.values), self.histogram.counts.tolist(), strict=True))
        names = self.names or Counter()
        order = self.order or sorted(
            names, key=lambda v: (0, v, "") if isinstance(v, int | float) else (1, 0, label(v))
        )
        return {value: names[value] for value in order if value in names}


def _capped(names: Counter[Any]) -> Counter[Any] | None:
    return names if len(names) <= MAX_DISTINCT else None
