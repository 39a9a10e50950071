"""The significant rules of one target value, and the terms on which they compete to be findings."""

import numpy as np
from scipy.special import ndtri

from .strengths import Strengths

# Joining the strata thins them, which costs every rule some strength. So a rule is folded only if the kept rules also
# account for this much of its score.
A_REAL_SHARE = 0.25
A_TIE = 1e-4  # in z-scores: among billions of rows, rounding parts a rule from its mirror image a little


class Candidates:
    """Every array has an entry for each of the rules, and a rule is named by its position among them."""

    def __init__(self, strengths: Strengths, rules: np.ndarray, level: np.ndarray, raises: np.ndarray) -> None:
        self.strengths, self.rules, self._raises = strengths, rules, raises
        self.z, self.needed = np.nan_to_num(strengths.alone(rules)), -ndtri(level / 2)
        self._sign, self.own = np.where(self.z < 0, -1.0, 1.0), np.abs(self.z)
        totals = strengths.tabulation.sums
        self.score, self.weight = totals.score[rules], totals.weight[rules]
        self.spread = np.maximum(totals.variance[rules], 1e-100) / self.weight  # the target's variance
        self.rows, self.rate = totals.n1[rules], totals.rate1[rules]
        self._per_excess = 1 / np.where(self.score == 0, np.inf, self.score)
        self._along: dict[int, np.ndarray] = {}

    def along(self, finding: int) -> np.ndarray:
        if finding not in self._along:
            self._along[finding] = self.strengths.along(self.rules, int(self.rules[finding]))
        return self._along[finding]

    def shares(self, findings: int | list[int], along: np.ndarray) -> np.ndarray:
        """The part of its score that a rule would have if it only went along with a finding."""
        return along * self._per_excess * (self.score[findings] / self.weight[findings])[..., None]

    def margins(self, z: np.ndarray, explained: np.ndarray) -> np.ndarray:
        """By how much these z-scores clear their levels; at least 0 for a rule that stands apart from the kept ones.

        A z-score counts in the rule's own direction: one that reverses says nothing that the rule's sentence would.
        """
        floor = np.maximum(self.own * (1 - explained), self.needed)
        return np.fmax(self._sign * z, np.where(explained < A_REAL_SHARE, floor, -np.inf)) - self.needed

    def best(self, positions: np.ndarray, margins: np.ndarray) -> int:
        """Ties go to the shorter rule, then to the one that raises the target value, then by text."""
        own = margins[positions]
        tied = positions[own >= own.max() - A_TIE].tolist()
        return tied[0] if len(tied) == 1 else min(tied, key=self._precedence)

    def _precedence(self, position: int) -> tuple[int, bool, str]:
        language, rule = self.strengths.tabulation.language, self.rules[position]
        return language.lengths[rule], not self._raises[position], language.texts[rule].as_py()
