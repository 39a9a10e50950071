"""Strata as the combinations of some codes that occur in the table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from ..limits import MAX_STRATA
from ..rules.language import Language
from ..rules.strata import Strata
from ..runtime.jit import Tiered
from ..runtime.shards import Shards
from ..table.batch import Batch
from ..table.keys import mixed_radix, occurring, positions


@dataclass(frozen=True)
class Crossing:
    parts: tuple[Strata, ...]
    keys: np.ndarray  # the combinations, sorted, as mixed-radix numbers

    @property
    def strata(self) -> Strata:
        return Strata(len(self.keys), self._assign, self._describe)

    def _describe(self, stratum: int) -> str:
        codes = np.unravel_index(self.keys[stratum], [part.size for part in self.parts])
        return " & ".join(part.describe(int(code)) for part, code in zip(self.parts, codes, strict=True))

    @cached_property
    def _index(self) -> pd.Index:
        return pd.Index(self.keys)

    def _assign(self, batch: Batch) -> np.ndarray:
        return positions(_keys(self.parts, batch), self._index, _span(self.parts))


def cross(batches: Shards, parts: Sequence[Strata]) -> Crossing | None:
    """The combinations that occur, or None if they are too many to list."""
    if _span(parts) >= 2**62:
        return None
    keys = batches.total(partial(_occurring, tuple(parts)), _union, light=True)
    return Crossing(tuple(parts), keys) if len(keys) <= MAX_STRATA else None


def _span(parts: Sequence[Strata]) -> int:
    return math.prod(part.size for part in parts)


def _keys(parts: Sequence[Strata], batch: Batch) -> np.ndarray:
    return mixed_radix((part.assign(batch), part.size) for part in parts)


def _occurring(parts: Sequence[Strata], batch: Batch) -> np.ndarray:
    return occurring(_keys(parts, batch), _span(parts))


def _union(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    both = np.sort(np.append(left, right), kind="stable")  # two sorted runs merge quicker than np.union1d hashes
    return both[np.diff(both, prepend=-1) > 0][: MAX_STRATA + 1]


def by_rules(language: Language, rules: Sequence[int]) -> Strata:
    """A digit for each of up to 20 rules: 0 where it fails, 1 where it holds, and 2 where it lacks a column."""
    conditions, radix = language.stretches[language.rules[list(rules)]], radices(language, rules)
    return Strata(math.prod(radix.tolist()), partial(_digits_of, conditions, radix))


def radices(language: Language, rules: Sequence[int]) -> np.ndarray:
    return 2 + (language.stretches[language.rules[list(rules)], 3].max(axis=1) >= 0)


def _digits_of(conditions: np.ndarray, radix: np.ndarray, batch: Batch) -> np.ndarray:
    return _digits(batch.actionable, conditions, radix, steps=len(batch.target) * conditions.size)


@Tiered
def _digits(codes: np.ndarray, conditions: np.ndarray, radix: np.ndarray) -> np.ndarray:
    keys, digit = np.zeros(codes.shape[1], np.uint32), np.empty(codes.shape[1], np.uint8)
    for rule in range(len(conditions)):
        digit[:] = 1
        for slot in range(conditions.shape[1]):
            column, low, high, missing = conditions[rule, slot]
            if column >= 0:
                own, least, most = codes[column], np.uint8(low), np.uint8(high)
                for line in range(len(own)):
                    digit[line] &= np.uint8(2 + ((own[line] >= least) & (own[line] <= most)))
            if missing >= 0:
                for line in range(len(digit)):
                    digit[line] = 2 if codes[column, line] == missing else digit[line]
        base = np.uint32(radix[rule])
        for line in range(len(keys)):
            keys[line] = keys[line] * base + digit[line]
    return keys
