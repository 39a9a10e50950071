import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from causal_core import discover
from causal_core.examples import planted
from causal_core.settings import FAMILY_NAMES
from tests import plain
from tests.causes import named, with_known_causes, with_masking
from tests.scenarios import LINES, tic_tac_toe

PLANTED = {"coupon = yes", "channel = app & express = yes"}


def coins(seed, rows, names):
    random = np.random.default_rng(seed)
    return pd.DataFrame(random.integers(0, 2, (rows, len(names))), columns=list(names)), random


@pytest.mark.slow
def test_the_findings_are_the_planted_rules():
    tables = [planted(seed=seed) for seed in range(20)]
    found = [set(discover(one.frame, **one.choices, max_length=3).findings.rule) for one in tables]
    assert found.count(PLANTED) >= 18


@pytest.mark.parametrize("missing", [0.05, 0.2])
def test_proxies_and_parts_do_not_become_findings_where_their_causes_are_missing(missing):
    for seed in range(3):
        data, random = planted(rows=200_000, seed=seed), np.random.default_rng(100 + seed)
        gaps = {name: data.frame[name].mask(random.random(200_000) < missing) for name in data.choices["actionable"]}
        counts = data.frame.assign(**gaps).value_counts(dropna=False).reset_index()
        assert set(discover(counts, **data.choices, counts="count", max_length=3).findings.rule) == PLANTED


def test_a_seldom_measured_finding_does_not_cost_two_related_causes_their_rows():
    random = np.random.default_rng(0)
    a, flip, rare = random.random((3, 20_000)) < [[0.5], [0.2], [0.5]]
    y = random.random(20_000) < 0.1 + 0.06 * a + 0.06 * (a ^ flip) + 0.5 * rare
    table = pd.DataFrame({"a": a, "b": a ^ flip, "rare": pd.array(rare), "y": y})
    table.loc[600:, "rare"] = None
    found = discover(table, "y", target_value=True, max_length=1).findings
    assert dict(zip(found.rule, found.rows, strict=True)) == {
        "a = True": 20_000,
        "b = True": 20_000,
        "rare = True": 600,
    }


@pytest.mark.parametrize("family", FAMILY_NAMES)
def test_every_family_folds_proxies_and_parts_under_their_causes(family):
    data = planted(rows=1_000_000)
    knobs = {"family": family, "n_trials": 64, "bound": "variance", "min_support": 0.1, "delta": 0.01}
    result = discover(data.frame.value_counts().reset_index(), **data.choices, counts="count", **knobs)
    assert set(result.findings.rule) == PLANTED
    assert plain.row(result, "coupon = no", True).explained_by == "coupon = yes"
    assert plain.row(result, "newsletter = yes", True).explained_by == "coupon = yes"
    assert plain.row(result, "express = yes", True).explained_by == "channel = app & express = yes"
    assert pd.isna(plain.row(result, "coupon = yes", True).explained_by)
    assert not plain.row(result, "loyalty_card = yes", True).significant


def test_a_rademacher_family_must_confirm_a_finding():
    table, random = coins(0, 600, "a")
    result = discover(table.assign(y=random.random(600) < 0.3 + 0.15 * table.a), "y")
    strict = result.retune(family="ratio", n_trials=64)
    assert result.findings.rule.tolist() == ["a = 1"]
    assert strict.findings.empty and not strict.rules.significant.any()
    assert [lever.standing for lever in strict.levers] == ["unconfirmed"]


def test_tic_tac_toe_gives_its_eight_lines():
    result = discover(tic_tac_toe(), "x_won", target_value=True, max_length=3)
    assert set(result.findings.rule) == {" & ".join(f"s{at} = x" for at in line) for line in LINES}


def test_one_name_of_three_is_one_finding_unless_there_is_a_baseline():
    random = np.random.default_rng(0)
    c = random.choice(list("abc"), 6000, p=[0.4, 0.3, 0.3])
    result = discover(pd.DataFrame({"c": c, "y": random.random(6000) < 0.2 + 0.15 * (c == "a")}), "y")
    assert result.findings[["rule", "compared_with"]].to_numpy().tolist() == [["c = a", "all other levels"]]
    assert result.retune(baseline={"c": "b"}).findings.compared_with.tolist() == ["c = b"]


def test_names_that_all_differ_are_not_lumped_together():
    random = np.random.default_rng(0)
    c = random.choice(list("abc"), 9000, p=[0.4, 0.3, 0.3])
    y = random.random(9000) < 0.2 + 0.3 * (c == "b") + 0.1 * (c == "c")
    assert discover(pd.DataFrame({"c": c, "y": y}), "y").findings.compared_with.tolist() == ["c = a"] * 2


@pytest.mark.parametrize("chance", [lambda total: 0.3 + 0.1 * total, lambda total: expit(1.5 * total - 3.5)])
def test_two_coins_that_add_up_on_either_scale_are_no_combination(chance):
    for seed in range(5):
        table, random = coins(seed, 50_000, "ab")
        counts = table.assign(y=random.random(50_000) < chance(table.a + table.b)).value_counts().reset_index()
        assert set(discover(counts, "y", counts="count").findings.rule) == {"a = 1", "b = 1"}


def test_numeric_effects_that_multiply_are_no_combination():
    table, random = coins(0, 20_000, "ab")
    spend = np.exp(0.7 * table.a + 0.7 * table.b + random.normal(size=20_000) / 2)
    assert set(discover(table.assign(y=spend), "y").findings.rule) == {"a = 1", "b = 1"}


def test_a_combination_says_what_it_adds_to_its_parts_and_the_net_effect_on_each_side():
    table, random = coins(0, 40_000, "ab")
    table["y"] = random.random(40_000) < 0.3 + 0.2 * table.a + 0.1 * table.b - 0.25 * table.a * table.b
    rate = table.groupby(["a", "b"]).y.mean()
    (combination,) = [one for one in discover(table, "y").found if len(one.levers) == 2]
    assert combination.effect.rule == "a = 1 & b = 1"
    assert combination.effect.effect == pytest.approx(rate[1, 1] - rate[1, 0] - rate[0, 1] + rate[0, 0])
    assert {where: one.effect for where, one in combination.sides.items()} == pytest.approx(
        {"where b = 1": rate[1, 1] - rate[0, 1], "elsewhere": rate[1, 0] - rate[0, 0]}
    )


def test_an_effect_that_varies_with_a_confounder_is_no_combination_with_its_proxy():
    table, random = coins(0, 60_000, ["mail", "old"])
    table["card"] = table.old ^ (random.random(60_000) < 0.2)
    table["y"] = random.random(60_000) < 0.2 + 0.1 * table.old + 0.25 * table.mail * table.old
    assert discover(table, "y", confounders=["old"]).findings.rule.tolist() == ["mail = 1"]


def test_a_masked_lever_is_a_finding_and_a_rider_keeps_its_own_size():
    table, effects = with_masking(0, rows=40_000)
    result = discover(table, "y")
    assert not plain.row(result, "masked = True", False, True).significant
    found = result.findings.set_index("rule")
    assert set(found.index) == {f"{name} = True" for name in effects}
    for name, effect in effects.items():
        assert found.lower[f"{name} = True"] < effect < found.upper[f"{name} = True"]


@pytest.mark.slow
def test_intervals_cover_correlated_and_masked_effects_as_often_as_they_promise():
    misses = 0
    for seed in range(300):
        table, effects = with_masking(seed, rows=1500)
        found = discover(table, "y", delta=0.4, max_length=1, cluster=False).effects
        truth = found.column.map(effects)
        misses += ((truth < found.lower) | (truth > found.upper)).sum()
    assert 0.075 < misses / 1200 < 0.125  # each of four intervals may miss one time in ten


@pytest.mark.slow
@pytest.mark.parametrize("scale", ["logit", "plain"])
@pytest.mark.parametrize("kind", [{}, {"combination": True}, {"gaps": True}], ids=["plain", "combination", "gaps"])
def test_findings_name_the_causes_and_not_their_correlates(scale, kind):
    tables = [with_known_causes(seed, scale=scale, **kind) for seed in range(8)]
    results = [discover(table, "y") for table, _ in tables]
    assert sum(named(result) == truth for result, (_, truth) in zip(results, tables, strict=True)) >= 7
    assert all(sum(one.levers == ("dose",) for one in result.found) <= 1 for result in results)


def test_each_of_many_causes_explains_only_its_own_rules():
    table, random = coins(0, 60_000, [f"a{index}" for index in range(22)])
    result = discover(table.assign(y=random.random(60_000) < 0.1 + 0.03 * table.sum(axis=1)), "y", max_length=1)
    assert set(result.findings.rule) == {f"{name} = 1" for name in table}
    folded = result.rules.dropna(subset="explained_by")
    assert len(folded) == 2 * 22
    assert (folded.rule.str.split().str[0] == folded.explained_by.str.split().str[0]).all()


def test_a_rule_that_no_finding_accounts_for_stays_unexplained():
    table, random = coins(0, 20_000, "ab")
    table = table.assign(twin=table.b, y=random.random(20_000) < 0.2 + 0.2 * table.a + 0.1 * table.b)
    result = discover(table, "y", max_length=1)
    assert result.findings.rule.tolist() == ["a = 1"]
    rule = plain.row(result, "b = 1", False, True)
    assert rule.significant and pd.isna(rule.explained_by)
    assert [(one.standing, one.blame, one.linked) for one in result.levers[1:]] == [
        ("entangled", ("twin",), True),
        ("entangled", ("b",), True),
    ]


def test_thin_strata_do_not_fold_unrelated_causes_together():
    causes, random = coins(0, 4000, [f"a{index}" for index in range(8)])
    table = causes.assign(
        y=random.random(4000) < expit(0.9 * (causes.sum(axis=1) - 4)), pair=(np.arange(4000) // 2).astype(str)
    )
    found = discover(table, "y", confounders=["pair"], target_value=True, max_length=1).findings
    assert set(found.rule) == {f"{name} = 1" for name in causes}


def test_a_cause_is_found_among_more_levers_than_one_regression_can_hold():
    table, random = coins(0, 600, [f"a{index}" for index in range(200)])
    table["a199"] = table.a7 ^ (random.random(600) < 0.15)
    table["y"] = random.random(600) < 0.2 + 0.6 * table.a7
    assert discover(table, "y", max_length=1, delta=0.01).findings.rule.tolist() == ["a7 = 1"]


def test_a_column_without_a_role_that_would_change_a_finding_is_named():
    table, random = coins(0, 8000, ["fibre", "noise"])
    table["dear"] = table.fibre ^ (random.random(8000) < 0.2)
    table["y"] = random.random(8000) < 0.1 + 0.3 * table.fibre + 0.05 * table.dear
    (finding,) = discover(
        table.assign(again=table.y, later=table.y | table.noise.astype(bool) & table.dear), "y", ["dear"]
    ).found
    adjusted = discover(table, "y", ["dear"], ["fibre"]).effects.effect[0]
    assert finding.omitted == pytest.approx({"fibre": adjusted})


def test_a_bin_of_one_value_goes_by_that_value_and_has_a_detail():
    random = np.random.default_rng(0)
    dose = random.choice(["low", "medium", "high"], 3000)
    table = pd.DataFrame(
        {"dose": dose, "y": random.random(3000) < 0.2 + 0.3 * (dose == "medium") + 0.1 * (dose == "high")}
    )
    result = discover(table, "y", orders={"dose": ["low", "medium", "high"]})
    assert result.findings[["rule", "compared_with"]].to_numpy().tolist() == [["dose = medium", "dose = low"]]
    assert result.detail(result.findings.rule[0]).rule == "dose > low & dose <= medium"


def test_names_that_differ_from_each_other_but_not_clearly_from_a_rare_baseline_are_a_finding():
    arm = np.repeat(["none", "a", "b"], [20, 2000, 2000])
    y = np.arange(len(arm)) % 10 < np.select([arm == "a", arm == "b"], [4, 6], 5)
    result = discover(pd.DataFrame({"arm": arm, "y": y}), "y", cluster=False)
    assert not result.effects.significant.any()
    assert set(result.findings.loc[0, ["rule", "compared_with"]]) == {"arm = a", "arm = b"}


def test_a_lever_that_acts_at_every_level_of_its_partner_is_not_folded():
    chances = {("f", 1): 0.9, ("f", 2): 0.9, ("f", 3): 0.45, ("m", 1): 0.45, ("m", 2): 0.15, ("m", 3): 0.15}
    lines = [(*cell, y, round(1000 * (p if y else 1 - p))) for cell, p in chances.items() for y in (0, 1)]
    result = discover(pd.DataFrame(lines, columns=["sex", "deck", "y", "n"]), "y", counts="n", target_value=1)
    assert [one.standing for one in result.levers] == ["finding", "finding"]
    (of_sex,) = [one.effect for one in result.found if one.levers == ("sex",)]
    assert abs(of_sex.effect) == pytest.approx((0.45 + 0.75 + 0.3) / 3)
    assert "all other rows" not in set(result.findings.compared_with)
