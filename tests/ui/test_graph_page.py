"""What the Causal graph page says, and what its buttons do."""

import pandas as pd
import pytest

from causal_core.examples import Dataset, berkeley, nhefs, planted
from causal_core.graphs import parse_graph
from causal_core.learn.repeats import visits_table
from tests.ui.test_pages import settled, text, visit, widget


def page(dataset, graph=None, question=None, **choices):
    app = visit("graph")
    space = app.session_state["workspace"]
    space.dataset, space.graph = dataset, dataset.graph if graph is None else graph
    space.choices.update({"counts": None, "confounders": (), **dataset.choices, **choices})
    space.remembered.clear()
    if question:
        app.session_state["question"] = question
    return settled(app)


def labels(app):
    return [button.label for button in app.button]


def test_a_misspelt_mediator_is_an_error_on_both_pages():
    app = page(nhefs(), "Quit_smoking -> weight_kg -> died\nquit_smoking -> died", confounders=("weight_kg",))
    for shown in (app, visit("rules", app)):
        assert "is valid" not in text(shown)
        assert any("Did you mean 'quit_smoking'" in alert.value for alert in [*shown.error, *shown.warning])


def test_the_warning_on_a_graph_from_the_roles_survives_edits():
    app = settled(widget(page(planted(2000), "").button, "Start from what my roles assume").click())
    cause, effect = parse_graph(app.text_area[0].value)[-1]
    app = settled(widget(app.selectbox, "Cause").set_value(cause))
    app = settled(widget(app.multiselect, "Its effects").set_value([effect]))
    for label, is_drawn in (("Remove arrows", False), ("Add arrows", True)):
        app = settled(widget(app.button, label).click())
        assert ((cause, effect) in parse_graph(app.text_area[0].value)) == is_drawn
        assert "cannot confirm them" in text(app) and "check_circle" not in text(app)


FOUR = Dataset("four", pd.DataFrame([[0, 0, 0, 0], [1, 1, 1, 1]], columns=["x", "w", "z", "y"]), {})
ROLES = {"target": "y", "target_value": 1, "actionable": ("x", "w"), "confounders": ("z",)}


def test_arrows_are_offered_only_where_they_mend_the_fault():
    assert "Add them as my roles assume" not in labels(page(FOUR, "z -> x -> y; x <-> y", **ROLES))
    app = settled(widget(page(FOUR, "x -> y", **ROLES).button, "Add them as my roles assume").click())
    assert set(parse_graph(app.text_area[0].value)) == {("x", "y"), ("z", "x"), ("z", "y")}
    assert "is valid" in text(app) and "cannot confirm them" in text(app)


def test_each_lever_is_offered_its_own_set():
    app = page(FOUR, "z -> w -> x -> y <- w; z -> y", **ROLES)
    assert "separately" not in text(app) and "findings of x are adjusted for what the graph calls for" in text(app)
    assert app.dataframe[0].value.to_numpy().tolist() == [["x", "yes", "z, w", "nothing"], ["w", "yes", "z", "nothing"]]


@pytest.mark.parametrize(("delta", "linked"), [(0.05, True), (0.01, False)])
def test_every_question_is_judged_at_delta(delta, linked):
    frame = pd.DataFrame({"x": [0, 0, 1, 1], "y": [0, 1, 0, 1], "n": [30, 20, 19, 31]})  # p = 0.028
    table = Dataset("pair", frame, {"target": "y", "target_value": 1, "actionable": ("x",), "counts": "n"})
    whole, one, learn = (
        page(table, "x <- first; y <- second", question, delta=delta)
        for question in ("Test this graph", "Test one independence", "Learn a graph")
    )
    assert ("contradict 1 of" in text(whole)) == ("The data contradict the claim" in text(one)) == linked
    widget(learn.button, "Suggest a graph").click()
    learn.session_state["question"] = "Learn a graph"
    assert ("1 link" in text(settled(learn))) == linked


def test_the_tests_say_when_the_rows_are_not_independent():
    table = visits_table(visits=10, likeness=0.5, seed=0)
    roles = {"target": "outcome", "target_value": 1, "actionable": ("placebo0",)}
    assert "patient" in page(Dataset("visits", table, roles)).warning[0].value
    assert not page(Dataset("visits", table, roles), cluster=False).warning


def test_following_the_graph_is_offered_where_it_would_change_the_adjustment():
    app = visit("rules", page(berkeley()))
    app.session_state["workspace"].follow_graph = berkeley().follow_graph
    app = settled(app)
    assert "no clear effect" in text(app) and "after adjusting for `dept`" in text(app)
    app = settled(widget(app.toggle, "Adjust each lever for what the graph calls for").set_value(True))
    (finding,) = app.session_state["workspace"].last_result.found
    assert finding.effect.effect == pytest.approx(557 / 1835 - 1198 / 2691)  # the total effect is the crude one


def test_a_fault_in_the_text_is_said_once():
    assert len(page(nhefs(), "Quit_smoking -> died").error) == 1


@pytest.mark.parametrize(
    ("arrow", "is_harmless"), [("weight_kg -> quit_smoking", True), ("quit_smoking -> weight_kg", False)]
)
def test_a_missing_arrow_is_harmless_only_between_valid_confounders(arrow, is_harmless):
    graph = f"{arrow}\nsex -> quit_smoking -> died\nsex -> died\nweight_kg -> died"
    said = text(page(nhefs(), graph, confounders=("sex", "weight_kg")))
    assert "points to a missing arrow" in said
    assert ("leaves the adjustment as it is" in said) == is_harmless
