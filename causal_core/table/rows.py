"""The lines that are analysed: those that have a target, stand for some row and have some weight."""

import operator
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..runtime.shards import Merge
from ..settings import Settings
from .sources import Source
from .values import as_names, as_numbers, kind_of, typed
from .weights import read_counts, read_weights

Columns = Mapping[Hashable, pd.Series]


class Usable(NamedTuple):
    columns: Columns
    counts: np.ndarray | None
    weights: np.ndarray | None
    dropped: np.ndarray  # how many rows have no target, no weight, and a weight of 0


def usable_rows(settings: Settings, frame: Mapping[Any, pd.Series], names: Iterable[Hashable]) -> Usable:
    """The target and the named columns of one batch."""
    columns = {name: typed(frame[name]) for name in dict.fromkeys([settings.target, *names])}
    target = columns[settings.target]
    keep = as_names(target)[0] >= 0 if kind_of(target) == "name" else ~np.isnan(as_numbers(target))
    counts = None if settings.counts is None else read_counts(settings.counts, frame[settings.counts])
    weights = None if settings.weights is None else read_weights(settings.weights, frame[settings.weights])
    reasons = [~keep] if weights is None else [~keep, keep & np.isnan(weights), keep & (weights == 0)]
    dropped = np.zeros(3, np.int64)
    for index, lines in enumerate(reasons):
        dropped[index] = np.count_nonzero(lines) if counts is None else counts[lines].sum()
        keep &= ~lines
    if counts is not None:
        keep &= counts > 0
    if keep.all():
        return Usable(columns, counts, weights, dropped)
    counts, weights = (None if part is None else part[keep] for part in (counts, weights))
    return Usable({name: column[keep] for name, column in columns.items()}, counts, weights, dropped)


@dataclass(frozen=True)
class Rows:
    source: Source
    settings: Settings

    def total(self, names: list[Hashable], function: Callable[[Columns], Any], merge: Merge = operator.add) -> Any:
        """One pass over the target and the named columns."""
        settings = self.settings
        needed = [name for name in (settings.counts, settings.weights) if name is not None]
        frames = self.source.frames(list(dict.fromkeys([settings.target, *needed, *names])))
        return frames.total(partial(_of_usable, function, settings, names), merge)


def _of_usable(function: Callable[[Columns], Any], settings: Settings, names: list[Hashable], frame: Any) -> Any:
    return function(usable_rows(settings, frame, names).columns)
