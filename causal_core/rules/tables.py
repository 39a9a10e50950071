"""The 2×2 tables of many rules, and the sums over strata that most families are made of."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np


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

    def take(self, rules: Any) -> Tables:
        inside = self.inside[rules] if isinstance(rules, slice) else self.inside.take(rules, axis=0)  # the quicker way
        return Tables(inside, self.present, self.margin_of[rules], self.sizes)

    def for_other_value(self) -> Tables:
        return Tables(self.inside[..., ::-1].copy(), self.present[..., ::-1].copy(), self.margin_of, self.sizes)

    @cached_property
    def a(self) -> np.ndarray:
        return _by_stratum(self.inside[..., 1])

    @cached_property
    def n1(self) -> np.ndarray:
        return _by_stratum(self.inside[..., 0]) + self.a

    @cached_property
    def margins(self) -> tuple[np.ndarray, np.ndarray]:
        """`events` and `n`, as a single column where no value is missing and all the rules share them."""
        present = self.present if len(self.present) == 1 else self.present.take(self.margin_of, axis=0)
        events = _by_stratum(present[..., 1])
        return events, _by_stratum(present[..., 0]) + events

    @property
    def events(self) -> np.ndarray:
        return np.broadcast_to(self.margins[0], self.a.shape)

    @property
    def n(self) -> np.ndarray:
        return np.broadcast_to(self.margins[1], self.a.shape)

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
    score: np.ndarray  # Σ (A − E[A]); the next two are its variance and third moment with no link
    variance: np.ndarray
    third_moment: np.ndarray
    rate1: np.ndarray  # each arm's rate, weighted by w, and the number of rows that it is worth
    size1: np.ndarray
    rate0: np.ndarray
    size0: np.ndarray


def sums(tables: Tables) -> Sums:
    """A stratum that lacks an arm has w = 0, and adds to nothing but the counts."""
    a, n1 = tables.a, tables.n1
    events, n = tables.margins
    c, n0, per_row = events - a, n - n1, 1 / np.maximum(n, 1)
    rows1, rows0 = np.maximum(n1, 1), np.maximum(n0, 1)  # safe to divide by
    rate1, rate0 = a / rows1, c / rows0

    w = n1 * n0 * per_row
    variance = w * (events * (n - events) * per_row / np.maximum(n - 1, 1))  # of a hypergeometric count
    has_both = np.sign(w)
    compared = n * has_both
    weight, all_n1, all_compared = w.sum(axis=0), n1.sum(axis=0), _or_nan(compared.sum(axis=0))
    mean1, size1 = _arm(rate1, rows1, w, weight)
    mean0, size0 = _arm(rate0, rows0, w, weight)
    return Sums(
        n1=all_n1,
        n0=n.sum(axis=0) - all_n1,
        a=a.sum(axis=0),
        c=c.sum(axis=0),
        effect=dot(compared, rate1 - rate0) / all_compared,
        effect_squares=dot(compared, n * n / (rows1 * rows0)) / np.fmax(all_compared, 1) ** 2,
        overlap=dot(has_both, n1) / np.maximum(all_n1, 1),
        weight=weight,
        score=dot(a * n0 - c * n1, per_row),
        variance=variance.sum(axis=0),
        third_moment=dot(variance * (n0 - n1), (n - 2 * events) * per_row / np.maximum(n - 2, 1)),
        rate1=mean1,
        size1=size1,
        rate0=mean0,
        size0=size0,
    )


def _arm(rates: np.ndarray, rows: np.ndarray, w: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Its rate, and the smaller of two effective sizes: Kish's, and Korn and Graubard's. Each alone can fail."""
    weight, squared_weights = _or_nan(weight), w * w / rows
    rate = np.minimum(dot(w, rates) / weight, 1)
    kish = squared_weights.sum(axis=0)
    korn_graubard = dot(squared_weights, rates * (1 - rates)) / np.maximum(rate * (1 - rate), 1e-14)
    return rate, weight**2 / np.maximum(kish, korn_graubard)


def _or_nan(total: np.ndarray) -> np.ndarray:
    return np.where(total > 0, total, np.nan)
