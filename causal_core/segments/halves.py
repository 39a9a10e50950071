"""A random half of the rows, or of the units if they repeat. It is the same however the table is cut into batches."""

from dataclasses import dataclass, replace

import numpy as np
from pandas.util import hash_array

from ..table.batch import Batch


@dataclass(frozen=True)
class Half:
    seed: int
    first: bool

    @property
    def other(self) -> Half:
        return replace(self, first=not self.first)

    def of(self, _: int, batch: Batch) -> Batch:
        keys = batch.start + np.arange(len(batch)) if batch.units is None else batch.units[0]
        chance = (hash_array(hash_array(keys.astype(np.uint64) + 1) + np.uint64(self.seed)) + 0.5) / 2.0**64
        if batch.counts is None or batch.units is not None:
            return batch.take(np.flatnonzero((chance < 0.5) == self.first))
        from scipy.stats import binom

        # The rows that one line stands for are alike in their outcome too, so they must not all go one way.
        drawn = binom.ppf(chance, batch.counts, 0.5).astype(np.int64)
        counts = drawn if self.first else batch.counts - drawn
        return replace(batch, counts=counts).take(np.flatnonzero(counts))
