"""χ² and G² of two coded columns within strata. Only cells that occur are ever stored."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from causal_core.table.keys import Coded, mixed_radix, occurring, positions

_DENSE_SIZE = 1 << 15  # up to here, an array keeps a slot for every possible code


def cross(columns: Iterable[Coded], lines: int) -> Coded:
    """One code for each combination of the columns' codes."""
    codes, size = np.zeros(lines, dtype=np.int8), 1
    for column, levels in columns:
        codes, size = (
            _compact(mixed_radix([(codes, size), (column, levels)]), size * levels) if size > 1 else (column, levels)
        )
    return codes, size


def _compact(codes: np.ndarray, size: int) -> Coded:
    if size <= _DENSE_SIZE:
        return codes, size
    present = pd.Index(occurring(codes, size))
    return positions(codes, present, size).astype(np.intp), len(present)


@dataclass(frozen=True, eq=False)
class _Margin:
    """One column's totals within the strata."""

    of_cell: np.ndarray  # for each cell, the total of its row (or column) of the table
    levels: np.ndarray  # for each stratum, how many levels occur
    reciprocals: np.ndarray  # for each stratum, Σ 1 / total


class ContingencyTables:
    """The x-by-y table of every stratum. Arrays have one entry a stratum unless they say otherwise."""

    def __init__(self, x: Coded, y: Coded, strata: Coded, weights: np.ndarray) -> None:
        x_levels, y_levels, self._size = x[1], y[1], strata[1]
        keys = mixed_radix([strata, x, y])
        cells, self._observed = _tally(keys, self._size * x_levels * y_levels, weights)
        stratum_and_x, y_of_cell = np.divmod(cells, y_levels)
        self._stratum = stratum_and_x // x_levels
        self._x = self._margin(stratum_and_x, x_levels)
        self._y = self._margin(self._stratum * y_levels + y_of_cell, y_levels)
        self.rows = self._by_stratum(self._observed)
        self.dof = np.maximum(self._x.levels - 1, 0) * (self._y.levels - 1)
        self._expected = self._x.of_cell * self._y.of_cell / self.rows[self._stratum]

    @cached_property
    def pearson(self) -> np.ndarray:
        # An empty cell adds its expected count, and the expected counts sum to the stratum's rows.
        occupied = self._by_stratum((self._observed - self._expected) ** 2 / self._expected)
        return occupied + np.maximum(self.rows - self._by_stratum(self._expected), 0)

    @cached_property
    def g_squared(self) -> np.ndarray:
        return np.maximum(2 * self._by_stratum(self._observed * np.log(self._observed / self._expected)), 0)

    @cached_property
    def pearson_mean(self) -> np.ndarray:
        """The exact mean of χ² over all tables with these margins. It tends to `dof` as cells fill."""
        return self.dof * self.rows / np.maximum(self.rows - 1, 1)

    @cached_property
    def pearson_variance(self) -> np.ndarray:
        """The exact variance, by Haldane's and Dawson's formula. It tends to twice `dof`."""
        n = self.rows
        less_1, less_2, less_3 = (np.maximum(n - k, 1) for k in (1, 2, 3))
        free_x, free_y = ((side.levels - 1) * (n - side.levels) / less_1 for side in (self._x, self._y))
        skew_x, skew_y = ((n * side.reciprocals - side.levels**2) / less_2 for side in (self._x, self._y))
        return 2 * n / less_3 * (free_x - skew_x) * (free_y - skew_y) + n**2 / less_1 * skew_x * skew_y

    @cached_property
    def g_squared_mean(self) -> np.ndarray:
        """Williams's approximation to the mean of G²."""
        n = np.maximum(self.rows, 1)
        return self.dof + (self.dof > 0) * (n * self._x.reciprocals - 1) * (n * self._y.reciprocals - 1) / (6 * n)

    def _margin(self, keys: np.ndarray, levels: int) -> _Margin:
        keys, _ = _compact(keys, self._size * levels)
        totals = np.bincount(keys, self._observed)[keys]
        share = self._observed / totals  # sums to 1 over the cells of each level
        return _Margin(totals, np.rint(self._by_stratum(share)), self._by_stratum(share / totals))

    def _by_stratum(self, of_cell: np.ndarray) -> np.ndarray:
        return np.bincount(self._stratum, of_cell, self._size)


def _tally(keys: np.ndarray, size: int, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The keys that occur, and the weight of each."""
    if size <= _DENSE_SIZE:
        totals = np.bincount(keys, weights)
        present = np.flatnonzero(totals)
        return present, totals[present]
    codes, present = pd.factorize(keys)
    return present, np.bincount(codes, weights)
