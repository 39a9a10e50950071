"""The power of the exact test in a trial with two arms, worked out and not simulated."""

import math
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from scipy.special import gammaln

from .power import require_possible

_POINTS = 4_096  # they put the power within about half a point


@dataclass(frozen=True, kw_only=True)
class TwoArms:
    """Each row gets X with the chance `share`, which raises its chance of Y from `base_rate` by `effect`."""

    effect: float
    base_rate: float
    share: float
    level: float  # of the two-sided test

    def __post_init__(self) -> None:
        require_possible(self.effect, self.base_rate)

    def power(self, rows: int) -> float:
        """The chance of the tables in which the rise is significant, integrated over evenly spread quantiles."""
        from scipy.stats import binom

        treated = binom.ppf(_quantiles()[0], rows, self.share)
        with_x = binom.ppf(_quantiles()[1], treated, min(self.base_rate + self.effect, 1))
        events = with_x + binom.ppf(_quantiles()[2], rows - treated, self.base_rate)
        rise = with_x > treated * events / rows
        return float(np.sum(2 * _upper_tail(with_x[rise], treated[rise], events[rise], rows) <= self.level) / _POINTS)


@lru_cache(maxsize=512)
def rows_for(trial: TwoArms, power: float = 0.8) -> int:
    """Found by bisection, to a third of a percent."""
    few, enough = 2, 4
    while trial.power(enough) < power:
        few, enough = enough, 4 * enough
    while enough > 1.003 * few + 1:
        middle = max(round(math.sqrt(few * enough)), few + 1)
        few, enough = (middle, enough) if trial.power(middle) < power else (few, middle)
    return enough


@cache
def _quantiles() -> np.ndarray:
    from scipy.stats import qmc

    return qmc.Sobol(3, seed=0).random(_POINTS).T


def _upper_tail(count: np.ndarray, treated: np.ndarray, events: np.ndarray, rows: int) -> np.ndarray:
    """The hypergeometric tail from a count above the mean. SciPy's own takes a millisecond or more for each table."""
    chance = np.exp(
        _log_choose(events, count) + _log_choose(rows - events, treated - count) - _log_choose(rows, treated)
    )
    tail = chance.copy()
    while (chance > 1e-6 * tail).any():
        chance = chance * (events - count) * (treated - count) / (count + 1) / (rows - events - treated + count + 1)
        tail, count = tail + chance, count + 1
    return tail


def _log_choose(n: np.ndarray | int, k: np.ndarray) -> np.ndarray:
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
