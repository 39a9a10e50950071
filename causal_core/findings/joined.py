"""Tests in strata that the kept rules have joined. One count serves them all, whichever kept rule each leaves out."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..adjustment.crossing import Crossing, by_rules, cross, radices
from ..families.exact.approximate import EFFORT, z_scores
from ..rules.tables import Tables
from ..rules.tabulation import Tabulation
from ..runtime.jit import Tiered


class Tests(NamedTuple):
    """An entry for each test. A kept rule is named by its place among them."""

    rule: np.ndarray
    left_out: np.ndarray  # the kept rule that does not join the strata; past the last, they all do
    needs: np.ndarray  # a bit for each kept rule: the test takes only the rows that have its columns


@dataclass(frozen=True)
class Joined:
    tabulation: Tabulation
    kept: tuple[int, ...]
    crossing: Crossing

    @staticmethod
    def of(tabulation: Tabulation, kept: tuple[int, ...]) -> "Joined | None":
        """None when the strata are too many to test in."""
        crossing = cross(tabulation.batches, [tabulation.strata, by_rules(tabulation.language, kept)])
        return Joined(tabulation, kept, crossing) if crossing else None

    def z_scores(self, tests: Tests) -> np.ndarray:
        """Signed; NaN for a rule that the kept ones leave nothing to say about."""
        counted, row_of = np.unique(tests.rule, return_inverse=True)
        tabulation = replace(self.tabulation, strata=self.crossing.strata, rules=counted)
        tables = tabulation.tables(slice(None))
        keys, radix = self.crossing.keys, radices(self.tabulation.language, self.kept)
        into, lacks = _read_digits(keys, radix, steps=10 * len(keys) * len(radix))

        def test(some: slice) -> np.ndarray:
            rows, plan = row_of[some], (into, lacks, tests.left_out[some].copy(), tests.needs[some].copy())
            inside = _merged(tables.inside, rows, *plan, steps=4 * len(rows) * len(keys))
            present = _merged(tables.present, tables.margin_of[rows], *plan, steps=4 * len(rows) * len(keys))
            return z_scores(Tables(inside, present, np.arange(len(rows)), tables.sizes))

        return tabulation.in_pieces(test, len(row_of), EFFORT)


@Tiered
def _read_digits(keys: np.ndarray, radix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each kept rule, and then for none, the first stratum that differs from each in that rule's digit at most.

    And for each stratum, a bit for each kept rule that lacks a column there.
    """
    into, lacks, stride = np.empty((len(radix) + 1, len(keys)), np.uint32), np.zeros(len(keys), np.int64), 1
    for place in range(len(into)):
        for stratum in range(len(keys)):
            into[place, stratum] = stratum
    for place in range(len(radix) - 1, -1, -1):
        for down in range(1, radix[place]):
            lower = 0  # the keys are sorted, so it only ever rises
            for stratum, key in enumerate(keys):
                digit = key // stride % radix[place]
                if digit >= down:
                    lacks[stratum] |= digit >> 1 << place
                    while keys[lower] < key - down * stride:
                        lower += 1
                    if keys[lower] == key - down * stride:
                        into[place, stratum] = lower
        stride *= radix[place]
    return into, lacks


@Tiered
def _merged(
    counts: np.ndarray, rows: np.ndarray, into: np.ndarray, lacks: np.ndarray, left_out: np.ndarray, needs: np.ndarray
) -> np.ndarray:
    totals = np.zeros((len(rows), len(lacks), 2), counts.dtype)
    for test in range(len(rows)):
        own, total, barred = counts[rows[test]], totals[test], needs[test] & ~(1 << left_out[test])
        for stratum, target in enumerate(into[left_out[test]]):
            if not lacks[stratum] & barred:
                total[target, 0] += own[stratum, 0]
                total[target, 1] += own[stratum, 1]
    return totals
