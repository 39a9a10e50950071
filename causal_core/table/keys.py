"""Cross coded columns: one whole number, a key, for each combination of their codes."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

Coded = tuple[np.ndarray, int]  # codes from 0, and a number that they all stay below

KEYS_PER_LINE = 64  # up to this many possible keys for each line, a table of them all is quicker than hashing


def narrowest(size: int) -> np.dtype:
    """The smallest signed type that holds `size`. Crossing narrow codes is several times quicker."""
    return np.min_scalar_type(-size - 1)


def mixed_radix(columns: Sequence[Coded]) -> np.ndarray:
    """Each line's key, with the first of one or more columns as its highest digit."""
    (first, _), *others = columns
    keys = first.astype(narrowest(math.prod(size for _, size in columns)))
    for codes, size in others:
        keys *= size
        keys += codes
    return keys


def occurring(keys: np.ndarray, span: int) -> np.ndarray:
    """The distinct keys, sorted. All are below `span`."""
    if span > KEYS_PER_LINE * len(keys):
        return np.sort(pd.unique(keys))
    seen = np.zeros(span, bool)
    seen[keys] = True
    return np.flatnonzero(seen)


def positions(keys: np.ndarray, among: pd.Index, span: int) -> np.ndarray:
    """Where each key stands `among` distinct ones, or len(among) if it is not there."""
    absent = len(among)
    if span > KEYS_PER_LINE * len(keys):
        return among.get_indexer(keys) % (absent + 1)
    table = np.full(span, absent, np.min_scalar_type(absent))
    table[among] = np.arange(absent)
    return table.take(keys)
