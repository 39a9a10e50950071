"""Count the rows of each rule in each group.

The lines are sorted by group, and each term becomes a bitset with a bit for each line, 64 to an integer.
A rule's count is then the number of bits that all its terms have set.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from ..runtime.jit import compiled
from ..runtime.threads import in_parallel, slices
from .language import Terms

INTEGERS_PER_TASK = 10_000_000
INTEGERS_WITHOUT_COMPILING = 2_000_000  # NumPy takes 20 ms over so many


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
    lines = np.argsort(group, kind="stable")[: np.count_nonzero(group < groups)]
    # A line of weight 5 enters twice: in a run of lines that count 1 each, and in one of lines that count 4 each.
    digits = 1 if weights is None else int(weights.max(initial=1)).bit_length()
    by_digit = [lines] if weights is None else [lines[weights[lines] & (1 << digit) != 0] for digit in range(digits)]
    sizes = np.concatenate([np.bincount(group[own], minlength=groups) for own in by_digit])
    runs = np.flatnonzero(sizes)
    bitsets, rules = _bitsets(codes, np.concatenate(by_digit), terms, rules)

    # A run can end inside an integer. So its count is the difference of two running totals.
    ends, bits_left = np.divmod(np.cumsum(sizes[runs]).astype(np.uint64), np.uint64(64))
    masks = (np.uint64(1) << bits_left) - np.uint64(1)
    digit_of, group_of = np.divmod(runs, groups)
    counts: np.ndarray = np.zeros((len(rules), groups), dtype)
    per_rule = bitsets.shape[1] + 4 * len(runs)
    count = _count if len(rules) * per_rule <= INTEGERS_WITHOUT_COMPILING else _count_compiled
    in_parallel(
        lambda part: count(bitsets, rules[part], ends, masks, group_of, digit_of, counts[part]),
        slices(len(rules), INTEGERS_PER_TASK // per_rule),
    )
    return counts


def _bitsets(codes: np.ndarray, lines: np.ndarray, terms: Terms, rules: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A bitset for each term that the rules use, and the rules in terms of those."""
    is_used = np.zeros(len(terms.column), bool)
    is_used[rules] = True
    used = np.flatnonzero(is_used)
    bitsets = np.zeros((len(used), len(lines) // 64 + 1), "<u8")
    for column in np.unique(terms.column[used]):
        values = codes[column].take(lines)
        for row in np.flatnonzero(terms.column[used] == column):
            low, high = int(terms.low[used[row]]), int(terms.high[used[row]])
            packed = np.packbits((low <= values) & (values <= high), bitorder="little")
            bitsets[row].view(np.uint8)[: len(packed)] = packed
    return bitsets, (np.cumsum(is_used, dtype=np.int32) - 1).take(rules)


def _count(
    bitsets: np.ndarray,
    rules: np.ndarray,
    ends: np.ndarray,
    masks: np.ndarray,
    group_of: np.ndarray,
    digit_of: np.ndarray,
    counts: np.ndarray,
) -> None:
    holds = np.bitwise_and.reduce(bitsets[rules.T])
    running = np.cumsum(np.bitwise_count(holds), axis=1, dtype=np.int64)
    to_end = running[:, ends] - np.bitwise_count(holds[:, ends] & ~masks)
    in_run = np.diff(to_end, axis=1, prepend=0) << digit_of
    for digit in np.unique(digit_of):
        counts[:, group_of[digit_of == digit]] += in_run[:, digit_of == digit]


# The processor's own instruction, for which numba has no name.
_bit_count: Any = intrinsic(
    lambda _, integer: (types.int64(integer), lambda context, builder, signature, values: builder.ctpop(values[0]))
)


@compiled
def _count_compiled(
    bitsets: np.ndarray,
    rules: np.ndarray,
    ends: np.ndarray,
    masks: np.ndarray,
    group_of: np.ndarray,
    digit_of: np.ndarray,
    counts: np.ndarray,
) -> None:
    """`_count` for large searches, which would take over twice as long with NumPy."""
    last = rules.shape[1] - 1
    first_terms = np.empty(bitsets.shape[1], np.uint64)  # neighbouring rules mostly differ in their last term alone
    for rule in range(len(rules)):
        changed = rule == 0
        for slot in range(last):
            changed |= rules[rule, slot] != rules[rule - 1, slot]
        if changed:
            first_terms[:] = ~np.uint64(0)
            for slot in range(last):
                term = bitsets[rules[rule, slot]]
                for at in range(len(term)):
                    first_terms[at] &= term[at]
        term, start, running, before = bitsets[rules[rule, last]], np.uint64(0), 0, 0
        for run in range(len(ends)):
            end = ends[run]
            for at in range(start, end):
                running += _bit_count(first_terms[at] & term[at])
            to_end = running + _bit_count(first_terms[end] & term[end] & masks[run])
            counts[rule, group_of[run]] += (to_end - before) << digit_of[run]
            start, before = end, to_end
