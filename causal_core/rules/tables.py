"""The 2×2 tables of many rules, and the sums over strata that most families are made of."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..runtime.jit import Tiered, helper

# Sums run for this many rules abreast, each in a stretch of one flat array: the compiler can see that none overlap.
ABREAST = 64
_STARTS = range(0, 22 * ABREAST, ABREAST)
OWN_A, OWN_B, OWN_EVENTS, OWN_OTHERS = _STARTS[:4]  # of the stratum at hand
N1, N0, A, C, PAIRED, PAIRED1, EFFECT, SQUARES, WEIGHT, EXCESS, VARIANCE, THIRD = _STARTS[4:16]
RATE1, KISH1, SPREAD1, RATE0, KISH0, SPREAD0 = _STARTS[16:]
ROOM = _STARTS.stop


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
        inside = self.inside[rules] if isinstance(rules, slice) else self.inside.take(rules, axis=0)  # the quicker way
        return Tables(inside, self.present, self.margin_of[rules], self.sizes)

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
    score: np.ndarray  # Σ (A − E[A]); the next two are its variance and third moment with no link
    variance: np.ndarray
    third_moment: np.ndarray
    rate1: np.ndarray  # each arm's rate, weighted by w, and the number of rows that it is worth
    size1: np.ndarray
    rate0: np.ndarray
    size0: np.ndarray


def sums(tables: Tables) -> Sums:
    found = np.empty((len(Sums._fields), len(tables.inside)))
    _add_up(tables.inside, tables.present, tables.margin_of, found, steps=10 * tables.inside.size)
    return Sums(*found)


@Tiered
def _add_up(inside: np.ndarray, present: np.ndarray, margin_of: np.ndarray, found: np.ndarray) -> None:
    """The inner loops run over rules, so that the processor takes several at a time and every sum keeps its order."""
    room = np.empty(ROOM)
    for first in range(0, len(inside), ABREAST):
        own, margins = inside[first : first + ABREAST], margin_of[first : first + ABREAST]
        room[:] = 0
        for stratum in range(inside.shape[1]):
            for at in range(len(own)):
                margin = np.uint64(margins[at])
                room[OWN_A + at], room[OWN_B + at] = own[at, stratum, 1], own[at, stratum, 0]
                room[OWN_EVENTS + at], room[OWN_OTHERS + at] = present[margin, stratum, 1], present[margin, stratum, 0]
            _add_stratum(room, len(own))
        for at in range(len(own)):
            for field, value in enumerate(_finished(room[at:])):
                found[field, first + at] = value


@helper
def _add_stratum(room: np.ndarray, rules: int) -> None:
    for at in range(min(rules, ABREAST)):  # the bound tells the compiler that no stretch runs into the next
        a, events = room[OWN_A + at], room[OWN_EVENTS + at]
        n1, n = a + room[OWN_B + at], events + room[OWN_OTHERS + at]
        c, n0 = events - a, n - n1
        room[N1 + at] += n1
        room[N0 + at] += n0
        room[A + at] += a
        room[C + at] += c
        # A stratum that lacks an arm adds 0 to all that follows.
        both = min(n1 * n0, 1.0)
        per_n, per_both = 1 / max(n, 1.0), both / max(n1 * n0, 1.0)
        w, cross = n1 * n0 * per_n, a * n0 - c * n1
        variance = w * events * (n - events) * per_n / max(n - 1, 1.0)
        p1, p0, square1, square0 = a * n0 * per_both, c * n1 * per_both, w * n0 * per_n, w * n1 * per_n
        room[PAIRED + at] += n * both
        room[PAIRED1 + at] += n1 * both
        room[EFFECT + at] += n * cross * per_both
        room[SQUARES + at] += n * n * n * per_both
        room[WEIGHT + at] += w
        room[EXCESS + at] += cross * per_n
        room[VARIANCE + at] += variance
        room[THIRD + at] += variance * (n0 - n1) * (n - 2 * events) * per_n / max(n - 2, 1.0)
        room[RATE1 + at] += w * p1
        room[KISH1 + at] += square1
        room[SPREAD1 + at] += square1 * p1 * (1 - p1)
        room[RATE0 + at] += w * p0
        room[KISH0 + at] += square0
        room[SPREAD0 + at] += square0 * p0 * (1 - p0)


@helper
def _finished(own: np.ndarray) -> tuple[float, ...]:
    paired, weight = own[PAIRED], own[WEIGHT]
    effect, overlap = own[EFFECT] / paired if paired else np.nan, own[PAIRED1] / max(own[N1], 1.0)
    counts = own[N1], own[N0], own[A], own[C], effect, own[SQUARES] / max(paired * paired, 1.0), overlap
    arms = _arm(weight, own[RATE1], own[KISH1], own[SPREAD1]) + _arm(weight, own[RATE0], own[KISH0], own[SPREAD0])
    return counts + (weight, own[EXCESS], own[VARIANCE], own[THIRD]) + arms  # noqa: RUF005 (numba cannot unpack)


@helper
def _arm(weight: float, weighted_rate: float, kish: float, spread: float) -> tuple[float, float]:
    """Its rate, and the smaller of two effective sizes: Kish's, and Korn and Graubard's. Each alone can fail."""
    per_weight = 1 / weight if weight else np.nan
    rate = min(weighted_rate * per_weight, 1.0)
    return rate, weight / per_weight / max(kish, spread / max(rate * (1 - rate), 1e-14), 1e-300)
