"""Every rule that the search tries, and how δ is shared among them.

A term is a stretch of one column's codes: one condition, or the two conditions of a range.
A rule is a row of terms, from different columns in their order, padded on the left with the term that always holds.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..limits import MAX_RULES, refuse_above
from ..table.coding import Coding

ALWAYS = 0
SMALLER_SEARCH = "Lower the rule length (max_length), or choose fewer actionable columns."


def _stretches(column: Coding) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
    """A column's (lowest code, highest code) pairs: those of one condition, and those of two."""
    if not column.ordered:
        return [(code, code) for code in range(len(column.labels))], []
    cuts = range(column.size - 1)
    sides = [side for cut in cuts for side in ((0, cut), (cut + 1, column.size - 1))]
    return sides, [(low + 1, high) for low, high in itertools.combinations(cuts, 2)]


def rules_by_length(columns: Sequence[Coding], max_length: int) -> list[int]:
    """How many rules have 1, 2, … conditions, found without listing them."""
    counts = [1] + [0] * max_length
    for single, double in ([len(part) for part in _stretches(column)] for column in columns):
        counts = [
            count + single * one_less + double * two_less
            for count, one_less, two_less in zip(counts, [0, *counts], [0, 0, *counts], strict=False)
        ]
    return counts[1:]


def check_size(columns: Sequence[Coding], max_length: int) -> int:
    size = sum(rules_by_length(columns, max_length))
    refuse_above(MAX_RULES, size, "rules", SMALLER_SEARCH)
    return size


@dataclass(frozen=True)
class Terms:
    """Term 0 always holds. Term 1 + j says that column j is present. The others make rules."""

    column: np.ndarray
    low: np.ndarray
    high: np.ndarray


class Language:
    def __init__(self, columns: Sequence[Coding], max_length: int) -> None:
        self.columns = tuple(columns)
        self.size = check_size(columns, max_length)
        terms = [(0, 0, 255), *((index, 0, column.size - 1) for index, column in enumerate(columns))]
        term_texts: list[str | None] = [None] * len(terms)
        # A factor is all the terms of one column and one length: (column, length, first term, number of terms).
        factors = [(-1, 0, ALWAYS, 1)]
        for index, column in enumerate(columns):
            for length, stretches in enumerate(_stretches(column), start=1):
                if stretches:
                    factors.append((index, length, len(terms), len(stretches)))
                    terms += [(index, low, high) for low, high in stretches]
                    term_texts += [
                        column.between(low, high) if column.ordered else column.describe(low) for low, high in stretches
                    ]
        self.terms = Terms(*np.array(terms, np.int32).T.copy())

        factor_column, factor_length, first_term, term_count = np.array(factors, np.int32).T
        blocks = _blocks(factor_column, factor_length, max_length)
        sizes = term_count[blocks].prod(axis=1)
        self.block_of = np.repeat(np.arange(len(blocks), dtype=np.int32), sizes)
        self.block_columns = factor_column[blocks]  # −1 pads
        self.lengths = factor_length[blocks].sum(axis=1)[self.block_of]
        self.rules = np.empty((self.size, blocks.shape[1]), np.int32)
        place = (np.arange(self.size) - (np.cumsum(sizes) - sizes)[self.block_of]).astype(np.int32)
        for slot in reversed(range(blocks.shape[1])):
            factor = blocks[:, slot][self.block_of]
            place, digit = np.divmod(place, term_count[factor])
            self.rules[:, slot] = first_term[factor] + digit
        words = pa.array(term_texts, pa.large_string())
        parts, joint = [words.take(slot) for slot in self.rules.T], pa.scalar(" & ", pa.large_string())
        self.texts: pa.Array = pc.binary_join_element_wise(*parts, joint, null_handling="skip")

    @cached_property
    def _margins(self) -> tuple[np.ndarray, np.ndarray]:
        has_missing = np.array([*(column.has_missing for column in self.columns), False])
        present = np.sort(np.where(has_missing[self.block_columns], self.block_columns + 1, ALWAYS), axis=1)
        margins, of_block = np.unique(present, axis=0, return_inverse=True)
        return margins.astype(np.int32), of_block

    def margins(self, rules: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Term rows for "all its columns are present", and which of them belongs to each of the rules."""
        margins, of_block = self._margins
        if len(margins) == 1:
            return margins, np.zeros(len(rules), np.intp)
        used, index = np.unique(of_block[self.block_of[rules]], return_inverse=True)
        return margins[used], index

    @cached_property
    def conditions(self) -> list[str]:
        """The single conditions, in the order in which a rule's text lists them."""
        found = []
        for column in self.columns:
            if column.ordered:
                found += [column.between(code, column.size - 1) for code in range(1, column.size)]
                found += [column.between(0, code) for code in range(column.size - 1)]
            else:
                found += [column.describe(code) for code in range(len(column.labels))]
        return found

    @cached_property
    def stretches(self) -> np.ndarray:
        """For each term: its column, the lowest and highest code that pass, and the code for missing. −1 is none."""
        missing = np.array([column.size if column.has_missing else -1 for column in self.columns])
        found = np.column_stack([self.terms.column, self.terms.low, self.terms.high, missing[self.terms.column]])
        found[ALWAYS] = -1
        return found

    def tests_per_rule(self) -> np.ndarray:
        """What δ is divided by for each rule: the lengths in use times the distinct tests of its own length."""
        tests = np.bincount(self.lengths)
        # A condition and its complement are one test.
        tests[1] = sum(
            column.size - 1 if column.ordered or column.size == 2 else len(column.labels) for column in self.columns
        )
        return (np.count_nonzero(tests) * tests.astype(float))[self.lengths]

    def find(self, text: str) -> int:
        """The position of the rule with this text, or −1. A bin that holds one value also goes by that value."""
        return pc.index(self.texts, self._bins.get(text, text)).as_py()

    @cached_property
    def _bins(self) -> dict[str, str]:
        return {one.describe(code): one.between(code, code) for one in self.columns for code in one.lone}

    @cached_property
    def widths(self) -> np.ndarray:
        """How many columns each rule has."""
        return np.count_nonzero(self.block_columns >= 0, axis=1)[self.block_of]

    def mirror_images(self, rule: int) -> np.ndarray:
        """A rule, and those in which some of its conditions give way to their opposites."""
        block = np.arange(*np.searchsorted(self.block_of, self.block_of[rule] + np.arange(2)))
        own, others = self.stretches[self.rules[rule]], self.stretches[self.rules[block]]
        sizes = np.array([column.size for column in self.columns])[own[:, 0]]
        low, high, other_low, other_high = own[:, 1], own[:, 2], others[..., 1], others[..., 2]
        opposite = ((other_low > high) | (other_high < low)) & (high - low + other_high - other_low + 2 == sizes)
        return block[(opposite | (others == own).all(axis=2)).all(axis=1)]


def _blocks(column: np.ndarray, length: np.ndarray, max_length: int) -> np.ndarray:
    """Every choice of factors from different columns that is short enough, padded on the left with factor 0."""
    found = []
    level = np.zeros((1, 1), np.intp)
    while True:
        open_ended = level[length[level].sum(axis=1) < max_length]
        first = np.searchsorted(column, column[open_ended[:, -1]], side="right")
        following = len(column) - first
        parent = np.repeat(np.arange(len(open_ended)), following)
        added = np.arange(len(parent)) + (first - np.cumsum(following) + following)[parent]
        level = np.column_stack([open_ended[parent], added])
        level = level[length[level].sum(axis=1) <= max_length]
        if not len(level):
            break
        found.append(level[:, 1:])
    blocks = np.concatenate([np.pad(level, ((0, 0), (len(found) - level.shape[1], 0))) for level in found])
    return blocks[np.argsort(length[blocks].sum(axis=1), kind="stable")]
