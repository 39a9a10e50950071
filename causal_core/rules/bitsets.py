"""Count the rows of each rule in each group: 64 rows to a word, sorted by group."""

import numpy as np

from ..runtime.jit import Tiered
from ..runtime.threads import in_parallel, slices
from .bit_operations import WORD, between, popcount
from .language import ALWAYS, Terms

WORDS_PER_TASK = 10_000_000


def count_rows(
    codes: np.ndarray,
    weights: np.ndarray | None,
    group: np.ndarray,
    groups: int,
    terms: Terms,
    rules: np.ndarray,
    dtype: type,
) -> np.ndarray:
    """A rules × groups array. Lines whose group is `groups` or more are not counted."""
    lines, segment, planes = _by_binary_digit(group, weights)
    line_at, ends, filled = _sort(lines, segment, groups * planes, steps=4 * len(lines))
    steps = (len(line_at) + WORD) * min(len(codes), rules.size)
    bits, rules = _pack(codes, line_at, terms.column, terms.low, terms.high, rules, steps=steps)
    counts: np.ndarray = np.zeros((len(rules), groups), dtype)
    words, (group_of, shift) = bits.shape[1] + 4 * len(filled), np.divmod(filled, planes)

    def count(part: slice) -> None:
        _count(bits, rules[part], ends, group_of, shift, counts[part], steps=(part.stop - part.start) * words * 3)

    in_parallel(count, slices(len(rules), WORDS_PER_TASK // words))
    return counts


def _by_binary_digit(group: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray, int]:
    """A line of weight 5 enters twice: in a segment that counts 1 each, and in one that counts 4 each."""
    if weights is None:
        return np.arange(len(group), dtype=np.uint32), group.astype(np.uint32), 1
    planes = int(weights.max(initial=1)).bit_length()
    digit, lines = np.array(np.nonzero([weights & (1 << plane) != 0 for plane in range(planes)]), np.uint32)
    return lines, group[lines].astype(np.uint32) * planes + digit, planes


@Tiered
def _sort(lines: np.ndarray, segment: np.ndarray, segments: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The lines by segment, and the end and the number of each filled segment. Lines beyond the last are left out."""
    entries, count = np.empty(len(lines), np.uint32), np.uint64(0)
    for entry in range(len(lines)):
        entries[count] = entry
        count += np.uint64(segment[entry] < segments)  # a branch would often be mispredicted
    next_slot, line_at = np.zeros(segments, np.uint32), np.empty(count, np.uint32)
    for entry in entries[:count]:
        next_slot[segment[entry]] += 1
    filled = np.flatnonzero(next_slot)
    ends = np.cumsum(next_slot[filled]).astype(np.uint64)
    for index, own in enumerate(filled):
        next_slot[own] = ends[index] - next_slot[own]
    for entry in entries[:count]:
        own = segment[entry]
        line_at[next_slot[own]] = lines[entry]
        next_slot[own] += 1
    return line_at, ends, filled


@Tiered
def _pack(
    codes: np.ndarray, line_at: np.ndarray, column: np.ndarray, low: np.ndarray, high: np.ndarray, rules: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A row of bits for each term that the rules use, and the rules in terms of those rows."""
    row_of, renamed, rows = np.zeros(len(column), np.int32), np.zeros(rules.shape, np.int32), 1
    for rule in range(len(rules)):
        for slot in range(rules.shape[1]):
            term = rules[rule, slot]
            if term != ALWAYS and not row_of[term]:
                row_of[term], rows = rows, rows + 1
            renamed[rule, slot] = row_of[term]
    words = (len(line_at) // WORD | 7) + 1  # to past the last line; whole cache lines are quicker to count
    bits, in_slots, gathered = np.empty((rows, words), np.uint64), np.zeros(words * WORD, np.uint8), -1
    for word in range(words):
        bits[ALWAYS, word] = ~np.uint64(0)
    for term in range(len(row_of)):
        if not row_of[term]:
            continue
        if column[term] != gathered:
            gathered, source = column[term], codes[column[term]]
            for slot in range(len(line_at)):
                in_slots[slot] = source[line_at[slot]]
        row, least, most = bits[row_of[term]], np.uint8(low[term]), np.uint8(high[term])
        for word in range(words):
            row[word] = between(in_slots, word, least, most)
    return bits, renamed


@Tiered
def _count(
    bits: np.ndarray, rules: np.ndarray, ends: np.ndarray, group_of: np.ndarray, shift: np.ndarray, counts: np.ndarray
) -> None:
    """A segment can end inside a word. So its count is the difference of two running totals."""
    last = rules.shape[1] - 1
    prefix = bits[ALWAYS].copy()
    words, tails = np.zeros(len(ends) + 1, np.uint64), np.empty(len(ends), np.uint64)
    for segment, end in enumerate(ends):
        words[segment + 1] = end // np.uint64(WORD)
        tails[segment] = (np.uint64(1) << end % np.uint64(WORD)) - np.uint64(1)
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
        term, in_whole_words, before = bits[rules[rule, last]], 0, 0
        for segment in range(len(ends)):
            for word in range(words[segment], words[segment + 1]):
                in_whole_words += popcount(prefix[word] & term[word])
            word = words[segment + 1]
            so_far = in_whole_words + popcount(prefix[word] & term[word] & tails[segment])
            counts[rule, group_of[segment]] += (so_far - before) << shift[segment]
            before = so_far
