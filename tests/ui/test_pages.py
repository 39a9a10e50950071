import re

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from causal_core.examples import EXAMPLES
from causal_core.families import FAMILIES
from causal_core.report.saved import Analysis
from causal_core.settings import Settings
from causal_ui.text import code, escape
from tests.plain import mixed_table


def visit(page=None, app=None):
    """The page's own script under the app's navigation, in the same session if an app is given."""
    script = """
import runpy
from types import SimpleNamespace
import streamlit as st
from unittest.mock import patch
from app import main
from causal_ui.places import page
navigation = st.navigation
def to_page(groups, **options):
    navigation(groups, **options)
    return SimpleNamespace(run=lambda: runpy.run_path(str(page(st.session_state["page"]))))
with patch("streamlit.navigation", to_page):
    main()
"""
    app = app or AppTest.from_string(script, default_timeout=120)
    app.session_state["page"] = page or "rules"
    return settled(app)


def settled(app):
    app = app.run()
    assert not app.exception
    return app


def widget(widgets, label):
    return next(one for one in widgets if one.label == label)


def text(app):
    return " ".join(
        str(one.value) for kind in (app.markdown, app.text, app.caption, app.error, app.warning) for one in kind
    )


def upload(app, table, name="table.csv"):
    content = table if isinstance(table, bytes) else table.to_csv(index=False).encode()
    return settled(app.file_uploader[0].set_value((name, content, "text/csv")))


def test_the_first_screen_shows_the_reversal():
    app = settled(AppTest.from_string("from app import main\nmain()", default_timeout=120))
    assert "`smoker = yes` raises the chance of `outcome = dead` by 4.9 points" in text(app)
    assert "reversal" in text(app)
    assert [caption.value for caption in app.caption].count("Not in use") == 2


@pytest.mark.parametrize("title", EXAMPLES)
def test_every_example_works_on_every_page_and_in_every_family(title):
    app = visit("data")
    app = settled(widget(app.selectbox, "Example").select(title))
    assert EXAMPLES[title]().title == title
    for page in ("compare", "graph", "rules"):
        assert not visit(page, app).error
    for family in FAMILIES:
        app = settled(widget(app.selectbox, "Family").set_value(family))
        assert not app.error
        assert app.session_state["workspace"].last_result.settings.family == family


def test_choices_survive_a_page_switch_and_a_bad_one_loses_nothing():
    app = upload(visit("data"), mixed_table(0, rows=2000).drop(columns="grade").assign(n=-1))
    app = settled(widget(app.selectbox, "Counts").select("n"))
    assert "negative value" in app.error[0].value
    assert "negative value" in visit("rules", app).error[0].value
    app = settled(widget(app.select_slider, "Error rate δ").set_value(0.01))

    app = visit("data", app)
    assert "**Confounders:** `z`" in text(app)
    app = settled(widget(app.selectbox, "Counts").set_value(None))
    app = settled(widget(app.multiselect, "Set many at once").select("flag"))
    app = settled(widget(app.button, "Confounder").click())
    assert "**Actionable:** `colour`, `size` and `shape`" in text(app)
    app = visit("rules", app)
    assert "`colour = green` raises the chance of `y = 1`" in text(app)
    assert "With 99% confidence" in text(app)


def test_a_file_that_cannot_be_read_leaves_the_data_and_can_be_overridden():
    app = upload(visit("data"), b"a;b\n1.234;x\n2.345;y\n3,5;x\n4,5;y;too;many\n")
    assert app.error
    assert app.session_state["workspace"].dataset.title.startswith("Whickham")
    app = upload(app, b"x,y\n" + b"a,b\nb,a\n" * 20)
    app = settled(widget(app.selectbox, "Header").select("there is no header"))
    assert app.session_state["workspace"].dataset.frame.shape == (41, 2)


def test_a_wrong_override_costs_no_roles_and_settings_may_come_before_their_data():
    table = mixed_table(0).drop(columns="grade")
    saved = Analysis(Settings(target="shape", actionable=("flag",), delta=0.2)).to_json().encode()
    app = settled(visit("data").file_uploader[1].set_value(("analysis.json", saved, "application/json")))
    assert "Upload the file that has `shape` and `flag`" in app.info[0].value
    app = upload(app, table)
    for delimiter in ("semicolon", "comma"):
        app = settled(widget(app.selectbox, "Delimiter").select(delimiter))
    assert app.session_state["workspace"].settings() == Analysis.from_json(saved).settings


def test_the_server_refuses_more_data_than_it_may_hold(monkeypatch):
    monkeypatch.setattr("causal_ui.desks.MAX_HELD_BYTES", 1000)
    app = upload(visit("data"), mixed_table(0))
    assert "Try again in a few minutes" in app.error[0].value
    assert app.session_state["workspace"].dataset.title.startswith("Whickham")


def test_columns_can_be_cut_named_and_ordered():
    app = upload(visit("data"), mixed_table(0, rows=2000).drop(columns="grade"))
    app = settled(widget(app.selectbox, "Column to change").select("size"))
    app = settled(widget(app.text_input, "Cut points").set_value("3"))
    app = settled(widget(app.selectbox, "Column to change").select("colour"))
    app = settled(widget(app.multiselect, "Order: pick every level, lowest first").set_value(["red", "blue", "green"]))
    assert "size was cut at 3." in text(visit("rules", app))
    assert "`colour = green` raises" in text(app)
    assert "colour > blue" in set(app.session_state["workspace"].last_result.rules.rule)
    app = settled(widget(visit("data", app).selectbox, "Column to change").select("size"))
    app = visit("rules", settled(widget(app.toggle, "Treat these numbers as names").set_value(True)))
    assert "size = 7" in set(app.session_state["workspace"].last_result.rules.rule)


def test_the_graphs_verdict_follows_to_the_rules_and_one_click_mends_it():
    app = visit("graph")
    app = settled(app.text_area[0].set_value("smoker -> age_group -> outcome"))
    assert "mediator" in text(app)
    assert "mediator" in visit("rules", app).warning[0].value
    app = settled(widget(visit("graph", app).button, "Use the valid set").click())
    assert "with no adjustment" in text(visit("rules", app))
    app = settled(visit("graph", app).text_area[0].set_value("smoker -> "))
    assert "Line 1" in app.error[0].value


def test_markdown_is_escaped():
    assert re.sub(r"\\(.)|\u2060", r"\1", escape("![a](http://b) *c* $d$ _e_ :f:")) == "![a](http://b) *c* $d$ _e_ :f:"
    assert not re.search(r"(?<!\\)[\[*$_]", escape("![a](http://b) *c* $d$ _e_"))
    assert escape("age_group") == "age_group"
    assert not re.search("[<>~]=", escape("a <= 1, b >= 2, c ~= 3"))  # Streamlit would draw ≤, ≥ and ≈
    assert code("a ``b``\nc") == "``` a ``b`` c ```"


def example(name):
    app = visit("data")
    return visit("rules", settled(widget(app.selectbox, "Example").select(next(t for t in EXAMPLES if name in t))))


def test_a_cards_baseline_and_the_assumptions_change_its_sentence():
    app = example("Simulated shop")
    app = settled(widget(app.selectbox, "Baseline").select("coupon = yes"))
    assert "`coupon = no` lowers the chance of `bought_again = yes` by 11." in text(app)
    app = settled(widget(app.toggle, "Hold the other levers fixed").set_value(False))
    assert "levers held fixed" not in text(app)
    app = settled(widget(app.toggle, "Assigned at random").set_value(True))
    assert "It assumes that the levers were assigned at random" in text(app)


def test_a_finding_offers_to_adjust_for_a_column_without_a_role():
    rng = np.random.default_rng(0)
    age = rng.random(4000) < 0.5
    x = rng.random(4000) < 0.2 + 0.6 * age
    app = upload(visit("data"), pd.DataFrame({"x": x, "z": age, "y": rng.random(4000) < 0.1 + 0.1 * x + 0.4 * age}))
    app.session_state["workspace"].choices.update(target="y", actionable=["x"], confounders=[])
    app = settled(widget(visit("rules", app).button, "Adjust for z").click())
    assert "after adjusting for `z`" in text(app)
    app = settled(widget(app.button, "In detail").click())
    assert "(the E-value)" in text(app)


def test_all_the_rules_that_a_finding_explains_can_be_listed():
    app = example("Simulated shop")
    fold = next(one for one in app.toggle if "that it explains" in one.label)
    result = app.session_state["workspace"].last_result
    own = result.rules[result.rules.explained_by == result.findings.rule[0]]
    assert f"the {len(own)} rules" in fold.label
    app = settled(fold.set_value(True))
    app.session_state[f"folded_0_of_{-(-len(own) // 10)}"] = -(-len(own) // 10)
    last_page = settled(app).dataframe[0].value
    assert len(last_page) == (len(own) - 1) % 10 + 1
    assert set(last_page.rule) < set(own.rule)


def test_compare_keeps_its_rule_and_runs_whatever_the_rules_page_has_chosen():
    app = settled(widget(example("Simulated shop").selectbox, "Family").set_value("effect"))
    app = settled(widget(app.select_slider, "Minimum support").set_value(0.0))
    assert "“Minimum support”" in app.error[0].value
    app.session_state["workspace"].choices["n_trials"] = 10
    app = visit("compare", app)
    assert not app.error
    rule = widget(app.selectbox, "Rule, from the strongest").options[-1]
    app = settled(widget(app.selectbox, "Rule, from the strongest").select(rule))
    app = settled(widget(app.select_slider, "Error rate δ").set_value(0.0001))
    assert f"`{rule}` significant" in text(app)


def test_with_every_value_the_builder_and_compare_follow_the_page():
    app = visit("rules")
    app.session_state["workspace"].choices.update(target_value=None, n_trials=10)
    app = settled(widget(settled(app).selectbox, "Target value").select("alive"))
    table = app.dataframe[0].value
    assert not (table["rule"] == table["explained by"]).any()
    app.session_state["builder"] = True
    app = widget(settled(app).multiselect, "Conditions").select("smoker = yes").root
    app.session_state["builder"] = True
    app = widget(settled(app).button, "Test this rule").click().root
    app.session_state["builder"] = True
    assert "goes with a lower chance of `outcome = alive`" in text(settled(app))
    assert "outcome = alive" in visit("compare", app).get("plotly_chart")[0].proto.spec


def test_knobs_can_be_turned_one_after_another():
    app = settled(AppTest.from_string("from app import main\nmain()", default_timeout=120))
    app = settled(widget(app.select_slider, "Error rate δ").set_value(0.01))
    app = settled(widget(app.select_slider, "Minimum support").set_value(0.2))
    assert "With 99% confidence" in text(app)
    assert app.session_state["workspace"].last_result.settings.min_support == 0.2
    assert app.title[0].value == "Rules"


def test_a_card_names_no_baseline_that_its_finding_does_not_use():
    plans = np.repeat(["monthly", "yearly", "biennial"], [2000, 1000, 1000])
    table = pd.DataFrame({"plan": plans, "y": np.arange(4000) % 10 < np.where(plans == "monthly", 4, 1)})
    app = visit("rules", upload(visit("data"), table))
    assert "for all other levels" in text(app) and widget(app.selectbox, "Baseline").value is None
    app = settled(widget(app.selectbox, "Baseline").select("plan = monthly"))
    assert "for `plan = monthly`" in text(app) and "for all other levels" not in text(app)
    assert "for all other levels" in text(settled(widget(app.selectbox, "Baseline").set_value(None)))
