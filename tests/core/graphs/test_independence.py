import math
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from causallearn.utils.cit import CIT
from scipy import special, stats

from causal_core.errors import InputError
from causal_core.graphs import independence_test
from causal_core.graphs.contingency import ContingencyTables

METHODS = ["chi2", "g2", "fisher_z"]


def table(seed=0, rows=2000):
    """Weakly linked codes. One combination of a and b never occurs, and x lacks a level where a is 0."""
    rng = np.random.default_rng(seed)
    a, b = rng.integers(3, size=rows), rng.integers(2, size=rows)
    x = rng.integers(2 + (a > 0))
    y = np.where(rng.random(rows) < 0.05, x, rng.integers(3, size=rows))
    return pd.DataFrame({"x": x, "y": y, "a": a, "b": b * (a < 2)})


def figures(result):
    return pytest.approx((result.statistic, result.dof, result.p_value, result.rows))


@pytest.mark.parametrize(("method", "power"), [("chi2", 1), ("g2", 0)])
def test_agrees_with_scipy_summed_over_the_strata_that_occur(method, power):
    data = table()
    parts = [
        stats.chi2_contingency(pd.crosstab(part.x, part.y), correction=False, lambda_=power)
        for _, part in data.groupby(["a", "b"])
    ]
    statistic, dof = sum(part.statistic for part in parts), sum(part.dof for part in parts)
    result = independence_test(data, "x", "y", ["a", "b"], method=method)
    assert (statistic, dof, stats.chi2.sf(statistic, dof), 2000) == figures(result)


@pytest.mark.parametrize(("method", "theirs"), [("chi2", "chisq"), ("g2", "gsq"), ("fisher_z", "fisherz")])
@pytest.mark.parametrize("given", [[], ["a"], ["a", "b"]])
def test_agrees_with_causal_learn(method, theirs, given):
    for seed in range(5):
        data = table(seed)
        expected = CIT(data.to_numpy(), theirs)(0, 1, [data.columns.get_loc(name) for name in given])
        assert independence_test(data, "x", "y", given, method=method).p_value == pytest.approx(expected)


@pytest.mark.parametrize("method", METHODS)
def test_counts_equal_repeated_rows(method):
    rng = np.random.default_rng(0)
    data = table(rows=600).assign(y=rng.normal(size=600), a=rng.normal(size=600), n=rng.integers(4, size=600))
    repeated = independence_test(data.loc[data.index.repeat(data.n)], "x", "y", ["a"], method=method)
    counted = independence_test(data, "x", "y", ["a"], method=method, counts="n")
    assert (repeated.statistic, repeated.dof, repeated.p_value, repeated.rows) == figures(counted)


@pytest.mark.parametrize("dtype", ["Int64", "Float64", "str", "category", "object", "int64[pyarrow]", "datetime64[s]"])
def test_any_type_of_column_and_missing_values(dtype):
    data = table()
    holes = data.astype(dtype).mask(np.random.default_rng(0).random(data.shape) < 0.1)
    expected = independence_test(data[holes[["x", "y", "a"]].notna().all(axis=1)], "x", "y", ["a"])
    result = independence_test(holes, "x", "y", ["a"])
    assert (expected.statistic, expected.dof, expected.p_value, expected.rows) == figures(result)


def test_fisher_z_takes_two_valued_text_and_given_names():
    data = table()
    dummies = data.assign(one=data.a == 1, two=data.a == 2)[["b", "y", "one", "two"]].to_numpy(dtype=float)
    text = data.assign(b=data.b.map({0: "no", 1: "yes"}), a=data.a.map(dict(enumerate("pqr"))))
    result = independence_test(text, "b", "y", ["a"], method="fisher_z")
    assert result.p_value == pytest.approx(CIT(dummies, "fisherz")(0, 1, [2, 3]))


@pytest.mark.parametrize(
    ("method", "change", "why"),
    [
        ("chi2", {"x": lambda d: d.a}, "no degrees of freedom"),
        ("g2", {"y": 1}, "no degrees of freedom"),
        ("chi2", {"y": np.nan}, "No row"),
        ("chi2", {"x": lambda d: d.index.astype(str)}, "repeat so seldom"),
        ("fisher_z", {"x": lambda d: 0.1 * d.a + 7}, "collinear"),
        ("fisher_z", {"y": lambda d: d.x - 3 * d.a}, "collinear"),
        ("fisher_z", {"y": 0.1}, "does not vary"),
        ("fisher_z", {"y": lambda d: d.index.where(d.index < 4)}, "no degrees of freedom"),
    ],
)
def test_untestable_is_never_independent(method, change, why):
    result = independence_test(table(rows=500).assign(**change), "x", "y", ["a"], method=method)
    assert not result.testable
    assert math.isnan(result.p_value)
    assert "untestable" in result.sentence
    assert why in result.sentence


@pytest.mark.parametrize(("x", "y"), [("0001122", "0011112"), ("011", "001"), ("00111", "01234"), ("01", "01")])
def test_exact_moments_equal_those_over_all_permutations(x, y):
    x, y = np.array([*x], dtype=int), np.array([*y], dtype=int)
    statistics = [
        stats.chi2_contingency(stats.contingency.crosstab(x, order).count, correction=False).statistic
        for order in set(permutations(y))
    ]
    tables = ContingencyTables((x, 5), (y, 5), (np.zeros_like(x), 1), np.ones(len(x)))
    assert tables.pearson_mean[0] == pytest.approx(np.mean(statistics))
    assert tables.pearson_variance[0] == pytest.approx(np.var(statistics), abs=1e-9)


def test_many_given_columns_match_their_combination():
    rng = np.random.default_rng(0)
    wide = pd.DataFrame(rng.integers(10, size=(30, 40))[(group := rng.integers(30, size=2000))])
    data = pd.concat([table(), wide], axis=1).assign(group=group.astype(str))
    expected = independence_test(data, "x", "y", ["group"])
    assert (expected.statistic, expected.dof, expected.p_value, 2000) == figures(
        independence_test(data, "x", "y", range(40))
    )


@pytest.mark.parametrize("method", ["chi2", "g2"])
@pytest.mark.parametrize(("levels", "strata"), [(4, 40), (2, 150)])
def test_sparse_tables_keep_the_error_rate(method, levels, strata):
    rng = np.random.default_rng(0)
    results = []
    for _ in range(200):
        data = pd.DataFrame(rng.integers([levels, levels, strata], size=(450, 3))).astype(str)
        results.append(independence_test(data, 0, 1, [2], method=method))
    assert np.mean([stats.chi2.sf(result.statistic, result.dof) <= 0.05 for result in results]) > 0.15
    assert np.mean([result.p_value <= 0.05 for result in results]) < 0.09


def confounded(seed, *, rows, confounders, weight, effect=0.0):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(rows, confounders))
    x = rng.random(rows) < special.expit(weight * z.sum(axis=1))
    y = rng.random(rows) < special.expit(weight * z.sum(axis=1) + effect * x)
    return independence_test(pd.DataFrame(z).assign(x=x, y=y), "x", "y", range(confounders))


@pytest.mark.parametrize(("rows", "confounders", "weight"), [(100_000, 1, 1.5), (20_000, 3, 1.5), (20_000, 8, 0.4)])
def test_numeric_given_columns_leave_no_false_dependence(rows, confounders, weight):
    results = [confounded(seed, rows=rows, confounders=confounders, weight=weight) for seed in range(20)]
    assert sum(result.p_value <= 0.05 for result in results) <= 3  # 1 is expected


@pytest.mark.parametrize("confounders", [1, 3])
def test_real_dependence_shows_through_numeric_given_columns(confounders):
    result = confounded(0, rows=5000, confounders=confounders, weight=0.5, effect=1.0)
    assert result.p_value < 1e-4
    assert "quantile bins" in result.sentence


def test_numeric_tested_columns_are_cut_at_their_quartiles():
    x, noise = np.random.default_rng(0).normal(size=(2, 400))
    data = pd.DataFrame({"x": x, "y": x**2 + noise})
    result = independence_test(data, "x", "y")
    expected = stats.chi2_contingency(pd.crosstab(pd.qcut(data.x, 4), pd.qcut(data.y, 4)))
    assert (expected.statistic, 9, expected.pvalue, 400) == figures(result)
    assert "quartiles of x and y" in result.sentence


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": "yy"}, "no column 'yy'"),
        ({"y": "x"}, "'x' is named twice"),
        ({"given": ["y"]}, "'y' is named twice"),
        ({"method": "chisq"}, "method must be"),
        ({"counts": "half"}, "whole numbers"),
        ({"counts": "y"}, "holds the counts"),
        ({"y": "text", "method": "fisher_z"}, "needs numbers"),
        ({"y": "endless", "method": "fisher_z"}, "finite"),
        ({"y": "lists", "method": "fisher_z"}, "needs numbers"),
        ({"counts": "digits"}, "must hold numbers"),
    ],
)
def test_refuses_bad_input(arguments, message):
    data = table(rows=3).assign(
        half=0.5, digits="1", text=["p", "q", "r"], endless=[0, 1, np.inf], lists=[[1], [2], [3]]
    )
    with pytest.raises(InputError, match=message):
        independence_test(data, **{"x": "x", "y": "y", **arguments})


def test_the_sentence_judges_at_the_given_level():
    data = pd.DataFrame({"x": [0, 0, 1, 1], "y": [0, 1, 0, 1], "n": [30, 20, 19, 31]})  # p = 0.028
    assert independence_test(data, "x", "y", counts="n").sentence.startswith("The data contradict")
    assert independence_test(data, "x", "y", counts="n", alpha=0.01).sentence.startswith("The data do not contradict")


@pytest.mark.parametrize(
    "stored",
    [
        lambda x: x.astype(object),
        lambda x: x.astype("int64[pyarrow]"),
        lambda x: x.astype(pd.SparseDtype(int)),
        lambda x: pd.to_datetime(x, unit="D").dt.to_period("D"),
        lambda x: pd.to_timedelta(x, unit="h"),
        lambda x: pd.Categorical.from_codes(x, ["low", "middle", "high", "unused"], ordered=True),
    ],
)
def test_numbers_correlate_however_they_are_stored(stored):
    rng = np.random.default_rng(0)
    x = pd.Series(rng.integers(3, size=200))
    y = x + 3 * rng.normal(size=200)
    result = independence_test(pd.DataFrame({"x": stored(x), "y": y}), "x", "y", method="fisher_z")
    assert result.statistic == pytest.approx(math.sqrt(197) * math.atanh(stats.pearsonr(x, y).statistic))


def test_the_sign_of_a_correlation_does_not_depend_on_the_first_row():
    data = pd.DataFrame({"x": ["yes", "no"] * 10, "y": [5, 1, 6, 2] * 5})
    for rows in (data, data[::-1]):
        assert "correlation is 0.97" in independence_test(rows, "x", "y", method="fisher_z").sentence
