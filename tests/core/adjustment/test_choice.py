import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from causal_core import InputError, discover
from causal_core.examples import nhefs
from tests import plain, scenarios
from tests.core.adjustment.tools import adjusted


def kind_of_strata(table, **options):
    return adjusted(table, **options)[2]


def test_strata_are_exact_where_the_confounders_allow_it():
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {"x": random.integers(0, 2, 5000), "y": random.random(5000) < 0.3, "z1": random.choice([1, 2, np.nan], 5000)}
    )
    years, measures = random.integers(20, 70, 5000), random.normal(size=(3, 5000))
    for extra, kind in (
        ({}, "exact"),
        ({"z2": years}, "exact"),
        ({"z2": measures[0]}, "bins"),
        ({"z2": measures[0], "z3": measures[1]}, "score"),
    ):
        assert kind_of_strata(table.assign(**extra)).kind == kind
    assert kind_of_strata(table).notes[-1] == "Adjusted in 3 strata: the exact combinations of z1."
    forced = kind_of_strata(table.assign(z2=measures[0].round(1), z3=measures[1].round(1)), strata="exact")
    assert forced.strata[1].size == len(
        set(zip(table.z1.fillna(0), measures[0].round(1), measures[1].round(1), strict=True))
    )


def test_matched_pairs_are_compared_within_each_pair():
    random = np.random.default_rng(0)
    pair = np.repeat(np.arange(300), 2)
    table = pd.DataFrame(
        {"x": np.tile([0, 1], 300), "y": random.random(600) < random.random(300)[pair], "z": pair.astype(str)}
    )
    expected = plain.exact_p(plain.tables(table.x == 1, np.ones(600, bool), table.y, pair))
    assert plain.row(discover(table, **scenarios.roles(table)), "x = 1", True).p_value == pytest.approx(expected)


def codes_and_numbers(random, rows, codes):
    code, z = random.integers(0, codes, rows), random.normal(size=(rows, 2))
    return code, random.normal(size=codes)[code], z


def many_names(random):
    code, effect, z = codes_and_numbers(random, 30_000, 150)
    other = random.integers(0, 120, 30_000)
    table = {"z_site": code.astype(str), "z_doctor": other.astype(str), "z0": z[:, 0] + effect, "z1": z[:, 1]}
    return table, 0.5 * (table["z0"] + z[:, 1]) - 1.5 * effect + random.normal(size=120)[other]


def shop_numbers(random):
    code, effect, _ = codes_and_numbers(random, 20_000, 300)
    return {"z": 1000 + code}, effect


def long_shop_numbers(random):
    code, effect, _ = codes_and_numbers(random, 20_000, 300)
    return {"z": 2**62 + code}, effect


def region_numbers_beside_others(random):
    code, effect, z = codes_and_numbers(random, 20_000, 40)
    return {"z_region": code, "z0": z[:, 0], "z1": z[:, 1]}, 0.7 * effect + 0.5 * z.sum(axis=1)


def weekends_and_seasons(random):
    day, _, z = codes_and_numbers(random, 30_000, 2900)
    table = {"z_day": pd.to_datetime(day, unit="D"), "z0": z[:, 0], "z1": z[:, 1]}
    return table, (day % 7 < 2) + np.sin(day / 58.1) + 0.5 * z.sum(axis=1)


def a_slope_for_each_site(random):
    code, effect, z = codes_and_numbers(random, 30_000, 40)
    return {"z_site": code.astype(str), "z_age": z[:, 0]}, 0.7 * effect * z[:, 0]


def states_by_weeks(random):
    code, effect, _ = codes_and_numbers(random, 60_000, 2600)
    return {"z_state": (code // 52).astype(str), "z_week": code % 52}, 0.7 * effect


def many_skewed_numbers(random):
    z = random.normal(size=(2000, 25))
    return dict(pd.DataFrame(np.exp(1.5 * z)).add_prefix("z")), 0.35 * z.sum(axis=1)


@pytest.mark.parametrize(
    "case",
    [
        many_names,
        shop_numbers,
        long_shop_numbers,
        region_numbers_beside_others,
        weekends_and_seasons,
        a_slope_for_each_site,
        states_by_weeks,
        many_skewed_numbers,
    ],
)
def test_awkward_confounders_leave_no_effect_behind(case):
    for seed in range(3):
        random = np.random.default_rng(seed)
        confounders, pull = case(random)
        x, y = random.random((2, len(pull))) < expit(pull)
        table = pd.DataFrame(confounders | {"null_x": x, "y": y})
        result = discover(table, **scenarios.roles(table), delta=0.01)
        assert plain.row(result, "null_x = True", False).significant
        assert not plain.row(result, "null_x = True", True).significant


def test_a_confounder_is_set_aside_only_if_it_can_say_nothing():
    random = np.random.default_rng(0)
    balance = random.normal(size=500)
    table = pd.DataFrame(
        {"x": balance > 0.2, "y": random.random(500) < 0.5, "account": balance, "row_id": range(500), "same": 1}
    )
    table["stamp"] = pd.to_datetime(np.arange(500), unit="h").astype(str)
    assert kind_of_strata(table, actionable=["x"], confounders=["account", "row_id", "same"]).names == ("account",)
    with pytest.raises(InputError, match="numbers or dates as text"):
        discover(table, "y", ["x"], ["stamp"])


def test_too_many_exact_strata_are_refused():
    table = scenarios.confounded(np.random.default_rng(0), "one normal confounder")
    with pytest.raises(InputError, match="automatic strata"):
        kind_of_strata(table, strata="exact")


@pytest.mark.parametrize("name", scenarios.CONFOUNDED)
def test_defaults_find_the_real_effect_and_not_the_confounded_one(name):
    table = scenarios.confounded(np.random.default_rng(1), name, effect=0.15)
    result = discover(table, **scenarios.roles(table), max_length=1, delta=0.025)
    assert plain.row(result, "null_x = True", False).significant
    assert result.findings.rule.tolist() == ["cause = True"]
    assert result.findings.lower.iloc[0] < 0.15 < result.findings.upper.iloc[0]
    assert not scenarios.has_false_rule(result)


def test_each_target_value_gets_its_own_risk_score():
    random = np.random.default_rng(0)
    z = random.normal(size=(3, 15_000))
    y = np.where(
        random.random(15_000) < expit(2 * z[0]), "a", np.where(random.random(15_000) < expit(2 * z[1]), "b", "c")
    )
    table = pd.DataFrame({"x": random.random(15_000) < expit(z[0] + z[1]), "y": y, "z0": z[0], "z1": z[1], "z2": z[2]})
    assert discover(table, "y", ["x"], ["z0", "z1", "z2"]).findings.empty


def test_quitting_smoking_has_a_crude_link_to_death_and_no_adjusted_one():
    data = nhefs()
    result = discover(data.frame, **data.choices)
    crude, within = (plain.row(result, "quit_smoking = yes", kind) for kind in (False, True))
    assert crude.significant
    assert crude.statistic == pytest.approx(0.059, abs=0.001)
    assert not within.significant
    assert abs(within.statistic) < 0.015
    assert within.screened
