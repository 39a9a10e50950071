"""The confounders in the form that a regression needs to hold them fixed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..rules.strata import NO_STRATA, Strata
from ..table.batch import Batch
from ..table.covariates import Covariate
from .design import Lookup, design_for, look_up
from .model import Model


@dataclass(frozen=True)
class Controls:
    """An intercept for each group, and a slope for each term. The terms may repeat each other, or the groups."""

    groups: Strata  # it also leaves out the lines that cannot be adjusted
    terms: Callable[[Batch], np.ndarray]  # terms × lines
    size: int  # the number of terms


def _looked_up(tables: Sequence[Lookup], batch: Batch) -> np.ndarray:
    return look_up(tables, batch.covariates)[1:]


NO_CONTROLS = Controls(NO_STRATA, partial(_looked_up, ()), 0)


def within_strata(strata: Strata, binned: Sequence[Covariate]) -> Controls:
    """Lines follow the numbers that are in bins, so that what varies inside a bin is held fixed too."""
    tables = design_for(binned, 0).main
    return Controls(strata, partial(_looked_up, tables), sum(len(table) for _, table in tables))


def of_model(model: Model) -> Controls:
    """The terms of a risk model and its score. The confounder with the most names gives the groups."""
    row, size = max(model.by_code, key=lambda pair: pair[1], default=(0, 0))
    groups = Strata(size, partial(_codes, row)) if size else NO_STRATA
    return Controls(groups, partial(_model_terms, model), model.dense)


def _codes(row: int, batch: Batch) -> np.ndarray:
    return batch.covariates[row]


def _model_terms(model: Model, batch: Batch) -> np.ndarray:
    terms = model.terms(batch.covariates)
    terms[0] = model.predictor(batch.covariates, terms)  # in place of the constant
    return terms
