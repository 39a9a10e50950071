"""The 2×2 tables of many rules, and the sums over strata that most families are made of."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..jit import Tiered, helper


@dataclass(frozen=True)
class Tables:
    """Counts of rows, whose last two axes are the stratum and (other values, the target value).

    Its properties are strata × rules floats: of the n1 rows that satisfy a rule, a have the target value;
    of the other n0, c do.
    """

    inside: np.ndarray  # for each rule
    present: np.ndarray  # for each set of columns that can be missing
    margin_of: np.ndarray  # each rule's row of `present`
    sizes: np.ndarray  # strata × 1: all the rows, those with a missing value too

    def take(self, rules: Any) -> "Tables":
        return Tables(self.inside[rules], self.present, self.margin_of[rules], self.sizes)

    def for_other_value(self) -> "Tables":
        return Tables(self.inside[..., ::-1].copy(), self.present[..., ::-1].copy(), self.margin_of, self.sizes)

    @cached_property
    def a(self) -> np.ndarray:
        return _by_stratum(self.inside[..., 1])

    @cached_property
    def n1(self) -> np.ndarray:
        return _by_stratum(self.inside[..., 0]) + self.a

    @cached_property
    def events(self) -> np.ndarray:
        return _by_stratum(self.present[self.margin_of, :, 1])

    @cached_property
    def n(self) -> np.ndarray:
        return _by_stratum(self.present[self.margin_of, :, 0]) + self.events

    @cached_property
    def c(self) -> np.ndarray:
        return self.events - self.a

    @cached_property
    def n0(self) -> np.ndarray:
        return self.n - self.n1

    @cached_property
    def share(self) -> np.ndarray:
        """p̂(z), rescaled to sum to 1 over the strata that hold both arms."""
        rows = self.n * (self.n1 * self.n0 > 0)
        return rows * (1 / np.maximum(rows.sum(axis=0), 1))


def _by_stratum(counts: np.ndarray) -> np.ndarray:
    return counts.T.astype(float, order="C")


def dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Σ left · right over the strata."""
    return np.einsum("sr,sr->r", left, right)


class Sums(NamedTuple):
    """For each rule. w = n₁n₀/n is Mantel and Haenszel's weight of a stratum."""

    n1: np.ndarray
    n0: np.ndarray
    a: np.ndarray
    c: np.ndarray
    effect: np.ndarray  # equation 2.13, over the strata that hold both arms
    effect_squares: np.ndarray  # Σ of the squared row weights that make up the effect
    overlap: np.ndarray
    weight: np.ndarray  # Σ w
    excess: np.ndarray  # Σ (A − E[A]); the next two are its variance and third moment with no link
    variance: np.ndarray
    third_moment: np.ndarray
    rate1: np.ndarray  # each arm's rate, weighted by w, and the number of rows that it is worth
    size1: np.ndarray
    rate0: np.ndarray
    size0: np.ndarray


def sums(tables: Tables) -> Sums:
    found = np.empty((len(Sums._fields), len(tables.inside)))
    # In flat rows the compiler can see how far apart the strata lie.
    inside, present = (counts.reshape(-1, 2 * counts.shape[1]) for counts in (tables.inside, tables.present))
    _add_up(inside, present, tables.margin_of, found, steps=10 * inside.size)
    return Sums(*found)


@Tiered
def _add_up(inside: np.ndarray, present: np.ndarray, margin_of: np.ndarray, found: np.ndarray) -> None:
    for rule in range(len(inside)):
        row = _of_rule(inside, rule, present, margin_of[rule])
        for field in range(len(row)):
            found[field, rule] = row[field]


@helper
def _of_rule(inside: np.ndarray, rule: int, present: np.ndarray, margin: int) -> tuple[float, ...]:
    all1 = all0 = all_a = all_c = paired = paired1 = effect = squares = weight = excess = variance = third = 0.0
    rate1 = rate0 = kish1 = kish0 = spread1 = spread0 = 0.0
    for stratum in range(inside.shape[1] // 2):
        a, events = float(inside[rule, 2 * stratum + 1]), float(present[margin, 2 * stratum + 1])
        n1, n = a + float(inside[rule, 2 * stratum]), events + float(present[margin, 2 * stratum])
        c, n0 = events - a, n - n1
        all1, all0, all_a, all_c = all1 + n1, all0 + n0, all_a + a, all_c + c
        # A stratum that lacks an arm adds 0 to all that follows.
        both = min(n1 * n0, 1.0)
        per_n, per_both = 1 / max(n, 1.0), both / max(n1 * n0, 1.0)
        w, cross = n1 * n0 * per_n, a * n0 - c * n1
        paired, paired1, weight = paired + n * both, paired1 + n1 * both, weight + w
        effect += n * cross * per_both
        squares += n * n * n * per_both
        excess += cross * per_n
        own_variance = w * events * (n - events) * per_n / max(n - 1, 1.0)
        variance += own_variance
        third += own_variance * (n0 - n1) * (n - 2 * events) * per_n / max(n - 2, 1.0)
        p1, p0, square1, square0 = a * n0 * per_both, c * n1 * per_both, w * n0 * per_n, w * n1 * per_n
        rate1, kish1, spread1 = rate1 + w * p1, kish1 + square1, spread1 + square1 * p1 * (1 - p1)
        rate0, kish0, spread0 = rate0 + w * p0, kish0 + square0, spread0 + square0 * p0 * (1 - p0)

    per_weight = 1 / weight if weight else np.nan
    rate1, rate0 = min(rate1 * per_weight, 1.0), min(rate0 * per_weight, 1.0)
    # The smaller of two effective sizes: Kish's, and Korn and Graubard's. Each alone fails on some tables.
    size1 = weight / per_weight / max(kish1, spread1 / max(rate1 * (1 - rate1), 1e-14), 1e-300)
    size0 = weight / per_weight / max(kish0, spread0 / max(rate0 * (1 - rate0), 1e-14), 1e-300)
    effect = effect / paired if paired else np.nan
    totals = all1, all0, all_a, all_c, effect, squares / max(paired * paired, 1.0), paired1 / max(all1, 1.0)
    return totals + (weight, excess, variance, third, rate1, size1, rate0, size0)  # noqa: RUF005 (numba cannot unpack)
