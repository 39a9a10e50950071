"""Risk models of the target, with every term that the target or some lever visibly depends on.

A term that moves a lever a lot and the target too little to be seen still makes a false effect. Choosing terms for
both is the double selection of Belloni, Chernozhukov and Hansen (2014).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ..runtime.shards import Shards
from ..runtime.threads import single_threaded_blas
from ..table.batch import Batch
from ..table.covariates import Covariate
from ..table.encode import EncodedTable
from ..table.roles import Target
from ..table.sample import combined
from .conditions import Conditions
from .design import EVENTS_PER_TERM, design_for
from .groupings import candidates
from .growth import Growth
from .model import Model, Outcome, Sums, add_each, converge, total

SAMPLE_LINES = 30_000  # what bears strongly on a lever shows in so many
LEAST_SAMPLE_SHARE = 0.1
PRODUCTS_OF_SAMPLE = 1e9  # lines × conditions × pairs of atoms
LEAST_SHARE = 0.005  # of a lever's variance. A weaker term adds at most 0.07 of its own z-score to the lever's.
LEAST_NOISE = 0.2
FAR_APART = 4.5  # Mahalanobis's D² between the rows with and without a condition; a clean cut gives 7
WEAK_PENALTY = 0.01
UNITS_PER_GROUP = 10


@dataclass(frozen=True)
class Risks:
    models: dict[int, Model]  # for each target value
    of_levers: Model  # linear, on a sample
    conditions: Conditions
    decided: Conditions  # those that follow from the confounders


@single_threaded_blas()
def fit_risks(table: EncodedTable, target: Target, confounders: Sequence[Covariate]) -> Risks:
    batches, names = table.batches, [one.name for one in confounders]
    outcomes = {code: Outcome.of(batches, target.response(code), target.numeric) for code in target.outcomes}
    events = max(outcome.events for outcome in outcomes.values())
    of_units, units = _fixed_in_units(table) & {one.row for one in confounders}, table.units.size if table.units else 0
    events = min(events, units) if of_units else events
    design, groupings = design_for(confounders, 0), candidates(confounders)
    # A unit's own number, such as a birth weight, would pass for its name, and leave no two units to compare.
    barred = {one for one in groupings if of_units.issuperset(one.rows) and one.size > units / UNITS_PER_GROUP}
    growth = partial(Growth, confounders, groupings, design_for(confounders, events).main, barred)
    room = int(events / EVENTS_PER_TERM / 2) + 2
    names_first = [own for one, own in zip(confounders, groupings, strict=False) if one.has_many_names]

    conditions = Conditions.on(table.actionable, without=names)
    pairs = (1 + sum(len(atoms) for _, atoms in design.atoms)) ** 2
    lines = min(SAMPLE_LINES, max(PRODUCTS_OF_SAMPLE / max(len(conditions), 1) / pairs, 2_000))
    share = max(lines / sum(table.lines), LEAST_SAMPLE_SHARE)
    sample = batches.map(partial(_sampled, share)) if share < 0.7 else batches
    start = Model.constant(Outcome.of(sample, conditions, numeric=True), design).grown(names_first)
    of_levers = growth(room, LEAST_SHARE, LEAST_NOISE).fit(sample, start) if len(conditions) else start

    of_target = growth(len(of_levers.products) + room)
    models = {code: of_target.fit(batches, of_levers.for_outcome(outcome)) for code, outcome in outcomes.items()}
    decided = [at for at in _far_apart(of_levers) if _is_decided(sample, of_levers, conditions.take([at]))]
    return Risks(models, of_levers, conditions, conditions.take(decided))


def _fixed_in_units(table: EncodedTable) -> set[int]:
    """The rows of the covariates that never change within a unit, if some lever does not either."""
    if not table.units:
        return set()
    levers, covariates = table.batches.total(_changes_in_units, add_each, light=True)
    return set() if levers.all() else set(np.flatnonzero(covariates == 0).tolist())


def _changes_in_units(batch: Batch) -> Sums:
    assert batch.units is not None
    _, first, unit = np.unique(batch.units[0], return_index=True, return_inverse=True)
    return tuple((codes != codes[:, first[unit]]).sum(axis=1) for codes in (batch.actionable, batch.covariates))


def _sampled(share: float, _: int, batch: Batch) -> Batch:
    """Lines are drawn by what they hold, so that neither their order nor their batches matter."""
    keys = pd.util.hash_array(combined((*batch.covariates, *batch.actionable, batch.target), len(batch)))
    return batch.take(keys < share * 2**64)


def _far_apart(model: Model) -> list[int]:
    """The conditions that a linear model predicts well enough to be worth a closer look."""
    rows, variance = model.outcome.rows, model.outcome.deviation**2
    terms = model.dense + np.count_nonzero(model.coefficients[:1, model.dense :])
    unexplained = model.noise**2 * rows / max(rows - terms, 1)
    is_common = rows * variance > 5
    return np.flatnonzero(is_common & (1 - unexplained > FAR_APART * variance * unexplained)).tolist()


def _is_decided(sample: Shards, like: Model, condition: Conditions) -> bool:
    """Whether a logistic model is wrong only on its very boundary. True exceptions to a rule lie all over."""
    sample = sample.map(lambda _, batch: batch.take(condition(batch)[0] != Conditions.MISSING))
    outcome = Outcome.of(sample, condition)
    model = converge(sample, like.for_outcome(outcome), WEAK_PENALTY)
    wrong, doubt, certainty = total(sample, partial(_margins, model))
    return bool(wrong < 0.05 * outcome.events and doubt <= 0.06 * wrong * certainty.min() / outcome.rows)


def _margins(model: Model, batch: Batch) -> tuple[float, float, np.ndarray]:
    """The rows on the wrong side, their total distance from the boundary, and that of each side, as if it held all."""
    holds, mass, mean = model.outcome.observed(batch)[0], model.outcome.mass(batch), model.outcome.mean.item()
    margin = model.predict(batch)[0] * (2 * holds - 1)
    sides = np.array([holds / max(mean, 1e-9), (1 - holds) / max(1 - mean, 1e-9)])
    return mass @ (margin < 0), mass @ np.maximum(-margin, 0), sides @ (mass * np.abs(margin))
