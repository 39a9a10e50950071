"""Tables of exact counts, so that each number in a sentence can be worked out by hand."""

import io
import itertools
import pickle
import re
import sys

import numpy as np
import pandas as pd
import pytest

from causal_core import discover
from causal_core.examples import whickham
from causal_core.report import evidence, sentences
from causal_core.report.cards import cards
from causal_core.report.guarantee import guarantee
from causal_core.report.report import report
from causal_core.report.scale import Scale
from tests.awkward import AWKWARD, awkward_table


def counted(chance, rows=lambda **cell: 2000, **levels):
    """Each combination of the levels, with exactly its chance of y."""
    lines = []
    for values in itertools.product(*levels.values()):
        cell = dict(zip(levels, values, strict=True))
        hits = round(rows(**cell) * chance(**cell))
        lines += [cell | {"y": "yes", "n": hits}, cell | {"y": "no", "n": rows(**cell) - hits}]
    return pd.DataFrame(lines)


def said(table, *roles, **choices):
    return str(discover(table, "y", *roles, counts="n", **choices))


MAIL = counted(lambda mail, z: {"none": 0.1, "long": 0.18, "short": 0.15}[mail], mail=["none", "long", "short"], z="ab")


def test_a_finding_names_both_groups_both_rates_and_the_rows():
    result = discover(MAIL, "y", ["mail"], counts="n")
    assert [len(card.findings) for card in cards(result)] == [2]
    assert re.search(
        r"mail = short goes with a higher chance of y = yes, by 5\.0 points \(95% interval 3\.\d to 6\.\d\): "
        r"15\.0% against 10\.0% for mail = none, among 8,000 rows\.",
        str(result),
    )
    assert "10.0% against 18.0% for mail = long" in str(result.retune(baseline={"mail": "long"}))


@pytest.mark.parametrize(
    ("choices", "verb", "assumption"),
    [
        ({}, "goes with", "need not be a cause"),
        ({"confounders": ["z"]}, "raises", "assumes that nothing else drives"),
        ({"randomized": True}, "raises", "assumes that the levers were assigned at random"),
        ({"graph": "mail -> y"}, "raises", "assumes that the causal graph is right"),
        (
            {"confounders": ["z"], "graph": "mail -> y; u -> mail; u -> y; z -> y"},
            "goes with",
            "no adjustment is enough",
        ),
        ({"confounders": ["z"], "graph": "mail -> y"}, "raises", "assumes that nothing else drives"),
    ],
)
def test_raises_needs_a_reason_and_states_it(choices, verb, assumption):
    text = said(MAIL, ["mail"], **choices)
    assert f"mail = long {verb}" in text
    assert assumption in text


def test_a_correlated_lever_gives_the_number_without_the_others():
    table = counted(lambda a, b: 0.1 + 0.05 * a + 0.3 * b, lambda a, b: 8000 if a == b else 2000, a=[0, 1], b=[0, 1])
    text = said(table)
    assert "a = 1 goes with a higher chance of y = yes, by 5.0 points" in text
    assert "Without the other levers held fixed, the gap is +23.0 points" in text
    assert "held fixed" not in said(table, hold_others=False)


def test_a_combination_says_what_it_adds_and_never_that_a_helpful_lever_lowers():
    chances = {(0, 0): 0.1, (1, 0): 0.4, (0, 1): 0.3, (1, 1): 0.35}
    text = said(counted(lambda mail, old: chances[mail, old], mail=[0, 1], old=[0, 1]), randomized=True)
    assert re.search(r"is 25\.0 points (below|above) what its parts add up to", text)
    assert "+5.0 points" in text
    assert "+30.0 points" in text
    assert "lowers" not in text


@pytest.fixture(scope="module")
def pension():
    rng = np.random.default_rng(0)
    age = rng.integers(30, 90, 3000)
    return pd.DataFrame({"age": age, "retired": age > 65, "y": rng.random(3000) < 0.2 + 0.4 * (age > 65)})


def test_a_lever_that_a_confounder_decides_gets_no_number(pension):
    result = discover(pension, "y", ["retired"], ["age"])
    assert sentences.headline(result) == "The effect of retired on y = True cannot be told apart from age."
    assert "points" not in str(result)


def test_a_level_without_overlap_is_named_and_gets_no_number():
    table = counted(
        lambda help, line: 0.3 - 0.1 * (help == "yes"),
        lambda help, line: 2000 * ((help == "offline") == (line == "none")),
        help=["no", "yes", "offline"],
        line=["none", "fibre"],
    )
    assert "from help = no to help = offline cannot be told apart from line" in said(table, ["help"], ["line"])


def test_a_column_without_a_role_that_would_change_a_finding_is_named():
    table = counted(lambda a, z: 0.1 + 0.05 * a + 0.3 * z, lambda a, z: 800 if a == z else 200, a=[0, 1], z=[0, 1])
    rows = table.loc[table.index.repeat(table.n)].drop(columns="n").sample(frac=1, random_state=0)
    text = str(discover(rows, "y", ["a"]))
    assert "Adjusting for z, which has no role, would make the gap about +5.0 points" in text


def test_the_headline_counts_the_rules_that_no_finding_explains():
    result = discover(MAIL, "y", ["mail"], counts="n", target_value="yes")
    assert "unexplained" not in str(result)
    result.lists[-1].explained_by[:] = -1
    assert sentences.headline(result).endswith("Of 2 significant rules, 1 stays unexplained.")


def test_a_lever_with_an_unexplained_rule_is_unsettled_and_not_said_to_have_no_effect():
    """The two nearly always agree, so each is a significant rule, and neither is clear beside the other."""
    table = counted(lambda a, b: 0.2 + 0.04 * (a + b), lambda a, b: 1000 if a == b else 100, a=[0, 1], b=[0, 1])
    text = said(table, target_value="yes", max_length=1)
    assert "The effect of a is unsettled. The rule a = 1 is significant, and no finding explains it" in text
    assert "The strongest is a = 1: +4.0 points" in text
    assert "No clear effect of" not in text


@pytest.fixture(scope="module")
def wages():
    rng = np.random.default_rng(0)
    trained = np.repeat(rng.integers(0, 2, 150), 4)
    pay = 5000 + 2000 * trained + np.repeat(rng.normal(0, 1000, 150), 4) + rng.normal(0, 500, 600)
    return pd.DataFrame({"person_id": np.repeat(np.arange(150), 4), "trained": trained, "pay": pay.round()})


def test_a_number_keeps_its_units_and_a_split_is_named(wages):
    result, means = discover(wages, "pay", ["trained"]), wages.groupby("trained").pay.mean()
    assert f"mean of pay, by {means[1] - means[0]:,.0f} (95% interval" in str(result)
    assert (
        f"{means[1]:,.0f} against {means[0]:,.0f} for trained = 0, among 600 rows from 150 units in person_id"
        in str(result)
    )
    page = result.to_html().split("</head>")[1]
    assert "How pay is spread in both groups" in page
    assert "points" not in page
    split = discover(wages, "pay", ["trained"], cuts={"pay": [6000]})
    assert re.search(r"chance of pay > 6000.* pay is split at 6000\.$", sentences.headline(split))


def test_extreme_rows_are_mentioned_only_where_they_carry_a_finding(wages):
    rng = np.random.default_rng(0)
    x = np.arange(4000) % 2
    table = pd.DataFrame({"x": x, "y": rng.normal(0, 1, 4000) + 100 * (np.arange(4000) % 100 == 1)})
    assert "without those 40 rows" in str(discover(table, "y"))
    assert "The tallest bars are cut short" in discover(table.assign(y=table.y.clip(lower=2)), "y").to_html()
    assert "Extreme" not in str(discover(wages, "pay", ["trained"]))


def test_a_guarantee_says_where_it_is_exact_and_gives_way_to_units(wages):
    result = discover(wages, "pay", ["trained"])
    assert "approximate" in guarantee(result)[1]
    assert "150 units in person_id" in " ".join(guarantee(result))
    for family in ("exact", "ratio"):
        text = " ".join(guarantee(result.retune(family=family, n_trials=10)))
        assert "needs independent rows" in text
        assert "none of the" not in text
    assert "is exact at any sample size." in said(MAIL, ["mail"])
    binned = discover(wages.assign(id=wages.index % 2), "id", ["trained"], ["pay"], cluster=False)
    assert guarantee(binned)[1].endswith("within the strata, but those are only as good as the confounders' bins.")


def test_too_few_units_conclude_nothing(wages):
    result = discover(wages.assign(site=2 * wages.trained + wages.person_id % 2), "pay", ["trained"], cluster="site")
    assert sentences.headline(result) == "Nothing can be concluded from only 4 units in site: they are too few."


def test_a_family_without_p_values_explains_the_exact_one():
    result = discover(whickham().frame, **whickham().choices, family="ratio", n_trials=30)
    text = evidence.about_p_value(result, result.detail("smoker = yes"))
    assert "F_R has no p-value" in text
    assert "would call this rule significant: its p-value is 0.012" in text
    assert "Significant against the baseline, but in no rule that this family confirms: smoker." in str(result)


def test_a_pickled_result_prints_where_windows_redirects_the_output(monkeypatch):
    table = MAIL.rename(columns={"mail": "邮件"})
    result = pickle.loads(pickle.dumps(discover(table, "y", counts="n", family="four", n_trials=10)))
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written := io.BytesIO(), "cp1252"))
    print(result, flush=True)
    assert rb"\u90ae\u4ef6" in written.getvalue()
    assert "邮件" in result.to_html()


def test_a_report_puts_the_answer_before_the_method_and_keeps_text_as_text():
    page = report(discover(MAIL, "y", ["mail"], counts="n"), for_whom=["<p>Everyone.</p>"]).split("</head>")[1]
    parts = ["Does <code>mail</code> change", "<figure>", "18.0%", "Everyone.", "What it rests on", "Method", "<table"]
    assert sorted(parts, key=page.index) == parts
    assert not re.search("p_adjusted|target_value|min_support", page)
    assert "<img" not in discover(awkward_table(AWKWARD[1]), f"{AWKWARD[1]} y").to_html().split("</head>")[1]


@pytest.mark.parametrize(
    ("difference", "text"), [(-0.0493, "−4.9"), (0.0003, "+0.03"), (1e-6, "just above 0"), (0, "0")]
)
def test_a_difference_that_is_not_zero_never_reads_as_zero(difference, text):
    assert Scale(numeric=False, decimals=1).number(difference) == text
