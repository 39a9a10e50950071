"""Rows that are copies of each other, as after a faulty join or an export that was appended twice."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ...errors import Caution
from ..profile import Profile
from ..rows import Columns, Rows
from ..sample import Sample, combined, hashed
from .numbering import Units

ENOUGH = 20  # distinct rows. So many are all doubled by chance once in a million tables.
LEAST_SHARE = 0.02


@dataclass(frozen=True)
class Duplicates:
    most: int  # copies of one row. More rows than that can be alike, but by chance.
    size: int
    by_batch: list[np.ndarray]
    columns = ()

    @property
    def units(self) -> Units:
        return Units(None, self.size, "copies")

    def encode(self, columns: Columns, position: int) -> np.ndarray:
        return self.by_batch[position][None]

    def notes(self, rows: int) -> list[str]:
        said = f"More rows are copies of each other than chance would make: the {rows:,} come from {self.size:,} units."
        return [Caution(said)]


def find_duplicates(rows: Rows, sample: Sample, profiles: Mapping[Hashable, Profile]) -> Duplicates | None:
    settings = sample.settings
    if settings.counts is not None:
        return None
    every = [settings.target, *sample.traits]
    roles = [name for name in every if name in settings.columns]
    if _common_factor(profiles) > 1:
        keys = rows.total(roles, _row_keys)
        times = np.unique(np.concatenate(keys), return_counts=True)[1]
        factor = int(np.gcd.reduce(times))
        # A table that was made from round percentages has a large factor too, and few rows that occur just so often.
        if factor > 1 and len(times) >= ENOUGH and (factor <= 4 or np.median(times) == factor):
            return _numbered(keys, factor)
    for names in [roles, every][: 1 + (roles != every)]:
        if most := _copies_beyond_chance(sample, names):
            return _numbered(rows.total(names, _row_keys), most)
    return None


def occurrence(keys: np.ndarray) -> np.ndarray:
    """How many earlier lines have the same key."""
    return pd.Series(keys).groupby(keys, sort=False).cumcount().to_numpy()


def _common_factor(profiles: Mapping[Hashable, Profile]) -> int:
    counts = [
        one.histogram.counts if one.histogram else np.fromiter((one.names or {}).values(), np.int64)
        for one in profiles.values()
    ]
    return int(np.gcd.reduce([np.gcd.reduce(own[:1000]) for own in counts]))


def _copies_beyond_chance(sample: Sample, names: list[Hashable]) -> int:
    """The most copies of one row, or 0. Where chance makes rows alike, it also makes many that are nearly alike."""
    keys = [sample.keys(name) for name in names]
    times = np.unique(sample.combined(keys), return_counts=True)[1]
    repeated = times[times > 1]
    if len(repeated) < max(ENOUGH, LEAST_SHARE * len(times) * sample.is_whole):
        return 0
    random = np.random.default_rng(0)
    shuffled = np.unique(sample.combined(random.permutation(np.sort(own)) for own in keys), return_counts=True)[1]
    if np.count_nonzero(shuffled > 1) > len(repeated) / 5:
        return 0
    distinct = partial(_distinct_without, sample, keys)
    # All but the richest column may be few and coarse, so that rows which differ in it alone say nothing.
    coarse = np.argsort([len(pd.unique(own)) for own in keys], kind="stable")[:-1]
    nearly_alike = sum(len(times) - distinct(column) for column in coarse)
    return int(np.quantile(repeated, 0.99, method="lower")) if nearly_alike < len(repeated) / 5 else 0


def _distinct_without(sample: Sample, keys: list[np.ndarray], column: int) -> int:
    return len(pd.unique(sample.combined(keys[:column] + keys[column + 1 :])))


def _row_keys(columns: Columns) -> list[np.ndarray]:
    keys = [hashed(column) for column in columns.values()]
    return [combined(keys, len(keys[0]))]


def _numbered(by_batch: list[np.ndarray], most: int) -> Duplicates:
    keys = np.concatenate(by_batch)
    units, distinct = pd.factorize(combined([keys, (occurrence(keys) // most).astype(np.uint64)], len(keys)))
    ends = np.cumsum([len(own) for own in by_batch])
    return Duplicates(most, len(distinct), np.split(units.astype(np.int32), ends[:-1]))
