"""The compiled loops that add rows of numbers into cells: 64 trials of random signs side by side, or 4 floats.

They carry the speed of F_R, F₄ and F_e: NumPy's `add.at` takes over 10 times as long.
"""

import math

import numpy as np

from ..runtime.jit import compiled, inlined

TRIALS = 64  # in a round
FLOATS = 4
LINES_IN_CACHE = 2048
_SIGNS_OF_BYTE = (2 * (np.arange(256)[:, None] >> np.arange(8) & 1) - 1).astype(np.int8).view(np.int64).ravel()


@compiled
def _scramble(key: np.uint64, counter: int) -> np.uint64:
    """Output number `counter` of the SplitMix64 generator. A line's signs thus depend on no other line."""
    state = key + np.uint64(counter + 1) * np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@compiled
def draw_signs(key: np.uint64, lines: np.ndarray, signs: np.ndarray) -> None:
    """A sign for each bit of a line's random number, written eight at a time."""
    eights = signs.view(np.int64)
    for row in range(len(lines)):
        bits = _scramble(key, lines[row])
        for byte in range(8):
            eights[row, byte] = _SIGNS_OF_BYTE[bits >> np.uint64(8 * byte) & np.uint64(255)]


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
        for trial in range(TRIALS):
            uniform = (_scramble(key, lines[row] * TRIALS + trial) >> np.uint64(11)) / 2.0**53
            low, high = 0, width - 1
            while low < high:
                middle = (low + high) // 2
                low, high = (middle + 1, high) if below[middle] <= uniform * total else (low, middle)
            signs[row, trial] = 2 * (least + low) - weight


@compiled
def add_into_cells(
    codes: np.ndarray,
    addends: np.ndarray,
    layer_starts: np.ndarray,
    radix: np.ndarray,
    groups: np.ndarray,
    first_set: np.ndarray,
    keeps: np.ndarray,
    offsets: np.ndarray,
    table: np.ndarray,
    cells: np.ndarray,
) -> None:
    """One pass over a layer's lines for each group of columns; its sets of columns follow by summing axes away.

    `addends`, `table` and `cells` are flat, with TRIALS integers or FLOATS floats to a row.
    """
    width, layers = groups.shape[1], len(layer_starts) - 1
    per_layer = len(cells) // _lanes(cells) // layers
    # After deciding on the first `axis` axes, the table lies at start[axis] and has size[axis] cells.
    start, size = np.zeros(width + 1, np.int64), np.zeros(width + 1, np.int64)
    cell_of = np.empty(LINES_IN_CACHE, np.uint32)
    for layer in range(layers):
        for group in range(len(groups)):
            size[0] = 1
            for column in groups[group]:
                size[0] *= radix[column]
            for cell in range(size[0]):
                _clear(table, cell)
            for first in range(layer_starts[layer], layer_starts[layer + 1], LINES_IN_CACHE):
                own = cell_of[: min(LINES_IN_CACHE, layer_starts[layer + 1] - first)]
                _locate(codes, first, groups[group], radix, own)
                for row in range(len(own)):
                    _add(table, own[row], addends, first + row)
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
                        _sum_axis(table, start[axis], table, start[axis + 1], size[axis + 1], levels, after)
                _sum_axis(table, start[width], cells, layer * per_layer + offsets[index], size[width], 1, size[width])


@inlined
def _locate(codes: np.ndarray, first: int, columns: np.ndarray, radix: np.ndarray, cell_of: np.ndarray) -> None:
    for row in range(len(cell_of)):
        cell_of[row] = 0
    for column in columns:
        if column >= 0:
            values, base = codes[column, first:], np.uint32(radix[column])
            for row in range(len(cell_of)):
                cell_of[row] = cell_of[row] * base + values[row]


@inlined
def _sum_axis(
    table: np.ndarray, source: int, totals: np.ndarray, target: int, count: int, levels: int, after: int
) -> None:
    for outer in range(count // after):
        for inner in range(after):
            total = target + outer * after + inner
            _clear(totals, total)
            for level in range(levels):
                _add(totals, total, table, source + (outer * levels + level) * after + inner)


# With indices that cannot be negative, these loops become a few vector instructions. Slices do not.
@inlined
def _add(totals: np.ndarray, total: int, parts: np.ndarray, part: int) -> None:
    lanes = _lanes(totals)
    for lane in range(lanes):
        totals[np.uint64(total * lanes + lane)] += parts[np.uint64(part * lanes + lane)]


@inlined
def _clear(totals: np.ndarray, total: int) -> None:
    lanes = _lanes(totals)
    for lane in range(lanes):
        totals[np.uint64(total * lanes + lane)] = 0


@inlined
def _lanes(rows: np.ndarray) -> int:
    """It is known when the loop is compiled."""
    return FLOATS if isinstance(rows[0], float) else TRIALS


@compiled
def sum_boxes(cells: np.ndarray, starts: np.ndarray, places: np.ndarray, sums: np.ndarray) -> None:
    """For each layer and box, add up the cells at places[starts[box] : starts[box + 1]]. Each layer is flat."""
    for layer in range(len(cells)):
        own, totals = cells[layer], sums[layer]
        for box in range(len(starts) - 1):
            _clear(totals, box)
            for at in range(starts[box], starts[box + 1]):
                _add(totals, box, own, places[at])


@compiled
def list_boxes(
    offsets: np.ndarray, rules: np.ndarray, radix: np.ndarray, low: np.ndarray, sizes: np.ndarray, places: np.ndarray
) -> None:
    """The places of the cells that satisfy each rule, one rule after another. Three of the arrays describe terms."""
    start = 0
    for rule in range(len(rules)):
        places[start], count, stride = offsets[rule], 1, 1
        for term in rules[rule, ::-1]:
            for step in range(sizes[term] - 1, -1, -1):
                for at in range(start, start + count):
                    places[at + step * count] = places[at] + (low[term] + step) * stride
            count, stride = count * sizes[term], stride * radix[term]
        start += count
