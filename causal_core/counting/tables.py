"""The 2×2 tables of many rules, and what every family reads from them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np


@dataclass(frozen=True)
class Tables:
    """Strata × rules arrays. Of the n1 rows that satisfy a rule, a have the target value; of the other n0, c do."""

    a: np.ndarray
    n1: np.ndarray
    c: np.ndarray
    n0: np.ndarray
    sizes: np.ndarray  # strata × 1: all the rows of each stratum, those with a missing value too

    def take(self, rules: np.ndarray) -> "Tables":
        return Tables(self.a[:, rules], self.n1[:, rules], self.c[:, rules], self.n0[:, rules], self.sizes)

    def for_other_value(self) -> "Tables":
        return Tables(self.n1 - self.a, self.n1, self.n0 - self.c, self.n0, self.sizes)

    @cached_property
    def n(self) -> np.ndarray:
        return self.n1 + self.n0

    @cached_property
    def events(self) -> np.ndarray:
        return self.a + self.c

    @cached_property
    def per_n(self) -> np.ndarray:
        return 1 / np.maximum(self.n, 1)

    @cached_property
    def per_n1(self) -> np.ndarray:
        return 1 / np.maximum(self.n1, 1)

    @cached_property
    def per_n0(self) -> np.ndarray:
        return 1 / np.maximum(self.n0, 1)

    @cached_property
    def rate1(self) -> np.ndarray:
        return self.a * self.per_n1

    @cached_property
    def rate0(self) -> np.ndarray:
        return self.c * self.per_n0

    @cached_property
    def weight(self) -> np.ndarray:
        """Mantel and Haenszel's weight; 0 in a stratum that lacks an arm."""
        return self.n1 * self.n0 * self.per_n

    @cached_property
    def has_both_arms(self) -> np.ndarray:
        return self.weight > 0

    @cached_property
    def share(self) -> np.ndarray:
        """p̂(z), rescaled to sum to 1 over the strata that hold both arms."""
        rows = self.n * self.has_both_arms
        return rows * (1 / np.maximum(rows.sum(axis=0), 1))

    @cached_property
    def excess(self) -> np.ndarray:
        """Σ (A − E[A]) for each rule."""
        return dot(self.a * self.n0 - self.c * self.n1, self.per_n)


def dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Σ left · right over the strata."""
    return np.einsum("sr,sr->r", left, right)


class Basics(NamedTuple):
    n1: np.ndarray
    n0: np.ndarray
    effect: np.ndarray
    overlap: np.ndarray
    weight: np.ndarray
    events: np.ndarray


def basics(tables: Tables) -> Basics:
    n1, weight = tables.n1.sum(axis=0), tables.weight.sum(axis=0)
    effect = np.where(weight > 0, dot(tables.share, tables.rate1 - tables.rate0), np.nan)
    overlap = (tables.n1 * tables.has_both_arms).sum(axis=0) / np.maximum(n1, 1)
    return Basics(n1, tables.n0.sum(axis=0), effect, overlap, weight, tables.events.sum(axis=0))
