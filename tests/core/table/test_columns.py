import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from causal_core import discover
from causal_core.table.profile import Histogram
from tests import plain

RANDOM = np.random.default_rng(0)
ROWS = 600
Y = RANDOM.random(ROWS) < 0.4
GAPS = RANDOM.random(ROWS) < 0.1
FLAG = pd.Series(RANDOM.random(ROWS) < 0.3 + 0.3 * Y)
NUMBER = pd.Series(RANDOM.integers(0, 10, ROWS) / 10).mask(GAPS)
NAME = pd.Series(RANDOM.choice(["a", "b", "c"], ROWS)).mask(GAPS)
DAY = pd.Series(pd.Timestamp("2020-01-01") + pd.to_timedelta(RANDOM.integers(0, 1800, ROWS), unit="D")).mask(GAPS)


def rules_for(column, **options):
    return discover(pd.DataFrame({"x": column, "y": Y}), "y", target_value=True, **{"max_length": 1} | options)


def arrow(column):
    return pd.Series(pd.arrays.ArrowExtensionArray(pa.array(column, from_pandas=True)))


@pytest.mark.parametrize(
    "habit",
    [int, float, "Int8", "boolean", "category", object, "bool[pyarrow]", "float32", "Sparse[int]", str],
)
def test_any_two_valued_type_gives_the_same_numbers_in_any_role(habit):
    frame = pd.DataFrame({"x": FLAG, "y": Y, "z": GAPS})
    expected, found = (discover(table, "y", ["x"], ["z"]).rules for table in (frame, frame.astype(habit)))
    pd.testing.assert_frame_equal(found.loc[:, "adjusted":"significant"], expected.loc[:, "adjusted":"significant"])
    assert set(found.target_value) == set(frame.astype(habit).y)


@pytest.mark.parametrize(
    ("plainest", "variant"),
    [
        (NUMBER, NUMBER.astype("Float64")),
        (NUMBER, NUMBER.astype("float32")),
        (NUMBER, NUMBER.astype(object).where(~GAPS, None)),
        (NUMBER, NUMBER.astype(object).where(~GAPS, pd.NA)),
        (NUMBER, NUMBER.map(lambda number: Decimal(str(number)), na_action="ignore")),
        (NUMBER, arrow(NUMBER.map(lambda number: Decimal(str(number)), na_action="ignore"))),
        (NUMBER, arrow(NUMBER)),
        (NAME, NAME.astype(object)),
        (NAME, NAME.astype("string")),
        (NAME, arrow(NAME)),
        (NAME, arrow(NAME.astype("category"))),
        (NAME, NAME.astype(pd.CategoricalDtype(["unused", "c", "b", "a"]))),
        (DAY, DAY.astype("datetime64[s]")),
        (DAY, DAY.dt.tz_localize("Asia/Tokyo")),
        (DAY, DAY.dt.date),
        (DAY, DAY.dt.to_period("D")),
        (DAY, arrow(DAY.dt.date)),
    ],
)
def test_a_columns_type_changes_nothing(plainest, variant):
    pd.testing.assert_frame_equal(rules_for(variant).rules, rules_for(plainest).rules)


def test_any_index_and_any_names():
    frame = pd.DataFrame({"x": NAME, "w": NUMBER, "y": pd.Series(Y).mask(FLAG), "z": FLAG ^ GAPS})
    odd = frame.set_axis([0, ("a", 1), 2.5, True], axis=1).set_axis([7] * ROWS)
    found, expected = discover(odd, 2.5, [0, ("a", 1)], [True]).rules, discover(frame, "y", ["x", "w"], ["z"]).rules
    pd.testing.assert_frame_equal(found.loc[:, "adjusted":"significant"], expected.loc[:, "adjusted":"significant"])
    assert found.rule[0] == "0 = a"


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_a_value_on_a_cut_is_at_most_the_cut(dtype):
    result = rules_for(NUMBER.astype(dtype), cuts={"x": [0.3, 0.1, 0.35, 99]})
    assert plain.row(result, "x <= 0.1", False).support == (NUMBER <= 0.1).mean()
    assert plain.row(result, "x > 0.3", False).support == (NUMBER > 0.3).mean()
    assert result.notes[0] == "x was cut at 0.1, 0.3. Its other cut points split no rows."


@pytest.mark.parametrize(
    "numbers",
    [
        RANDOM.normal(50, 10, ROWS),
        RANDOM.lognormal(10, 2, ROWS),
        RANDOM.normal(0, 1e-6, ROWS),
        1.7e9 + RANDOM.random(ROWS),
        np.append(RANDOM.random(ROWS - 2), [np.inf, -np.inf]),
    ],
)
def test_cuts_are_round_and_near_the_quintiles(numbers):
    rules = rules_for(numbers).rules
    below = rules[rules.rule.str.contains("<=")]
    assert below.support.to_numpy() == pytest.approx([0.2, 0.4, 0.6, 0.8], abs=0.03)
    for rule, support in zip(below.rule, below.support, strict=True):
        cut = float(rule.split()[-1])
        assert (numbers <= cut).mean() == support
        assert cut == float(f"{cut:.{12 if numbers.min() > 1e9 else 3}g}")


def test_a_column_that_is_nearly_one_value_still_gets_a_cut():
    for sign in (1, -1):
        numbers = np.where(np.arange(ROWS) < 40, sign * np.arange(ROWS), 0)
        assert sorted(rules_for(numbers).rules.support) == [39 / ROWS, 561 / ROWS]


def test_dates_are_ordered_values():
    assert (
        rules_for(pd.date_range("2020-01-20", periods=ROWS, freq="3D")).notes[0]
        == "x was cut at 2021-01-01, 2022-01-01, 2023-01-01, 2024-01-01."
    )
    for cut in ("2021-06-30", datetime.date(2021, 6, 30)):
        assert (
            plain.row(rules_for(DAY, cuts={"x": [cut]}), "x <= 2021-06-30", False).support
            == (DAY <= "2021-06-30").mean()
        )


def test_ordered_names_and_numbers_as_names():
    by_option = rules_for(NAME, orders={"x": ["c", "a", "b"]})
    assert by_option.rules.rule.tolist() == ["x <= c", "x > c", "x <= a", "x > a"]
    assert plain.row(by_option, "x <= a", False).support == NAME.isin(["c", "a"]).mean()
    pd.testing.assert_frame_equal(
        rules_for(NAME.astype(pd.CategoricalDtype(["c", "none", "a", "b"], ordered=True))).rules, by_option.rules
    )
    assert rules_for(np.arange(ROWS) % 3 * 5.0, nominal=["x"]).rules.rule.tolist() == ["x = 0", "x = 5", "x = 10"]


def test_a_numeric_target_is_split_at_its_median_or_where_asked():
    frame = pd.DataFrame({"x": FLAG, "y": np.arange(ROWS) + 1})
    result = discover(frame, "y", family="exact")
    assert result.notes == ["The target y was split at its median, 300."]
    assert plain.row(result, "x = True", False, "> 300").effect == pytest.approx(
        (frame.y[FLAG] > 300).mean() - (frame.y[~FLAG] > 300).mean()
    )
    assert discover(frame, "y", cuts={"y": [10, 20]}).rules.target_value.unique().tolist() == [
        "<= 10",
        "> 10 and <= 20",
        "> 20",
    ]


def test_one_value_of_a_target_with_very_many():
    frame = pd.DataFrame({"x": FLAG, "y": np.where(Y, "this", np.arange(ROWS).astype(str))})
    assert discover(frame, "y", target_value="this").rules.effect.tolist() == rules_for(FLAG).rules.effect.tolist()


def test_useless_columns_are_set_aside_and_rare_levels_pooled():
    town = np.where(np.arange(ROWS) < 200, np.arange(ROWS).astype(str), RANDOM.choice(["big", "bigger"], ROWS))
    frame = pd.DataFrame(
        {"town": town, "order_id": np.arange(ROWS), "remark": [f"note {n}" for n in range(ROWS)], "same": 1, "y": Y}
    )
    result = discover(frame, "y", target_value=True)
    assert result.rules.rule.tolist() == ["town = big", "town = bigger"]
    assert result.rules.rows.tolist() == [ROWS, ROWS]
    assert [note.split()[0] for note in result.notes] == ["town:", "order_id", "remark", "same"]


def test_notes_tell_of_dropped_rows_repeated_identifiers_and_copies():
    frame = pd.DataFrame(
        {"x": FLAG, "died_on": DAY.where(Y), "patientId": np.arange(ROWS) // 10, "y": pd.Series(Y).mask(GAPS)}
    )
    notes = " ".join(discover(frame, "y", ["x", "died_on"]).notes)
    assert f"Dropped {GAPS.sum()} of the rows" in notes
    assert "60 units, told apart by patientId" in notes
    assert "died_on all but copies the target" in notes
    assert "x all but" not in notes


def test_a_histogram_of_many_values_is_the_same_for_any_split():
    numbers = np.append(np.random.default_rng(0).normal(size=300_000), [np.nan, 1e300])
    whole, parts = (
        Histogram.of(numbers, None),
        [Histogram.of(part, None) for part in np.split(numbers[::-1], [10, 50_000, 200_000])],
    )
    merged = sum(parts[1:], parts[0])
    assert np.array_equal([merged.values, merged.counts], [whole.values, whole.counts])
    assert whole.values[whole.ranks(np.array([0.1, 0.7]))] == pytest.approx(
        np.nanquantile(numbers, [0.1, 0.7]), abs=1e-3
    )


@pytest.mark.parametrize(
    ("levels", "rules"),
    [
        (["<5", "7", ">90"], {"x < 5", "x >= 5", "x <= 7", "x > 7"}),
        (["≤0.5", "2", "3+"], {"x <= 0.5", "x > 0.5", "x <= 2", "x > 2"}),
        (["none", "<5", "more"], {"x <= none", "x > none", "x <= <5", "x > <5"}),
    ],
)
def test_a_cut_at_a_detection_limit_is_said_with_one_sign(levels, rules):
    column = pd.Categorical.from_codes(np.arange(ROWS) % 3, levels, ordered=True)
    result = rules_for(column, baseline={"x": levels[0]})
    assert set(result.rules.rule) == rules
    assert result.effects.compared_with[0] in (*rules, "x = none")


def test_a_tick_box_is_set_aside_with_the_way_out():
    table = pd.DataFrame({"cat": ["Cat", None] * 20, "x": [0, 0, 1, 1] * 10, "y": [0, 1, 1, 0, 1] * 8})
    assert 'cat was set aside: it has one value beside blanks. If a blank means "no"' in str(discover(table, "y"))
