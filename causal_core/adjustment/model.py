"""A ridge regression on the confounders: logistic for yes or no, linear for one or several numbers.

It is fitted on all rows. That leaves its residuals uncorrelated with its terms, which is what removes the confounding;
a fit on other rows, or on a sample, does not. Newton's method needs only sums over rows, so it runs wherever they are.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit, logit

from ..runtime.shards import Shards
from ..runtime.threads import CORES, in_parallel, single_threaded_blas, slices
from ..table.batch import Batch, Response
from .design import Design, Lookup, look_up
from .groupings import Grouping

PENALTY = 1.0
GROUP_PENALTY = 0.002
LINES_AT_ONCE = 4_096
FEW_GROUPS = 600
Sums = tuple[Any, ...]


@dataclass(frozen=True)
class Outcome:
    """What a model is fitted to. Neither a number's units nor the scale of the weights may matter, so both go."""

    response: Response  # it may give several rows of numbers, which are fitted abreast
    numeric: bool
    rows: float
    mean: np.ndarray  # a column, like the next
    deviation: np.ndarray
    mean_weight: float

    @staticmethod
    def of(batches: Shards, response: Response, numeric: bool = False) -> Outcome:
        rows, mass, first = total(batches, partial(_totals, response, 0.0, 1))
        second = total(batches, partial(_totals, response, first / mass, 2))[2] if numeric else first
        return Outcome(response, numeric, rows, first / mass, np.sqrt(np.where(second, second / mass, 1)), mass / rows)

    @property
    def events(self) -> float:
        """The count that limits the number of terms."""
        return self.rows * (0.5 if self.numeric else min(self.mean.item(), 1 - self.mean.item()))

    def observed(self, batch: Batch) -> np.ndarray:
        values = np.atleast_2d(self.response(batch))
        return (values - self.mean) / self.deviation if self.numeric else values

    def mass(self, batch: Batch) -> np.ndarray:
        return batch.mass / self.mean_weight


def _totals(response: Response, centre: Any, power: int, batch: Batch) -> Sums:
    return batch.rows.sum(), batch.mass.sum(), (np.atleast_2d(response(batch)) - centre) ** power @ batch.mass[:, None]


@dataclass(frozen=True)
class Model:
    outcome: Outcome
    design: Design
    coefficients: np.ndarray  # a row for each response: of the terms, then of the groups
    products: tuple[tuple[int, ...], ...] = ()  # each one or more atoms, by position
    groupings: tuple[Grouping, ...] = ()  # each group has an intercept
    steps: tuple[tuple[int, int], ...] = ()  # (row, the last code below it) of the thresholds among the atoms
    noise: Any = 1.0  # the standard deviation of each number's residuals

    @staticmethod
    def constant(outcome: Outcome, design: Design) -> Model:
        coefficients = np.zeros((len(outcome.mean), 1 + sum(len(table) for _, table in design.main)))
        coefficients[:, :1] = 0 if outcome.numeric else logit((outcome.mean * outcome.rows + 0.5) / (outcome.rows + 1))
        return Model(outcome, design, coefficients)

    @property
    def dense(self) -> int:
        return self.coefficients.shape[1] - sum(grouping.size for grouping in self.groupings)

    def grown(
        self,
        groupings: Sequence[Grouping],
        products: Sequence[tuple[int, ...]] = (),
        atoms: Sequence[Lookup] = (),
        steps: Sequence[tuple[int, int]] = (),
    ) -> Model:
        coefficients = np.insert(self.coefficients, [self.dense] * len(products), 0, axis=1)
        return replace(
            self,
            design=replace(self.design, atoms=(*self.design.atoms, *atoms)),
            coefficients=np.pad(coefficients, ((0, 0), (0, sum(grouping.size for grouping in groupings)))),
            products=(*self.products, *products),
            groupings=(*self.groupings, *groupings),
            steps=(*self.steps, *steps),
        )

    def with_main(self, main: Sequence[Lookup]) -> Model:
        """Each confounder's new terms must follow its old ones."""
        old, new = (np.array([len(table) for _, table in tables]) for tables in (self.design.main, main))
        coefficients = np.insert(self.coefficients, np.repeat(1 + old.cumsum(), new - old), 0, axis=1)
        return replace(self, design=replace(self.design, main=tuple(main)), coefficients=coefficients)

    def for_outcome(self, outcome: Outcome) -> Model:
        """The same terms, not yet fitted."""
        return Model.constant(outcome, self.design).grown(self.groupings, self.products, steps=self.steps)

    def terms(self, codes: np.ndarray) -> np.ndarray:
        main = look_up(self.design.main, codes)
        if not self.products:
            return main
        return np.vstack([main, *multiplied(look_up(self.design.atoms, codes), self.products)])

    @property
    def joint_rows(self) -> set[int]:
        """Of the confounders that are in a product or a grid."""
        owners = [-1, *(row for row, table in self.design.atoms for _ in table)]
        in_grids = {row for grouping in self.groupings if len(grouping.rows) > 1 for row in grouping.rows}
        return in_grids | {owners[atom] for product in self.products for atom in product}

    def intercepts(self, grouping: Grouping) -> np.ndarray:
        first = self.dense + sum(before.size for before in self.groupings[: self.groupings.index(grouping)])
        return self.coefficients[:, first : first + grouping.size]

    def predictor(self, codes: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """Responses × lines: the log-odds, or the number in standard deviations."""
        intercepts = (self.intercepts(grouping).take(grouping(codes), axis=1) for grouping in self.groupings)
        return sum(intercepts, self.coefficients[:, : len(terms)] @ terms)

    def predict(self, batch: Batch) -> np.ndarray:
        parts = [batch.covariates[:, part] for part in slices(len(batch), LINES_AT_ONCE)]
        with single_threaded_blas():
            return np.hstack(in_parallel(lambda codes: self.predictor(codes, self.terms(codes)), parts))

    def newton_sums(self, batch: Batch) -> Sums:
        """The log-likelihood, its gradient, and the Hessian's blocks: terms², groups × terms and groups²."""
        codes, observed, mass = batch.covariates, self.outcome.observed(batch), self.outcome.mass(batch)
        terms = self.terms(codes)
        predictor = self.predictor(codes, terms)
        if self.outcome.numeric:
            residual, root = mass * (observed - predictor), np.sqrt(mass)
            likelihood = -((observed - predictor) ** 2) @ mass / 2
        else:
            chance = expit(predictor[0])
            residual, root = mass * (observed - chance), np.sqrt(mass * chance * (1 - chance))
            likelihood = (observed * predictor - np.logaddexp(0, predictor)) @ mass
        gradient = residual @ terms.T
        terms *= root
        if not self.groupings:
            return likelihood, gradient, terms @ terms.T
        ones = sparse.vstack([indicators(grouping, codes) for grouping in self.groupings], "csc")
        scaled = sparse.csc_array((root.repeat(len(self.groupings)), ones.indices, ones.indptr), ones.shape)
        gradient = np.hstack([gradient, (ones @ residual.T).T])
        return likelihood, gradient, terms @ terms.T, scaled @ terms.T, scaled @ scaled.T


def indicators(grouping: Grouping, codes: np.ndarray) -> sparse.csc_array:
    """Groups × lines."""
    lines = codes.shape[1]
    return sparse.csc_array((np.ones(lines), grouping(codes), np.arange(lines + 1)), (grouping.size, lines))


def multiplied(atoms: np.ndarray, products: Sequence[tuple[int, ...]]) -> list[np.ndarray]:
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


def converge(batches: Shards, model: Model, strength: float = PENALTY) -> Model:
    """Newton's method, halving a step that overshoots."""
    # The constant is free, and groups nearly so: what shrinking left in their residuals would pass for an effect.
    penalty = np.where(np.arange(model.coefficients.shape[1]) < model.dense, strength, strength * GROUP_PENALTY)
    penalty[0] = 1e-6
    best, step = -np.inf, np.zeros_like(model.coefficients)
    for _ in range(40):
        likelihood, gradient, *hessian = total(batches, model.newton_sums)
        coefficients = model.coefficients
        objective = likelihood - coefficients**2 @ penalty / 2
        if objective.sum() < best:
            step = step / 2
            model = replace(model, coefficients=coefficients - step)
            continue
        gradient = gradient - penalty * coefficients
        best, step = objective.sum(), _solve(gradient, penalty, *hessian)
        model, gain = replace(model, coefficients=coefficients + step), (gradient * step).sum(axis=1)
        if model.outcome.numeric:  # least squares takes one step
            squares = -2 * objective - gain - model.coefficients**2 @ penalty
            return replace(model, noise=np.sqrt(np.maximum(squares / model.outcome.rows, 0))[:, None])
        if gain.item() < 0.5:  # the step was within sampling error, so the next would be negligible
            break
    return model


def _solve(
    gradient: np.ndarray, penalty: np.ndarray, terms: np.ndarray, mixed: Any = None, groups: Any = None
) -> np.ndarray:
    """The Newton steps. A large block of groups is solved by conjugate gradients, since its factors can be dense."""
    if mixed is not None and len(mixed) <= FEW_GROUPS:
        terms = np.block([[terms, mixed.T], [mixed, groups.toarray()]])
    size = len(terms)
    inverse = np.linalg.inv(terms + np.diag(penalty[:size]))
    if size == len(penalty):
        return gradient @ inverse
    block = sparse.csr_array(groups + sparse.diags_array(penalty[size:]))
    reduced = LinearOperator(block.shape, lambda step: block @ step - mixed @ (inverse @ (step @ mixed)), dtype=float)
    solve = partial(cg, reduced, rtol=1e-8, maxiter=1_000, M=sparse.diags_array(1 / block.diagonal()))
    last = np.array([solve(own)[0] for own in gradient[:, size:] - gradient[:, :size] @ inverse @ mixed.T])
    return np.hstack([(gradient[:, :size] - last @ mixed) @ inverse, last])
