"""A model grows the curves, thresholds, products and groups that its residuals call for."""

import itertools
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, expit

from ..runtime.shards import Shards
from ..runtime.threads import slices
from ..table.batch import Batch
from ..table.covariates import Covariate
from .design import Lookup, look_up, step_after
from .groupings import Grouping
from .model import LINES_AT_ONCE, PENALTY, Model, Sums, add_each, converge, indicators, multiplied

ROUNDS = 10
TERMS_PER_ROUND = 30
FEW_CONFOUNDERS = 12
Z_FOR_A_STEP = 4.2  # high, since it is the best of many thresholds
LEVEL_FOR_A_CURVE = 0.01
LEVEL_FOR_GROUPS = 0.003
PRICE = 0.3  # of a group, in χ². It is low, since groups that are too coarse leave confounding behind.
ROWS_PER_CELL = 5  # in a grouping by two confounders
GroupSums = dict[Grouping, np.ndarray]


class _Call(NamedTuple):
    """What the residuals call for. Its gain is the χ² that it explains beyond chance, less a price for each term."""

    gain: float
    grouping: Grouping | None = None
    step: tuple[Covariate, int] | None = None


@dataclass(frozen=True)
class Growth:
    confounders: Sequence[Covariate]
    candidates: Sequence[Grouping]  # starting with each confounder's own values
    richest: Sequence[Lookup]  # each confounder's main terms, followed by its spline
    barred: Collection[Grouping]
    room: int  # for steps and products
    least_share: float = 0.0  # of a response's residual variance, that a new term must explain
    least_noise: float = 0.001  # in standard deviations: a number that is predicted so well needs no more terms

    def fit(self, batches: Shards, model: Model) -> Model:
        model = converge(batches, model)
        for _ in range(ROUNDS):
            larger = self._grown(batches, model)
            if larger.coefficients.size == model.coefficients.size:
                break
            model = converge(batches, larger)
        return model

    def _grown(self, batches: Shards, model: Model) -> Model:
        model = replace(model, noise=np.maximum(model.noise, self.least_noise))
        parents, least = _parents(model), self.least_share * model.outcome.rows
        sums = batches.total(partial(_residual_sums, model, parents, self.candidates), add_each)
        curves = zip(model.design.main, self.richest, sums[3:], strict=False)
        main = [rich if _is_curved(len(own[1]), rich[1], by_code, least) else own for own, rich, by_code in curves]
        if (curved := model.with_main(main)).dense > model.dense:  # until then, a curve looks like steps and groups
            return curved
        products, gain = _telling_products(model, parents, sums[:3], least)
        by_group = dict(zip(self.candidates, sums[3:], strict=True))
        open_to = {one: own for one, own in by_group.items() if one not in model.groupings and one not in self.barred}
        calls = self._calls(model, by_group, open_to, least)
        # A grid on two confounders also picks up what either does alone, or what a product does more cheaply.
        grid = max(self._grids(model, open_to, least), default=_Call(-np.inf), key=lambda call: call.gain)
        if grid.grouping and grid.gain > max([gain if products else -np.inf, *(call.gain for call in calls)]):
            calls, products = [grid], []
        room = max(min(TERMS_PER_ROUND, self.room - len(model.products)), 0)
        steps = [call.step for call in calls if call.step][:room]
        first = 1 + sum(len(table) for _, table in model.design.atoms)
        return model.grown(
            [call.grouping for call in calls if call.grouping],
            ([(first + index,) for index in range(len(steps))] + products)[:room],
            [(one.row, step_after(one, code)[None]) for one, code in steps],
            [(one.row, code) for one, code in steps],
        )

    def _calls(self, model: Model, by_group: GroupSums, open_to: GroupSums, least: float) -> list[_Call]:
        """The best for each number."""
        calls = []
        for one, own, (_, table) in zip(self.confounders, self.candidates, model.design.main, strict=False):
            if one.is_curve and own not in model.groupings:
                rows = set(range(one.row, one.row + len(one.codings)))
                options = [_telling_step(one, table, by_group[own], least)] * (len(model.products) < self.room)
                for grouping, sums in open_to.items():
                    if rows.issuperset(grouping.rows):
                        spent = min(len(table), grouping.size // 2) * (grouping is own)
                        options.append(_telling_groups(grouping, sums, spent, LEVEL_FOR_GROUPS, least * (not spent)))
                calls += sorted(filter(None, options), key=lambda call: call.gain)[-1:]
        return calls

    def _grids(self, model: Model, by_group: GroupSums, least: float) -> list[_Call]:
        grids = [grouping for grouping in by_group if len(grouping.rows) > 1]
        calls = (
            _telling_groups(grid, by_group[grid], 0, LEVEL_FOR_GROUPS / len(grids), 2 * least)
            for grid in grids
            if ROWS_PER_CELL * np.count_nonzero(by_group[grid][1, 0]) <= model.outcome.rows
        )
        return list(filter(None, calls))


def _parents(model: Model) -> tuple[tuple[int, ...], ...]:
    """Products that one more atom may join: the kept ones and, for one response and few confounders, plain pairs."""
    sizes = [len(table) for _, table in model.design.atoms[: len(model.design.main)]]
    is_small = len(sizes) <= FEW_CONFOUNDERS and len(model.coefficients) == 1
    firsts = [1 + sum(sizes[:index]) for index, size in enumerate(sizes) if size and is_small]
    return (*model.products, *itertools.combinations(firsts, 2))


def _residuals(model: Model, batch: Batch) -> np.ndarray:
    """2 × responses × lines: each line's weighted residual, and its variance."""
    observed, mass, predicted = model.outcome.observed(batch), model.outcome.mass(batch), model.predict(batch)
    if model.outcome.numeric:
        residual = (observed - predicted) / model.noise
        variance = (1 + residual**2) / 2  # half its own, so that one huge value calls for no term
    else:
        chance = expit(predicted)
        residual, variance = observed - chance, chance * (1 - chance)
    return np.array([mass * residual, mass**2 / batch.rows * variance])


def _residual_sums(
    model: Model, parents: Sequence[tuple[int, ...]], candidates: Sequence[Grouping], batch: Batch
) -> Sums:
    """What the model has missed.

    First, for every product t of an atom or a parent with an atom: Σ t·residual, Σ t·variance and Σ t²·variance.
    Then, for each grouping: Σ residual and Σ variance by group.
    """
    both, codes = _residuals(model, batch), batch.covariates
    residuals, variance = both[0].astype(np.float32), both[1].mean(axis=0).astype(np.float32)
    by_line = np.ascontiguousarray(np.concatenate(both).T)

    def of_products(part: slice) -> Sums:
        atoms = look_up(model.design.atoms, codes[:, part]).astype(np.float32)
        left = np.vstack([atoms, *multiplied(atoms, parents)])
        sums = np.array([left @ (atoms * own[part]).T for own in (*residuals, variance)], float)
        return sums[:-1], sums[-1], (left**2 @ (atoms**2 * variance[part]).T).astype(float)

    def by_group(grouping: Grouping) -> np.ndarray:
        return (indicators(grouping, codes) @ by_line).T.reshape(2, -1, grouping.size)

    return *reduce(add_each, map(of_products, slices(len(batch), LINES_AT_ONCE))), *map(by_group, candidates)


def _telling_groups(grouping: Grouping, sums: np.ndarray, spent: int, level: float, least: float) -> _Call | None:
    """Whether the groups differ by more than chance, beyond the terms already `spent` on them."""
    squares, variance, groups = sums[0] ** 2, sums[1], np.count_nonzero(sums[1, 0])
    if groups <= spent + 1:
        return None
    # Satterthwaite's χ² for the plain sum of squares, in which thin groups count for little.
    expected = variance.sum(axis=1) * (1 - spent / groups)
    freedom = 2 * expected**2 / (2 * variance**2 + variance).sum(axis=1)
    is_telling = chdtrc(freedom, freedom * squares.sum(axis=1) / expected) * len(squares) < level
    excess = ((squares - variance) / np.maximum(variance, PENALTY)).sum(axis=1) + spent
    is_telling &= (excess > least) | (not least)
    return _Call(excess[is_telling].max() - PRICE * groups, grouping) if is_telling.any() else None


def _is_curved(fitted: int, table: np.ndarray, sums: np.ndarray, least: float) -> bool:
    """The score test of a confounder's terms after the first, which are `fitted`."""
    if len(table) == fitted:
        return False
    terms = np.vstack([np.ones(sums.shape[2]), table])
    information = terms * sums[1].mean(axis=0) @ terms.T + PENALTY * np.eye(len(terms))
    squares = (np.linalg.solve(np.linalg.cholesky(information), terms @ sums[0].T)[fitted + 1 :] ** 2).sum(axis=0)
    freedom = max(len(table) - fitted - 2, 1)  # a spline holds the constant and the line
    return bool(squares.max() > least and chdtrc(freedom, squares.max()) * len(squares) < LEVEL_FOR_A_CURVE)


def _telling_step(one: Covariate, table: np.ndarray, sums: np.ndarray, least: float) -> _Call | None:
    """The threshold, if there is one, where a response jumps in a way that a number's smooth terms cannot follow."""
    variance, terms = sums[1].mean(axis=0), np.vstack([np.ones(sums.shape[2]), table])
    shared = np.cumsum(terms * variance, axis=1)[:, :-2]
    information = terms * variance @ terms.T + PENALTY * np.eye(len(terms))
    left = shared[0] - (shared * np.linalg.solve(information, shared)).sum(axis=0)
    squares = (np.cumsum(sums[0], axis=1)[:, :-2] ** 2).max(axis=0) / (np.maximum(left, 0) + PENALTY)
    enough = max(Z_FOR_A_STEP**2 + 2 * math.log(sums.shape[1]), least)
    # Its gain counts double: groups that follow a threshold only roughly can be tried again after it.
    return _Call(2 * squares.max(), step=(one, int(squares.argmax()))) if squares.max() > enough else None


def _telling_products(
    model: Model,
    parents: Sequence[tuple[int, ...]],
    sums: Sums,
    least: float,
) -> tuple[list[tuple[int, ...]], float]:
    """Products that the residuals show to matter, strongest first, and the gain from the best of them.

    A square is the product of an atom with itself.
    """
    residuals, mean, square = sums
    z = np.abs(residuals).max(axis=0) / np.sqrt(np.maximum(square - mean**2 / (mean[0, 0] + 1e-12), 0) + PENALTY)
    lefts = [(atom,) for atom in range(z.shape[1])] + list(parents)
    threshold = math.sqrt(max(9, 2 * math.log(residuals.size), least))
    strong = sorted(np.argwhere(z > threshold).tolist(), key=lambda place: -round(z[tuple(place)], 2))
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
    new = [product for product in products if product and product not in model.products]
    return new, z.max() ** 2 if new else 0.0
