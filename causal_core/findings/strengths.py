"""What selection needs from the rows: each rule's strength given other rules, and how it goes along with a finding."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

from ..counting.evidence import TABLES_PER_BLOCK, Evidence, Response
from ..counting.tables import merged
from ..families.exact.approximate import EFFORT, all_z_scores, z_scores
from ..jit import Tiered
from ..progress import in_parallel, slices
from ..strata.crossing import Crossing, by_rules, cross, radices
from ..table.encode import Batch

NO_RULE = -1


@dataclass(frozen=True)
class Strengths:
    """It remembers what it has counted, so that a new δ reuses it."""

    evidence: Evidence
    _crossings: dict[tuple[int, ...], Crossing | None] = field(default_factory=dict)
    _known: dict[Hashable, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)

    def alone(self, rules: np.ndarray) -> np.ndarray:
        return self.evidence.remember(all_z_scores)[rules]

    def strata(self, kept: np.ndarray) -> int:
        """How many there are once the kept rules join them; 0 if they are too many to count."""
        crossing = self._crossing(tuple(np.sort(kept).tolist()))
        return len(crossing.keys) if crossing else 0

    def given(self, kept: np.ndarray, rules: np.ndarray, left_out: np.ndarray) -> np.ndarray | None:
        """Signed z-scores once the kept rules join the strata, all but the one that is `left_out` for each rule.

        NaN for a rule that they leave nothing to say about; None if the strata are too many.
        """
        joined = tuple(np.sort(kept).tolist())
        if (crossing := self._crossing(joined)) is None:
            return None

        def compute(tests: np.ndarray) -> np.ndarray:
            rules, ways = np.divmod(tests, len(joined) + 1)
            counted, which = np.unique(rules, return_inverse=True)
            tables = replace(self.evidence, strata=crossing.strata, rules=counted).tables(slice(None))
            into = crossing.merging(radices(self.evidence.language, joined))
            pieces = slices(len(tests), max(32, int(TABLES_PER_BLOCK / EFFORT / len(crossing.keys))))
            return np.concatenate(
                in_parallel(lambda some: z_scores(merged(tables.take(which[some]), into, ways[some])), pieces)
            )

        ways = np.searchsorted(joined, left_out, side="right")
        return self._remembered(joined, rules.astype(np.int64) * (len(joined) + 1) + ways, compute)

    def _crossing(self, kept: tuple[int, ...]) -> Crossing | None:
        if kept not in self._crossings:
            base = self.evidence
            self._crossings[kept] = cross(base.batches, [base.strata, by_rules(base.language, kept)])
        return self._crossings[kept]

    def along(self, rules: np.ndarray, finding: int) -> np.ndarray:
        """Each rule's excess of rows that satisfy the finding, within the strata: their covariance, times the rows."""

        def compute(new: np.ndarray) -> np.ndarray:
            return np.concatenate(
                [_along(self.evidence, new[part], finding) for part in self.evidence.passes(len(new))]
            )

        return self._remembered(finding, rules, compute)

    def _remembered(self, key: Hashable, rules: np.ndarray, compute: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        if key not in self._known:
            self._known[key] = rules, (values := compute(rules))
            return values
        known, values = self._known[key]
        places = pd.Index(known).get_indexer(rules)
        if len(new := rules[places < 0]):
            places[places < 0] = len(known) + np.arange(len(new))
            self._known[key] = known, values = np.append(known, new), np.append(values, compute(new))
        return values[places]

    @property
    def is_large(self) -> bool:
        return len(self._known) > 500 or sum(len(known) for known, _ in list(self._known.values())) > 2_000_000


def _along(base: Evidence, rules: np.ndarray, finding: int) -> np.ndarray:
    """Only the rows on the finding's smaller side are counted; the search's own tables give the rest."""
    smaller = int(base.sums.n1[finding] < base.sums.n0[finding])
    response = partial(_side_or_missing, by_rules(base.language, [finding]).assign, smaller)
    part, whole = replace(base, rules=rules, instead=response).tables(slice(None)), base.tables(rules)
    counts = part.inside, part.present, part.margin_of, whole.inside, whole.present, whole.margin_of
    return (2 * smaller - 1) * _covariances(*counts, steps=4 * whole.inside.size)


@Tiered
def _covariances(
    inside: np.ndarray,
    present: np.ndarray,
    margin_of: np.ndarray,
    all_inside: np.ndarray,
    all_present: np.ndarray,
    all_margin_of: np.ndarray,
) -> np.ndarray:
    """The first three count the rows that lack a column of the finding and those on its side; the others, all rows."""
    found = np.zeros(len(inside))
    for rule in range(len(inside)):
        margin, all_margin = margin_of[rule], all_margin_of[rule]
        for at in range(inside.shape[1]):
            n1 = float(all_inside[rule, at, 0] + all_inside[rule, at, 1] - inside[rule, at, 0])
            n = float(all_present[all_margin, at, 0] + all_present[all_margin, at, 1] - present[margin, at, 0])
            found[rule] += inside[rule, at, 1] - n1 * present[margin, at, 1] / max(n, 1.0)
    return found


def _side_or_missing(digits: Response, side: int, batch: Batch) -> np.ndarray:
    """Yes on one side of a rule, and no where it lacks a column. The other side goes uncounted."""
    digit = digits(batch).astype(np.uint8)
    return (digit == side).view(np.uint8) + 2 * (digit == 1 - side).view(np.uint8)
