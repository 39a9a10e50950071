"""Strata as the combinations of some codes that occur in the table."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from ..counting.evidence import Strata
from ..limits import MAX_STRATA
from ..table.encode import Batch
from ..table.shards import Shards


@dataclass(frozen=True)
class Crossing:
    parts: tuple[Strata, ...]
    keys: np.ndarray  # the combinations, sorted, as mixed-radix numbers

    @property
    def strata(self) -> Strata:
        return Strata(len(self.keys), self._assign, self._describe)

    def _describe(self, stratum: int) -> str:
        codes = np.unravel_index(self.keys[stratum], [part.size for part in self.parts])
        return " & ".join(part.describe(int(code)) for part, code in zip(self.parts, codes, strict=True))

    @cached_property
    def _index(self) -> pd.Index:
        return pd.Index(self.keys)

    def _assign(self, batch: Batch) -> np.ndarray:
        keys, absent = _keys(self.parts, batch), len(self.keys)
        if (span := _span(self.parts)) <= len(keys):
            table = np.full(span, absent, np.min_scalar_type(absent))
            table[self.keys] = np.arange(absent)
            return table.take(keys)
        return self._index.get_indexer(keys) % (absent + 1)


def cross(batches: Shards, parts: Sequence[Strata], *, varying: int | None = None) -> Crossing | None:
    """The combinations that occur, or None if they are too many to list.

    With `varying`, only those that hold rows with and without that target value: the others add nothing to a test.
    """
    if _span(parts) >= 2**62:
        return None
    found = batches.total(partial(_occurring, tuple(parts), varying), _union)
    if len(found) > 2 * MAX_STRATA:
        return None
    keys = np.unique(found // 2) if varying is None else found[1:][np.diff(found // 2) == 0] // 2
    return Crossing(tuple(parts), keys) if len(keys) <= MAX_STRATA else None


def _span(parts: Sequence[Strata]) -> int:
    return np.prod([part.size for part in parts], dtype=object)


def _keys(parts: Sequence[Strata], batch: Batch) -> np.ndarray:
    keys: np.ndarray = np.zeros(len(batch.target), np.int32 if _span(parts) < 2**30 else np.int64)
    for part in parts:
        keys *= part.size
        keys += part.assign(batch)
    return keys


def _occurring(parts: Sequence[Strata], varying: int | None, batch: Batch) -> np.ndarray:
    keys = 2 * _keys(parts, batch)
    if varying is not None:
        keys += batch.target == varying
    return np.flatnonzero(np.bincount(keys)) if _span(parts) <= len(keys) else np.unique(keys).astype(np.int64)


def _union(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.union1d(left, right)[: 2 * MAX_STRATA + 1]


def _holds(conditions: list[tuple[int, int, int, int]], batch: Batch) -> np.ndarray:
    holds, missing = np.ones(len(batch.target), bool), np.zeros(len(batch.target), bool)
    for column, low, high, absent in conditions:
        codes = batch.actionable[column]
        holds &= (codes >= low) & (codes <= high)
        missing |= codes == absent
    return holds.view(np.uint8) + 2 * missing.view(np.uint8)


def by_rule(conditions: list[tuple[int, int, int, int]]) -> Strata:
    """0 where a rule fails, 1 where it holds and 2 where one of its columns is missing."""
    return Strata(3, partial(_holds, conditions))
