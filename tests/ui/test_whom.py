import pytest

from causal_core.examples import EXAMPLES
from causal_core.report.saved import Analysis
from tests.modified import PLANTED, customers
from tests.ui.test_pages import settled, text, upload, visit, widget


def on_example(title):
    app = visit("data")
    return visit("whom", settled(widget(app.selectbox, "Example").select(title)))


def with_customers():
    app = upload(visit("data"), customers(0, 2000, extra=3, outcome="normal", confounding=0).drop(columns="truth"))
    app.session_state["workspace"].choices |= {"target": "y", "actionable": ["offer"], "confounders": []}
    app.session_state["workspace"].choices["target_value"] = None
    return visit("whom", app)


@pytest.mark.parametrize("title", EXAMPLES)
def test_every_example_has_an_answer(title):
    app = on_example(title)
    assert not app.error
    assert "Overall, " in text(app)


def test_a_table_with_no_traits_keeps_its_place_behind_the_example():
    app = with_customers()
    assert "works better where `womens = 1`" in text(app)
    assert app.session_state["workspace"].dataset.title == "table.csv"
    assert app.session_state["workspace"].analysis().segments is None
    app = settled(widget(app.multiselect, "Traits from your own table").set_value(["member", "region"]))
    assert f"better where `{PLANTED}`" in text(app)
    assert "Hillstrom" not in text(app)
    app = settled(widget(app.multiselect, "Traits to segment by").set_value([]))
    assert "Choose the traits" in app.info[0].value


def test_costs_and_the_goal_change_the_plan_and_come_back_from_a_settings_file():
    app = with_customers()
    app = settled(widget(app.multiselect, "Traits from your own table").set_value(["member", "region"]))
    assert "`offer = yes` comes out best in every segment" in text(app)
    app = settled(app.number_input[0].set_value(2.0))
    assert "give everyone is `offer = no`. Acting by segment gains more" in text(app)
    saved = app.session_state["workspace"].analysis()
    assert Analysis.from_json(saved.to_json()).segments.costs == {"offer = yes": 2}
    app = settled(app.radio[0].set_value("less"))
    assert "`offer = no` comes out best in every segment" in text(app)

    again = visit("data", with_customers())
    again = settled(again.file_uploader[1].set_value(("analysis.json", saved.to_json().encode(), "application/json")))
    assert "Acting by segment gains more" in text(visit("whom", again))


def test_a_trait_that_the_graph_calls_a_consequence_is_refused():
    app = on_example("Berkeley: gender and admission")
    app.session_state["workspace"].follow_graph = True
    app = settled(app)
    assert "is a consequence of" in app.error[0].value


def test_the_first_action_is_the_lever_of_the_strongest_finding():
    app = with_customers()
    app.session_state["workspace"].choices |= {"actionable": ["coin", "offer"], "confounders": ["member"]}
    app.session_state["workspace"].dataset.frame["coin"] = [0, 1] * 1000
    assert widget(visit("whom", visit("rules", app)).selectbox, "Action").value == "offer"


def test_the_goal_and_the_costs_do_not_pass_to_another_outcome():
    app = settled(widget(with_customers().multiselect, "Traits from your own table").set_value(["region"]))
    app = settled(settled(app.number_input[0].set_value(2.0)).radio[0].set_value("less"))
    app = settled(widget(visit("data", app).text_input, "Split the target at").set_value("1"))
    stakes = app.session_state["workspace"].analysis().segments
    assert (stakes.costs, stakes.goal) == ({}, None)
    app = visit("whom", app)
    assert (app.number_input[0].value, app.radio[0].value) == (0, "more")
