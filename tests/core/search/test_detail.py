import numpy as np
import pytest
from scipy import stats

from causal_core import InputError, discover, simulate
from causal_core.examples import whickham
from causal_core.result.detail import e_value
from causal_core.settings import FAMILY_NAMES
from tests import plain
from tests.awkward import AWKWARD, awkward_table
from tests.plain import MIXED, mixed_table


@pytest.fixture(scope="module")
def smoking():
    return discover(whickham().frame, **whickham().choices)


def test_whickham_in_detail(smoking):
    found = smoking.detail("smoker = yes")
    assert found.counts.to_numpy().tolist() == [[139, 443], [230, 502]]
    assert found.strata.stratum.tolist() == [f"age_group = {ages}" for ages in ("18-34", "35-54", "55-64", "65+")]
    assert found.strata.effect.tolist() == pytest.approx(
        [5 / 179 - 6 / 219, 41 / 239 - 19 / 199, 51 / 115 - 40 / 121, 42 / 49 - 165 / 193]
    )
    assert found.reverses
    sizes = np.array([398, 438, 236, 242])
    mantel_haenszel = (np.array([5 * 219, 41 * 199, 51 * 121, 42 * 193]) / sizes).sum() / (
        np.array([6 * 179, 19 * 239, 40 * 115, 165 * 49]) / sizes
    ).sum()
    assert found.risk_ratio == pytest.approx(mantel_haenszel)
    tail = found.null_distribution.query("difference >= @found.observed - 1e-9").chance.sum()
    assert tail == pytest.approx(0.00623746589039533, rel=1e-3)  # R's mantelhaen.test


def test_a_reversal_is_claimed_only_when_both_sides_are_significant(smoking):
    collider = discover(simulate("collider", 10_000), "Y", ["X"], ["Z"], target_value=1)
    assert collider.rules.effect[0] * collider.rules.effect[1] < 0
    assert "reversal" not in str(collider)
    assert "reversal" in str(smoking)


def test_a_notebook_gets_a_summary_and_a_chart(smoking):
    assert "<code>smoker = yes</code> raises the chance" in smoking._repr_html_()
    markers = {trace.name: trace.x for trace in smoking.plot().data if trace.mode == "markers"}
    assert markers["Unadjusted"][0] == pytest.approx(100 * (139 / 582 - 230 / 732))
    assert "<img" not in discover(awkward_table(AWKWARD[1]), f"{AWKWARD[1]} y")._repr_html_()


def test_e_values_equal_vanderweele_and_dings():
    assert [e_value(ratio) for ratio in (3.9, 1.8, 0.8, 1)] == pytest.approx([7.26, 3.0, 1.81, 1], abs=0.005)


@pytest.mark.parametrize("family", FAMILY_NAMES)
def test_a_detail_agrees_with_the_table_and_its_width_adds_up(family):
    result = discover(mixed_table(0, rows=1500), "y", **MIXED, family=family, n_trials=64)
    for row in result.rules[result.rules.adjusted].iloc[::17].itertuples():
        found = result.detail(row.rule.split(" & ")[::-1], row.target_value)
        last = found.rows.iloc[-1]
        assert (last.rule, last.significant) == (row.rule, row.significant)
        assert (last.statistic, last.lower, last.upper) == pytest.approx((row.statistic, row.lower, row.upper))
        assert sum(found.width.values()) == pytest.approx((found.points.upper - found.points.lower).iloc[-1] / 2)


def test_a_rule_built_by_hand_pays_for_the_whole_search():
    data = mixed_table(0, rows=1500)
    result = discover(data, "y", **MIXED | {"confounders": []}, min_support=0.2)
    found = result.detail(["colour = blue", "flag = on"], 1)
    assert found.rule not in set(result.rules.rule)
    smaller_tail = min(stats.fisher_exact(found.counts, side).pvalue for side in ("less", "greater"))
    assert found.rows.p_value[0] == pytest.approx(2 * smaller_tail)
    assert found.tests == 2 * (2 * 3 + 2 * 4 + 2 * 2 + 3 * 4 + 3 * 2 + 4 * 2 + 1)
    for conditions in (["colour = blue", "colour = red"], ["size <= 3"], ["flag = on", "shape = round", "size <= 2"]):
        with pytest.raises(InputError, match="did not try"):
            result.detail(conditions)


@pytest.mark.slow
def test_the_detectable_effect_is_detected_about_four_times_in_five():
    nothing = discover(plain.from_strata([[150, 350, 150, 350]]), "y", ["x"], counts="n")
    size = float(str(nothing).split("An effect of about ")[1].split()[0]) / 100
    hits = np.random.default_rng(0).binomial(500, [0.3 + size / 2, 0.3 - size / 2], (200, 2))
    found = [
        discover(plain.from_strata([[a, 500 - a, c, 500 - c]]), "y", ["x"], counts="n").rules.significant.any()
        for a, c in hits
    ]
    assert np.mean(found) == pytest.approx(0.8, abs=0.08)
