"""A numeric target, less what the confounders still predict of it inside the strata of a risk score.

Strata alone leave two things behind. A number that is predicted well still follows its score inside each stratum. And
one large value lifts the score of its own small group, so that its stratum depends on it.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ..rules.strata import Strata
from ..runtime.shards import Shards
from ..table.batch import Batch, Response, own_value
from .groupings import Grouping
from .model import Model, converge


@dataclass(frozen=True, eq=False, kw_only=True)
class _StrataAsGroups(Grouping):
    strata: Strata

    def __call__(self, codes: np.ndarray) -> np.ndarray:
        """The strata of a score read nothing but the confounders."""
        return self.strata.assign(Batch(0, codes[0], codes[:0], codes))


def levelled(batches: Shards, model: Model, score: Strata) -> Response:
    """Each line's residual from a regression on the model's terms and the strata, plus its stratum's mean."""
    mass, total = batches.total(partial(_totals, score))
    model = converge(batches, model.grown([_StrataAsGroups(score.size, (), strata=score)]))
    return partial(_levelled, model, score, total / np.where(mass, mass, 1))


def _totals(score: Strata, batch: Batch) -> np.ndarray:
    stratum = score.assign(batch)
    return np.array([np.bincount(stratum, batch.mass * part, score.size) for part in (1, own_value(batch))], float)


def _levelled(model: Model, score: Strata, means: np.ndarray, batch: Batch) -> np.ndarray:
    residual = (model.outcome.observed(batch) - model.predict(batch)) * model.outcome.deviation
    return means.take(score.assign(batch)) + residual[0]
