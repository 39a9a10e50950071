"""Each kind of confounder leaves no false effect behind, and a real one beside it keeps its size."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from causal_core import discover
from tests import plain, scenarios, shapes
from tests.core.adjustment.tools import adjusted, encoded

DELTA = 0.005  # the cases are many
LARGE = (
    shapes.postcodes,
    shapes.postcodes_beside_numbers,
    shapes.regions_of_postcodes,
    shapes.postcodes_that_move_only_the_lever,
)


def answer(table, **options):
    return discover(table, "y", confounders=scenarios.roles(table)["confounders"], max_length=1, delta=DELTA, **options)


def effect_of(result, column):
    return result.effects[result.effects.column == column].iloc[-1]


def assert_only_the_cause_is_found(result):
    assert not scenarios.has_false_rule(result)
    assert [rule.split()[0] for rule in result.findings.rule.unique()] == ["cause"]
    assert effect_of(result, "cause").lower < 0.2 < effect_of(result, "cause").upper


@pytest.mark.parametrize(
    "shape",
    [
        pytest.param(one, marks=[pytest.mark.slow] * (one in LARGE))
        for one in shapes.SHAPES
        if one is not shapes.small_table
    ],
)
def test_a_confounded_lever_is_not_found_and_a_real_one_is(shape):
    result = answer(shapes.table_of(shape, np.random.default_rng(200), 0.2))
    assert result.rules.query("not adjusted and rule == 'null_x = True'").significant.all()
    assert_only_the_cause_is_found(result)


@pytest.mark.parametrize("amount", ["precise", "skewed"])
@pytest.mark.parametrize("shape", [shapes.number_with_gaps, shapes.hospital_numbers, shapes.shops_and_clerks])
def test_so_too_when_the_target_is_a_number(shape, amount):
    assert_only_the_cause_is_found(answer(shapes.table_of(shape, np.random.default_rng(100), 0.2, amount)))


@pytest.mark.parametrize("name", shapes.DECIDED)
def test_a_lever_that_the_confounders_decide_is_untestable(name):
    result = answer(shapes.decided(name, np.random.default_rng(100), 0.2, rows=3000))
    rule = plain.row(result, "null_x = True", True, True)
    assert rule.overlap == 0
    assert np.isnan(rule.statistic)
    assert np.isnan(effect_of(result, "null_x").effect)
    assert any("The confounders decide null_x" in note for note in result.notes)
    assert_only_the_cause_is_found(result)


def test_a_level_that_the_confounders_decide_leaves_the_other_levels_testable():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(4000, 3))).add_prefix("z")
    table["plan"] = np.where(table.z0 > 0.5, "senior", random.choice(["none", "basic"], 4000))
    result = answer(table.assign(y=random.random(4000) < 0.2 + 0.3 * (table.z0 > 0.5) + 0.2 * (table.plan == "basic")))
    effects = result.effects.set_index("rule")
    assert np.isnan(effects.effect["plan = senior"])
    assert effects.lower["plan = basic"] < 0.2 < effects.upper["plan = basic"]
    assert any("The confounders decide plan = senior." in note for note in result.notes)


def test_a_few_exceptions_to_a_threshold_are_enough_to_compare():
    random = np.random.default_rng(0)
    age = random.uniform(30, 90, 20_000)
    x = (age > 65) ^ (random.random(20_000) < 0.01)
    result = answer(pd.DataFrame({"z": age, "cause": x, "y": random.random(20_000) < 0.1 + 0.4 * (age > 65) + 0.2 * x}))
    assert plain.row(result, "cause = True", True, True).significant
    assert_only_the_cause_is_found(result)


def test_two_sets_of_names_give_the_least_squares_estimate():
    """With a lever that the names hardly move, overlap weights are even, and the estimate is that of least squares."""
    random = np.random.default_rng(0)
    names = pd.DataFrame(random.integers(0, 150, (3000, 2)), columns=["z_shop", "z_clerk"]).astype(str)
    cause = random.random(3000) < 0.5
    y = 10 * cause + random.normal(size=(3000, 1))[:, 0] + random.normal(size=150)[names.z_clerk.astype(int)]
    expected = np.linalg.lstsq(np.column_stack([cause, pd.get_dummies(names)]).astype(float), y)[0][0]
    assert effect_of(answer(names.assign(cause=cause, y=y)), "cause").effect == pytest.approx(expected, abs=0.01)


def test_a_number_that_acts_smoothly_spends_few_terms():
    for seed in range(5):
        controls = adjusted(shapes.table_of(shapes.small_table, np.random.default_rng(seed)))[2].controls[1]
        assert controls.groups.size + controls.size <= 25


def test_a_units_own_number_is_not_taken_for_its_name():
    random = np.random.default_rng(0)
    child = np.repeat(np.arange(300), 8)
    weight, frailty, cause = *random.normal(size=(2, 300)), random.random(300) < 0.5
    y = random.random(2400) < 0.8 * expit(weight + 1.5 * frailty)[child] + 0.2 * cause[child]
    table = pd.DataFrame({"child": child, "z0": weight[child], "z1": random.normal(size=2400), "cause": cause[child]})
    assert_only_the_cause_is_found(answer(table.assign(y=y), cluster="child"))


def test_a_timestamp_is_coded_with_its_local_day_and_hour():
    moments = pd.Series(pd.date_range("1969-12-01", periods=500, freq="437min", tz="Asia/Kolkata")).mask(
        lambda s: s.index == 7
    )
    coded, _ = encoded(
        pd.DataFrame({"z": moments, "x": np.arange(500) % 2, "y": np.arange(500) % 3 == 0}), cluster=False
    )
    ((_, day, hour),), local = (batch.covariates for batch in coded.batches.pieces()), moments.dt.tz_localize(None)
    assert np.array_equal(hour, local.dt.hour.fillna(24))
    days = (local.dt.normalize() - pd.Timestamp(0)).dt.days.dropna()
    assert np.array_equal(np.delete(day, 7).astype(int) + coded.confounders[0].clocks[0].origin, days)


def test_a_skewed_target_gives_no_false_rules_beside_many_small_groups():
    """Unlevelled, the null rule's estimate is about one standard error too high in every table."""
    estimates = []
    for seed in range(12):
        table = shapes.table_of(shapes.shops_and_clerks, np.random.default_rng(seed), amount="skewed")
        chance = expit(shapes.shops_and_clerks(np.random.default_rng(seed))[1])
        _, batch, adjustment = adjusted(table)
        values = pd.Series(adjustment.values(batch))
        residual = values - values.groupby(adjustment.strata[0].assign(batch)).transform("mean")
        estimates.append(chance @ residual / np.sqrt(chance * (1 - chance) @ residual**2))
    assert np.mean(estimates) < 0.6
