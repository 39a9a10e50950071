"""The thesis's published figures, reproduced through `discover`."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from causal_core import discover
from causal_core.families import ratio
from causal_core.families.bounds import deviation_bound
from causal_core.learn.experiment import run
from causal_core.learn.thesis import TABLES, agrees, published_for

REFERENCE = Path(__file__).parents[3] / "../shared/reference/thesis_tables.json"


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.slow
def test_an_experiment_reproduces(table):
    published = TABLES[table]
    outcome = run(published.experiment)
    statistics = outcome.unadjusted.statistic
    assert len(statistics) == 100
    # Two independent means of 100 data sets each.
    assert abs(outcome.statistic - published.statistic) < 3.3 * np.sqrt(2) * stats.sem(statistics)
    assert outcome.length == pytest.approx(published.length, rel=0.07 if published.family == "four" else 0.01)
    for ours, theirs in zip(outcome.rejects, published.rejects, strict=True):
        assert stats.fisher_exact([[ours, 100 - ours], [theirs, 100 - theirs]]).pvalue > 0.01
    assert agrees(outcome, published)


@pytest.mark.parametrize("wrong", [{"statistic": 0.29}, {"length": 0.39}, {"rejects": (40, 0)}, {"rejects": (74, 20)}])
def test_a_wrong_figure_does_not_agree(wrong):
    published = TABLES["5.18"]
    assert not agrees(run(published.experiment), published._replace(**wrong))


def test_only_the_thesis_own_designs_have_published_figures():
    experiment = TABLES["5.19"].experiment
    assert published_for(replace(experiment, seed=3, data_sets=10)).table == "5.19"
    assert published_for(replace(experiment, rows=2000)) is None
    assert published_for(replace(experiment, delta=0.01)) is None


@pytest.mark.skipif(not REFERENCE.exists(), reason="the reference tables are not beside the project")
def test_the_figures_are_typed_in_correctly():
    expected = {one["table"]: one for one in json.loads(REFERENCE.read_text())["experiments"]}
    assert {table: one._asdict() | {"rejects": list(one.rejects)} for table, one in TABLES.items()} == expected


@pytest.mark.parametrize(
    ("rows", "trials", "mcera", "epsilon"),
    [
        (1000, 1000, 0.02, 0.1956),
        (1000, 10_000, 0.02, 0.1894),
        (100_000, 1000, 0.002, 0.0151),
        (100_000, 10_000, 0.002, 0.0146),
    ],
)
def test_the_variance_bounds_of_table_4_15(rows, trials, mcera, epsilon):
    bound = deviation_bound(mcera, ratio.RANGE, rows=rows, trials=trials, delta=0.05, bound="variance")
    assert bound.epsilon == pytest.approx(epsilon, abs=1e-4)


def test_the_worked_example_of_tables_3_5_and_3_6():
    table = pd.MultiIndex.from_product([[0, 1]] * 3, names=["Z", "X", "Y"]).to_frame(index=False)
    table["count"] = [441, 82, 12, 0, 16, 247, 8, 194]
    result = discover(table, "Y", ["X"], ["Z"], counts="count", target_value=0, family="ratio")
    rule, by_four = (one.rules.query("rule == 'X = 0'") for one in (result, result.retune(family="four")))
    assert rule.statistic.tolist() == pytest.approx([0.302, 0.302], abs=5e-4)
    assert by_four.effect.tolist() == pytest.approx([0.488, -0.074], abs=1e-3)
