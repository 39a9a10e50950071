"""The compiled loops that add random signs into cells, 64 Monte-Carlo trials side by side."""

import math

import numpy as np

from ..jit import compiled, inlined

LANES = 64


def aligned(rows: int, dtype: type) -> np.ndarray:
    """An empty rows × LANES array whose rows start on cache lines, which makes adding them a third faster."""
    size = rows * LANES * np.dtype(dtype).itemsize
    buffer = np.empty(size + 64, np.uint8)
    start = -buffer.ctypes.data % 64
    return buffer[start : start + size].view(dtype).reshape(rows, LANES)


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
    cell = np.empty(len(signs), np.uint32)
    # After deciding on the first `axis` axes, the table lies at start[axis] and has size[axis] cells.
    start, size = np.zeros(width + 1, np.int64), np.zeros(width + 1, np.int64)
    for group in range(len(groups)):
        cell.fill(0)
        size[0] = 1
        for column in groups[group]:
            if column >= 0:
                values, base = codes[column], np.uint32(radix[column])
                for row in range(len(cell)):
                    cell[row] = cell[row] * base + values[row]
                size[0] *= radix[column]
        for layer in range(len(layer_starts) - 1):
            _clear(scratch, 0, size[0])
            for row in range(layer_starts[layer], layer_starts[layer + 1]):
                target = cell[row]
                for lane in range(LANES):
                    scratch[target, lane] += signs[row, lane]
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
                        _sum_axis(scratch, start[axis], start[axis + 1], size[axis + 1] // after, levels, after)
                place = layer * cells.shape[1] + offsets[index]
                _clear(every_cell, place, size[width])
                _add(every_cell, place, scratch, start[width], size[width])


@compiled
def _sum_axis(scratch: np.ndarray, source: int, target: int, before: int, levels: int, after: int) -> None:
    _clear(scratch, target, before * after)
    for outer in range(before):
        for level in range(levels):
            _add(scratch, target + outer * after, scratch, source + (outer * levels + level) * after, after)


# Loops like these, with indices that cannot be negative, become vector instructions. Slice assignment does not.


@inlined
def _clear(table: np.ndarray, first: int, count: int) -> None:
    for row in range(np.uint64(first), np.uint64(first + count)):
        for lane in range(LANES):
            table[row, lane] = 0


@inlined
def _add(totals: np.ndarray, first: int, parts: np.ndarray, first_part: int, count: int) -> None:
    for step in range(count):
        total, part = np.uint64(first + step), np.uint64(first_part + step)
        for lane in range(LANES):
            totals[total, lane] += parts[part, lane]


@compiled
def sum_boxes(
    cells: np.ndarray, offsets: np.ndarray, rules: np.ndarray, radix: np.ndarray, low: np.ndarray, high: np.ndarray
) -> np.ndarray:
    """Layers × rules × lanes: the sum over the cells that satisfy each rule. The last three arrays describe terms."""
    sums = np.zeros((len(cells), len(rules), LANES), cells.dtype)
    width = rules.shape[1]
    codes = np.empty(width, np.int64)
    for rule in range(len(rules)):
        for slot in range(width):
            codes[slot] = low[rules[rule, slot]]
        slot = 0
        while slot >= 0:
            place = 0
            for slot in range(width):
                place = place * radix[rules[rule, slot]] + codes[slot]
            cell = np.uint64(offsets[rule] + place)
            for layer in range(len(cells)):
                for lane in range(LANES):
                    sums[layer, rule, lane] += cells[layer, cell, lane]
            slot = width - 1
            while slot >= 0 and codes[slot] == high[rules[rule, slot]]:
                codes[slot] = low[rules[rule, slot]]
                slot -= 1
            codes[slot] += 1
    return sums
