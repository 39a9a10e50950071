import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.contingency_tables import StratifiedTable

from causal_core import InputError, discover
from causal_core.discovery import rules_only
from causal_core.families import robust
from causal_core.families.robust import units
from causal_core.families.score_test import Variance, limits, moved
from causal_core.rules import weighted
from causal_core.table import sources
from tests import plain
from tests.designs import WITHOUT_EFFECTS, clustered, crossed, levers, shops_by_day


def survey(seed=0, rows=300):
    """Gaps in two levers, a skewed amount, weights, counts, and units that cross the strata."""
    random, data = np.random.default_rng(seed), plain.mixed_table(seed, rows)
    unit = random.integers(0, 40, rows)
    amount = 1e6 + np.exp(random.normal(size=40)[unit] / 2 + random.normal(size=rows) / 2 + data.y)
    return data.assign(amount=amount, g=unit, w=random.lognormal(0, 0.5, rows), n=random.integers(1, 4, rows))


def plain_test(holds, y, stratum, weight, unit, effect=0.0):
    """The estimate, and the p-value of the hypothesis that it is `effect`, row by row."""
    rows = pd.DataFrame({"x": holds * 1.0, "r": y - effect * holds, "s": stratum, "w": weight, "g": unit})

    def mean(name, by):
        return (rows[name] * rows.w).groupby(by).transform("sum") / rows.w.groupby(by).transform("sum")

    rows = rows.assign(x=rows.x - mean("x", rows.s), r=rows.r - mean("r", rows.s))
    rows["square"], a, mass = rows.r**2, rows.w * rows.x, rows.w.groupby(rows.s).transform("sum")
    pooled = a**2 * mean("square", rows.s)
    if unit is None:
        kept = 1 - (rows.w**2).groupby(rows.s).transform("sum") / mass**2
        variance = max((pooled / kept).sum(), ((a * rows.r) ** 2 / kept).sum())
    else:
        kept = 1 - rows.w.groupby([rows.g, rows.s]).transform("sum") / mass
        r = rows.r + mean("r", [rows.g, rows.s]) * (kept.where(kept > 1e-9, 1) ** -0.5 - 1)

        def squares(values):
            return (values.groupby(rows.g).sum() ** 2).sum()

        covariance = (squares(rows.w * r) - ((rows.w * rows.r) ** 2).sum()) / (squares(rows.w) - (rows.w**2).sum())
        variance = max(pooled.sum() + covariance * (squares(a) - (a**2).sum()), squares(a * r))
    score = (a * rows.r).sum()
    return effect + score / (a * rows.x).sum(), 2 * stats.norm.sf(abs(score) / variance**0.5)


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("target", ["amount", "y"])
@pytest.mark.parametrize(
    "design", [{}, {"weights": "w"}, {"cluster": "g"}, {"weights": "w", "cluster": "g", "counts": "n"}, {"counts": "n"}]
)
def test_every_rule_equals_the_plain_implementation(target, design, compiled, monkeypatch):
    if compiled:
        monkeypatch.setattr(weighted, "SMALL", 0)
        monkeypatch.setattr(units, "SMALL", 0)
        monkeypatch.setattr(units, "LINES_AT_ONCE", 120)
        monkeypatch.setattr(robust, "SUMS_PER_PASS", 100)
        monkeypatch.setattr(sources, "BATCH_ROWS", 110)
    data = survey()
    choices = plain.MIXED | {"cluster": False, "strata": "exact", "min_support": 0.05} | design
    rules = rules_only(data, target=target, target_value=1 if target == "y" else None, family="robust", **choices).rules
    data = data.loc[data.index.repeat(data.n if "counts" in design else 1)].reset_index(drop=True)
    masks = plain.language(data, plain.MIXED["actionable"], plain.MIXED["cuts"], 2)
    assert len(rules) > 80
    for row in rules.iloc[::9].itertuples():
        holds, present = masks[row.rule]
        own = data[present]
        weight, unit = own.w if "weights" in design else 1.0, own.g if "cluster" in design else None
        arguments = holds[present], own[target], own.z * row.adjusted, weight, unit
        assert (row.effect, row.p_value) == pytest.approx(plain_test(*arguments), rel=1e-6)
        # The interval holds every effect that the test does not reject.
        level = 0.05 * row.p_value / row.p_adjusted if row.p_adjusted < 1 else 0.05
        for limit in (row.lower, row.upper):
            assert abs(limit) in (1, np.ptp(data.amount)) or plain_test(*arguments, limit)[1] <= level * (1 + 1e-6)
    assert ((rules.lower <= rules.effect) & (rules.effect <= rules.upper)).all()
    assert (rules.significant == ((rules.lower > 0) | (rules.upper < 0))).all()


def test_a_yes_no_target_gets_mantel_and_haenszels_difference_and_no_smaller_a_p_value():
    data = plain.mixed_table(3, 2000)
    row = plain.row(discover(data, "y", ["flag"], ["z"], target_value=1, family="robust"), "flag = on", True)
    tables = plain.tables(
        (data.flag == "on").to_numpy(), np.ones(2000, bool), data.y.to_numpy() == 1, data.z.to_numpy()
    )
    expected = StratifiedTable([np.reshape(table, (2, 2)) for table in tables]).test_null_odds().pvalue
    assert row.effect == pytest.approx(plain.risk_difference(tables))
    assert expected * (1 - 1e-9) <= row.p_value <= expected * 1.05


@pytest.mark.parametrize("design", [{}, {"weights": "w"}, {"cluster": "g"}, {"weights": "w", "cluster": "g"}])
def test_estimates_and_errors_agree_with_statsmodels(design):
    data, random = clustered(0, 1500, 9000, columns=1, spread=0.3), np.random.default_rng(1)
    data = data.assign(z=data.g % 3, w=random.lognormal(0, 0.5, 9000))
    data["y"] += 0.2 * (data.x0 == "1") + data.z
    result = discover(data, "y", ["x0"], ["z"], **{"cluster": False} | design)
    model = smf.wls("y ~ x0 + C(z)", data, weights=data.w if "weights" in design else 1.0)
    fit = (
        model.fit(cov_type="cluster", cov_kwds={"groups": data.g}) if "cluster" in design else model.fit(cov_type="HC1")
    )
    for row in (plain.row(result, "x0 = 1", True), result.effects.iloc[0]):
        assert row.effect == pytest.approx(fit.params["x0[T.1]"])
        assert (row.upper - row.lower) / 2 / 1.96 == pytest.approx(fit.bse["x0[T.1]"], rel=0.03)


def test_pairs_are_compared_within_themselves():
    random, x = np.random.default_rng(0), np.tile([0, 1], 200)
    data = pd.DataFrame({"g": np.repeat(np.arange(200), 2), "x": x})
    data["y"] = 5 * random.normal(size=200)[data.g] + 0.5 * x + random.normal(size=400)
    expected = stats.ttest_rel(data.y[x == 1], data.y[x == 0]).confidence_interval()
    for choices in (
        {},
        {"confounders": ["g"], "strata": "exact"},
        {"confounders": ["g"], "strata": "exact", "cluster": "g"},
    ):
        row = plain.row(rules_only(data, target="y", actionable=["x"], **choices), "x = 1", "strata" in choices)
        assert (row.lower, row.upper) == pytest.approx(expected, abs=0.005)


def test_units_that_are_matched_in_pairs_count_as_half_as_many_comparisons():
    data = clustered(0, 200, 2000, columns=1, spread=0).assign(x=lambda own: own.g % 2, pair=lambda own: own.g // 2)
    result = rules_only(data, target="y", actionable=["x"], confounders=["pair"], strata="exact", cluster="g")
    means = data.groupby(["pair", "x"]).y.mean().unstack()
    row, (lower, upper) = plain.row(result, "x = 1", True), stats.ttest_rel(means[1], means[0]).confidence_interval()
    assert row.upper - row.lower == pytest.approx(upper - lower, rel=0.12)


def test_the_automatic_family_is_exact_only_for_categories_on_plain_rows():
    data = survey()
    for target, choices, family in [
        ("y", {}, "exact"),
        ("amount", {"cuts": {"amount": [1e6 + 2]}}, "exact"),
        ("amount", {}, "robust"),
        ("y", {"weights": "w"}, "robust"),
        ("grade", {"cluster": "g"}, "robust"),
    ]:
        result = discover(data, target, ["flag"], **{"cluster": False} | choices)
        assert result.family_name == family
        assert result.rules.target_value.isna().all() == (target == "amount" and not choices)


@pytest.mark.parametrize("design", [{"cluster": "g"}, {"weights": "w"}])
def test_a_family_for_independent_rows_refuses_units_and_weights_that_are_named(design):
    with pytest.raises(InputError, match="needs independent, unweighted rows"):
        discover(survey(), "y", ["flag"], family="exact", **design)
    with pytest.raises(InputError, match="needs independent, unweighted rows"):
        discover(survey(), "y", ["flag"], **design).retune(family="ratio")


def test_a_named_family_runs_as_if_no_units_had_been_found_and_retunes_to_a_fresh_call():
    data = clustered(0)
    result = discover(data, "y", levers(data))
    assert (result.cluster, result.family_name) == ("g", "robust")
    for family in ("exact", "ratio", "robust", "normal", "auto"):
        result, fresh = (
            result.retune(family=family, n_trials=64),
            discover(data, "y", levers(data), family=family, n_trials=64),
        )
        pd.testing.assert_frame_equal(result.rules, fresh.rules)
        assert result.notes == fresh.notes
        assert any("split at its median" in note for note in result.notes) == (family not in ("robust", "auto"))
        if family == "exact":
            alone = discover(data, "y", levers(data), family=family, cluster=False)
            assert result.rules.p_value.equals(alone.rules.p_value)


def test_files_and_dask_give_the_result_of_memory(tmp_path, monkeypatch):
    data, choices = survey(rows=900), plain.MIXED | {"weights": "w", "cluster": "g"}
    data.to_parquet(tmp_path / "survey.parquet")
    expected = discover(data, "amount", **choices)
    monkeypatch.setattr(sources, "BATCH_ROWS", 200)
    for source in (tmp_path / "survey.parquet", dd.from_pandas(data, npartitions=4), data.iloc[::-1]):
        found = discover(source, "amount", **choices)
        pd.testing.assert_frame_equal(found.rules, expected.rules, rtol=1e-6)
        pd.testing.assert_frame_equal(found.effects, expected.effects, rtol=1e-4)


@pytest.mark.parametrize("cluster", [False, "g"])
def test_a_target_that_the_strata_fix_has_no_rule(cluster):
    data = survey().assign(z=lambda own: own.g % 20, amount=lambda own: 0.1 * own.z**3 + 1e3)
    roles = {"actionable": ["flag", "shape"], "confounders": ["z"], "strata": "exact"}
    rules = rules_only(data, target="amount", weights="w", cluster=cluster, **roles).rules
    assert (rules.p_value[rules.adjusted] > 0.99).all()


def test_one_huge_value_makes_no_rule():
    data = survey(rows=2000).assign(rare=np.arange(2000) < 25)
    data.loc[0, "amount"] = 1e12
    assert (
        plain.row(rules_only(data, target="amount", actionable=["rare"], cluster=False), "rare = True", False).p_value
        > 0.3
    )


@pytest.mark.parametrize("target", ["amount", "y"])
def test_the_detail_of_a_rule_repeats_its_row(target):
    data = survey()
    result = discover(data, target, ["flag", "colour"], ["z"], weights="w", cluster="g")
    found = result.detail("colour = green")
    row = plain.row(result, "colour = green", True, found.target_value)
    assert (found.observed, found.p_value) == pytest.approx((row.effect, row.p_value))
    assert found.rows.lower.iloc[-1] == pytest.approx(row.lower)
    green = data[(data.colour == "green") & (data.z == 0)]
    assert found.strata.rate_with_rule[0] == pytest.approx(np.average(green[target], weights=green.w), abs=1e-6)
    spread = np.sqrt(found.null_distribution.chance @ found.null_distribution.difference**2)
    assert 2 * stats.norm.sf(abs(found.observed) / spread) == pytest.approx(row.p_value, rel=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("name", WITHOUT_EFFECTS)
def test_false_rules_are_as_rare_as_promised(name):
    false = 0
    for seed in range(60):
        table = WITHOUT_EFFECTS[name](seed)
        result = rules_only(table, target="y", actionable=levers(table), weights="w" if "w" in table else None)
        false += result.rules.significant.any()
    assert false <= stats.binom.ppf(0.99, 60, 0.05)


def test_intervals_cover_a_doubled_log_normal_in_a_small_arm():
    runs, random = 400, np.random.default_rng(0)
    y = np.hstack([2 * random.lognormal(0, 1.5, (runs, 60)), random.lognormal(0, 1.5, (runs, 500))])
    x, r = (np.arange(560) < 60) - 60 / 560, y - y.mean(axis=1, keepdims=True)
    moments = np.array([[(x**2 * r**power)[:, side].sum(axis=1) for side in (x < 0, x > 0)] for power in range(4)])
    sandwich = Variance.of_squares(r**2 @ x**2, r @ x**3, (x**4).sum())
    variances = [sandwich, moved(sandwich, r @ x / (x @ x), moments)]
    assert np.mean(limits(r @ x, x @ x, variances, 0.05)[1] < np.exp(1.125)) <= 0.025
    assert np.mean(limits(r @ x, x @ x, variances[:1], 0.05)[1] < np.exp(1.125)) > 0.1


@pytest.mark.parametrize("lever", ["x0", "x2", "x4"])
def test_crossed_units_give_the_two_way_error_of_statsmodels(lever):
    table = crossed(3, buyers=400, products=300, rows=12_000)
    result = discover(table, "y", levers(table), max_length=1, hold_others=False)
    fit = smf.ols(f"y ~ {lever}", table).fit(cov_type="cluster", cov_kwds={"groups": table[["g", "h"]].to_numpy()})
    for frame in (result.rules, result.effects):
        row = frame[frame.rule == f"{lever} = 1"].iloc[0]
        assert row.effect == pytest.approx(fit.params.iloc[1])
        assert abs(row.effect) / stats.norm.isf(row.p_value / 2) == pytest.approx(fit.bse.iloc[1], rel=0.1)
    assert "400 units in g" in str(result)
    assert "300 units in h" in str(result)


def test_few_blocks_of_time_cost_no_power_to_a_lever_that_does_not_follow_them():
    table = shops_by_day(0, shops=100, days=120)
    table["y"] += 1.5 * (table.xx0 == "1")
    found, by_shop = (discover(table, "y", levers(table), max_length=1, cluster=name) for name in (None, "shop"))
    assert found.units.crossed.size < 20
    assert found.findings.rule.tolist() == ["xx0 = 1"]
    assert found.effects.p_value[0] == pytest.approx(by_shop.effects.p_value[0])
    assert plain.row(found, "xx0 = 1", False).p_value == pytest.approx(plain.row(by_shop, "xx0 = 1", False).p_value)
