"""A risk score, or a rule's propensity: a model that grows the terms which its residuals call for."""

import itertools
import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.special import logit

from ..rules.strata import Strata
from ..runtime.shards import Shards
from ..runtime.threads import single_threaded_blas
from ..table.batch import Batch, Response
from ..table.covariates import Covariate
from ..table.profile import Histogram
from .design import EVENTS_PER_TERM, Lookup, design_for, step_after
from .model import PENALTY, Model, Outcome, converge, total

ROUNDS = 4
TERMS_PER_ROUND = 30
Z_FOR_A_STEP = 4.2  # high, since it is the best of many thresholds
Z_FOR_LUMPS = 3.5


@single_threaded_blas()
def fit(batches: Shards, confounders: Sequence[Covariate], response: Response, numeric: bool = False) -> Model:
    outcome = Outcome.of(batches, response, numeric)
    design = design_for(confounders, outcome.events)
    start = np.zeros(1 + sum(len(table) for _, table in design.main))
    start[0] = 0 if numeric else logit((outcome.mean * outcome.rows + 0.5) / (outcome.rows + 1))
    by_code = [(one.row, len(one.counts)) for one in confounders if one.has_many_names]
    model = converge(batches, Model(outcome, design, start).grown([], [], by_code))
    room = int(outcome.events / EVENTS_PER_TERM / 2) + 1
    for _ in range(ROUNDS):
        product_sums, *code_sums = total(batches, model.residual_sums)
        steps, by_code = [], []
        for one, (_, table), sums in zip(confounders, design.main, code_sums, strict=True):
            if one.is_curve and one.row not in dict(model.by_code):
                if _is_lumpy(*sums):
                    by_code.append((one.row, len(one.counts)))
                else:
                    steps += _telling_step(one, table, *sums)
        first = 1 + sum(len(table) for _, table in model.design.atoms)
        products = [(first + index,) for index in range(len(steps))] + _telling_products(model, product_sums)
        products = products[: min(TERMS_PER_ROUND, room - len(model.products))]
        if not (products or by_code):
            break
        model = converge(batches, model.grown(steps, products, by_code))
    return model


def _is_lumpy(residual: np.ndarray, variance: np.ndarray) -> bool:
    """Whether a number's values differ one by one, as the codes of shops or the dates of weekends do."""
    enough = max(Z_FOR_LUMPS, math.sqrt(len(residual)) / 6)  # each value would cost a term, so many must earn it
    return bool((residual**2 - variance).sum() > enough * np.sqrt((2 * variance**2 + variance).sum()))


def _telling_step(one: Covariate, table: np.ndarray, residual: np.ndarray, variance: np.ndarray) -> list[Lookup]:
    """The threshold, if there is one, where the response jumps in a way that a number's smooth terms cannot follow."""
    terms = np.vstack([np.ones(len(variance)), table])
    shared = np.cumsum(terms * variance, axis=1)[:, :-2]
    information = terms * variance @ terms.T + PENALTY * np.eye(len(terms))
    left = shared[0] - (shared * np.linalg.solve(information, shared)).sum(axis=0)
    z = np.abs(np.cumsum(residual)[:-2]) / np.sqrt(np.maximum(left, 0) + PENALTY)
    return [(one.row, step_after(one, int(z.argmax()))[None])] if z.max() > Z_FOR_A_STEP else []


def _telling_products(model: Model, sums: np.ndarray) -> list[tuple[int, ...]]:
    """Products that the residuals show to matter, strongest first. A square is the product of an atom with itself."""
    residual, mean, square = sums
    z = np.abs(residual) / np.sqrt(np.maximum(square - mean**2 / (mean[0, 0] + 1e-12), 0) + PENALTY)
    lefts = [(atom,) for atom in range(z.shape[1])] + list(model.parents)
    threshold = max(3.0, math.sqrt(2 * math.log(z.size)))
    strong = sorted(np.argwhere(z > threshold).tolist(), key=lambda place: -z[tuple(place)])
    found = [(*lefts[left], right) for left, right in strong]
    # A very strong interaction is seldom a plain product, so the other products of the same two confounders come too.
    owner = np.array([-1, *(row for row, table in model.design.atoms for _ in table)])
    for left, right in strong:
        if z[left, right] > 3 * threshold and 0 < left < len(owner) and owner[left] != owner[right] and right:
            lefts_own, rights_own = (np.flatnonzero(owner == owner[atom]).tolist() for atom in (left, right))
            found += (
                itertools.product(lefts_own, rights_own) if len(lefts_own) * len(rights_own) <= TERMS_PER_ROUND else ()
            )
    products = dict.fromkeys(tuple(sorted(filter(None, product))) for product in found)
    return [product for product in products if product and product not in model.products]


def quantile_strata(batches: Shards, model: Model, bins: int, name: str) -> Strata:
    edges = batches.total(partial(_histogram, model)).fine_edges(bins)
    return Strata(len(edges) + 1, partial(_bin, model, edges), lambda code: f"{name} {code + 1} of {len(edges) + 1}")


def _histogram(model: Model, batch: Batch) -> Histogram:
    return Histogram.of(model.score(batch), batch.counts)


def _bin(model: Model, edges: np.ndarray, batch: Batch) -> np.ndarray:
    return np.searchsorted(edges, model.score(batch)).astype(np.int32)
