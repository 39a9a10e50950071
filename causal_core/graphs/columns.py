"""A table's columns, encoded once for any number of independence tests."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from causal_core.errors import InputError, require_columns
from causal_core.graphs.contingency import cross
from causal_core.table.keys import narrowest
from causal_core.table.values import as_names, as_numbers, kind_of, label, typed
from causal_core.table.weights import read_counts


@dataclass(frozen=True, eq=False)
class CodedColumn:
    name: Hashable
    codes: np.ndarray  # each line's level, or -1 where it is missing; numbers are coded in rising order
    levels: int
    numbers: np.ndarray | None  # the value of each level; None for names that have no order
    complete: bool


@dataclass(frozen=True, eq=False)
class CodedRows:
    columns: dict[Hashable, CodedColumn]
    weights: np.ndarray  # how many rows each line stands for, all above 0

    def complete_rows(self, names: Sequence[Hashable]) -> tuple[list[CodedColumn], np.ndarray]:
        """The named columns and the weights, on the lines where none of them is missing."""
        columns = [self.columns[name] for name in names]
        if all(column.complete for column in columns):
            return columns, self.weights
        kept = np.logical_and.reduce([column.codes >= 0 for column in columns])
        return [replace(column, codes=column.codes[kept], complete=True) for column in columns], self.weights[kept]


def column_names(data: pd.DataFrame, counts: Hashable | None) -> list[Hashable]:
    """Every column but the one that holds the counts."""
    if not isinstance(data, pd.DataFrame):
        raise InputError(f"data must be a pandas DataFrame, not {type(data).__name__}.")
    return [name for name in data.columns if name != counts]


def encode(data: pd.DataFrame, names: Iterable[Hashable], counts: Hashable | None) -> CodedRows:
    names = list(names)
    if counts is not None and counts in names:
        raise InputError(f"{counts!r} holds the counts, so it cannot be tested too.")
    require_columns(names, column_names(data, counts))
    if counts is None:
        weights = np.ones(len(data))
    else:
        require_columns([counts], data.columns)
        weights = read_counts(counts, data[counts]).astype(float)
    occurs = weights > 0
    return _merged([_column(name, typed(data[name][occurs])) for name in names], weights[occurs])


def _merged(columns: list[CodedColumn], weights: np.ndarray) -> CodedRows:
    """Identical lines as one, which shortens every test. They stay unsorted: runs of one code are slow to count."""
    pattern, _ = cross(((column.codes + 1, column.levels + 1) for column in columns), len(weights))
    line, _ = pd.factorize(pattern)
    _, first = np.unique(line, return_index=True)
    merged = {column.name: replace(column, codes=column.codes[first]) for column in columns}
    return CodedRows(merged, np.bincount(line, weights))


def _column(name: Hashable, values: pd.Series) -> CodedColumn:
    """Unlike a rule's columns, it keeps every distinct number, which a correlation needs."""
    if kind_of(values) != "name":
        keys, has_order = as_numbers(values), True
    else:
        positions, names = as_names(values)
        has_order = getattr(values.dtype, "ordered", False)
        ranks = np.arange(len(names)) if has_order else np.argsort(np.argsort([label(one) for one in names]))
        keys = np.append(ranks, np.nan)[positions]
    codes, levels = pd.factorize(keys, sort=True)
    codes = codes.astype(narrowest(len(levels)))
    return CodedColumn(name, codes, len(levels), levels if has_order else None, complete=bool(np.all(codes >= 0)))
