"""How the target and the levers vary with each value of a confounder, before any model is fitted.

A confounder does harm through both. So what either of them visibly depends on is adjusted for.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ..runtime.shards import Shards
from ..table.batch import Batch
from ..table.coding import Coding
from ..table.covariates import Covariate
from ..table.roles import Target
from .conditions import conditions_on
from .model import add_each

RANK_CLASSES = 32


@dataclass(frozen=True)
class Traits:
    """Scores from 0 to 1: first the target's (its rank, if it is a number), then one for each condition on a lever."""

    scores: tuple[np.ndarray, ...]  # traits × codes, for the target and for each lever
    edges: np.ndarray | None  # between the classes of a numeric target

    @staticmethod
    def of(target: Target, levers: Sequence[Coding]) -> Traits:
        conditions = [conditions_on(lever) for lever in levers]
        if not (target.numeric and target.measured):
            return Traits((np.eye(target.coding.size)[list(target.outcomes)], *conditions), None)
        edges = target.measured.fine_edges(RANK_CLASSES)
        counts = np.bincount(np.searchsorted(edges, target.measured.values), target.measured.counts)
        return Traits((((counts.cumsum() - counts / 2) / counts.sum())[None], *conditions), edges)

    @property
    def of_target(self) -> int:
        return len(self.scores[0])

    def codes(self, batch: Batch) -> list[np.ndarray]:
        own = batch.target if self.edges is None or batch.values is None else np.searchsorted(self.edges, batch.values)
        return [own, *batch.actionable][: len(self.scores)]  # in a search for segments, the traits follow


class Tally(NamedTuple):
    """Over the rows that have the confounder."""

    rows: np.ndarray  # by code
    sums: np.ndarray  # traits × codes, measured from each trait's mean
    squares: np.ndarray  # of each trait about its mean


def tally(batches: Shards, traits: Traits, one: Covariate) -> Tally:
    rows, sums, squares = batches.total(partial(_sums, traits, one.row, one.coding.size), add_each, light=True)
    mean = sums.sum(axis=1) / max(rows.sum(), 1)
    return Tally(rows, sums - np.outer(mean, rows), squares - mean**2 * rows.sum())


def _sums(traits: Traits, row: int, size: int, batch: Batch) -> tuple[np.ndarray, ...]:
    own, sums, squares = batch.covariates[row].astype(np.intp), [], []
    for scores, codes in zip(traits.scores, traits.codes(batch), strict=True):
        levels = scores.shape[1]
        counts = np.bincount(own * levels + codes, batch.counts, (size + 1) * levels).reshape(-1, levels)[:-1]
        sums.append(scores @ counts.T)
        squares.append(scores**2 @ counts.sum(axis=0))
    return counts.sum(axis=1), np.concatenate(sums), np.concatenate(squares)
