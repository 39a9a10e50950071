"""What a family is: a way to turn a rule's tables into a statistic, an interval and a null expectation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..rules.signs import BestFit
from ..rules.tables import Sums
from ..rules.tabulation import Tabulation
from .bounds import Bound, Range


class Estimates(NamedTuple):
    statistic: np.ndarray
    null: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    p_value: np.ndarray
    significant: np.ndarray

    def mirrored(self) -> Estimates:
        return self._replace(
            statistic=0 - self.statistic, null=0 - self.null, lower=0 - self.upper, upper=0 - self.lower
        )


def by_interval(statistic: np.ndarray, null: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> Estimates:
    """For a family with no p-value: a rule is significant when its interval misses the null expectation."""
    return Estimates(statistic, null, lower, upper, np.full_like(statistic, np.nan), (lower > null) | (upper < null))


def around(statistic: np.ndarray, half_width: np.ndarray, null: np.ndarray | None = None) -> Estimates:
    null = np.zeros_like(statistic) if null is None else null
    return by_interval(statistic, null, statistic - half_width, statistic + half_width)


@dataclass(frozen=True)
class Case:
    """Some rules of one tabulation, and the terms on which they are judged."""

    tabulation: Tabulation
    which: np.ndarray
    delta: float
    divisor: np.ndarray  # each rule's level is δ / divisor
    bounds: tuple[Bound, ...] = ()

    def measure[T](self, function: Callable[[Tabulation], T]) -> T:
        """The case's entries of a NamedTuple of arrays, which is worked out once for all the rules, whatever δ is."""
        found: Any = self.tabulation.remember(function)
        if len(self.which) == len(self.tabulation.rules):
            return found
        return type(found)(*(part[self.which] for part in found))

    @cached_property
    def sums(self) -> Sums:
        return self.measure(_sums)

    @property
    def level(self) -> np.ndarray:
        return self.delta / self.divisor

    def floor(self, squared_weights: np.ndarray) -> np.ndarray:
        """Hoeffding's half-width for Σ aᵢyᵢ, given Σ aᵢ². It holds although the weights aᵢ come from the data."""
        return np.sqrt(squared_weights * np.log(2 / self.level) / 2)


def _sums(tabulation: Tabulation) -> Sums:
    return tabulation.sums


@dataclass(frozen=True)
class SampleFunctions:
    """What the Rademacher bound needs to know of a family."""

    names: tuple[str, ...]  # δ is shared equally among them
    best_fit: Callable[[Case], BestFit]
    range: Callable[[Sequence[Case], float], Range]  # from all cases and the minimum support
    per_stratum: bool = False
    contrast: bool = False  # they need only the difference between "y" and "not y", which halves the work
    depend_on_support: bool = False


def _error_of_rates(case: Case) -> np.ndarray:
    sums = case.sums
    rate = (sums.a + sums.c) / np.maximum(sums.n1 + sums.n0, 1)
    return np.sqrt(rate * (1 - rate) / np.where(sums.weight > 0, sums.weight, np.nan))


@dataclass(frozen=True)
class Family:
    title: str
    statistic: str
    guarantee: str
    judge: Callable[[Case], Estimates]
    # What turns statistic − null into a difference of rates, given Σ w and the number of rows.
    to_effect: Callable[[np.ndarray, int], np.ndarray | float] = lambda weight, rows: 1.0
    functions: SampleFunctions | None = None
    judge_other_value: Callable[[Case], Estimates] | None = None  # when that is not simply the mirror image
    error: Callable[[Case], np.ndarray] = _error_of_rates  # of the effect, with no link
    corrected: bool = True  # for the number of rules
    in_points: bool = True  # whether the statistic is itself a difference of rates
