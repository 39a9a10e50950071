"""A table in pieces. Everything computed from it adds up over the pieces, wherever they are."""

import functools
import itertools
import math
import operator
import os
import pickle
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from .progress import each
from .threads import in_parallel

BATCH_ROWS = 131_072
BYTES_IN_MEMORY = 32 << 20
MOST_PIECES_AT_ONCE = 4
Merge = Callable[[Any, Any], Any]


class Shards(Protocol):
    def total(self, function: Callable[[Any], Any], merge: Merge = operator.iadd, *, light: bool = False) -> Any:
        """Merge the function's results over the pieces, in their order.

        A `light` function is quick and takes little memory, so that it may run on several pieces at once.
        """

    def map(self, function: Callable[[int, Any], Any]) -> Shards:
        """Apply the function to (position, piece) now, and keep the results, which have an `nbytes`."""


@dataclass(frozen=True)
class LocalShards:
    pieces: Callable[[], Iterable[Any]]
    count: int | None  # None for a file that has not been read yet
    at_once: int = 1  # for a light function

    def total(self, function: Callable[[Any], Any], merge: Merge = operator.iadd, *, light: bool = False) -> Any:
        if not light or self.at_once < 2:
            return functools.reduce(merge, each(function, self.pieces(), self.count))
        count = self.count and math.ceil(self.count / self.at_once)
        groups = itertools.batched(self.pieces(), self.at_once, strict=False)
        results = each(functools.partial(in_parallel, function), groups, count)
        return functools.reduce(merge, itertools.chain.from_iterable(results))

    def map(self, function: Callable[[int, Any], Any]) -> LocalShards:
        store = _Store(each(lambda pair: function(*pair), enumerate(self.pieces()), self.count))
        # More threads reserve more memory, which a table that is too large to hold may not have to spare.
        at_once = 1 if store.positions else min(len(store.held), MOST_PIECES_AT_ONCE)
        return LocalShards(store.read, len(store.held) + len(store.positions), at_once)


class _Store:
    """Keeps the first pieces in memory and the rest in a nameless file, which is gone when the store is."""

    def __init__(self, pieces: Iterable[Any]) -> None:
        self.held: list[Any] = []
        self.positions: list[int] = []
        self._lock = threading.Lock()
        room = BYTES_IN_MEMORY
        for piece in pieces:
            room -= piece.nbytes
            if room >= 0:
                self.held.append(piece)
            else:
                self.positions.append(self._file.seek(0, os.SEEK_END))
                pickle.dump(piece, self._file, protocol=5)

    @functools.cached_property
    def _file(self) -> Any:
        file = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the store)
        weakref.finalize(self, file.close)
        return file

    def read(self) -> Iterator[Any]:
        yield from self.held
        for position in self.positions:
            with self._lock:
                self._file.seek(position)
                piece = pickle.load(self._file)
            yield piece


@dataclass(frozen=True)
class DaskShards:
    """Pieces that stay on their cluster; only the sums come back."""

    pieces: tuple[Any, ...]

    def total(self, function: Callable[[Any], Any], merge: Merge = operator.add, *, light: bool = False) -> Any:
        from dask import delayed

        step, join = delayed(function), delayed(merge)
        sums = [step(piece) for piece in self.pieces]
        while len(sums) > 1:
            sums = [functools.reduce(join, sums[start : start + 2]) for start in range(0, len(sums), 2)]
        return sums[0].compute()

    def map(self, function: Callable[[int, Any], Any]) -> DaskShards:
        from dask import delayed, persist

        step = delayed(function)
        return DaskShards(persist(*(step(position, piece) for position, piece in enumerate(self.pieces))))
