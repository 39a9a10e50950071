"""Some lines of a table with all its columns, from which to tell how the rows were collected."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np
import pandas as pd

from ..settings import Settings
from .sources import Source
from .values import as_numbers, kind_of, label, typed

LINES = 20_000
MOST_TRAITS = 40
MISSING = np.uint64(0)
_ODD = np.uint64(0x9E3779B97F4A7C15)


def hashed(column: pd.Series) -> np.ndarray:
    """A 64-bit key for each value, the same in every batch, and MISSING for none."""
    if kind_of(column) == "name":
        text = column.map(label, na_action="ignore") if column.dtype == object else column
        keys, absent = pd.util.hash_pandas_object(text, index=False, categorize=False).to_numpy(), column.isna()
    else:
        numbers = as_numbers(column) + 0.0  # adding 0 turns −0 into 0
        keys, absent = pd.util.hash_array(numbers.view(np.uint64) ^ _ODD), np.isnan(numbers)
    return np.where(absent, MISSING, np.maximum(keys, 1))


def combined(keys: Iterable[np.ndarray], lines: int) -> np.ndarray:
    """One key for each combination of several columns' keys."""
    total = np.zeros(lines, np.uint64)
    for own in keys:
        total = (total ^ total >> np.uint64(29)) * _ODD + own
    return total


class Sample:
    def __init__(self, settings: Settings, columns: Mapping[Hashable, pd.Series], *, is_whole: bool = True) -> None:
        self.settings, self.is_whole = settings, is_whole
        usable = columns[settings.target].notna().to_numpy()
        self.columns = dict(columns) if usable.all() else {name: one[usable] for name, one in columns.items()}
        self._keys: dict[Hashable, np.ndarray] = {}
        self._scores: dict[Hashable, np.ndarray] = {}

    @staticmethod
    def first_lines(source: Source, settings: Settings) -> Sample:
        spare = [name for name, times in Counter(source.columns).items() if times == 1 and name not in settings.columns]
        columns = _typed_head(source, settings.columns) | _readable_head(source, spare)
        return Sample(settings, columns, is_whole=len(columns[settings.target]) < LINES)

    def __len__(self) -> int:
        return len(self.columns[self.settings.target])

    def take(self, lines: np.ndarray, names: Iterable[Hashable]) -> Sample:
        return Sample(self.settings, {name: self.columns[name].iloc[lines] for name in (self.settings.target, *names)})

    @cached_property
    def traits(self) -> list[Hashable]:
        """The columns to compare a possible unit with, the levers first."""
        settings = self.settings
        names = dict.fromkeys([*settings.actionable, *settings.confounders, *self.columns])
        return [name for name in names if name in self.columns and name != settings.target][:MOST_TRAITS]

    def keys(self, name: Hashable) -> np.ndarray:
        if name not in self._keys:
            self._keys[name] = hashed(self.columns[name])
        return self._keys[name]

    def combined(self, keys: Iterable[np.ndarray]) -> np.ndarray:
        return combined(keys, len(self))

    def scores(self, name: Hashable) -> np.ndarray:
        """A column as a few rows of numbers with mean 0: its ranks, or a marker of each of its commonest values."""
        if name not in self._scores:
            column = self.columns[name]
            if kind_of(column) == "name":
                _, level, counts = np.unique(self.keys(name), return_inverse=True, return_counts=True)
                scores = level == np.argsort(-counts, kind="stable")[: np.clip(len(counts) - 1, 1, 4), None]
                self._scores[name] = scores - scores.mean(axis=1, keepdims=True)
            else:
                ranks = pd.Series(as_numbers(column)).rank(pct=True)
                self._scores[name] = (ranks - ranks.mean()).fillna(0).to_numpy()[None]
        return self._scores[name]


def _typed_head(source: Source, names: Sequence[Hashable]) -> dict[Hashable, pd.Series]:
    return {name: typed(column) for name, column in source.head(list(names), LINES).items()}


def _readable_head(source: Source, names: Sequence[Hashable]) -> dict[Hashable, pd.Series]:
    """A column without a role may hold anything. One that cannot be read is no reason to stop."""
    if not names:
        return {}
    with suppress(Exception):
        return _typed_head(source, names)
    half = len(names) // 2
    return _readable_head(source, names[:half]) | _readable_head(source, names[half:]) if half else {}
