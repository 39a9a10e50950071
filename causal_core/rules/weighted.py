"""Sums of any values for each rule and stratum. A 2×2 table is the special case that `bitsets` counts faster."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..limits import MAX_SIGN_CELLS
from ..runtime.shards import Shards
from ..runtime.threads import in_parallel, slices
from ..table.batch import Batch
from .boxes import Boxes, fill_cells
from .bundles import Slab, plan_slabs
from .cells import FLOATS
from .language import Language, Terms
from .strata import NO_STRATA, Strata

Values = Callable[[Batch], np.ndarray]  # k × lines; `Batch.counts` is not applied to them
SMALL = 20_000_000  # rules × lines that NumPy goes through before a compiled loop would have loaded
FEW_RULES = 8
MASK_CELLS = 250_000


class WeightedSums(NamedTuple):
    """The first two axes are the k values and the stratum."""

    inside: np.ndarray  # for each rule, over the lines where it holds
    present: np.ndarray  # for each set of columns that can be missing, over the lines that have them
    margin_of: np.ndarray  # each rule's place in `present`


def sum_by_rule(
    batches: Shards, language: Language, rules: np.ndarray, values: Values
) -> tuple[np.ndarray, np.ndarray]:
    """Two rules × k arrays: the sums over the lines where each rule holds, and where its columns are present."""
    inside, present, margin_of = sum_by_stratum(batches, language, rules, values, NO_STRATA)
    return inside[:, 0].T, present[:, 0].T[margin_of]


def sum_by_stratum(
    batches: Shards, language: Language, rules: np.ndarray, values: Values, strata: Strata
) -> WeightedSums:
    margins, margin_of = language.margins(rules)
    sums = batches.total(_Summation(language, rules, margins, margin_of, values, strata))
    return WeightedSums(sums[..., : len(rules)], sums[..., len(rules) :], margin_of)


def where_rules_hold(terms: Terms, rules: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Rules × lines, for rows of terms."""
    used, renamed = np.unique(rules, return_inverse=True)
    own = codes[terms.column[used]]
    low, high = (limit[used, None].astype(np.uint8) for limit in (terms.low, terms.high))
    return ((own >= low) & (own <= high))[renamed].all(axis=1)


@dataclass(frozen=True, eq=False)
class _Summation:
    """Of one batch: k × strata × (the rules, then the margins)."""

    language: Language
    rules: np.ndarray
    margins: np.ndarray
    margin_of: np.ndarray
    values: Values
    strata: Strata
    _plans: dict[int, list[Slab]] = field(default_factory=dict)  # by the rough length of a batch

    @cached_property
    def first_of(self) -> np.ndarray:
        """Each margin's first rule."""
        return np.unique(self.margin_of, return_index=True)[1]

    def __call__(self, batch: Batch) -> np.ndarray:
        values, stratum = np.asarray(self.values(batch), float), self.strata.assign(batch)
        radices = sorted(column.size + column.has_missing for column in self.language.columns)
        too_fine = math.prod(radices[-self.language.rules.shape[1] :]) * self.strata.size > MAX_SIGN_CELLS
        if len(self.rules) <= FEW_RULES or len(self.rules) * len(batch) <= SMALL or too_fine:
            return self._by_masks(batch.actionable, values, stratum)
        return self._by_cells(batch.actionable, values, stratum)

    def _by_masks(self, codes: np.ndarray, values: np.ndarray, stratum: np.ndarray) -> np.ndarray:
        (count, lines), size = values.shape, self.strata.size
        addends = np.where(stratum < size, values, 0)
        if size > 1:
            places = np.minimum(stratum, size - 1)[:, None] + size * np.arange(count)
            ends = count * np.arange(lines + 1)
            addends = sparse.csc_array((addends.T.ravel(), places.ravel(), ends), (count * size, lines))
        rules = np.concatenate([self.language.rules[self.rules], self.margins])
        parts = slices(len(rules), max(FEW_RULES, MASK_CELLS // max(lines, 1)))
        sums = [addends @ where_rules_hold(self.language.terms, rules[part], codes).T.astype(float) for part in parts]
        return np.hstack(sums).reshape(count, size, len(rules))

    def _by_cells(self, codes: np.ndarray, values: np.ndarray, stratum: np.ndarray) -> np.ndarray:
        size, length = self.strata.size, len(stratum).bit_length()
        if length not in self._plans:
            self._plans[length] = plan_slabs(self.language, self.rules, 3 << length >> 2, size)
        starts = np.append(0, np.cumsum(np.bincount(stratum, minlength=size)[:size]))
        order = np.argsort(stratum, kind="stable")[: starts[-1]]  # without the lines that the strata leave out
        padded = np.pad(values.take(order, axis=1), ((0, -len(values) % FLOATS), (0, 0)))
        sums = np.empty((len(padded), size, len(self.rules) + len(self.margins)))
        fours = [(padded[part].T.copy(), sums[part]) for part in slices(len(padded), FLOATS)]
        tasks = [(slab, *four) for slab in self._plans[length] for four in fours]
        in_parallel(partial(self._add_slab, codes.take(order, axis=1), starts), tasks)
        return sums[: len(values)]

    def _add_slab(self, codes: np.ndarray, starts: np.ndarray, task: tuple[Slab, np.ndarray, np.ndarray]) -> None:
        slab, addends, sums = task
        boxes = Boxes(self.language, slab, fill_cells(slab.passes, codes, addends, starts, float), FLOATS)
        sums[..., slab.rules] = boxes.of_rules(self.rules[slab.rules], slab.set_of).transpose(2, 0, 1)
        # Several slabs hold a margin. Only the one with its first rule writes it, so that rounding never varies.
        own = np.flatnonzero(self.first_of[self.margin_of[slab.rules]] == slab.rules)
        places = len(self.rules) + self.margin_of[slab.rules[own]]
        sums[..., places] = boxes.of_sets()[:, slab.set_of[own]].transpose(2, 0, 1)
