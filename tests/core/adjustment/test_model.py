from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, Ridge

from causal_core.adjustment.model import GROUP_PENALTY, PENALTY
from causal_core.adjustment.risk import fit_risks
from tests.core.adjustment.tools import encoded


def numeric_table(rows=3000):
    random = np.random.default_rng(0)
    z = random.normal(size=(rows, 3))
    table = pd.DataFrame(z).add_prefix("z").assign(x=random.random(rows) < 0.5)
    return table.assign(y=z[:, 0] * z[:, 1] + z[:, 2] + random.lognormal(size=rows))


def fitted(table, weights=None, **options):
    coded, _ = encoded(table, **options)
    coded = replace(coded, batches=coded.batches.map(lambda _, batch: replace(batch, weights=weights)))
    (batch,) = coded.batches.pieces()
    (model,) = fit_risks(coded, coded.target.in_own_units(), coded.confounders).models.values()
    return model, batch


def with_names(table):
    names = np.random.default_rng(1).integers(0, 120, (len(table), 2))
    return table.join(pd.DataFrame(names, columns=["z_shop", "z_clerk"]).astype(str))


def all_terms(model, batch, table):
    """An indicator is scaled so that one penalty serves all."""
    return np.hstack(
        [model.terms(batch.covariates)[1:].T, pd.get_dummies(table.filter(regex="shop|clerk")) / GROUP_PENALTY**0.5]
    )


def test_a_weighted_linear_fit_with_two_sets_of_names_equals_scikit_learns():
    table, weights = with_names(numeric_table()), np.random.default_rng(1).lognormal(size=3000)
    model, batch = fitted(table, weights)
    terms, y = all_terms(model, batch, table), table.y - np.average(table.y, weights=weights)
    reference = Ridge(PENALTY).fit(terms, y / np.sqrt(np.average(y**2, weights=weights)), weights / weights.mean())
    assert model.predict(batch)[0] == pytest.approx(reference.predict(terms), abs=1e-3)


def test_a_logistic_fit_equals_scikit_learns():
    table = with_names(numeric_table(6000))
    table["y"] = table.y > 1.5
    model, batch = fitted(table)
    terms = all_terms(model, batch, table)
    reference = LogisticRegression(alpha=PENALTY, solver="newton-cholesky", tol=1e-10).fit(terms, table.y)
    assert expit(model.predict(batch)[0]) == pytest.approx(reference.predict_proba(terms)[:, 1], abs=0.01)


@pytest.mark.parametrize(("unit", "origin"), [(1e-9, 0), (1e9, 0), (1, 1e8)])
def test_the_units_of_a_numeric_target_do_not_matter(unit, origin):
    table = numeric_table()
    (model, batch), (other, _) = fitted(table), fitted(table.assign(y=table.y * unit + origin))
    assert model.products
    assert other.predict(batch) == pytest.approx(model.predict(batch), abs=1e-4)


def test_a_counted_line_is_so_many_rows():
    table = numeric_table(1000).assign(n=np.arange(1000) % 3 + 1)
    model, batch = fitted(table, counts="n")
    repeated, _ = fitted(table.loc[table.index.repeat(table.n)].drop(columns="n"), cluster=False)
    assert model.predict(batch) == pytest.approx(repeated.predict(batch), abs=1e-4)


def test_one_huge_value_calls_for_no_terms():
    table = numeric_table().assign(y=np.random.default_rng(2).normal(size=3000))
    table.loc[table.z0.idxmax(), "y"] = 1e6
    assert not fitted(table)[0].groupings
