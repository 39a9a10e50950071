"""Lines that a regression cannot tell apart, merged into one with a count.

On a large table of names this makes effects several times quicker, and spares a streamed table most of its passes.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..adjustment.controls import Controls
from ..rules.strata import Strata
from ..runtime.shards import LocalShards, Shards
from ..table.batch import Batch
from ..table.encode import EncodedTable
from ..table.keys import mixed_radix

LINES_PER_CELL, MOST_CELLS = 8, 100_000
Levers = frozenset[int]


class Merger:
    def __init__(self, table: EncodedTable, batches: Shards, controls: Controls, *, numeric: bool) -> None:
        self._table, self._batches, self._groups = table, batches, controls.groups
        self._is_discrete = table.has_plain_rows and not numeric and not controls.size
        self._merged: dict[Levers, Shards] = {}

    def table(self, levers: Levers) -> Shards:
        return self.tables([levers])[0]

    def tables(self, wanted: Sequence[Levers]) -> list[Shards]:
        """For each set of levers, a table that serves any regression on them. All the new ones take one pass."""
        everyone = frozenset(range(len(self._table.actionable)))
        wanted = [everyone] * len(wanted) if self._is_worth_it(everyone) else wanted
        if new := [
            levers for levers in dict.fromkeys(wanted) if levers not in self._merged and self._is_worth_it(levers)
        ]:
            merge = partial(
                _merge_each, self._groups, [self._sizes(levers) for levers in new], self._table.target.coding.size
            )
            merged = self._batches.total(
                lambda batch: merge([batch] * len(new)), lambda *two: merge(map(_joined, *two, strict=True))
            )
            self._merged |= {
                levers: LocalShards(partial(list, [one]), 1) for levers, one in zip(new, merged, strict=True)
            }
        return [self._merged.get(levers, self._batches) for levers in wanted]

    def _sizes(self, levers: Levers) -> dict[int, int]:
        columns = self._table.actionable
        return {at: columns[at].size + columns[at].has_missing for at in sorted(levers)}

    def _is_worth_it(self, levers: Levers) -> bool:
        table = self._table
        has_curves = any(table.actionable[at].name in table.covariates for at in levers)
        cells = math.prod(self._sizes(levers).values()) * self._groups.size * table.target.coding.size
        return self._is_discrete and not has_curves and cells <= min(sum(table.lines) / LINES_PER_CELL, MOST_CELLS)


def _merge_each(groups: Strata, sizes: Sequence[dict[int, int]], values: int, batches: Iterable[Batch]) -> list[Batch]:
    """One line of each kind stands for all the others."""
    merged = []
    for batch, own in zip(batches, sizes, strict=True):
        levers = [(batch.actionable[at], size) for at, size in own.items()]
        keys = mixed_radix([(groups.assign(batch), groups.size + 1), (batch.target, values), *levers]).astype(np.intp)
        counts = np.bincount(keys, batch.counts)
        example = np.empty(len(counts), np.intp)
        example[keys] = np.arange(len(keys))
        merged.append(replace(batch.take(example[counts > 0]), counts=counts[counts > 0].astype(np.int64)))
    return merged


def _joined(one: Batch, other: Batch) -> Batch:
    arrays = {name: part for name, part in vars(one).items() if isinstance(part, np.ndarray)}
    joined: dict[str, Any] = {
        name: np.concatenate([part, getattr(other, name)], axis=-1) for name, part in arrays.items()
    }
    return replace(one, **joined)
