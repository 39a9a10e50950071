"""From what tells units apart to a number for each line's unit, counted from 0 over all batches."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

import numpy as np

from ...errors import Caution, InputError
from ...wording import plural
from ..rows import Columns, Rows
from ..sample import MISSING, hashed


@dataclass(frozen=True)
class Units:
    """The things that the rows repeat, such as patients with several visits."""

    name: Hashable | None  # of the column that tells them apart; None for copies of whole rows
    size: int
    kind: str = "column"  # or "time", for blocks of a column of dates, or "copies"
    crossed: Units | None = None  # a second kind, such as the days on which every shop was observed

    @property
    def kinds(self) -> tuple[Units, ...]:
        return (self, self.crossed) if self.crossed else (self,)


class Numbering(Protocol):
    @property
    def units(self) -> Units: ...

    @property
    def columns(self) -> tuple[Hashable, ...]:
        """Those that `encode` reads."""

    def encode(self, columns: Columns, position: int) -> np.ndarray:
        """Kinds of unit × the lines of one batch."""

    def notes(self, rows: int) -> list[str]:
        """The first says how the rows repeat."""


@dataclass(frozen=True)
class ByColumn:
    name: Hashable
    kind = "column"

    @property
    def columns(self) -> tuple[Hashable, ...]:
        return (self.name,)

    def keys(self, columns: Columns) -> np.ndarray:
        """Equal for the lines of one unit, and MISSING where it is not known."""
        return hashed(columns[self.name])

    def describe(self, rows: int, units: int) -> str:
        return f"The {rows:,} rows come from {plural(units, 'unit')}, told apart by {self.name}."


@dataclass(frozen=True)
class _ByKey:
    grouping: ByColumn
    known: np.ndarray  # the distinct keys, sorted
    unknown: tuple[int, ...]  # how many lines of each batch lack a key; each is a unit of its own

    @property
    def units(self) -> Units:
        return Units(self.grouping.name, len(self.known) + sum(self.unknown), self.grouping.kind)

    @property
    def columns(self) -> tuple[Hashable, ...]:
        return self.grouping.columns

    def encode(self, columns: Columns, position: int) -> np.ndarray:
        keys = self.grouping.keys(columns)
        distinct, nth = np.unique(keys, return_inverse=True)  # sorted keys are looked up several times faster
        units = np.searchsorted(self.known, distinct)[nth]
        units[keys == MISSING] = len(self.known) + sum(self.unknown[:position]) + np.arange(self.unknown[position])
        return units.astype(np.int32)[None]

    def notes(self, rows: int) -> list[str]:
        notes = [self.grouping.describe(rows, self.units.size)]
        if lacking := sum(self.unknown):
            name = self.grouping.name
            notes.append(Caution(f"{name} is missing in {plural(lacking, 'line')}. Each counts as a unit of its own."))
        return notes


@dataclass(frozen=True)
class Crossed:
    first: Numbering
    second: Numbering  # it has fewer units

    @property
    def units(self) -> Units:
        return replace(self.first.units, crossed=self.second.units)

    @property
    def columns(self) -> tuple[Hashable, ...]:
        return self.first.columns + self.second.columns

    def encode(self, columns: Columns, position: int) -> np.ndarray:
        return np.concatenate([self.first.encode(columns, position), self.second.encode(columns, position)])

    def notes(self, rows: int) -> list[str]:
        return self.first.notes(rows) + self.second.notes(rows)


def number_units(rows: Rows, grouping: ByColumn) -> Numbering:
    known, unknown = rows.total(list(grouping.columns), partial(_distinct_keys, grouping), _merge)
    if not len(known):
        raise InputError(f"The cluster column {grouping.name!r} is empty. Choose the column that names each unit.")
    return _ByKey(grouping, known, unknown)


_Keys = tuple[np.ndarray, tuple[int, ...]]


def _distinct_keys(grouping: ByColumn, columns: Columns) -> _Keys:
    keys = grouping.keys(columns)
    return _distinct(keys[keys != MISSING]), (int(np.count_nonzero(keys == MISSING)),)


def _merge(left: _Keys, right: _Keys) -> _Keys:
    return _distinct(np.append(left[0], right[0])), left[1] + right[1]


def _distinct(keys: np.ndarray) -> np.ndarray:
    keys = np.sort(keys, kind="stable")  # it merges two sorted halves in one pass
    return keys[np.append(True, keys[1:] != keys[:-1])] if len(keys) else keys
