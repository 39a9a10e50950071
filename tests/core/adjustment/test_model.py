from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from causal_core.adjustment import score
from causal_core.adjustment.model import PENALTY
from causal_core.table.batch import own_value
from tests.core.adjustment.tools import encoded


def numeric_table(rows=3000):
    random = np.random.default_rng(0)
    z = random.normal(size=(rows, 3))
    table = pd.DataFrame(z).add_prefix("z").assign(x=random.random(rows) < 0.5)
    return table.assign(y=z[:, 0] * z[:, 1] + z[:, 2] + random.lognormal(size=rows))


def fitted(table, weights=None, **options):
    coded, _ = encoded(table, **options)
    batches = coded.batches.map(lambda _, batch: replace(batch, weights=weights))
    (batch,) = batches.pieces()
    return score.fit(batches, coded.confounders, own_value, numeric=True), batch


def test_a_weighted_linear_fit_with_two_sets_of_names_equals_scikit_learns():
    random = np.random.default_rng(1)
    names = pd.DataFrame(random.integers(0, 150, (3000, 2)), columns=["z_shop", "z_clerk"]).astype(str)
    table, weights = numeric_table().join(names), random.lognormal(size=3000)
    model, batch = fitted(table, weights)
    terms = np.hstack([model.terms(batch.covariates)[1:].T, 2 * pd.get_dummies(names)])
    reference = Ridge(PENALTY).fit(terms, model.outcome.observed(batch), weights / weights.mean())
    assert model.score(batch) == pytest.approx(reference.predict(terms), abs=1e-3)


@pytest.mark.parametrize(("unit", "origin"), [(1e-9, 0), (1e9, 0), (1, 1e8)])
def test_the_units_of_a_numeric_target_do_not_matter(unit, origin):
    table = numeric_table()
    (model, batch), (other, _) = fitted(table), fitted(table.assign(y=table.y * unit + origin))
    assert model.products
    assert other.score(batch) == pytest.approx(model.score(batch), abs=1e-4)


def test_a_counted_line_is_so_many_rows():
    table = numeric_table(1000).assign(n=np.arange(1000) % 3 + 1)
    model, batch = fitted(table, counts="n")
    repeated, _ = fitted(table.loc[table.index.repeat(table.n)].drop(columns="n"))
    assert model.score(batch) == pytest.approx(repeated.score(batch), abs=1e-4)


def test_one_huge_value_calls_for_no_terms():
    table = numeric_table().assign(y=np.random.default_rng(2).normal(size=3000))
    table.loc[table.z0.idxmax(), "y"] = 1e6
    assert not fitted(table)[0].by_code
