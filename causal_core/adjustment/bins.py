"""Strata along one thing: a confounder's values, its bins, or the bins of a risk score."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ..rules.strata import Strata
from ..runtime.shards import Shards
from ..table.batch import Batch
from ..table.coding import Coding, at_edges
from ..table.covariates import Covariate
from ..table.profile import Histogram
from .model import Model

MOST_BINS = 1_000


def bins_for(rows: int) -> int:
    """What confounding is left in a bin falls with its width squared, and sampling error with the root of the rows."""
    return int(min(max(1.5 * rows**0.4, 4), MOST_BINS))


def by_value(one: Covariate) -> Strata:
    return _of_codes(one.row, one.coding, np.arange(one.coding.size + 1))


def in_bins(one: Covariate, bins: int, steps: Sequence[int]) -> Strata:
    """So many bins, which also end at each of the codes in `steps`."""
    last_codes = Histogram(np.arange(one.coding.size, dtype=float), one.counts[:-1]).fine_edges(bins)
    return split_at(one, *np.union1d(last_codes, steps).astype(int))


def split_at(one: Covariate, *last_codes: int) -> Strata:
    assert one.coding.edges is not None
    coding = at_edges(one.profile, one.coding.edges[list(last_codes)])
    return _of_codes(one.row, coding, np.append(np.searchsorted(last_codes, np.arange(one.coding.size)), coding.size))


def _of_codes(row: int, coding: Coding, table: np.ndarray) -> Strata:
    return Strata(coding.size + coding.has_missing, partial(_recoded, row, table.astype(np.uint16)), coding.describe)


def _recoded(row: int, table: np.ndarray, batch: Batch) -> np.ndarray:
    return table.take(batch.covariates[row])


def of_score(batches: Shards, model: Model, bins: int) -> Strata:
    edges = batches.total(partial(_histogram, model)).fine_edges(bins)
    return Strata(len(edges) + 1, partial(_bin, model, edges), lambda code: f"risk {code + 1} of {len(edges) + 1}")


def _score(model: Model, batch: Batch) -> np.ndarray:
    """Rounded, so that the order of a sum cannot move a line to another stratum."""
    return model.predict(batch)[0].round(5)


def _histogram(model: Model, batch: Batch) -> Histogram:
    return Histogram.of(_score(model, batch), batch.counts)


def _bin(model: Model, edges: np.ndarray, batch: Batch) -> np.ndarray:
    return np.searchsorted(edges, _score(model, batch)).astype(np.int32)
