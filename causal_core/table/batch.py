"""Some lines of the encoded table: the unit of all later work."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Batch:
    """The last axis of every array runs over the lines."""

    start: int  # the number of its first line in the whole table
    target: np.ndarray  # codes; for a numeric target, those of its median split
    actionable: np.ndarray  # a row of codes for each lever
    covariates: np.ndarray  # a row of fine codes for each `Covariate`
    values: np.ndarray | None = None  # of a numeric target
    counts: np.ndarray | None = None  # how many rows each line stands for
    weights: np.ndarray | None = None  # the sampling weight of each of a line's rows; they average 1
    units: np.ndarray | None = None  # a row for each kind of unit that repeats: each line's, counted from 0
    strata: np.ndarray | None = None
    levelled: np.ndarray | None = None  # the values, less what the confounders still predict inside the strata

    def __len__(self) -> int:
        return len(self.target)

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in self._arrays.values())

    @property
    def rows(self) -> np.ndarray:
        """How many rows each line stands for."""
        return np.ones(len(self)) if self.counts is None else self.counts.astype(float)

    @property
    def mass(self) -> np.ndarray:
        """The total weight of each line's rows."""
        return self.rows if self.weights is None else self.rows * self.weights

    def take(self, lines: slice | np.ndarray) -> Batch:
        taken: dict[str, Any] = {name: part[..., lines] for name, part in self._arrays.items()}
        start = self.start + (lines.start or 0) if isinstance(lines, slice) else self.start
        return replace(self, start=start, **taken)

    @property
    def _arrays(self) -> dict[str, np.ndarray]:
        return {name: part for name, part in vars(self).items() if isinstance(part, np.ndarray)}


Response = Callable[[Batch], np.ndarray]  # the outcome of each line: 0 or 1, or a number in the target's own units


def has_value(code: int, batch: Batch) -> np.ndarray:
    return (batch.target == code).view(np.uint8)


def own_value(batch: Batch) -> np.ndarray:
    assert batch.values is not None
    return batch.values
