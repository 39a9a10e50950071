"""Count the rows of each rule in each group: 64 rows to a word, sorted by group."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic, overload

from ..jit import Tiered
from ..language import ALWAYS, Terms
from ..progress import in_parallel, slices

WORDS_PER_TASK = 20_000_000


def count_rows(
    codes: np.ndarray,
    weights: np.ndarray | None,
    group: np.ndarray,
    groups: int,
    terms: Terms,
    rules: np.ndarray,
    dtype: type,
) -> np.ndarray:
    """A rules × groups array. Lines whose group is `groups` are not counted."""
    lines, segment, planes = _by_binary_digit(group, weights)
    segment = segment.astype(np.min_scalar_type((groups + 1) * planes))
    sizes = np.bincount(segment, minlength=groups * planes)[: groups * planes]
    order = np.argsort(segment, kind="stable")[: sizes.sum()]
    filled = np.flatnonzero(sizes)
    sizes = sizes[filled]
    # Each segment starts on a word of its own; the slots in between are masked out.
    starts = np.append(0, np.cumsum(-(-sizes // 64)))
    slots = np.arange(len(order)) + np.repeat(starts[:-1] * 64 - np.cumsum(sizes) + sizes, sizes)
    line_at, real = np.zeros(starts[-1] * 64, np.intp), np.zeros(starts[-1] * 64, bool)
    line_at[slots], real[slots] = order if lines is None else lines[order], True

    used = np.bincount(rules.ravel(), minlength=1) > 0
    used[ALWAYS] = True
    bits = _pack(codes, line_at, real, terms, np.flatnonzero(used))
    rules = (np.cumsum(used, dtype=np.int32) - 1)[rules]
    counts: np.ndarray = np.zeros((len(rules), groups), dtype)
    words, (group_of, shift) = int(starts[-1]) + len(filled), np.divmod(filled, planes)

    def count(part: slice) -> None:
        steps = (part.stop - part.start) * words * 3
        _count(bits, rules[part], starts.astype(np.uint64), group_of, shift, counts[part], steps=steps)

    in_parallel(count, slices(len(rules), WORDS_PER_TASK // (words + 1)))
    return counts


def _by_binary_digit(group: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray | None, np.ndarray, int]:
    """A line of weight 5 enters twice: in a segment that counts 1 each, and in one that counts 4 each."""
    if weights is None:
        return None, group, 1
    planes = int(weights.max(initial=1)).bit_length()
    digit, lines = np.nonzero([weights & (1 << plane) != 0 for plane in range(planes)])
    return lines, group[lines].astype(np.intp) * planes + digit, planes


def _pack(codes: np.ndarray, line_at: np.ndarray, real: np.ndarray, terms: Terms, used: np.ndarray) -> np.ndarray:
    bits = np.empty((len(used), len(real) // 8), np.uint8)
    bits[ALWAYS] = np.packbits(real)
    columns = terms.column[used]
    for column in np.unique(columns[1:]):
        in_slots = codes[column].take(line_at)
        for row in 1 + np.flatnonzero(columns[1:] == column):
            low, high = np.uint8(terms.low[used[row]]), np.uint8(terms.high[used[row]])
            bits[row] = np.packbits(in_slots - low <= high - low) & bits[ALWAYS]  # codes below `low` wrap around
    return bits.view(np.uint64)


def popcount(word: Any) -> int:
    return int(word).bit_count()


@intrinsic
def _popcount_instruction(_: Any, word: Any) -> Any:
    return types.int64(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@overload(popcount)
def _compiled_popcount(word):  # type: ignore[no-untyped-def]  # numba wants both signatures bare
    return lambda word: _popcount_instruction(word)


@Tiered
def _count(
    bits: np.ndarray, rules: np.ndarray, starts: np.ndarray, group_of: np.ndarray, shift: np.ndarray, counts: np.ndarray
) -> None:
    last = rules.shape[1] - 1
    prefix = bits[ALWAYS].copy()
    for rule in range(len(rules)):
        changed = rule == 0
        for slot in range(last):
            changed |= rules[rule, slot] != rules[rule - 1, slot]
        if changed and last:
            first, second = bits[rules[rule, 0]], bits[rules[rule, last - 1]]
            for index in range(len(prefix)):
                prefix[index] = first[index] & second[index]
            for slot in range(1, last - 1):
                prefix &= bits[rules[rule, slot]]
        term = bits[rules[rule, last]]
        for segment in range(len(group_of)):
            found = 0
            for word in range(starts[segment], starts[segment + 1]):
                found += popcount(prefix[word] & term[word])
            counts[rule, group_of[segment]] += found << shift[segment]
