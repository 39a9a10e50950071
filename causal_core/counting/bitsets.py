"""Count the rows of each rule in each group: 64 rows to a word, sorted by group."""

import numpy as np

from ..jit import Tiered
from ..language import ALWAYS, Terms
from ..progress import in_parallel, slices
from .words import WORD, between, popcount

WORDS_PER_TASK = 3_000_000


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
    line_at, real, starts, filled = _sort(lines, segment, groups * planes, steps=4 * len(lines))
    steps = len(line_at) * min(len(codes), rules.size)
    bits, rules = _pack(codes, line_at, real, terms.column, terms.low, terms.high, rules, steps=steps)
    counts: np.ndarray = np.zeros((len(rules), groups), dtype)
    words, (group_of, shift) = len(real) + len(filled), np.divmod(filled, planes)

    def count(part: slice) -> None:
        _count(bits, rules[part], starts, group_of, shift, counts[part], steps=(part.stop - part.start) * words * 3)

    in_parallel(count, slices(len(rules), WORDS_PER_TASK // (words + 1)))
    return counts


def _by_binary_digit(group: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray, int]:
    """A line of weight 5 enters twice: in a segment that counts 1 each, and in one that counts 4 each."""
    if weights is None:
        return np.arange(len(group), dtype=np.uint32), group.astype(np.uint32), 1
    planes = int(weights.max(initial=1)).bit_length()
    digit, lines = np.array(np.nonzero([weights & (1 << plane) != 0 for plane in range(planes)]), np.uint32)
    return lines, group[lines].astype(np.uint32) * planes + digit, planes


@Tiered
def _sort(lines: np.ndarray, segment: np.ndarray, segments: int) -> tuple[np.ndarray, ...]:
    """The line in each slot, the bits of the slots in use, and the first word and the number of each filled segment.

    Each segment starts on a word of its own. Lines beyond the last segment are left out.
    """
    sizes = np.zeros(segments, np.int64)
    for own in segment:
        if own < segments:
            sizes[own] += 1
    filled, next_slot, words = np.flatnonzero(sizes), np.empty(segments, np.uint32), 0
    starts = np.zeros(len(filled) + 1, np.uint64)
    real = np.full(len(lines) // WORD + len(filled), ~np.uint64(0))
    for index, own in enumerate(filled):
        next_slot[own] = words * WORD
        starts[index + 1] = words = words + (sizes[own] + WORD - 1) // WORD
        real[words - 1] >>= np.uint64(-sizes[own] % WORD)
    line_at = np.zeros(words * WORD, np.uint32)
    for entry, own in enumerate(segment):
        if own < segments:
            line_at[next_slot[own]] = lines[entry]
            next_slot[own] += 1
    return line_at, real[:words], starts, filled


@Tiered
def _pack(
    codes: np.ndarray,
    line_at: np.ndarray,
    real: np.ndarray,
    column: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    rules: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """A row of bits for each term that the rules use, and the rules in terms of those rows."""
    row_of, renamed, rows = np.zeros(len(column), np.int32), np.zeros(rules.shape, np.int32), 1
    for rule in range(len(rules)):
        for slot in range(rules.shape[1]):
            term = rules[rule, slot]
            if term != ALWAYS and not row_of[term]:
                row_of[term], rows = rows, rows + 1
            renamed[rule, slot] = row_of[term]
    bits, in_slots, gathered = np.empty((rows, len(real)), np.uint64), np.empty(len(line_at), np.uint8), -1
    for word in range(len(real)):
        bits[ALWAYS, word] = real[word]
    for term in range(len(row_of)):
        if not row_of[term]:
            continue
        if column[term] != gathered:
            gathered, source = column[term], codes[column[term]]
            for slot in range(len(line_at)):
                in_slots[slot] = source[line_at[slot]]
        row, least, most = bits[row_of[term]], np.uint8(low[term]), np.uint8(high[term])
        for word in range(len(real)):
            row[word] = between(in_slots, word, least, most) & real[word]
    return bits, renamed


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
