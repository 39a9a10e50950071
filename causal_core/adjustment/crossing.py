"""Strata as the combinations of some codes that occur in the table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from ..limits import MAX_STRATA
from ..rules.strata import Strata
from ..runtime.shards import Shards
from ..table.batch import Batch
from ..table.keys import mixed_radix, occurring, positions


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
        return positions(_keys(self.parts, batch), self._index, _span(self.parts))


def cross(batches: Shards, parts: Sequence[Strata]) -> Crossing | None:
    """The combinations that occur, or None if they are too many to list."""
    if _span(parts) >= 2**62:
        return None
    keys = batches.total(partial(_occurring, tuple(parts)), _union, light=True)
    return Crossing(tuple(parts), keys) if len(keys) <= MAX_STRATA else None


def crossed_with(batches: Shards, strata: Strata, others: Sequence[Strata]) -> Strata:
    """Split the strata by each of the others in turn, as far as the limit on strata allows."""
    for other in others:
        crossing = cross(batches, [replace(strata, size=strata.size + 1), other])  # with room for lines left out
        strata = crossing.strata if crossing else strata
    return strata


def _span(parts: Sequence[Strata]) -> int:
    return math.prod(part.size for part in parts)


def _keys(parts: Sequence[Strata], batch: Batch) -> np.ndarray:
    return mixed_radix([(part.assign(batch), part.size) for part in parts]).astype(np.int64)


def _occurring(parts: Sequence[Strata], batch: Batch) -> np.ndarray:
    return occurring(_keys(parts, batch), _span(parts))


def _union(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    both = np.sort(np.append(left, right), kind="stable")  # two sorted runs merge quicker than np.union1d hashes
    return both[np.diff(both, prepend=-1) > 0][: MAX_STRATA + 1]
