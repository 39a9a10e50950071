import numpy as np
import pandas as pd
import pytest

from causal_core.explore.guess import guess_roles
from causal_core.explore.overview import profile_columns
from tests.designs import clustered

ROWS = 600
RANDOM = np.random.default_rng(0)
SKEWED = RANDOM.lognormal(0, 0.6, ROWS)


def guess(*names, **columns):
    random = np.random.default_rng(1)
    frame = pd.DataFrame({name: random.integers(0, 2, ROWS) for name in names} | columns)
    return guess_roles(frame, profile_columns(frame))


def test_what_nobody_can_change_is_a_confounder():
    traits = ["Gender", "patient_age", "SeniorCitizen", "race", "Marital status"]
    found = guess(*traits, "Contract", "usage", "package", "Churn")
    assert (found["actionable"], found["confounders"]) == (["Contract", "usage", "package"], traits)


def test_a_table_of_traits_still_has_a_lever():
    found = guess("age", "sex", "died")
    assert (found["actionable"], found["confounders"]) == (["sex"], ["age"])


def test_a_named_treatment_is_the_lever_and_other_outcomes_are_not_adjusted_for():
    found = guess("channel", "treatment", "conversion", "visit", spend=SKEWED)
    assert (found["target"], found["actionable"], found["confounders"]) == ("visit", ["treatment"], ["channel"])
    assert guess("treat", "nodegree", re78=SKEWED)["target"] == "re78"


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("weight", (8000 * SKEWED).round(2), True),
        ("wt", SKEWED / SKEWED.mean(), True),
        ("SurveyWeight", (70 * SKEWED).round(), True),
        ("weight", RANDOM.normal(75, 14, ROWS).round(1), False),  # kilograms
        ("weight", (120 * SKEWED).round(1), False),  # chicks, in grams
        ("weight", RANDOM.normal(118, 20, ROWS).round() * 28.3495, False),  # newborns, from ounces to grams
        ("weight", (2500 * SKEWED).round(), False),  # cars, in pounds
        ("birth_weight", SKEWED / SKEWED.mean(), False),
    ],
)
def test_sampling_weights_are_told_from_body_weight(name, values, expected):
    found = guess("drug", "died", **{name: values})
    assert (found["weights"] == name) == expected == (name not in found["actionable"] + found["confounders"])


def test_the_unit_is_left_without_a_role_for_the_search_to_find():
    table = clustered(0)
    guessed = guess_roles(table, profile_columns(table), "y")
    assert guessed["actionable"] == ["x0", "x1", "x2", "x3"]
