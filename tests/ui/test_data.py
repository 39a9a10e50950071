"""The Data page never shows one thing while the search uses another."""

import gc
import weakref

import numpy as np
import pytest

from causal_core.reading import ReadOptions
from causal_core.report.saved import Analysis
from causal_core.settings import Settings
from causal_ui.advice import for_page
from tests.browser.test_keeping import clinic
from tests.ui.test_pages import settled, text, upload, visit, widget

ORDER = "Order: pick every level, lowest first"


def space(app):
    return app.session_state["workspace"]


def change(app, kind, label, value):
    return settled(widget(getattr(app, kind), label).set_value(value))


def give(app, role, *names):
    return settled(widget(change(app, "multiselect", "Set many at once", list(names)).button, role).click())


def overview(app):
    return app.dataframe[0].value.set_index("column")


def load_settings(app, analysis):
    return settled(app.file_uploader[1].set_value(("analysis.json", analysis.to_json().encode(), "application/json")))


def test_cuts_are_used_as_typed_or_refused():
    app = upload(visit("data"), clinic())
    for typed, cuts in [("0", (0,)), ("2.5", (2.5,)), ("900, 100", (100, 900)), ("−20; 1e3", (-20, 1000))]:
        app = change(app, "text_input", "Cut points", typed)
        assert space(app).settings().cuts == {"dose": cuts}
        assert overview(app)["cut points"]["dose"] == "; ".join(map(str, cuts))
    for typed, hint in [("2,5", "as in 2.5"), ("many", "not a number"), ("9999", "inside"), ("5; 9999", "These do: 5")]:
        app = change(app, "text_input", "Cut points", typed)
        assert hint in app.warning[0].value and "In use: -20; 1000" in app.warning[0].value
        assert space(app).settings().cuts == {"dose": (-20, 1000)}
    assert not space(change(app, "text_input", "Cut points", "")).settings().cuts


def test_half_an_order_is_not_used_and_says_so():
    app = change(upload(visit("data"), clinic()), "selectbox", "Column to change", "ward")
    app = change(app, "multiselect", ORDER, ["top", "low", "mid"])
    assert overview(app)["values"]["ward"] == "top < low < mid"
    app = change(app, "multiselect", ORDER, ["top", "mid"])
    assert "not in use until you pick `low`" in app.warning[0].value
    assert not space(app).settings().orders and overview(app)["type"]["ward"] == "names"


def test_a_cut_waits_while_its_column_is_text():
    app = change(upload(visit("data"), clinic()), "text_input", "Cut points", "100")
    app = upload(app, clinic().assign(dose=["low", "high"] * 200))
    assert not app.error and "the cut points of dose" in app.info[0].value
    assert space(upload(app, clinic())).settings().cuts == {"dose": (100,)}


def test_a_saved_cut_on_text_can_be_removed():
    settings = Settings(target="outcome", actionable=("ward",), cuts={"ward": [1]})
    app = load_settings(upload(visit("data"), clinic()), Analysis(settings))
    assert "cannot be cut" in app.error[0].value
    app = change(change(app, "selectbox", "Column to change", "ward"), "text_input", "Cut points", "")
    assert not app.error


def test_correcting_the_encoding_respells_the_choices():
    table = clinic().rename(columns={"ward": "città"}).replace({"yes": "sì"})
    app = change(upload(visit("data"), table), "selectbox", "Encoding", "cp1252")
    app = change(give(app, "Confounder", "cittÃ"), "selectbox", "Target value", "sÃ¬")
    space(app).graph = "cittÃ -> outcome"
    settings = space(change(app, "selectbox", "Encoding", "utf-8")).settings()
    assert (settings.confounders, settings.target_value, settings.graph) == (("città",), "sì", "città -> outcome")


def test_a_broken_upload_blocks_neither_the_good_files_overrides_nor_its_settings():
    app = upload(upload(visit("data"), clinic()), b"PAR1 and no more", "broken.parquet")
    saved = Analysis(Settings(target="diet", actionable=("ward",)), ReadOptions(encoding="cp1252"))
    app = load_settings(app, saved)
    assert space(app).analysis() == saved
    good_files = [box for box in app.selectbox if box.label == "Header"][-1]
    assert space(settled(good_files.select("there is no header"))).dataset.frame.shape == (401, 4)


def test_missing_codes_are_shown_and_overridden_both_ways():
    age = np.where(np.arange(400) < 12, 999, 20 + np.arange(400) % 50)
    app = upload(visit("data"), clinic().assign(age=age))
    assert "age: 999 (12×)" in text(app)
    for typed, gaps in [("", 0), ("999; 69", 20)]:
        app = change(change(app, "selectbox", "In the column", "age"), "text_input", "Values that mean missing", typed)
        assert space(app).dataset.frame["age"].isna().sum() == gaps
    assert space(upload(app, clinic().assign(age=age, new=1))).dataset.frame["age"].isna().sum() == 20
    assert space(settled(widget(app.button, "Back to automatic").click())).dataset.frame["age"].isna().sum() == 12


def test_the_design_reaches_the_settings_and_stays_consistent():
    app = upload(visit("data"), clinic().assign(shop=np.arange(400) // 4, share=[0.5, 2] * 200))
    space(app).choices["baseline"] = {"ward": "mid", "diet": "b"}
    app = change(give(app, "Confounder", "ward"), "selectbox", "Repeated units", "shop")
    app = change(change(app, "selectbox", "Sampling weights", "share"), "toggle", "Assigned at random", True)
    app = change(app, "toggle", "Hold the other actionable columns fixed", False)
    app = change(app, "radio", "Rows that lack a confounder", "level")
    design = {"cluster": "shop", "weights": "share", "randomized": True, "hold_others": False}
    roles = {"target": "outcome", "target_value": "yes", "actionable": ("dose", "diet"), "confounders": ("ward",)}
    assert space(app).settings() == Settings(**roles, **design, missing_confounders="level", baseline={"diet": "b"})
    app = change(app, "selectbox", "Repeated units", "None: the rows are independent")
    assert space(app).settings().cluster is False
    other_study = space(upload(app, space(app).dataset.frame, "survey.csv")).settings()
    assert other_study.confounders == ("ward",) and not other_study.randomized


def test_repeated_units_are_shown_and_get_no_role():
    people = clinic(100).assign(nr=np.random.default_rng(1).permutation(900)[:100])
    visits = people.loc[people.index.repeat(4)].assign(dose=clinic()["dose"].to_numpy())
    app = upload(visit("data"), visits)
    assert "Found: 100 units of `nr`" in text(app) and "nr" not in space(app).settings().columns
    assert "units of" not in text(change(app, "selectbox", "Repeated units", "None: the rows are independent"))


def test_a_replaced_table_leaves_memory():
    app = change(upload(visit("data"), clinic()), "text_input", "Cut points", "100")
    old = weakref.ref(space(app).dataset.frame)
    app = settled(upload(app, clinic().drop(columns="dose")))  # Streamlit holds the last run's state
    gc.collect()
    assert old() is None


def test_a_number_is_split_only_on_request():
    app = change(upload(visit("data"), clinic()), "selectbox", "Target", "dose")
    assert "in its own units" in text(app) and "Target value" not in [box.label for box in app.selectbox]
    app = change(change(app, "text_input", "Split the target at", "1000"), "selectbox", "Target value", "> 1000")
    assert (space(app).settings().cuts, space(app).settings().target_value) == ({"dose": (1000,)}, "> 1000")
    settings = space(change(app, "text_input", "Split the target at", "")).settings()
    assert (settings.cuts, settings.target_value) == ({}, None)


def test_a_target_with_many_names_offers_them():
    app = upload(visit("data"), clinic().assign(town=[f"t{row % 80}" for row in range(400)]))
    app = change(app, "selectbox", "Target", "town")
    assert "“Target value”" in app.error[0].value
    assert not change(app, "selectbox", "Target value", "t7").error


@pytest.mark.parametrize(("graph", "words"), [("smoker -> ", "Line 1"), ("smokr -> outcome", "Did you mean 'smoker'")])
def test_a_graph_that_cannot_be_read_as_meant_gives_no_answer(graph, words):
    app = visit("data")
    space(app).graph = graph
    assert not visit("data", app).error
    assert words in visit("rules", app).error[0].value and "Causal graph page" in app.error[0].value
    assert "points" not in text(app)


def test_advice_points_to_a_control_and_leaves_names_alone():
    assert for_page("Lower it (max_length).") == "Lower it (“Rule length”, on the Rules page)."
    assert for_page("Say so (cluster=False or --no-cluster).") == "Say so (“Repeated units”, on the Data page)."
    assert for_page("No column 'Mass (weights)' or 'x (per_day)'.") == "No column 'Mass (weights)' or 'x (per_day)'."


def with_baselines(table, **baseline):
    app = upload(visit("data"), table)
    space(app).roles_are_a_guess, space(app).choices["baseline"] = False, baseline
    return app


@pytest.mark.parametrize("page", ["rules", "compare", "whom"])
def test_new_data_keep_the_baselines_that_fit_and_say_which_do_not(page):
    app = with_baselines(clinic(), ward="ward = top")
    space(app).choices["baseline"]["dose"] = space(visit("rules", app)).last_result.levers[0].levels[-1]
    space(app).segments = {"treatment": "dose", "segments": ["diet"]}
    app = visit(page, upload(visit("data", app), clinic().eval("dose = 7 * dose")))
    assert not app.error
    assert "is no longer a level of `dose`" in text(app)
    assert space(app).settings().baseline == {"ward": "ward = top"}


def test_correcting_the_encoding_respells_a_baseline():
    app = with_baselines(clinic().rename(columns={"ward": "età"}).replace({"top": "più"}), età="età = più")
    assert space(change(app, "selectbox", "Encoding", "cp1252")).settings().baseline == {"etÃ": "etÃ = piÃ¹"}
