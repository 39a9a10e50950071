"""A ridge regression of an outcome on the confounders: logistic for yes or no, linear for a number.

It is fitted on all rows. That leaves its residuals uncorrelated with its terms, which is what removes the confounding;
a fit on other rows, or on a sample, does not. Newton's method needs only sums over rows, so it runs wherever they are.
"""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit

from ..runtime.shards import Shards
from ..runtime.threads import CORES, in_parallel, single_threaded_blas, slices
from ..table.batch import Batch, Response
from .design import Design, Lookup, look_up

PENALTY = 1.0
FEW_CONFOUNDERS = 12
LINES_AT_ONCE = 4_096
Sums = tuple[Any, ...]


@dataclass(frozen=True)
class Outcome:
    """What a model is fitted to. Neither a number's units nor the scale of the weights may matter, so both go."""

    response: Response
    numeric: bool
    rows: float
    mean: float
    deviation: float
    mean_weight: float

    @staticmethod
    def of(batches: Shards, response: Response, numeric: bool = False) -> "Outcome":
        rows, mass, first = batches.total(partial(_totals, response, 0.0, 1))
        second = batches.total(partial(_totals, response, first / mass, 2))[2] if numeric else 0
        return Outcome(response, numeric, rows, first / mass, np.sqrt(second / mass) or 1.0, mass / rows)

    @property
    def events(self) -> float:
        """The count that limits the number of terms."""
        return self.rows * (0.5 if self.numeric else min(self.mean, 1 - self.mean))

    def observed(self, batch: Batch) -> np.ndarray:
        values = self.response(batch)
        return (values - self.mean) / self.deviation if self.numeric else values

    def mass(self, batch: Batch) -> np.ndarray:
        return batch.mass / self.mean_weight


def _totals(response: Response, centre: float, power: int, batch: Batch) -> np.ndarray:
    return np.array([batch.rows.sum(), batch.mass.sum(), batch.mass @ (response(batch) - centre) ** power])


@dataclass(frozen=True)
class Model:
    outcome: Outcome
    design: Design
    coefficients: np.ndarray  # of the terms, then of the indicators
    products: tuple[tuple[int, ...], ...] = ()  # each one or more atoms, by position
    by_code: tuple[tuple[int, int], ...] = ()  # (row, codes) of confounders with a sparse indicator for every code
    noise: float = 1.0  # the standard deviation of a numeric outcome's residuals

    @property
    def dense(self) -> int:
        return len(self.coefficients) - sum(size for _, size in self.by_code)

    @cached_property
    def parents(self) -> tuple[tuple[int, ...], ...]:
        """Products that one more atom may join: the kept ones and, among a few confounders, each plain pair."""
        sizes = [len(table) for _, table in self.design.atoms[: len(self.design.main)]]
        firsts = [1 + sum(sizes[:index]) for index, size in enumerate(sizes) if size and len(sizes) <= FEW_CONFOUNDERS]
        return (*self.products, *itertools.combinations(firsts, 2))

    def grown(
        self, atoms: Sequence[Lookup], products: Sequence[tuple[int, ...]], by_code: Sequence[tuple[int, int]]
    ) -> "Model":
        coefficients = np.insert(self.coefficients, self.dense, np.zeros(len(products)))
        coefficients = np.pad(coefficients, (0, sum(size for _, size in by_code)))
        design = replace(self.design, atoms=(*self.design.atoms, *atoms))
        return Model(self.outcome, design, coefficients, (*self.products, *products), (*self.by_code, *by_code))

    def terms(self, codes: np.ndarray) -> np.ndarray:
        main = look_up(self.design.main, codes)
        return (
            np.vstack([main, *_multiplied(look_up(self.design.atoms, codes), self.products)]) if self.products else main
        )

    def score(self, batch: Batch) -> np.ndarray:
        """Each line's linear predictor, rounded so that the order of a sum cannot move a line to another stratum."""
        parts = [batch.covariates[:, part] for part in slices(len(batch.target), LINES_AT_ONCE)]
        with single_threaded_blas():
            return np.concatenate(in_parallel(lambda codes: self.predictor(codes, self.terms(codes)), parts)).round(5)

    def newton_sums(self, batch: Batch) -> Sums:
        """The log-likelihood, its gradient, and the Hessian's blocks: terms², indicators × terms and indicators²."""
        codes, observed, mass = batch.covariates, self.outcome.observed(batch), self.outcome.mass(batch)
        terms = self.terms(codes)
        predictor = self.predictor(codes, terms)
        if self.outcome.numeric:
            residual, root = mass * (observed - predictor), np.sqrt(mass)
            likelihood = -residual @ (observed - predictor) / 2
        else:
            chance = expit(predictor)
            residual, root = mass * (observed - chance), np.sqrt(mass * chance * (1 - chance))
            likelihood = mass @ (observed * predictor - np.logaddexp(0, predictor))
        gradient = terms @ residual
        terms *= root
        if not self.by_code:
            return likelihood, gradient, terms @ terms.T
        places = self._indicators(codes).T
        layout = places.ravel(), np.arange(0, places.size + 1, len(self.by_code))
        shape = len(self.coefficients) - self.dense, len(root)
        ones, scaled = (
            sparse.csc_array((np.repeat(by_line, len(self.by_code)), *layout), shape)
            for by_line in (np.ones(len(root)), root)
        )
        return likelihood, np.append(gradient, ones @ residual), terms @ terms.T, scaled @ terms.T, scaled @ scaled.T

    def residual_sums(self, batch: Batch) -> Sums:
        """What the model has missed.

        First, for every product t of an atom or a parent with an atom: Σ t·residual, Σ t·variance and Σ t²·variance.
        Then, for each confounder: Σ residual and Σ variance by code.
        """
        codes, (residual, variance) = batch.covariates, self._residuals(batch)
        atoms = look_up(self.design.atoms, codes)
        left = np.vstack([atoms, *_multiplied(atoms, self.parents)])
        products = np.array([left * residual @ atoms.T, left * variance @ atoms.T, left**2 * variance @ (atoms**2).T])
        by_code = (
            np.array([np.bincount(codes[row], part, table.shape[1]) for part in (residual, variance)], float)
            for row, table in self.design.main
        )
        return products, *by_code

    def _residuals(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        """The weighted sum over each line's rows, and its variance."""
        observed, mass = self.outcome.observed(batch), self.outcome.mass(batch)
        predictor = self.predictor(batch.covariates, self.terms(batch.covariates))
        if self.outcome.numeric:
            residual = (observed - predictor) / self.noise
            variance = (1 + residual**2) / 2  # half its own, so that one huge value cannot call for a term
        else:
            chance = expit(predictor)
            residual, variance = observed - chance, chance * (1 - chance)
        return mass * residual, mass**2 / batch.rows * variance

    def _indicators(self, codes: np.ndarray) -> np.ndarray:
        rows, sizes = np.array(self.by_code).T
        return codes[rows] + (np.cumsum(sizes) - sizes)[:, None]

    def predictor(self, codes: np.ndarray, terms: np.ndarray) -> np.ndarray:
        intercepts = self.coefficients[len(terms) :][self._indicators(codes)].sum(axis=0) if self.by_code else 0
        return self.coefficients[: len(terms)] @ terms + intercepts


def _multiplied(atoms: np.ndarray, products: Sequence[tuple[int, ...]]) -> list[np.ndarray]:
    return [reduce(np.multiply, (atoms[atom] for atom in product)) for product in products]


def total(batches: Shards, sums: Callable[[Batch], Sums]) -> Sums:
    return batches.total(partial(_over_lines, sums), add_each)


def _over_lines(sums: Callable[[Batch], Sums], batch: Batch) -> Sums:
    parts = slices(len(batch), LINES_AT_ONCE)

    def share(first: int) -> Sums:
        return reduce(add_each, (sums(batch.take(part)) for part in parts[first::CORES]))

    with single_threaded_blas():
        return reduce(add_each, in_parallel(share, range(min(CORES, len(parts)))))


def add_each(left: Sums, right: Sums) -> Sums:
    return tuple(one + other for one, other in zip(left, right, strict=True))


def converge(batches: Shards, model: Model) -> Model:
    """Newton's method, halving a step that overshoots."""
    # The constant is free. A sparse indicator is 1 where a dense one is 2, so a quarter shrinks it as much.
    penalty = np.where(np.arange(len(model.coefficients)) < model.dense, PENALTY, PENALTY / 4)
    penalty[0] = 1e-6
    best, step = -np.inf, np.zeros(len(penalty))
    for _ in range(40):
        likelihood, gradient, *hessian = total(batches, model.newton_sums)
        coefficients = model.coefficients
        objective = likelihood - penalty @ coefficients**2 / 2
        if objective < best:
            step = step / 2
            model = replace(model, coefficients=coefficients - step)
            continue
        gradient = gradient - penalty * coefficients
        best, step = objective, _solve(gradient, penalty, *hessian)
        model = replace(model, coefficients=coefficients + step)
        if model.outcome.numeric:  # least squares takes one step
            squares = -2 * objective - gradient @ step - penalty @ model.coefficients**2
            return replace(model, noise=np.sqrt(max(squares / model.outcome.rows, 1e-6)))
        if gradient @ step < 0.5:  # the step was within sampling error, so the next would be negligible
            break
    return model


def _solve(
    gradient: np.ndarray, penalty: np.ndarray, terms: np.ndarray, mixed: Any = None, indicators: Any = None
) -> np.ndarray:
    """The Newton step. The indicators' block is solved by conjugate gradients: with two sets, its factors are dense."""
    size = len(terms)
    inverse = np.linalg.inv(terms + np.diag(penalty[:size]))
    if mixed is None:
        return inverse @ gradient
    block = sparse.csr_array(indicators + sparse.diags_array(penalty[size:]))
    reduced = LinearOperator(block.shape, lambda step: block @ step - mixed @ (inverse @ (step @ mixed)), dtype=float)
    scaling = sparse.diags_array(1 / block.diagonal())
    last, _ = cg(reduced, gradient[size:] - mixed @ (inverse @ gradient[:size]), rtol=1e-9, maxiter=1_000, M=scaling)
    return np.append(inverse @ (gradient[:size] - last @ mixed), last)
