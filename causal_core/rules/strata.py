"""A split of the rows into groups, within which they are compared."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..table.batch import Batch


@dataclass(frozen=True)
class Strata:
    size: int
    assign: Callable[[Batch], np.ndarray]  # each line's stratum; `size` leaves the line out
    describe: Callable[[int], str] = str


def _all_together(batch: Batch) -> np.ndarray:
    return np.zeros(len(batch), np.uint8)


def _all_rows(_: int) -> str:
    return "all rows"


NO_STRATA = Strata(1, _all_together, _all_rows)
