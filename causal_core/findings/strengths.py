"""What selection needs from the rows: each rule's strength given other rules, and how it goes along with a finding."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ..counting.evidence import TABLES_PER_PASS, Evidence, Response
from ..counting.tables import sums
from ..families.exact.approximate import EFFORT, all_z_scores, z_scores
from ..progress import slices
from ..strata.crossing import by_rules, cross
from ..table.encode import Batch


@dataclass(frozen=True)
class Strengths:
    """It remembers what it has counted, so that a new δ reuses it."""

    evidence: Evidence
    _given: dict[frozenset[int], Evidence | None] = field(default_factory=dict)
    _known: dict[Hashable, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)

    def within(self, kept: frozenset[int]) -> Evidence | None:
        """The evidence once the kept rules join the strata; None when those can tell nothing, or are too many."""
        if kept and kept not in self._given:
            base = self.evidence
            parts = [base.strata, by_rules(base.language, sorted(kept))]
            crossing = cross(base.batches, parts, varying=base.outcome)
            self._given[kept] = replace(base, strata=crossing.strata) if crossing and len(crossing.keys) else None
        return self._given[kept] if kept else self.evidence

    def of(self, rules: np.ndarray, kept: frozenset[int]) -> np.ndarray:
        """Signed z-scores; NaN for a rule that the kept ones leave nothing to say about."""

        def compute(new: np.ndarray) -> np.ndarray:
            if (evidence := self.within(kept)) is None:
                return np.full(len(new), np.nan)
            return replace(evidence, rules=new).evaluate(z_scores, effort=EFFORT)

        return self._remembered(kept, rules, compute) if kept else self.evidence.remember(all_z_scores)[rules]

    def along(self, rules: np.ndarray, finding: int) -> np.ndarray:
        """Each rule's excess of rows that satisfy the finding, within the strata: their covariance, times the rows."""

        def compute(new: np.ndarray) -> np.ndarray:
            passes = slices(len(new), TABLES_PER_PASS // self.evidence.strata.size)
            return np.concatenate([_along(self.evidence, new[part], finding) for part in passes])

        return self._remembered(finding, rules, compute)

    def _remembered(self, key: Hashable, rules: np.ndarray, compute: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        if key not in self._known:
            new = np.sort(rules)
            self._known[key] = new, compute(new)
        known, values = self._known[key]
        places = np.searchsorted(known, rules)
        if len(new := np.sort(rules[known.take(places, mode="clip") != rules])):
            gaps = np.searchsorted(known, new)
            self._known[key] = known, values = np.insert(known, gaps, new), np.insert(values, gaps, compute(new))
            places = np.searchsorted(known, rules)
        return values[places]

    @property
    def is_large(self) -> bool:
        return len(self._known) > 500 or sum(len(known) for known, _ in list(self._known.values())) > 2_000_000


def _along(base: Evidence, rules: np.ndarray, finding: int) -> np.ndarray:
    """Only the rows on the finding's smaller side are counted; the search's own tables give the rest."""
    smaller = int(base.sums.n1[finding] < base.sums.n0[finding])
    response = partial(_side_or_missing, by_rules(base.language, [finding]).assign, smaller)
    part, whole = replace(base, rules=rules, instead=response).tables(slice(None)), base.tables(rules)
    whole_margin = np.empty(len(part.present), np.intp)
    whole_margin[part.margin_of] = whole.margin_of
    for counted, everyone in ((part.inside, whole.inside), (part.present, whole.present[whole_margin])):
        counted[..., 0] = everyone[..., 0] + everyone[..., 1] - counted[..., 0] - counted[..., 1]
    return (2 * smaller - 1) * sums(part).excess


def _side_or_missing(digits: Response, side: int, batch: Batch) -> np.ndarray:
    """Yes on one side of a rule, and no where it lacks a column. The other side goes uncounted."""
    digit = digits(batch).astype(np.uint8)
    return (digit == side).view(np.uint8) + 2 * (digit == 1 - side).view(np.uint8)
