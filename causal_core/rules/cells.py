"""The compiled loops that add random signs into cells, 64 Monte-Carlo trials side by side."""

import math

import numpy as np

from ..runtime.jit import compiled, inlined
from .trial_vectors import LANES, add_row

LINES_IN_CACHE = 2048


@compiled
def _scramble(key: np.uint64, counter: int) -> np.uint64:
    """Output number `counter` of the SplitMix64 generator. A line's signs thus depend on no other line."""
    state = key + np.uint64(counter + 1) * np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@compiled
def draw_signs(key: np.uint64, lines: np.ndarray, signs: np.ndarray) -> None:
    for row in range(len(lines)):
        bits = _scramble(key, lines[row])
        for lane in range(LANES):
            signs[row, lane] = 1 if bits & (np.uint64(1) << np.uint64(lane)) else -1


@compiled
def draw_sums_of_signs(key: np.uint64, lines: np.ndarray, weights: np.ndarray, signs: np.ndarray) -> None:
    """The sum of w signs is 2·Binomial(w, ½) − w, drawn here by inverting the distribution within ±9σ."""
    below = np.empty(int(9 * math.sqrt(weights.max())) + 4)
    for row in range(len(lines)):
        weight = weights[row]
        least = max(0, int(weight / 2 - 4.5 * math.sqrt(weight)))
        width = weight - 2 * least + 1
        total, chance = 0.0, 1.0
        for step in range(width):
            total += chance
            below[step] = total
            chance *= (weight - least - step) / (least + step + 1)
        for lane in range(LANES):
            uniform = (_scramble(key, lines[row] * LANES + lane) >> np.uint64(11)) / 2.0**53
            low, high = 0, width - 1
            while low < high:
                middle = (low + high) // 2
                low, high = (middle + 1, high) if below[middle] <= uniform * total else (low, middle)
            signs[row, lane] = 2 * (least + low) - weight


@compiled
def add_into_cells(
    codes: np.ndarray,
    signs: np.ndarray,
    layer_starts: np.ndarray,
    radix: np.ndarray,
    groups: np.ndarray,
    first_set: np.ndarray,
    keeps: np.ndarray,
    offsets: np.ndarray,
    scratch: np.ndarray,
    cells: np.ndarray,
) -> None:
    """One pass over the lines for each group of columns; its sets of columns follow by summing axes away."""
    width, every_cell = groups.shape[1], cells.reshape(-1, LANES)
    cell = np.empty(LINES_IN_CACHE, np.uint32)
    # After deciding on the first `axis` axes, the table lies at start[axis] and has size[axis] cells.
    start, size = np.zeros(width + 1, np.int64), np.zeros(width + 1, np.int64)
    for group in range(len(groups)):
        size[0] = radix[groups[group]].prod()
        for layer in range(len(layer_starts) - 1):
            _clear(scratch, 0, size[0])
            for first in range(layer_starts[layer], layer_starts[layer + 1], LINES_IN_CACHE):
                own = cell[: min(LINES_IN_CACHE, layer_starts[layer + 1] - first)]
                _locate(codes, first, groups[group], radix, own)
                for row in range(len(own)):
                    add_row(scratch, own[row], signs, first + row)
            for index in range(first_set[group], first_set[group + 1]):
                shared, after = index > first_set[group], size[0]
                for axis in range(width):
                    levels = radix[groups[group, axis]]
                    after //= levels
                    shared = shared and keeps[index, axis] == keeps[index - 1, axis]
                    if shared:
                        continue
                    start[axis + 1], size[axis + 1] = start[axis], size[axis]
                    if levels > 1 and not keeps[index, axis]:
                        start[axis + 1], size[axis + 1] = start[axis] + size[axis], size[axis] // levels
                        _sum_axis(scratch, start[axis], scratch, start[axis + 1], size[axis + 1], levels, after)
                place = layer * cells.shape[1] + offsets[index]
                _sum_axis(scratch, start[width], every_cell, place, size[width], 1, size[width])


@inlined
def _locate(codes: np.ndarray, first: int, columns: np.ndarray, radix: np.ndarray, cell: np.ndarray) -> None:
    for row in range(len(cell)):
        cell[row] = 0
    for column in columns:
        if column >= 0:
            values, base = codes[column, first:], np.uint32(radix[column])
            for row in range(len(cell)):
                cell[row] = cell[row] * base + values[row]


@inlined
def _sum_axis(
    table: np.ndarray, source: int, totals: np.ndarray, target: int, count: int, levels: int, after: int
) -> None:
    for outer in range(count // after):
        for inner in range(after):
            total = target + outer * after + inner
            _clear(totals, total, 1)
            for level in range(levels):
                add_row(totals, total, table, source + (outer * levels + level) * after + inner)


@inlined
def _clear(table: np.ndarray, first: int, count: int) -> None:
    """With indices that cannot be negative this becomes vector instructions; slice assignment does not."""
    for row in range(np.uint64(first), np.uint64(first + count)):
        for lane in range(LANES):
            table[row, lane] = 0


@compiled
def sum_boxes(
    cells: np.ndarray, offsets: np.ndarray, rules: np.ndarray, radix: np.ndarray, low: np.ndarray, high: np.ndarray
) -> np.ndarray:
    """Layers × rules × lanes: the sum over the cells that satisfy each rule. The last three arrays describe terms."""
    sums = np.zeros((len(cells), len(rules), LANES), cells.dtype)
    width, every_sum, every_cell = rules.shape[1], sums.reshape(-1, LANES), cells.reshape(-1, LANES)
    codes = np.empty(width, np.int64)
    for rule in range(len(rules)):
        for slot in range(width):
            codes[slot] = low[rules[rule, slot]]
        slot = 0
        while slot >= 0:
            place = 0
            for slot in range(width):
                place = place * radix[rules[rule, slot]] + codes[slot]
            for layer in range(len(cells)):
                add_row(
                    every_sum, layer * len(rules) + rule, every_cell, layer * cells.shape[1] + offsets[rule] + place
                )
            slot = width - 1
            while slot >= 0 and codes[slot] == high[rules[rule, slot]]:
                codes[slot] = low[rules[rule, slot]]
                slot -= 1
            codes[slot] += 1
    return sums
