import itertools

import numpy as np
import pandas as pd
import pytest

from causal_core import discover
from causal_core.report.query import about_search
from causal_core.report.ranking import Ranking
from causal_core.report.tables import rules_table


@pytest.fixture(scope="module")
def calls():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "campaign": rng.choice([1, 3, 10, 50], 3000),
            "marital": rng.choice(["married", "single", "R&D"], 3000),
            "month": rng.choice(["mar", "may", "dec"], 3000, p=[0.3, 0.695, 0.005]),
        }
    )
    table["y"] = rng.random(3000) < 0.2 + 0.3 * (table.marital == "married") * (table.campaign > 4)
    return discover(table, "y", cuts={"campaign": [2, 4, 45]}, target_value=True)


def found(result, words):
    return Ranking.of(result).where(words=words).rows(slice(None)).rule.tolist()


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("campaign > 4", "campaign > 4"),
        ("CAMPAIGN>4", "campaign > 4"),
        ("camp <= 4", "campaign <= 4"),
        ("month = mar", "month = mar"),
        ("marital = R&D", "marital = R&D"),
        ("marital == sing", "marital = single"),
        ("month = may & campaign > 4", "campaign > 4 & month = may"),
    ],
)
def test_a_condition_finds_its_own_rule_and_then_those_that_contain_it(calls, typed, meant):
    rules = found(calls, typed)
    assert rules[0] == meant
    assert set(rules) == {rule for rule in calls.rules.rule if set(meant.split(" & ")) <= set(rule.split(" & "))}


def test_other_words_may_be_anywhere(calls):
    assert set(found(calls, "may singl")) == {"marital = single & month = may"}


def test_a_search_says_why_it_lacks_a_rule(calls):
    assert about_search(calls, "month = dec").startswith("month = dec is hidden by the minimum support of 1%")
    assert about_search(calls, "dec").startswith("Every rule that matches is hidden")
    assert "tried campaign > 2, campaign > 4, campaign > 45" in about_search(calls, "campaign > 7")
    assert about_search(calls, "month = may") == ""


def test_a_table_counts_a_rules_own_rows_and_keeps_the_values_of_long_names():
    first, second = (f"Which of these dishes do you serve at dinner? Select all that apply. - {one}" for one in "AB")
    cells = [(*cell, 10 + 7 * at) for at, cell in enumerate(itertools.product(["no", "yes"], repeat=3))]
    table = pd.DataFrame(cells, columns=[first, second, "y", "n"])
    result = discover(table, "y", counts="n", target_value="yes")
    shown = rules_table(result, result.rules).set_index(result.rules.rule)
    assert shown.rule.is_unique
    assert shown.rule.str.len().max() < 90
    assert shown.at[f"{second} = yes", "rows"] == str(table.n[table[second] == "yes"].sum())
