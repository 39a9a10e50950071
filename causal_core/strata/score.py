"""A penalised logistic model of a yes-or-no response on the confounders: a risk score, or a rule's propensity.

It is fitted on all rows. That leaves its residuals uncorrelated with its terms, which is what removes the confounding;
a fit on other rows, or on a sample, does not. Newton's method needs only sums over rows, so it runs wherever they are.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce

import numpy as np
from scipy.special import expit

from ..counting.evidence import Strata
from ..progress import in_parallel, single_threaded_blas, slices
from ..table.encode import Batch
from ..table.profile import Histogram
from ..table.shards import Shards
from .crossing import Response
from .design import EVENTS_PER_TERM, Confounder, Design, Lookup, design_for, look_up, step_after

PENALTY = 1.0
ROUNDS = 4  # of adding the steps and products that the residuals call for
TERMS_PER_ROUND = 30
FEW_CONFOUNDERS = 12
Z_FOR_A_STEP = 4.2  # high, since it is the best of many thresholds
LINES_AT_ONCE = 4_096


@dataclass(frozen=True)
class Model:
    design: Design
    coefficients: np.ndarray
    products: tuple[tuple[int, ...], ...] = ()  # each one or more atoms, by position

    def terms(self, codes: np.ndarray) -> np.ndarray:
        main = look_up(self.design.main, codes)
        return (
            np.vstack([main, *_multiplied(look_up(self.design.atoms, codes), self.products)]) if self.products else main
        )

    def score(self, batch: Batch) -> np.ndarray:
        """Each line's log-odds, rounded so that the order of a sum cannot move a line to another stratum."""
        parts = slices(len(batch.target), LINES_AT_ONCE)
        with single_threaded_blas():
            scores = in_parallel(lambda part: self.coefficients @ self.terms(batch.confounders[:, part]), parts)
        return np.concatenate(scores).round(5)

    @cached_property
    def parents(self) -> tuple[tuple[int, ...], ...]:
        """Products that one more atom may join: the kept ones and, among a few confounders, each plain pair."""
        sizes = [len(table) for _, table in self.design.atoms[: len(self.design.main)]]
        firsts = [1 + sum(sizes[:index]) for index, size in enumerate(sizes) if size and len(sizes) <= FEW_CONFOUNDERS]
        return (*self.products, *itertools.combinations(firsts, 2))

    def newton_sums(self, codes: np.ndarray, yes: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The Hessian, then a row for the gradient, then one that holds the log-likelihood."""
        terms = self.terms(codes)
        score = self.coefficients @ terms
        chance = expit(score)
        gradient, likelihood = terms @ (weights * (yes - chance)), weights @ (yes * score - np.logaddexp(0, score))
        terms *= np.sqrt(weights * chance * (1 - chance))
        return np.vstack([terms @ terms.T, gradient, np.full(len(terms), likelihood)])

    def product_sums(self, codes: np.ndarray, yes: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """For every product t of an atom or a parent with an atom: Σ t·residual, Σ t·variance, Σ t²·variance."""
        atoms = look_up(self.design.atoms, codes)
        left = np.vstack([atoms, *_multiplied(atoms, self.parents)])
        chance = expit(self.coefficients @ self.terms(codes))
        residual, variance = weights * (yes - chance), weights * chance * (1 - chance)
        return np.array([left * residual @ atoms.T, left * variance @ atoms.T, left**2 * variance @ (atoms**2).T])

    def code_sums(self, codes: np.ndarray, yes: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Σ residual and Σ variance for each code of each main table, side by side."""
        chance = expit(self.coefficients @ self.terms(codes))
        parts = weights * (yes - chance), weights * chance * (1 - chance)
        return np.hstack(
            [[np.bincount(codes[row], part, table.shape[1]) for part in parts] for row, table in self.design.main]
        )

    def with_terms(self, design: Design, products: Sequence[tuple[int, ...]]) -> "Model":
        return Model(design, np.pad(self.coefficients, (0, len(products))), (*self.products, *products))


def _multiplied(atoms: np.ndarray, products: Sequence[tuple[int, ...]]) -> list[np.ndarray]:
    return [reduce(np.multiply, (atoms[atom] for atom in product)) for product in products]


def _over_lines(sums: Callable[..., np.ndarray], response: Response, batch: Batch) -> np.ndarray:
    answers = response(batch)
    yes, weights = answers == 1, (answers < 2) * (1.0 if batch.weights is None else batch.weights)
    parts = slices(len(answers), LINES_AT_ONCE)
    with single_threaded_blas():
        return np.sum(
            in_parallel(lambda part: sums(batch.confounders[:, part], yes[part], weights[part]), parts), axis=0
        )


@single_threaded_blas()
def fit(batches: Shards, confounders: Sequence[Confounder], response: Response) -> Model:
    no, yes = batches.total(partial(_tally, response))[:2]
    design = design_for(confounders, min(no, yes))
    start = np.zeros(1 + sum(len(table) for _, table in design.main))
    start[0] = math.log((yes + 0.5) / (no + 0.5))
    model = converge(batches, Model(design, start), response)
    room = int(min(no, yes) / EVENTS_PER_TERM / 2) + 1
    for _ in range(ROUNDS):
        steps = _telling_steps(model, confounders, batches.total(partial(_over_lines, model.code_sums, response)))
        products = _telling_products(model, batches.total(partial(_over_lines, model.product_sums, response)))
        first = 1 + sum(len(table) for _, table in model.design.atoms)
        found = [(first + index,) for index in range(len(steps))] + products
        if not (found := found[: min(TERMS_PER_ROUND, room - len(model.products))]):
            break
        design = replace(model.design, atoms=(*model.design.atoms, *steps))
        model = converge(batches, model.with_terms(design, found), response)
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
        best, step = objective, np.linalg.solve(sums[:-2] + np.diag(penalty), gradient)
        model = replace(model, coefficients=coefficients + step)
        if gradient @ step < 0.5:  # the step was within sampling error, so the next would be negligible
            break
    return model


def _telling_steps(model: Model, confounders: Sequence[Confounder], sums: np.ndarray) -> list[Lookup]:
    """For each number, the threshold where the response jumps in a way that its smooth terms cannot follow, if any."""
    steps, ends = [], np.cumsum([table.shape[1] for _, table in model.design.main])
    for one, (row, table), (residual, variance) in zip(
        confounders, model.design.main, np.hsplit(sums, ends[:-1]), strict=True
    ):
        if not one.is_curve:
            continue
        terms = np.vstack([np.ones(len(variance)), table])
        shared = np.cumsum(terms * variance, axis=1)[:, :-2]
        information = terms * variance @ terms.T + PENALTY * np.eye(len(terms))
        left = shared[0] - (shared * np.linalg.solve(information, shared)).sum(axis=0)
        z = np.abs(np.cumsum(residual)[:-2]) / np.sqrt(np.maximum(left, 0) + PENALTY)
        if z.max() > Z_FOR_A_STEP:
            steps.append((row, step_after(one, int(z.argmax()))[None]))
    return steps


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
            found += itertools.product(*(np.flatnonzero(owner == owner[atom]).tolist() for atom in (left, right)))
    products = dict.fromkeys(tuple(sorted(filter(None, product))) for product in found)
    return [product for product in products if product and product not in model.products]


def _tally(response: Response, batch: Batch) -> np.ndarray:
    return np.bincount(response(batch), batch.weights, 3).astype(float)


def quantile_strata(batches: Shards, model: Model, bins: int) -> Strata:
    edges = batches.total(partial(_histogram, model)).fine_edges(bins)
    return Strata(len(edges) + 1, partial(_bin, model, edges))


def _histogram(model: Model, batch: Batch) -> Histogram:
    return Histogram.of(model.score(batch), batch.weights)


def _bin(model: Model, edges: np.ndarray, batch: Batch) -> np.ndarray:
    return np.searchsorted(edges, model.score(batch)).astype(np.int32)
