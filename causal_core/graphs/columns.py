"""A table's columns, encoded once for any number of independence tests."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pandas.api import types

from causal_core.errors import InputError, require_columns
from causal_core.graphs.contingency import cross


@dataclass(frozen=True, eq=False)
class Column:
    name: Hashable
    codes: np.ndarray  # each line's level, or -1 where it is missing; numbers are coded in rising order
    levels: int
    numbers: np.ndarray | None  # the value of each level; None for names that have no order
    complete: bool


@dataclass(frozen=True, eq=False)
class Sample:
    columns: dict[Hashable, Column]
    weights: np.ndarray  # how many rows each line stands for, all above 0

    def complete_rows(self, names: Sequence[Hashable]) -> tuple[list[Column], np.ndarray]:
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


def encode(data: pd.DataFrame, names: Iterable[Hashable], counts: Hashable | None) -> Sample:
    names = list(names)
    if counts is not None and counts in names:
        raise InputError(f"{counts!r} holds the counts, so it cannot be tested too.")
    require_columns(names, column_names(data, counts))
    weights = np.ones(len(data)) if counts is None else _weights(data, counts)
    occurs = weights > 0
    return _merged([_column(name, data[name][occurs]) for name in names], weights[occurs])


def _merged(columns: list[Column], weights: np.ndarray) -> Sample:
    """Identical lines as one, which shortens every test."""
    pattern, _ = cross(((column.codes + 1, column.levels + 1) for column in columns), len(weights))
    _, first, line = np.unique(pattern, return_index=True, return_inverse=True)
    merged = {column.name: replace(column, codes=column.codes[first]) for column in columns}
    return Sample(merged, np.bincount(line, weights))


def _weights(data: pd.DataFrame, counts: Hashable) -> np.ndarray:
    require_columns([counts], data.columns)
    weights = pd.to_numeric(data[counts], errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    if not np.all((weights >= 0) & (weights < 2**53) & (weights == np.floor(weights))):
        raise InputError(f"The counts column {counts!r} must hold whole numbers from 0 up, with none missing.")
    return weights


def _column(name: Hashable, values: pd.Series) -> Column:
    if isinstance(values.dtype, pd.CategoricalDtype) and values.cat.ordered:
        values = values.cat.codes.where(values.notna())
    try:
        codes, levels = pd.factorize(values)
    except TypeError:
        raise InputError(f"The column {name!r} holds lists or other containers. Give it one value a row.") from None
    numbers = _as_numbers(levels)
    if numbers is not None:
        order = np.argsort(numbers)
        codes, numbers = np.append(np.argsort(order), -1)[codes], numbers[order]
    return Column(name, codes, len(levels), numbers, complete=bool(np.all(codes >= 0)))


def _as_numbers(levels: pd.Index) -> np.ndarray | None:
    kind = types.infer_dtype(levels)
    if kind in ("integer", "floating", "mixed-integer-float", "decimal", "boolean"):
        return levels.to_numpy(dtype=float)
    if kind in ("datetime64", "datetime", "date"):
        return pd.to_datetime(levels, utc=True).asi8.astype(float)
    if kind in ("timedelta64", "timedelta"):
        return pd.to_timedelta(levels).asi8.astype(float)
    return None
