"""The confounders in the form that a regression needs to hold them fixed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import expit

from ..rules.strata import NO_STRATA, Strata
from ..runtime.shards import Shards
from ..table.batch import Batch
from ..table.covariates import Covariate
from .conditions import Conditions
from .design import Lookup, design_for, look_up
from .groupings import Grouping
from .model import Model, Outcome, converge
from .risk import Risks


@dataclass(frozen=True)
class Controls:
    """An intercept for each group, and a slope for each term. The terms may repeat each other, or the groups."""

    groups: Strata  # it also leaves out the lines that cannot be adjusted
    terms: Callable[[Batch], np.ndarray]  # terms × lines
    size: int  # the number of terms
    leverage: float = 0.0  # of a row in fitting the terms themselves, which a regression on them cannot see


def _looked_up(tables: Sequence[Lookup], batch: Batch) -> np.ndarray:
    return look_up(tables, batch.covariates)[1:]


NO_CONTROLS = Controls(NO_STRATA, partial(_looked_up, ()), 0)


def within_strata(strata: Strata, binned: Sequence[Covariate]) -> Controls:
    """Lines follow the numbers that are in bins, so that what varies inside a bin is held fixed too."""
    tables = design_for(binned, 0).main
    return Controls(strata, partial(_looked_up, tables), sum(len(table) for _, table in tables))


def of_model(batches: Shards, model: Model, risks: Risks) -> Controls:
    """The terms of a risk model and its score. Its largest grouping gives the groups.

    Any others enter through what they add to the target and to each lever. By Frisch and Waugh's theorem, least
    squares on those few sums equals least squares on all their groups.
    """
    ranked = sorted(model.groupings, key=partial(_occupied, model), reverse=True)
    groups, others = Strata(ranked[0].size, partial(_groups, ranked[0])) if ranked else NO_STRATA, ranked[1:]
    sums = []
    if others and len(risks.conditions):
        of_levers = converge(batches, model.for_outcome(Outcome.of(batches, risks.conditions, numeric=True)))
        sums = [(grouping, of_levers.intercepts(grouping)) for grouping in others]
    size = model.dense + (not model.outcome.numeric) + len(risks.decided) + len(risks.conditions) * bool(sums)
    hidden = sum(_occupied(model, grouping) for grouping in others) / model.outcome.rows
    return Controls(groups, partial(_model_terms, model, risks.decided, sums), size, min(hidden, 0.5))


def _occupied(model: Model, grouping: Grouping) -> int:
    return int(np.count_nonzero(model.intercepts(grouping)))


def _groups(grouping: Grouping, batch: Batch) -> np.ndarray:
    return grouping(batch.covariates)


def _model_terms(
    model: Model, decided: Conditions, sums: Sequence[tuple[Grouping, np.ndarray]], batch: Batch
) -> np.ndarray:
    terms = model.terms(batch.covariates)
    terms[0] = model.predictor(batch.covariates, terms)[0]  # in place of the constant
    more = [decided(batch)] + ([] if model.outcome.numeric else [expit(terms[:1])])
    if sums:
        more.append(sum(intercepts.take(grouping(batch.covariates), axis=1) for grouping, intercepts in sums))
    return np.vstack([terms, *more])
