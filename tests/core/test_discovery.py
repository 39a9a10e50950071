import doctest
import math
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from causal_core import InputError, discover, discovery, simulate
from causal_core.rules import tabulation
from causal_core.settings import FAMILY_NAMES
from tests import plain
from tests.plain import MIXED, mixed_table
from tests.scenarios import tic_tac_toe

COLUMNS = (
    "rule target_value adjusted length rows support overlap effect statistic "
    "null lower upper p_value p_adjusted significant explained_by"
)


def each_row(result, data, target):
    """Every row of the result, with its tables and row masks worked out the plain way."""
    rules = plain.language(data, MIXED["actionable"], MIXED["cuts"], result.settings.max_length)
    for row in result.rules.itertuples():
        strata = data.z.to_numpy() * row.adjusted
        tables = plain.tables(*rules[row.rule], (data[target] == row.target_value).to_numpy(), strata)
        yield row, tables, (*rules[row.rule], strata)


def test_the_docstring_example_runs():
    assert doctest.testmod(discovery) == (0, 3)


@pytest.mark.parametrize(("target", "max_length"), [("y", 4), ("grade", 2)])
def test_the_table_equals_the_plain_implementation(target, max_length):
    data = mixed_table(0)
    result = discover(data, target, **MIXED, max_length=max_length, min_support=0.03)
    rules = plain.language(data, MIXED["actionable"], MIXED["cuts"], max_length)
    reported = {text for text, (holds, present) in rules.items() if min(holds.sum(), (present & ~holds).sum()) >= 9}
    assert list(result.rules.columns) == COLUMNS.split()
    assert set(result.rules.rule) == reported
    assert len(result.rules) == len(reported) * data[target].nunique() * 2
    assert result.language.size == len(rules)
    for row, tables, (holds, present, _) in each_row(result, data, target):
        assert (row.rows, row.support, row.length) == (present.sum(), holds.mean(), row.rule.count("&") + 1)
        assert row.overlap == pytest.approx(sum(a + b for a, b, _, _ in plain.with_both_arms(tables)) / holds.sum())
        assert row.effect == row.statistic == pytest.approx(plain.risk_difference(tables))
        assert row.p_value == pytest.approx(plain.exact_p(tables), rel=1e-8)


def test_each_length_gets_an_equal_share_of_delta():
    data = mixed_table(1)
    roles = {"actionable": ["flag", "colour", "size"], "cuts": MIXED["cuts"], "min_support": 0}
    for target, confounders, value, copies in (
        ("y", [], None, 1),
        ("y", ["z"], 1, 1),
        ("grade", [], None, 3),
        ("grade", [], "a", 1),
    ):
        rules = discover(data, target, confounders=confounders, target_value=value, **roles).rules
        tests = rules.length.map({1: 1 + 3 + 2, 2: 6 + 8 + 12 + 1})
        assert rules.p_adjusted.to_numpy() == pytest.approx(np.minimum(rules.p_value * 2 * tests * copies, 1))


def test_f_r_follows_its_equations():
    data = mixed_table(2)
    result = discover(data, "y", **MIXED, family="ratio")
    m, log = len(data), math.log(4 / 0.05)
    rho = result.bounds[0].mcera + 2 * math.sqrt(log / (2 * 1000 * m))
    equation_2_38 = (
        2 * rho + math.sqrt(2 * (4 * m * rho + 2 * log) * log) / m + 2 * log / m + 2 * math.sqrt(log / (2 * m))
    )
    for row, tables, _ in each_row(result, data, "y"):
        assert row.statistic == pytest.approx(sum(a + d - b - c for a, b, c, d in tables) / m)
        assert row.null == pytest.approx(
            sum((a + b - c - d) * (a + c - b - d) / (a + b + c + d) for a, b, c, d in tables) / m
        )
        assert (row.upper - row.statistic, row.statistic - row.lower) == pytest.approx((equation_2_38, equation_2_38))


def test_f_4_follows_its_equations():
    data = pd.concat([mixed_table(3)] * 300, ignore_index=True)
    result = discover(data, "y", **MIXED, family="four", max_length=1, n_trials=64)
    b1, b2, b3, b4 = (bound.epsilon for bound in result.bounds)
    for row, tables, (_, _, strata) in each_row(result, data, "y"):
        a, b, c, d = np.array(tables).T / np.bincount(strata)
        share = np.sum(tables, axis=1) / np.sum(tables)
        lower = np.clip((a - b1) / (a + b + b3), 0, 1) - np.where(c + d > b4, np.clip((c + b2) / (c + d - b4), 0, 1), 1)
        upper = np.where(a + b > b3, np.clip((a + b1) / (a + b - b3), 0, 1), 1) - np.clip((c - b2) / (c + d + b4), 0, 1)
        assert (row.statistic, row.lower, row.upper) == pytest.approx(
            (plain.effect(tables), share @ lower, share @ upper)
        )


def test_the_baseline_follows_its_equations():
    data = mixed_table(4)
    for row, tables, _ in each_row(discover(data, "y", **MIXED, family="normal", delta=0.1), data, "y"):
        a, b, c, d = np.array(tables).T
        share = (a + b + c + d) / np.sum(tables)
        assert row.statistic == pytest.approx(share @ ((a + 1) / (a + b + 2) - (c + 1) / (c + d + 2)))
        assert row.upper - row.statistic == pytest.approx(
            stats.norm.ppf(0.95) / 2 * share @ ((a + b + 2) ** -0.5 + (c + d + 2) ** -0.5)
        )


def test_one_thin_stratum_gets_hoeffdings_floor_and_widens_f_e():
    data = plain.from_strata([[25_000, 25_000, 0, 0], [0, 0, 25_000, 25_000], [14, 6, 6, 14]])
    four = discover(data, "y", ["x"], ["z"], counts="n", family="four")
    row = plain.row(four, "x = 1", True, 1)
    assert row.upper - row.statistic == pytest.approx(math.sqrt((1 / 20 + 1 / 20) * math.log(2 / 0.05) / 2))
    assert not row.significant
    assert any("thin arm" in note for note in four.retune(family="effect").notes)


@pytest.mark.parametrize("family", FAMILY_NAMES)
def test_a_rule_without_overlap_is_untestable(family):
    result = discover(
        plain.from_strata([[900, 100, 0, 0], [0, 0, 100, 900]]), "y", ["x"], ["z"], counts="n", family=family
    )
    adjusted = result.rules[result.rules.adjusted]
    assert (adjusted.overlap == 0).all()
    assert adjusted[["effect", "statistic"]].isna().all(axis=None)
    assert not adjusted.significant.any()
    assert "untestable" in result.notes[-1] or "untestable" in result.notes[-2]
    assert "nothing can be tested" in str(result)


@pytest.mark.parametrize("family", FAMILY_NAMES)
def test_no_rule_passes_the_support_filter(family):
    result = discover(plain.from_strata([[1, 1, 500, 500]]), "y", ["x"], counts="n", family=family, min_support=0.1)
    assert result.rules.empty
    assert result.findings.empty
    assert "minimum support" in str(result)
    assert not any(trace.x for trace in result.plot().data)


KNOB_TURNS = [
    {"delta": 0.001},
    {"family": "ratio"},
    {"bound": "variance", "min_support": 0.1},
    {"n_trials": 1100},
    {"family": "effect", "n_trials": 70},
    {"min_support": 0.02},
    {"family": "four", "seed": 3},
    {"max_length": 2},
    {"family": "normal"},
    {"family": "exact", "delta": 0.3, "max_length": 4},
    {"delta": 0.31},
    {"min_support": 0.15},
    {"delta": 0.3, "min_support": 0.02},
]


def test_retune_returns_what_a_fresh_call_would():
    data, knobs = mixed_table(5, rows=3000), {"max_length": 3}
    result = discover(data, "y", **MIXED, **knobs)
    for turn in KNOB_TURNS:
        knobs |= turn
        result, fresh = result.retune(**turn), discover(data, "y", **MIXED, **knobs)
        pd.testing.assert_frame_equal(result.rules, fresh.rules, check_exact=True)
        pd.testing.assert_frame_equal(result.findings, fresh.findings, check_exact=True)
        assert result.notes == fresh.notes


def test_a_result_is_detached_from_its_table():
    data = mixed_table(0)
    result = discover(data, "y", **MIXED)
    expected = discover(data, "y", **MIXED, max_length=3).rules
    data.loc[:, "y"] = 1 - data.y
    pd.testing.assert_frame_equal(result.retune(max_length=3).rules, expected)


def test_only_the_seed_moves_the_signs():
    first, again, other = (
        discover(mixed_table(0), "y", **MIXED, family="ratio", seed=seed).bounds for seed in (1, 1, 2)
    )
    assert first == again != other


@pytest.mark.parametrize("family", FAMILY_NAMES)
def test_counting_in_several_passes_changes_nothing(family, monkeypatch):
    data = mixed_table(6, rows=2000)
    expected = discover(data, "y", **MIXED, max_length=3, family=family, n_trials=64).rules
    monkeypatch.setattr(tabulation, "TABLES_PER_PASS", 100)
    pd.testing.assert_frame_equal(
        discover(data, "y", **MIXED, max_length=3, family=family, n_trials=64).rules, expected
    )


def test_a_listener_hears_the_stages_and_can_stop_the_search():
    heard = []
    discover(
        mixed_table(0), "y", **MIXED, family="ratio", progress=lambda fraction, stage: heard.append((fraction, stage))
    )
    assert all(0 <= fraction <= 1 for fraction, _ in heard)
    assert {"Reading the table", "Running Monte-Carlo trials"} <= {stage for _, stage in heard}
    with pytest.raises(ZeroDivisionError):
        discover(mixed_table(0), "y", progress=lambda *_: 1 / 0)


BAD_INPUT = [
    ({"target": "W"}, "no column 'W'"),
    ({"confounders": ["z"]}, "no column 'z'"),
    ({"confounders": ["X"]}, "'X' is both actionable and a confounder"),
    ({"actionable": ["X", "Y"]}, "'Y' is both the target and actionable"),
    ({"actionable": ["X", "X"]}, "listed twice"),
    ({"actionable": []}, "at least one actionable"),
    ({"actionable": "X"}, "must be a list"),
    ({"actionable": ["same"]}, "same was set aside"),
    ({"target": "same"}, "only one value"),
    ({"target": "empty"}, "no row has a value"),
    ({"target_value": 7}, "no value 7"),
    ({"counts": "negative"}, "negative value -1"),
    ({"counts": "fraction"}, "value 0.5"),
    ({"counts": "empty"}, "missing value"),
    ({"counts": "text"}, "must hold numbers"),
    ({"cuts": {"X": ["low"]}}, "'low' of column 'X' is not a number"),
    ({"cuts": {"X": [5]}}, "rows on both sides"),
    ({"cuts": {"W": [5]}}, "no column 'W'"),
    ({"actionable": ["text"], "cuts": {"text": [1]}}, "holds names"),
    ({"actionable": ["text"], "orders": {"text": ["a"]}}, "leaves out 'b'"),
    ({"family": "best"}, "family must be one of"),
    ({"family": "effect", "min_support": 0}, "above 0"),
    *(({"delta": delta}, "between 0 and 1") for delta in (0, 1, 5e-324, -0.1, float("nan"), "0.05")),
    ({"min_support": 0.7}, "min_support"),
    ({"n_trials": 10**9}, "n_trials"),
    ({"max_length": 0}, "max_length"),
    ({"seed": -1}, "seed"),
]


@pytest.mark.parametrize(("arguments", "message"), BAD_INPUT)
def test_bad_input_names_its_cause(arguments, message):
    data = simulate("fork", 100).assign(same=1, empty=np.nan, negative=-1, fraction=0.5, text=["a", "b"] * 50)
    with pytest.raises(InputError, match=message):
        discover(data, **{"target": "Y", "actionable": ["X"]} | arguments)


def test_bad_tables_name_their_cause():
    data = simulate("fork", 100)
    for table, message in (
        (data.iloc[:0], "no rows"),
        (data.set_axis(["X", "X", "Y"], axis=1), "2 columns named 'X'"),
        ([1], "data must be"),
    ):
        with pytest.raises(InputError, match=message):
            discover(table, "Y", ["X"])
    with pytest.raises(InputError, match="call discover again"):
        discover(data, "Y").retune(target="X")


def test_tic_tac_toes_significant_rules_are_those_of_fishers_test():
    boards = tic_tac_toe()
    rules = plain.language(boards, boards.columns[:9], {}, 3)
    tests, significant = Counter(text.count("&") for text in rules), set()
    for text, (holds, _) in rules.items():
        wins, margins = boards.x_won[holds].sum(), (958, 626, holds.sum())
        tail = min(stats.hypergeom.cdf(wins, *margins), stats.hypergeom.sf(wins - 1, *margins))
        if holds.sum() >= 9.58 and 2 * tail <= 0.05 / 3 / tests[text.count("&")]:
            significant.add(text)
    found = discover(boards, "x_won", target_value=True, max_length=3).rules
    assert set(found.rule[found.significant]) == significant
