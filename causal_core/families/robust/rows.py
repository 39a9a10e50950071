"""Each rule's score and its variances, if the rows are independent, from sums of powers of the target.

In a stratum, x is 1 less the rule's share where it holds and 0 less that share elsewhere, r is the target less its
mean, and a = w·x for a row of weight w. A variance is held as its sums (r·r, r·x, x·x), which give it under any effect.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...rules.tabulation import Tabulation
from ...rules.weighted import Values
from ...table.batch import Batch, Response

ROUNDING = 1e-13  # of a sum of squares. A target that the strata fix must not leave 0 / 0.


@dataclass(frozen=True)
class Scale:
    """The target near 0 and within ±1, so that sums of its powers neither cancel nor overflow."""

    response: Response
    centre: float = 0.0
    unit: float = 1.0

    @staticmethod
    def of(tabulation: Tabulation) -> Scale:
        if tabulation.measured is None:
            return Scale(tabulation.response)
        values = tabulation.measured.values
        median = values[tabulation.measured.ranks(np.array(0.5))]
        return Scale(tabulation.values, median, np.ptp(values))

    def __call__(self, batch: Batch) -> np.ndarray:
        return (self.response(batch) - self.centre) / self.unit


def powers(scale: Scale) -> Values:
    return partial(_powers, scale)


def _powers(scale: Scale, batch: Batch) -> np.ndarray:
    y = scale(batch)
    plain = np.array([np.ones(len(y)), y, y * y, y * y * y]) * batch.rows
    return (
        plain if batch.weights is None else np.vstack([plain * batch.weights**2, plain[:3] * batch.weights, plain[0]])
    )


class Moments(NamedTuple):
    """The last two axes are the stratum and the rule."""

    by_square: np.ndarray  # Σ w²·y^k for k from 0 to 3
    by_weight: np.ndarray  # Σ w·y^k for k from 0 to 2
    rows: np.ndarray

    @staticmethod
    def of(sums: np.ndarray) -> Moments:
        return Moments(sums, sums[:3], sums[0]) if len(sums) == 4 else Moments(sums[:4], sums[4:7], sums[7])

    def take(self, rules: Any) -> Moments:
        return Moments(*(part[..., rules] for part in self))

    @property
    def mean(self) -> np.ndarray:
        return self.by_weight[1] / np.maximum(self.by_weight[0], 1e-300)


class ByRows(NamedTuple):
    score: np.ndarray
    information: np.ndarray  # Σ a·x
    pooled: np.ndarray  # rules × 3
    sandwich: np.ndarray
    arms: np.ndarray  # rules × (without the rule, with it) × Σ a²·r^k for k from 0 to 3
    plain_pooled: np.ndarray  # as if the strata's means were known
    by_square: np.ndarray  # Σ w²·(r·r, r·x, x·x)


def share(inside: Moments, present: Moments) -> np.ndarray:
    """Of each stratum's weight. It is exactly 1 or 0 where an arm is empty."""
    return np.where(inside.rows == present.rows, 1, inside.by_weight[0] / np.maximum(present.by_weight[0], 1e-300))


def by_rows(inside: Moments, margins: Moments, margin_of: np.ndarray) -> ByRows:
    present = margins if margins.rows.shape[1] == 1 else margins.take(margin_of)
    (mass, total, squares), mean, p = present.by_weight, present.mean, share(inside, present)
    information = p * (1 - p) * mass
    score = (information > 0) * (inside.by_weight[1] - inside.by_weight[0] * mean)
    with_rule = _about(mean, inside.by_square)
    without = _about(mean, present.by_square) - with_rule
    x = np.array([-p, 1 - p]) * (information > 0)
    both, x_squared = np.array([without, with_rule]), x * x

    # Each stratum's mean uses up one of its rows, counted as Kish does.
    correction = 1 / np.maximum(1 - present.by_square[0] / np.maximum(mass**2, 1e-300), 1e-6)
    spread = np.maximum(squares - total * mean, 0) + ROUNDING * squares
    per_mass = (x_squared * both[:, 0]).sum(axis=0) / np.maximum(mass, 1e-300)
    pooled = np.array([spread * per_mass, score * per_mass, information * per_mass])
    by_square = np.array([both[:, 2], x * both[:, 1], x_squared * both[:, 0]])
    return ByRows(
        score=score.sum(axis=0),
        information=information.sum(axis=0),
        pooled=(pooled * correction).sum(axis=1).T,
        sandwich=np.einsum("kasr,asr->rk", by_square, x_squared * correction),
        arms=np.einsum("aksr,asr->rak", both, x_squared),
        plain_pooled=pooled.sum(axis=1).T,
        by_square=by_square.sum(axis=(1, 2)).T,
    )


def _about(mean: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """Σ (y − mean)^k from Σ y^k."""
    first = sums[1] - mean * sums[0]
    shifted = sums[2] - mean * sums[1]
    second = shifted - mean * first
    return np.array([sums[0], first, second, sums[3] - mean * (sums[2] + shifted + second)])
