"""The search by small moves against trying every set of terms, with costs from plain least squares."""

import itertools

import numpy as np
import pytest
from scipy import stats

from causal_core.effects.products import LeastSquares
from causal_core.effects.selection import Selection
from causal_core.effects.terms import WHOLE_COLUMN, Term

ROWS, LEVEL = 400, 0.005


def small_table(seed):
    """Variables by term, for three levers and seven rules, and an outcome made of some of them."""
    random = np.random.default_rng(seed)
    codes = [
        np.digitize(random.normal(size=ROWS) + shared, cuts)
        for shared in [random.normal(size=ROWS) / 2]
        for cuts in ([0], [0], [-0.5, 0.5])
    ]
    variables = {(WHOLE_COLUMN, (at,)): np.eye(own.max() + 1)[own][:, 1:] for at, own in enumerate(codes)}
    rules = [((0, 1), pair) for pair in ((0, 0), (1, 1), (0, 1))] + [
        ((1, 2), (1, 0)),
        ((1, 2), (1, 2)),
        ((0, 2), (1, 1)),
    ]
    for number, (levers, values) in enumerate([*rules, ((0, 1, 2), (1, 1, 2))]):
        holds = np.all([codes[lever] == value for lever, value in zip(levers, values, strict=True)], axis=0)
        variables[number, levers] = holds[:, None] * 1.0
    variables = {Term(*key, own.shape[1], None): own - own.mean(axis=0) for key, own in variables.items()}
    causes = [own[:, -1] for own in variables.values() if random.random() < 0.25]
    y = sum(cause * random.choice([-1, 1]) * random.uniform(0.3, 1.2) for cause in causes) + random.normal(size=ROWS)
    return variables, y - y.mean()


def plain_cost(variables, y, terms):
    design = np.hstack([np.ones((ROWS, 1)), *(variables[term] for term in terms)])
    residual = y - design @ np.linalg.lstsq(design, y)[0]
    return residual @ residual + sum(PENALTY[term.size] for term in terms)


PENALTY = {size: stats.chi2.isf(LEVEL, size) for size in (1, 2)}


def test_small_moves_find_what_an_exhaustive_search_finds():
    gaps = []
    for seed in range(30):
        variables, y = small_table(seed)
        everything = np.column_stack([*variables.values(), y])
        products = everything.T @ everything
        selection = Selection.of(LeastSquares(list(variables), products, np.diag(products), ROWS), 1.0, lambda _: LEVEL)
        found = selection.best()
        sets = itertools.chain.from_iterable(itertools.combinations(variables, size) for size in range(6))
        assert selection.cost(found) == pytest.approx(plain_cost(variables, y, found))
        gaps.append(selection.cost(found) - min(plain_cost(variables, y, terms) for terms in sets))
    assert np.mean(np.array(gaps) < 0.01) >= 0.9
    assert max(gaps) < PENALTY[1]
