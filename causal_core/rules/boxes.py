"""From lines to the cells of each set of columns, and from cells to rules. A rule is a box of cells."""

import numpy as np
from numpy.typing import DTypeLike

from . import cells
from .bundles import Passes, Slab
from .language import ALWAYS, Language


def fill_cells(
    passes: Passes, codes: np.ndarray, addends: np.ndarray, starts: np.ndarray, dtype: DTypeLike
) -> np.ndarray:
    """Layers × (cells · lanes), from lines × lanes. Each layer's lines lie together, from its start to the next."""
    layers, lanes = len(starts) - 1, addends.shape[1]
    table, sums = aligned(2 * passes.widest, lanes, dtype), aligned(passes.cells * layers, lanes, dtype)
    plan = passes.radix, passes.groups, passes.first_set, passes.keeps, passes.offsets
    cells.add_into_cells(codes, addends.ravel(), starts, *plan, table.ravel(), sums.ravel())
    return sums.reshape(layers, -1)


class Boxes:
    """Sums over the filled cells of a slab, as layers × boxes × lanes."""

    def __init__(self, language: Language, slab: Slab, filled: np.ndarray, lanes: int) -> None:
        self._language, self._slab, self._filled, self._lanes = language, slab, filled, lanes
        terms = language.terms
        self._radix, self._sizes = slab.passes.radix[terms.column], terms.high - terms.low + 1
        self._radix[ALWAYS] = self._sizes[ALWAYS] = 1

    def of_rules(self, rules: np.ndarray, set_of: np.ndarray) -> np.ndarray:
        return self._sum(self._slab.passes.offsets[set_of], self._language.rules[rules])

    def of_sets(self) -> np.ndarray:
        """Over the lines that have all the columns of each set."""
        return self._sum(self._slab.passes.offsets, (self._slab.sets + 1).astype(np.int32))

    def _sum(self, offsets: np.ndarray, terms: np.ndarray) -> np.ndarray:
        layers, starts = len(self._filled), np.append(0, np.cumsum(self._sizes[terms].prod(axis=1)))
        places, found = np.empty(starts[-1], np.int64), aligned(layers * len(terms), self._lanes, self._filled.dtype)
        cells.list_boxes(offsets, terms, self._radix, self._language.terms.low, self._sizes, places)
        cells.sum_boxes(self._filled, starts, places, found.reshape(layers, -1))
        return found.reshape(layers, len(terms), self._lanes)


def aligned(rows: int, lanes: int, dtype: DTypeLike) -> np.ndarray:
    """An empty array that starts on a cache line, so that adding one of its rows touches the fewest."""
    size = rows * lanes * np.dtype(dtype).itemsize
    buffer = np.empty(size + 64, np.uint8)
    start = -buffer.ctypes.data % 64
    return buffer[start : start + size].view(dtype).reshape(rows, lanes)
