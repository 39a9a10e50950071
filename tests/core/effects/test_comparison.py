"""Effects against statsmodels, and what is held fixed."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from scipy.special import expit

from causal_core import InputError, discover
from causal_core.effects import merging
from causal_core.examples import titanic, whickham
from causal_core.settings import FAMILY_NAMES
from causal_core.table import sources
from tests import plain


def campaign(seed=0, rows=6000):
    random = np.random.default_rng(seed)
    region = random.choice(["east", "north", "west"], rows)
    call = random.random(rows) < np.where(region == "west", 0.7, 0.3)
    eager = 1.2 * call + 0.8 * (region == "north") + random.normal(size=rows)
    mail = np.array(["No mail", "letter", "parcel"])[np.digitize(eager, [0.4, 1.3])]
    chance = expit(
        -1.5 + 0.8 * call + 0.5 * (mail == "letter") + (mail == "parcel") * (0.6 + call) + (region == "west")
    )
    return pd.DataFrame({"mail": mail, "call": call * 1, "region": region, "y": (random.random(rows) < chance) * 1})


def overlap_weighted(table, level, controls):
    rows = table[table.mail.isin([level, "No mail"])].assign(x=lambda own: (own.mail == level) * 1)
    propensity = smf.logit(f"x ~ {controls}", rows).fit(disp=False).predict()
    return rows, smf.wls("y ~ x", rows, weights=np.abs(rows.x - propensity)).fit(cov_type="HC0")


def test_each_level_is_compared_with_its_baseline_by_overlap_weights():
    table = campaign()
    effects = discover(table, "y", ["mail", "call"], ["region"], max_length=1).effects.set_index("rule")
    for level in ("letter", "parcel"):
        rows, fit = overlap_weighted(table, level, "call + region")
        row = effects.loc[f"mail = {level}"]
        assert (row.compared_with, row.rows, row.target_value) == ("mail = No mail", len(rows), 1)
        assert (row.outcome_without, row.effect) == pytest.approx(tuple(fit.params), abs=2e-4)
        assert row.outcome_with - row.outcome_without == pytest.approx(row.effect)
        assert row.lower < row.effect < row.upper


def test_the_other_levers_need_not_be_held_fixed():
    table = campaign()
    result = discover(table, "y", ["mail", "call"], ["region"], max_length=1)
    alone = result.retune(hold_others=False).effects.set_index("rule").effect["mail = parcel"]
    assert alone == pytest.approx(overlap_weighted(table, "parcel", "region")[1].params.x, abs=1e-6)
    (finding,) = [one for one in result.found if one.effect.rule == "mail = parcel"]
    assert finding.adjusted.effect == pytest.approx(alone)
    assert finding.unadjusted.effect == pytest.approx(overlap_weighted(table, "parcel", "1")[1].params.x)
    balance = finding.portrait.balance.set_index("column")
    rates = table[table.mail != "letter"].groupby("mail").call.mean()
    assert balance.before["call"] == pytest.approx(np.ptp(rates) / np.sqrt((rates * (1 - rates)).mean()))
    assert balance.after.max() < 1e-6


def test_with_nothing_held_fixed_the_test_is_the_score_test_of_two_proportions():
    table = campaign().assign(y=np.random.default_rng(1).random(6000) < 0.4)
    row = discover(table, "y", ["mail"]).effects.iloc[0]
    counts = pd.crosstab(table.mail, table.y).loc[["No mail", "letter"]]
    assert row.p_value == pytest.approx(stats.chi2_contingency(counts, correction=False).pvalue, rel=0.01)
    assert row.p_adjusted == pytest.approx(min(3 * row.p_value, 1))  # any two of three levels might be compared


def test_a_lone_two_valued_lever_is_its_own_rule():
    result = discover(whickham().frame, **whickham().choices)
    rule, names = plain.row(result, "smoker = yes", True), ["effect", "lower", "upper", "p_adjusted"]
    assert result.effects.loc[0, names].tolist() == pytest.approx(rule[names].tolist())
    assert result.effects.p_adjusted[0] == pytest.approx(2 * 0.00623746589039533)  # R's mantelhaen.test


@pytest.mark.parametrize("family", FAMILY_NAMES)
def test_a_rules_effect_lies_in_its_interval_in_every_family(family):
    result = discover(titanic().frame, **titanic().choices, family=family, n_trials=64)
    scaled = result.on_effect_scale(result.rules)
    assert result.rules.effect.to_numpy() == pytest.approx(scaled.statistic)
    assert (scaled.lower <= result.rules.effect).all() and (result.rules.effect <= scaled.upper).all()


def test_counts_give_what_their_rows_give():
    table = campaign()
    options = {"target": "y", "actionable": ["mail", "call"], "confounders": ["region"]}
    counted = discover(table.value_counts().reset_index(), **options, counts="count")
    pd.testing.assert_frame_equal(counted.effects, discover(table, **options).effects, rtol=1e-6)


@pytest.mark.parametrize("rows", [400, 30_000])
def test_a_lever_that_a_confounder_decides_is_untestable(rows):
    random = np.random.default_rng(0)
    age = random.uniform(30, 90, rows)
    table = pd.DataFrame({"x": age > 65, "age": age, "sex": random.integers(0, 2, rows)})
    result = discover(table.assign(y=random.random(rows) < 0.2 + 0.5 * table.x), "y", ["x"], ["sex", "age"])
    assert result.findings.empty
    assert result.effects[["effect", "lower", "upper"]].isna().all(axis=None)
    assert (result.levers[0].standing, result.levers[0].blame) == ("entangled", ("age",))


def test_with_little_overlap_a_finding_says_which_rows_it_is_about():
    random = np.random.default_rng(0)
    age = random.integers(20, 90, 20_000)
    x = age + random.integers(-3, 4, 20_000) > 65
    table = pd.DataFrame({"x": x, "age": age, "y": random.random(20_000) < age / 200 + 0.2 * x})
    (finding,) = discover(table, "y", ["x"], ["age"]).found
    assert finding.portrait.about == "age from 63 to 68"


def chain(rows=20_000):
    random = np.random.default_rng(0)
    wealth, advert = random.random((2, rows)) < 0.5
    visit = random.random(rows) < 0.1 + 0.5 * advert + 0.3 * wealth
    y = random.random(rows) < 0.1 + 0.3 * visit + 0.3 * wealth
    return pd.DataFrame({"advert": advert, "visit": visit, "wealth": wealth, "y": y})


@pytest.mark.parametrize("as_text", [False, True])
def test_a_graph_gives_each_lever_its_total_effect_and_its_own_confounders(as_text):
    pairs = [("advert", "visit"), ("visit", "y"), ("wealth", "visit"), ("wealth", "y")]
    graph = "\n".join(map(" -> ".join, pairs)) if as_text else pairs
    result = discover(chain(), "y", ["advert", "visit"], graph=graph)
    assert result.effects.effect.tolist() == pytest.approx([0.5 * 0.3, 0.3], abs=0.02)
    assert all(one.held.by_graph for one in result.found)
    assert result.levers[1].held.confounders == ("wealth",)
    assert discover(chain(), "y", ["advert", "visit"], ["wealth"]).findings.rule.tolist() == ["visit = True"]


@pytest.mark.parametrize(
    ("levels", "baseline"),
    [
        (["drug", "drug", "Placebo", "none"], "x = Placebo"),
        (["Yes", "Yes", "No internet service", "No"], "x = No"),
        (["Mens E-Mail", "Mens E-Mail", "No E-Mail"], "x = No E-Mail"),
        (["north", "south", "south"], "x = south"),
        (["nova", "rome", "rome"], "x = rome"),
        ([2, 2, 1], "x = 1"),
        ([10, 20, 20, 30], "x = 10"),
    ],
)
def test_the_default_baseline(levels, baseline):
    table = pd.DataFrame({"x": levels * 50}).assign(y=lambda own: np.arange(len(own)) % 7 < 3)
    assert set(discover(table, "y", cluster=False).effects.compared_with) == {baseline}


def test_a_baseline_can_be_given_and_keeps_the_level():
    table = campaign().assign(dose=np.arange(6000) % 100)
    result = discover(table, "y", ["mail", "dose"], max_length=1)
    turned = result.retune(baseline={"mail": "letter", "dose": 99}).effects.set_index("rule")
    assert set(turned.compared_with) == {"mail = letter", "dose > 80"}
    before, after = result.effects.iloc[0], turned.loc["mail = No mail"]
    assert (after.effect, after.p_adjusted) == pytest.approx((-before.effect, before.p_adjusted), rel=1e-3)
    for baseline, message in (
        ({"mail": "fax"}, "no level 'fax'.*'No mail', 'letter' and 'parcel'"),
        ({"dose": "high"}, "'dose <= 20'"),
        ({"region": "east"}, "not actionable.*'mail' and 'dose'"),
        ("No mail", "must map"),
    ):
        with pytest.raises(InputError, match=message):
            result.retune(baseline=baseline)


@pytest.mark.parametrize("noise", [0, 14])
def test_merging_lines_and_splitting_the_table_change_nothing(noise, monkeypatch):
    random = np.random.default_rng(1)
    table = campaign(rows=20_000).join(pd.DataFrame(random.integers(0, 2, (20_000, noise))).add_prefix("coin"))
    table["call"] = table.call.mask(random.random(20_000) < 0.1)
    monkeypatch.setattr(sources, "BATCH_ROWS", 7000)
    merged = discover(table, "y", confounders=["region"])
    monkeypatch.undo()
    monkeypatch.setattr(merging, "MOST_CELLS", 0)
    whole = discover(table, "y", confounders=["region"])
    for name in ("effects", "findings", "rules"):
        pd.testing.assert_frame_equal(getattr(merged, name), getattr(whole, name))


def test_two_groups_with_no_event_are_not_known_to_be_equal():
    table = pd.DataFrame({"arm": ["none"] * 300 + ["a"] * 40 + ["b"] * 100, "y": [0] * 390 + [1] * 50})
    row = discover(table, "y", cluster=False).effects.iloc[0]
    wilson = stats.binomtest(0, 40).proportion_ci(1 - 0.05 / 3, "wilson").high
    assert (row.rule, row.effect, row.significant, row.upper) == ("arm = a", 0, False, pytest.approx(wilson))


def test_among_many_levers_the_effects_are_those_of_a_regression_on_all_of_them():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(0, 2, (20_000, 18))).add_prefix("a")
    table["a1"] = (table.a0 + (random.random(20_000) < 0.3)) % 2
    table["y"] = table.iloc[:, :16] @ np.linspace(1, 0.3, 16) + random.normal(size=20_000)
    fit = smf.ols("y ~ " + " + ".join(table.columns[:-1]), table).fit()
    effects = [lever.effects[0] for lever in discover(table, "y", max_length=1).levers]
    assert [one.effect for one in effects] == pytest.approx(fit.params[1:].tolist(), abs=fit.bse.iloc[1] / 10)
    assert [one.error for one in effects] == pytest.approx(fit.bse[1:].tolist(), rel=0.02)


def test_a_small_group_has_an_interval_no_wider_than_a_fair_coins():
    table = pd.DataFrame({"arm": ["none"] * 500 + ["a"] * 500 + ["b"] * 5, "y": [0] * 450 + [1] * 553 + [0] * 2})
    row = discover(table, "y", cluster=False, target_value=1).effects.set_index("rule").loc["arm = b"]
    reach = stats.norm.isf(0.05 / 3 / 2) * np.sqrt((1 / 5 + 1 / 500) / 4)
    assert (row.effect, row.lower) == pytest.approx((0.5, 0.5 - reach))
    assert row.p_value == pytest.approx(2 * stats.norm.sf(0.5 / np.sqrt((1 / 5 + 1 / 500) / 4)))
