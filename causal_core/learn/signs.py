"""A Rademacher average, trial by trial, on a table small enough to draw.

F_R gives a row +1 where rule and target agree and −1 where they do not. Multiplying that by a random sign is the same
as flipping the row's target at random. So one trial is F_R's statistic, with random signs as the target.
"""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..result.answer import Answer
from ..runtime.progress import each, stage
from .sample import searched

ROWS, LONG_RUN = 20, 20_000
TABLE = pd.DataFrame(np.random.default_rng(1).integers(0, 2, (ROWS, 3)), columns=list("ABC"))
# What each rule says of each row: +1 where it holds.
RULES = {f"{name} = {value}": np.where(TABLE[name] == value, 1, -1) for name in TABLE for value in (0, 1)}


class Trial(NamedTuple):
    signs: np.ndarray
    fits: dict[str, float]  # by rule: the share of signs that it matches, less the share that it misses

    @property
    def best(self) -> str:
        return max(self.fits, key=self.fits.__getitem__)


class Trials(NamedTuple):
    last: Trial
    best_fits: np.ndarray
    means: np.ndarray  # of the best fits so far: the n-MCERA for n = 1, 2, …


def trials(count: int) -> Trials:
    with stage("Running trials"):
        found = list(each(_trial, range(count), count))
    best_fits = np.array([trial.fits[trial.best] for trial in found])
    return Trials(found[-1], best_fits, best_fits.cumsum() / np.arange(1, count + 1))


@cache
def long_run_average() -> float:
    """The n-MCERA of the same rules, from the search's own Monte-Carlo run."""
    return _search(np.arange(ROWS) % 2, n_trials=LONG_RUN).bounds[0].mcera


@lru_cache(maxsize=1000)
def _trial(number: int) -> Trial:
    signs = np.random.default_rng([number, ROWS]).choice([-1, 1], ROWS)
    rules = _search(signs, n_trials=1).rules
    return Trial(signs, dict(zip(rules.rule, rules.statistic, strict=True)))


def _search(target: np.ndarray, *, n_trials: int) -> Answer:
    table = TABLE.assign(target=target)
    return searched(table, target="target", target_value=1, family="ratio", max_length=1, n_trials=n_trials)[0]
