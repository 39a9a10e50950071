"""A linear regression on the kept rules, within the strata. It forecasts z-scores with no pass over the rows."""

from dataclasses import dataclass, replace

import numpy as np

from .candidates import Candidates

NOTHING_LEFT = 1e-4  # of a rule's weight


@dataclass(frozen=True)
class Regression:
    """What the kept rules leave of each candidate's score and weight."""

    candidates: Candidates
    axes: tuple[np.ndarray, ...]  # each candidate's coordinates on orthonormal axes that span the kept rules
    score: np.ndarray
    weight: np.ndarray
    explained: np.ndarray  # the sum of the kept rules' shares

    @staticmethod
    def on_nothing(candidates: Candidates) -> "Regression":
        return Regression(candidates, (), candidates.score, candidates.weight, np.zeros(len(candidates.rules)))

    def z(self) -> np.ndarray:
        return _z(self.candidates, self.score, self.weight)

    def hopeful_z(self) -> np.ndarray:
        """Larger for a rule in whose rows the target is nearly certain: a straight line underrates such a rule."""
        candidates = self.candidates
        rate = candidates.rate - self.score / candidates.rows / 2  # halfway from the observed to the fitted one
        return self.z() / np.sqrt(np.clip(rate * (1 - rate) / candidates.spread, 0.01, 1))

    def starting_from(self, z: np.ndarray) -> "Regression":
        """With tested z-scores in place of the forecast ones, so that later forecasts build on them."""
        scale = np.sqrt(np.maximum(self.weight, 0) * self.candidates.spread)
        return replace(self, score=np.where(np.isnan(z), 0, z) * scale)

    def joined_by(self, finding: int) -> "Regression":
        """One step of Gram and Schmidt."""
        candidates = self.candidates
        along = candidates.along(finding)
        length = np.sqrt(max(self.weight[finding], NOTHING_LEFT * candidates.weight[finding]))
        axis = along / length
        for earlier in self.axes:
            axis -= earlier[finding] / length * earlier
        return Regression(
            candidates,
            (*self.axes, axis),
            self.score - self.score[finding] / length * axis,
            self.weight - axis * axis,
            self.explained + np.maximum(candidates.shares(finding, along), 0),
        )


class Forecast:
    """How each candidate would do beside the kept rules, and in place of the one that it is folded under."""

    def __init__(self, candidates: Candidates, kept: list[int]) -> None:
        along = np.array([candidates.along(finding) for finding in kept])
        self.shares, everyone = candidates.shares(kept, along), np.arange(len(candidates.rules))
        self.slots = np.argmin(np.abs(1 - self.shares), axis=0)  # the kept rule closest to accounting for all of it
        self.slots[kept] = range(len(kept))
        explained = np.maximum(self.shares, 0).sum(axis=0)
        self.explained_in_place = explained - np.maximum(self.shares[self.slots, everyone], 0)

        # With missing values each pair of rules is counted on its own rows, so an eigenvalue can even be negative.
        lengths = np.sqrt(candidates.weight[kept])[:, None]
        values, vectors = np.linalg.eigh(along[:, kept] / lengths / lengths.T)
        to_axes = vectors / lengths / np.sqrt(np.maximum(np.abs(values), NOTHING_LEFT**2))
        axes, target = to_axes.T @ along, candidates.score[kept] @ to_axes
        score, weight = candidates.score - target @ axes, candidates.weight - np.einsum("ar,ar->r", axes, axes)
        self.beside = Regression(candidates, tuple(axes), score, weight, explained)

        own = to_axes / np.linalg.norm(to_axes, axis=1, keepdims=True)  # what the other kept rules leave of each
        self.partial_correlations = np.abs(own @ own.T)
        returned = (own @ axes)[self.slots, everyone]
        self.z_in_place = _z(candidates, score + returned * (own @ target)[self.slots], weight + returned * returned)


def _z(candidates: Candidates, score: np.ndarray, weight: np.ndarray) -> np.ndarray:
    return score / np.sqrt(np.where(weight > NOTHING_LEFT * candidates.weight, weight, np.inf) * candidates.spread)
