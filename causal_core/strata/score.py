"""A penalised logistic model of a yes-or-no response on the confounders: a risk score, or a rule's propensity.

It is fitted on all rows. That leaves its residuals uncorrelated with its terms, which is what removes the confounding;
a fit on other rows, or on a sample, does not. Newton's method needs only sums over rows, so it runs wherever they are.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import expit

from ..counting.evidence import Strata
from ..progress import in_parallel, single_threaded_blas, slices
from ..table.encode import Batch
from ..table.profile import Histogram
from ..table.shards import Shards
from .crossing import Response
from .design import EVENTS_PER_TERM, Confounder, Design, design_for

PENALTY = 1.0
PRODUCT_ROUNDS = 4
PRODUCTS_PER_ROUND = 30
LINES_AT_ONCE = 4_096


@dataclass(frozen=True)
class Model:
    design: Design
    products: tuple[tuple[int, ...], ...]  # each a few atoms, by position
    coefficients: np.ndarray

    def terms(self, codes: np.ndarray) -> np.ndarray:
        main = self.design.look_up(self.design.main, codes)
        return (
            np.concatenate([main, self._products(self.design.look_up(self.design.atoms, codes))])
            if self.products
            else main
        )

    def score(self, batch: Batch) -> np.ndarray:
        """Each line's log-odds, rounded so that the order of a sum cannot move a line to another stratum."""
        parts = slices(len(batch.target), LINES_AT_ONCE)
        with single_threaded_blas():
            scores = in_parallel(lambda part: self.coefficients @ self.terms(batch.confounders[:, part]), parts)
        return np.concatenate(scores).round(5)

    def _products(self, atoms: np.ndarray) -> np.ndarray:
        return np.array([atoms[list(product)].prod(axis=0) for product in self.products]).reshape(-1, atoms.shape[1])

    def newton_sums(self, codes: np.ndarray, yes: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The Hessian, then a row for the gradient, then one that holds the log-likelihood."""
        terms = self.terms(codes)
        score = self.coefficients @ terms
        chance = expit(score)
        gradient, likelihood = terms @ (weights * (yes - chance)), weights @ (yes * score - np.logaddexp(0, score))
        terms *= np.sqrt(weights * chance * (1 - chance))
        return np.vstack([terms @ terms.T, gradient, np.full(len(terms), likelihood)])

    def product_sums(self, codes: np.ndarray, yes: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """For every product t of an atom or a kept product with an atom: Σ t·residual, Σ t·variance, Σ t²·variance."""
        atoms = self.design.look_up(self.design.atoms, codes)
        left = np.concatenate([atoms, self._products(atoms)]) if self.products else atoms
        chance = expit(self.coefficients @ self.terms(codes))
        residual, variance = weights * (yes - chance), weights * chance * (1 - chance)
        return np.array([left * residual @ atoms.T, left * variance @ atoms.T, left**2 * variance @ (atoms**2).T])


def _over_lines(sums: Callable[..., np.ndarray], response: Response, batch: Batch) -> np.ndarray:
    answers = response(batch)
    yes, weights = answers == 1, (answers < 2) * (1.0 if batch.weights is None else batch.weights)
    parts = slices(len(answers), LINES_AT_ONCE)
    with single_threaded_blas():
        return np.sum(
            in_parallel(lambda part: sums(batch.confounders[:, part], yes[part], weights[part]), parts), axis=0
        )


def fit(batches: Shards, confounders: Sequence[Confounder], response: Response) -> Model:
    no, yes = batches.total(partial(_tally, response))[:2]
    design = design_for(confounders, min(no, yes))
    start = np.zeros(1 + sum(map(len, design.main)))
    start[0] = math.log((yes + 0.5) / (no + 0.5))
    model = converge(batches, Model(design, (), start), response)
    room = int(min(no, yes) / EVENTS_PER_TERM / 2) + 1
    for _ in range(PRODUCT_ROUNDS):
        found = _telling_products(model, batches.total(partial(_over_lines, model.product_sums, response)))
        if not (found := found[: min(PRODUCTS_PER_ROUND, room - len(model.products))]):
            break
        grown = Model(design, (*model.products, *found), np.pad(model.coefficients, (0, len(found))))
        model = converge(batches, grown, response)
    return model


def converge(batches: Shards, model: Model, response: Response) -> Model:
    """Newton's method, halving a step that overshoots."""
    penalty = np.append(1e-6, np.full(len(model.coefficients) - 1, PENALTY))
    best, step = -np.inf, np.zeros(len(penalty))
    for _ in range(40):
        sums, coefficients = batches.total(partial(_over_lines, model.newton_sums, response)), model.coefficients
        objective = sums[-1, 0] - penalty @ coefficients**2 / 2
        if objective < best:
            step = step / 2
            model = replace(model, coefficients=coefficients - step)
            continue
        gradient = sums[-2] - penalty * coefficients
        with single_threaded_blas():
            best, step = objective, np.linalg.solve(sums[:-2] + np.diag(penalty), gradient)
        model = replace(model, coefficients=coefficients + step)
        if gradient @ step < 0.5:  # the step was within sampling error, so the next would be negligible
            break
    return model


def _telling_products(model: Model, sums: np.ndarray) -> list[tuple[int, ...]]:
    """Products that the residuals show to matter, strongest first. A square is the product of an atom with itself."""
    residual, mean, square = sums
    z = np.abs(residual) / np.sqrt(np.maximum(square - mean**2 / (mean[0, 0] + 1e-12), 0) + PENALTY)
    lefts = [(atom,) for atom in range(z.shape[1])] + list(model.products)
    threshold = max(3.0, math.sqrt(2 * math.log(z.size)))
    strong = sorted(np.argwhere(z > threshold).tolist(), key=lambda place: -z[tuple(place)])
    products = (tuple(sorted(filter(None, (*lefts[left], right)))) for left, right in strong)
    return [product for product in dict.fromkeys(products) if product and product not in model.products]


def _tally(response: Response, batch: Batch) -> np.ndarray:
    return np.bincount(response(batch), batch.weights, 3).astype(float)


def quantile_strata(batches: Shards, model: Model, bins: int) -> Strata:
    edges = batches.total(partial(_histogram, model)).fine_edges(bins)
    return Strata(len(edges) + 1, partial(_bin, model, edges))


def _histogram(model: Model, batch: Batch) -> Histogram:
    return Histogram.of(model.score(batch), batch.weights)


def _bin(model: Model, edges: np.ndarray, batch: Batch) -> np.ndarray:
    return np.searchsorted(edges, model.score(batch)).astype(np.int32)
