import numpy as np
import pandas as pd
import pytest

from causal_core import discover
from causal_core.examples import whickham
from causal_core.explore.compare import compare

SMOKING = ["smoker = yes", "smoker = no"]


@pytest.fixture(scope="module")
def smoking():
    return discover(whickham().frame, **whickham().choices, n_trials=100)


def test_a_comparison_puts_every_method_on_the_scale_of_the_effect(smoking):
    found = compare(smoking.retune(min_support=0.1), SMOKING)
    assert len(found.methods) == 9
    crude = found.rules.query("rule == 'smoker = yes' and not adjusted")
    assert crude.statistic.tolist() == pytest.approx([139 / 582 - 230 / 732] * 9, abs=0.001)
    assert (found.rules.significant == ((found.rules.lower > 0) | (found.rules.upper < 0))).all()
    assert found.verdicts.loc["smoker = yes"].tolist() == [True] + [False] * 7 + [True]
    without_support = compare(smoking.retune(min_support=0), SMOKING).methods
    assert without_support.guarantee.str.startswith("Not run").sum() == 2


def test_a_width_beyond_any_effect_is_not_given_as_a_number(smoking):
    widths = compare(smoking, SMOKING).methods.set_index("method")["median width"]
    assert widths["F_e, basic bound"] == "any effect fits"
    assert widths["Exact"] == "9.8 points"


@pytest.fixture(scope="module")
def visits():
    rng = np.random.default_rng(0)
    x = np.repeat(rng.integers(0, 2, 100), 4)
    return pd.DataFrame({"patient": np.repeat(np.arange(100), 4), "x": x, "y": 300 * x + rng.normal(0, 100, 400)})


def test_a_number_is_compared_in_its_own_units_apart_from_its_split(visits):
    found = compare(discover(visits, "y", ["x"], cluster=False, n_trials=30), ["x = 1"])
    (_, own), (_, split) = found.views
    means, above = (column.groupby(visits.x).mean() for column in (visits.y, visits.y > visits.y.median()))
    assert own.method.tolist() == ["Robust"]
    assert own.statistic.item() == pytest.approx(means[1] - means[0])
    assert split.statistic.iloc[0] == pytest.approx(above[1] - above[0], abs=0.02)


def test_with_a_named_cluster_only_the_robust_family_runs(visits):
    found = compare(discover(visits, "y", ["x"], cluster="patient"), ["x = 1"])
    assert list(found.verdicts) == ["Robust"]
    assert found.methods.guarantee.str.startswith("Not run").sum() == 8
