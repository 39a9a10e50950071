"""The Causal graph page keeps what a visitor chose, and can be read however large the graph is."""

from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest

from causal_core.examples import whickham


def typed(visitor):
    return visitor.page.get_by_role("textbox").input_value()


@pytest.fixture
def proteins(visitor, tmp_path):
    """Twelve columns in one long chain, which is the widest graph to draw."""
    rng = np.random.default_rng(0)
    levels = rng.normal(size=(2000, 12)).cumsum(axis=1)
    pd.DataFrame(levels).add_prefix("protein_").to_csv(tmp_path / "proteins.csv", index=False)
    return visitor.open("data").upload(tmp_path / "proteins.csv").go_to("Causal graph")


def test_questions_survive_a_change_of_column_tab_and_page(proteins):
    proteins.click("Test one independence").choose("independent of", "protein_9").choose("given", "protein_5")
    proteins.choose("Is", "protein_2")
    claim = "protein_2 is independent of protein_9 given protein_5"
    assert claim in proteins.text

    proteins.click("Learn a graph").click("Suggest a graph")
    assert claim in proteins.click("Test one independence").text
    assert "The data suggest" in proteins.click("Learn a graph").text
    assert "The data suggest" in proteins.go_to("Data").go_to("Causal graph").click("Learn a graph").text
    assert "protein_4 — protein_5" in proteins.text or "protein_4 → protein_5" in proteins.text


def test_a_large_graph_stays_readable(proteins):
    names = [f"protein_{number}" for number in range(12)]
    for arrows in (pairwise(names), combinations(names[::-1], 2)):
        proteins.type("Your graph", "\n".join(f"{cause} -> {effect}" for cause, effect in arrows))
        name = proteins.page.get_by_test_id("stGraphVizChart").locator(".node text").first
        assert name.evaluate("text => text.getScreenCTM().a * parseFloat(getComputedStyle(text).fontSize)") >= 12
    assert "More faults" in proteins.text
    assert proteins.page.get_by_test_id("stMain").locator("li:visible").count() <= 5


def test_undo_takes_back_each_step(visitor):
    mediator = "# my guess\nsmoker -> age_group -> outcome"
    visitor.open("graph").type("Your graph", mediator).click("Use the valid set")
    assert "adjusting for nothing is valid" in visitor.text
    visitor.choose("Cause", "smoker").choose("Its effects", "outcome").click("Add arrows")
    assert typed(visitor) == f"{mediator}\nsmoker -> outcome"
    assert typed(visitor.click("Undo")) == mediator and "adjusting for nothing is valid" in visitor.text
    assert typed(visitor.click("Undo")) == mediator and "age_group is a mediator" in visitor.text


def test_a_graphs_objection_and_guessed_roles_reach_the_reports_summary(visitor, tmp_path):
    def summary():
        return visitor.go_to("Rules").download("Report").decode().split("<body>")[1].split("What it rests on")[0]

    whickham().frame.to_csv(tmp_path / "women.csv", index=False)
    visitor.open("data").upload(tmp_path / "women.csv").go_to("Causal graph")
    visitor.type("Your graph", "smoker -> outcome; smoker <-> outcome; age_group -> outcome")
    assert "is not valid" in summary() and "only a guess" in summary()
