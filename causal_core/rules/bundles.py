"""Which sets of columns share one pass over the rows.

Neighbouring columns are bundled. One pass fills the cells of a few bundles together, and gives every set of columns
inside them: with 20 columns in pairs, 120 passes serve all 1,140 triples.
"""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ..limits import MAX_SIGN_CELLS, refuse_above
from .language import Language

CELLS_IN_CACHE = 6_000
CELLS_PER_SLAB = 200_000  # over all layers, at 128 bytes each


@dataclass(frozen=True)
class Passes:
    """The arguments of `add_into_cells` for some groups of columns."""

    radix: np.ndarray  # of each column, then 1 for the padding column −1
    groups: np.ndarray
    first_set: np.ndarray
    keeps: np.ndarray
    offsets: np.ndarray
    widest: int
    cells: int


@dataclass(frozen=True)
class Slab:
    """As many sets of columns as fit in memory at once, and their rules."""

    passes: Passes
    sets: np.ndarray
    rules: np.ndarray  # positions among those that were planned for
    set_of: np.ndarray  # for each of `rules`


def plan_slabs(language: Language, rules: np.ndarray, lines: int, layers: int) -> list[Slab]:
    """`lines` are those of the longest batch."""
    radix = np.array([*(column.size + column.has_missing for column in language.columns), 1])
    blocks, block_of = np.unique(language.block_of[rules], return_inverse=True)
    sets, set_of_block = np.unique(language.block_columns[blocks], axis=0, return_inverse=True)
    cells = radix[sets].prod(axis=1)
    advice = "Lower the rule length (max_length), or choose the exact family."
    refuse_above(MAX_SIGN_CELLS, int(cells.max()) * layers, "cells for one set of columns", advice)

    width = sets.shape[1]
    bundles = min(
        (_bundle(radix[:-1], 2**power) for power in range(13)), key=lambda b: _cost(b, radix, width, lines, layers)
    )
    bundle_of = {column: index for index, bundle in enumerate(bundles) for column in bundle}
    members = defaultdict(list)
    for index, columns in enumerate(sets.tolist()):
        chosen = {bundle_of[column] for column in columns if column >= 0}
        spare = [other for other in range(min(width, len(bundles))) if other not in chosen]
        members[tuple(sorted([*chosen, *spare[: width - len(chosen)]]))].append(index)

    filled: list[list[tuple[list[int], int]]] = [[]]
    room = CELLS_PER_SLAB
    for chosen_bundles, indices in members.items():
        group = [column for index in chosen_bundles for column in bundles[index]]
        for index in indices:
            if filled[-1] and room < cells[index] * layers:
                filled.append([])
                room = CELLS_PER_SLAB
            filled[-1].append((group, index))
            room -= cells[index] * layers
    set_of_rule = set_of_block[block_of]
    return [_slab(entries, sets, cells, radix, set_of_rule) for entries in filled]


def _bundle(radix: np.ndarray, most_cells: int) -> list[list[int]]:
    bundles: list[list[int]] = []
    cells = most_cells
    for column, levels in enumerate(radix.tolist()):
        cells *= levels
        if cells > most_cells:
            bundles.append([])
            cells = levels
        bundles[-1].append(column)
    return bundles


def _cost(bundles: list[list[int]], radix: np.ndarray, width: int, lines: int, layers: int) -> float:
    """Rough time for all passes: a line costs more once the cells outgrow the cache, and summing axes costs too."""
    width = min(width, len(bundles))
    sizes = sorted(float(radix[bundle].prod()) for bundle in bundles)
    if len(bundles) < len(radix) - 1 and math.prod(sizes[-width:]) > 8 * CELLS_IN_CACHE:
        return math.inf
    cells = (sum(sizes) / len(sizes)) ** width
    return math.comb(len(bundles), width) * (lines * (1 + min(cells / CELLS_IN_CACHE, 3)) + 4 * cells * layers)


def _slab(
    entries: list[tuple[list[int], int]],
    sets: np.ndarray,
    cells: np.ndarray,
    radix: np.ndarray,
    set_of_rule: np.ndarray,
) -> Slab:
    widest = max(len(group) for group, _ in entries)
    indices = np.array([index for _, index in entries])
    columns = np.array([group + [-1] * (widest - len(group)) for group, _ in entries])
    keeps = (columns[:, :, None] == sets[indices][:, None, :]).any(axis=2)
    # Sets that begin alike lie together, and share their first sums.
    order = np.lexsort(np.hstack([columns, keeps]).T[::-1])
    indices, columns, keeps = indices[order], columns[order], keeps[order]
    first_set = np.flatnonzero(np.append(True, (columns[1:] != columns[:-1]).any(axis=1)))
    groups, sizes = columns[first_set], cells[indices]
    passes = Passes(
        radix=radix,
        groups=groups,
        first_set=np.append(first_set, len(indices)),
        keeps=keeps,
        offsets=np.cumsum(sizes) - sizes,
        widest=int(radix[groups].prod(axis=1).max()),
        cells=int(sizes.sum()),
    )
    position = np.full(len(sets), -1)
    position[indices] = np.arange(len(indices))
    rules = np.flatnonzero(position[set_of_rule] >= 0)
    return Slab(passes, sets[indices], rules, position[set_of_rule[rules]])
