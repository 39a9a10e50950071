"""A ridge logistic model of a yes-or-no response on the confounders.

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
from scipy.sparse.linalg import splu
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
class Model:
    design: Design
    coefficients: np.ndarray  # of the terms, then of the indicators
    products: tuple[tuple[int, ...], ...] = ()  # each one or more atoms, by position
    by_code: tuple[tuple[int, int], ...] = ()  # (row, codes) of confounders with a sparse indicator for every code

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
        return Model(design, coefficients, (*self.products, *products), (*self.by_code, *by_code))

    def terms(self, codes: np.ndarray) -> np.ndarray:
        main = look_up(self.design.main, codes)
        return (
            np.vstack([main, *_multiplied(look_up(self.design.atoms, codes), self.products)]) if self.products else main
        )

    def score(self, batch: Batch) -> np.ndarray:
        """Each line's log-odds, rounded so that the order of a sum cannot move a line to another stratum."""
        parts = [batch.covariates[:, part] for part in slices(len(batch.target), LINES_AT_ONCE)]
        with single_threaded_blas():
            return np.concatenate(in_parallel(lambda codes: self.log_odds(codes, self.terms(codes)), parts)).round(5)

    def newton_sums(self, codes: np.ndarray, yes: np.ndarray, weights: np.ndarray) -> Sums:
        """The log-likelihood, its gradient, and the Hessian's blocks: terms², indicators × terms and indicators²."""
        terms = self.terms(codes)
        log_odds = self.log_odds(codes, terms)
        chance = expit(log_odds)
        residual, root = weights * (yes - chance), np.sqrt(weights * chance * (1 - chance))
        likelihood, gradient = weights @ (yes * log_odds - np.logaddexp(0, log_odds)), terms @ residual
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

    def residual_sums(self, codes: np.ndarray, yes: np.ndarray, weights: np.ndarray) -> Sums:
        """What the model has missed.

        First, for every product t of an atom or a parent with an atom: Σ t·residual, Σ t·variance and Σ t²·variance.
        Then, for each confounder: Σ residual and Σ variance by code.
        """
        chance = expit(self.log_odds(codes, self.terms(codes)))
        residual, variance = weights * (yes - chance), weights * chance * (1 - chance)
        atoms = look_up(self.design.atoms, codes)
        left = np.vstack([atoms, *_multiplied(atoms, self.parents)])
        products = np.array([left * residual @ atoms.T, left * variance @ atoms.T, left**2 * variance @ (atoms**2).T])
        by_code = (
            np.array([np.bincount(codes[row], part, table.shape[1]) for part in (residual, variance)], float)
            for row, table in self.design.main
        )
        return products, *by_code

    def _indicators(self, codes: np.ndarray) -> np.ndarray:
        rows, sizes = np.array(self.by_code).T
        return codes[rows] + (np.cumsum(sizes) - sizes)[:, None]

    def log_odds(self, codes: np.ndarray, terms: np.ndarray) -> np.ndarray:
        intercepts = self.coefficients[len(terms) :][self._indicators(codes)].sum(axis=0) if self.by_code else 0
        return self.coefficients[: len(terms)] @ terms + intercepts


def _multiplied(atoms: np.ndarray, products: Sequence[tuple[int, ...]]) -> list[np.ndarray]:
    return [reduce(np.multiply, (atoms[atom] for atom in product)) for product in products]


def total(batches: Shards, sums: Callable[..., Sums], response: Response) -> Sums:
    return batches.total(partial(_over_lines, sums, response), _add)


def _over_lines(sums: Callable[..., Sums], response: Response, batch: Batch) -> Sums:
    answers = response(batch)
    yes, weights = answers == 1, (answers < 2) * (1.0 if batch.counts is None else batch.counts)
    parts = slices(len(answers), LINES_AT_ONCE)

    def share(first: int) -> Sums:
        return reduce(_add, (sums(batch.covariates[:, part], yes[part], weights[part]) for part in parts[first::CORES]))

    with single_threaded_blas():
        return reduce(_add, in_parallel(share, range(min(CORES, len(parts)))))


def _add(left: Sums, right: Sums) -> Sums:
    return tuple(one + other for one, other in zip(left, right, strict=True))


def converge(batches: Shards, model: Model, response: Response) -> Model:
    """Newton's method, halving a step that overshoots."""
    # The constant is free. A sparse indicator is 1 where a dense one is 2, so a quarter shrinks it as much.
    penalty = np.where(np.arange(len(model.coefficients)) < model.dense, PENALTY, PENALTY / 4)
    penalty[0] = 1e-6
    best, step = -np.inf, np.zeros(len(penalty))
    for _ in range(40):
        likelihood, gradient, *hessian = total(batches, model.newton_sums, response)
        coefficients = model.coefficients
        objective = likelihood - penalty @ coefficients**2 / 2
        if objective < best:
            step = step / 2
            model = replace(model, coefficients=coefficients - step)
            continue
        gradient = gradient - penalty * coefficients
        best, step = objective, _solve(gradient, penalty, *hessian)
        model = replace(model, coefficients=coefficients + step)
        if gradient @ step < 0.5:  # the step was within sampling error, so the next would be negligible
            break
    return model


def _solve(
    gradient: np.ndarray, penalty: np.ndarray, terms: np.ndarray, mixed: Any = None, indicators: Any = None
) -> np.ndarray:
    """The Newton step. The indicators are eliminated first, since their block is sparse."""
    size = len(terms)
    terms = terms + np.diag(penalty[:size])
    if mixed is None:
        return np.linalg.solve(terms, gradient)
    block = sparse.csc_array(indicators + sparse.diags_array(penalty[size:]))
    solved = splu(block, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0).solve(
        np.column_stack([mixed, gradient[size:]])
    )
    first = np.linalg.solve(terms - mixed.T @ solved[:, :-1], gradient[:size] - mixed.T @ solved[:, -1])
    return np.append(first, solved[:, -1] - solved[:, :-1] @ first)
