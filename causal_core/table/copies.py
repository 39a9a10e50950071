"""Columns that all but copy the target, such as a date of death beside `died`."""

from collections.abc import Hashable, Sequence
from functools import partial

import numpy as np

from ..runtime.shards import Shards
from .batch import Batch
from .coding import Coding

LINES_TO_LOOK_AT = 10_000  # of each batch
MOSTLY = 0.75


def near_copies(batches: Shards, target: Coding, columns: Sequence[Coding]) -> list[Hashable]:
    """Those whose code, missing included, accounts for most of the target's variation (Goodman and Kruskal's τ)."""
    levels = max(column.size for column in columns) + 1
    counts = batches.total(partial(_cross_tabulate, levels, target.size))  # columns × codes × target values
    by_code, rows = counts.sum(axis=2), counts[0].sum()
    within = (by_code - (counts**2).sum(axis=2) / np.maximum(by_code, 1)).sum(axis=1)
    overall, spare = rows - (counts[0].sum(axis=0) ** 2).sum() / rows, rows - np.count_nonzero(by_code, axis=1)
    copies = (spare >= 10) & (within * (rows - 1) < (1 - MOSTLY) * overall * spare)
    return [column.name for column, copy in zip(columns, copies, strict=True) if copy]


def _cross_tabulate(levels: int, values: int, batch: Batch) -> np.ndarray:
    some = slice(None, None, len(batch.target) // LINES_TO_LOOK_AT + 1)
    weights = None if batch.counts is None else batch.counts[some]
    cells = batch.actionable[:, some].astype(np.intp) * values + batch.target[some]
    return np.array([np.bincount(row, weights, levels * values) for row in cells], float).reshape(-1, levels, values)
