"""The Learn pages, opened from links and used through their controls."""

import json
import re
from pathlib import Path
from urllib.parse import parse_qsl

import pytest
from streamlit.testing.v1 import AppTest

from causal_core import simulate
from causal_ui.places import HOME

PAGES = Path(__file__).parents[2] / "pages"
SIMPSON = {"rows": "50,000", "coin_x": "20", "coin_z": "50", "coin_y": "30", "noise": "15", "direct": "-35"}
LESSONS = {
    "structures": {
        "Side by side": ("True effect: **+34.0 points**", 3),
        "Predict": ("**Collider**", 0),
        "Within Z": ("Within Z, averaged: −11.6 points", 3),
        "Chain or fork?": ("**none**. Adjust for Z.", 2),
    },
    "experiments": {
        "One experiment": ("The thesis has 74 and 0.", 2),
        "All 24": ("**24 of the thesis's 24 experiments reproduce**", 1),
        "Power": ("the exact test needs **about", 1),
        "How many rows?": ("a rise from 20% to 30%", 1),
        "False discoveries": ("Trying 3,200 rules, the normal baseline finds some in **100%**", 1),
        "Repeated units": ("these 2,000 rows say as much as 299 independent ones", 1),
    },
    "bounds": {
        "Averages": ("Their spread is now 0.71", 1),
        "Intervals": ("covers the truth 95 times in 100", 1),
        "The p-value": ("**10.6%**", 1),
        "Two errors": ("**63.9%**", 1),
        "Many tests": ("**64.2%**", 2),
        "Random signs": ("**Trial 10:**", 2),
        "The bounds": ("from 0.19 at 1,000 rows to 0.016 at 100,000", 1),
        "Why F_e fails": ("and F_R's 5.", 1),
    },
}


def visit(page, **link):
    app = AppTest.from_string("from app import main\nmain()", default_timeout=120).run()
    app.switch_page(str(PAGES / f"{page}.py"))
    app.query_params.update(link)
    return app.run()


def text(app):
    assert not app.exception and not app.error
    return "\n".join(element.value for element in app.markdown)


def charts(app):
    return [json.loads(chart.proto.spec) for chart in app.get("plotly_chart")]


def verdicts(app):
    """Whether each chart calls its unadjusted and its adjusted interval significant."""
    return [["<b>significant" in note["text"] for note in chart["layout"]["annotations"]] for chart in charts(app)]


@pytest.mark.parametrize(("page", "lesson"), [(page, lesson) for page in LESSONS for lesson in LESSONS[page]])
def test_a_link_opens_its_lesson_and_no_other(page, lesson):
    app, (words, pictures) = visit(page, lesson=lesson), LESSONS[page][lesson]
    assert [tab.label for tab in app.tabs] == list(LESSONS[page])
    assert words in text(app)
    assert len(charts(app)) == pictures and all(chart["data"] for chart in charts(app))


def test_the_first_scene_gives_the_true_answers():
    app = visit("structures")
    assert verdicts(app) == [[True, False], [True, False], [False, True]]
    assert re.findall(r"\*\*Adjusting ([a-z ]+)", text(app)) == ["hides", "is right", "invents"]
    assert "This sample" not in text(app)


def test_a_miss_is_called_a_miss_and_the_exact_test_mends_it():
    app = visit("structures", rows="500")
    assert "missed the adjusted link" in text(app)
    app.selectbox("family").set_value("exact").run()
    assert verdicts(app)[2] == [False, True] and "missed" not in text(app)


def test_a_preset_moves_the_controls_and_they_name_the_preset():
    app = visit("structures")
    app.selectbox("preset").set_value("Simpson's paradox").run()
    assert app.slider("direct").value == -35 and "**Simpson's paradox**" in text(app)
    app.slider("noise").set_value(20).run()
    assert app.selectbox("preset").value is None and "Simpson" not in text(app)
    assert visit("structures", **SIMPSON).selectbox("preset").value == "Simpson's paradox"


def test_the_links_in_the_docs_open_their_scenes():
    links = re.findall(r"\| `/(\w+)\?(\S+)` \|", (PAGES.parent / "docs/teaching.md").read_text(encoding="utf-8"))
    expected = ["**Collider**", "Simpson's paradox", "Selection bias", "missed", "has 12 and 0", "stop helping"]
    for (page, query), words in zip(links, expected, strict=True):
        assert words in text(visit(page, **dict(parse_qsl(query))))


def test_a_fresh_sample_moves_the_intervals():
    app = visit("structures")
    before = charts(app)
    next(button for button in app.button if button.label == "Fresh sample").click().run()
    assert app.number_input("seed").value == 1 and charts(app) != before


def test_predictions_are_marked_once_revealed():
    app = visit("structures", lesson="Predict")
    assert "True effect" not in text(app)
    app.radio("guess_fork").set_value("only unadjusted")
    app.radio("guess_collider").set_value("neither way")
    app.button("reveal").click().run()
    assert text(app).count("You were right") == 1
    assert "You said: neither way" in text(app) and len(charts(app)) == 3


def test_the_very_sample_goes_to_the_rules_page(monkeypatch):
    opened = []
    monkeypatch.setattr("streamlit.switch_page", opened.append)
    app = visit("structures", rows="1,000", seed="7", noise="10")
    app.button("open_collider").click().run()
    workspace = app.session_state["workspace"]
    assert opened == [HOME / "pages" / "rules.py"] and workspace.choices["family"] == "ratio"
    assert workspace.dataset.frame.equals(simulate("collider", 1000, 7, noise=0.1))


@pytest.mark.parametrize("lesson", ["Side by side", "Within Z", "Chain or fork?"])
@pytest.mark.parametrize(
    "extreme",
    [
        {"noise": "0", "coin_x": "95", "coin_y": "95", "coin_z": "95", "direct": "100", "family": "F_e"},
        {"noise": "0", "coin_x": "5", "coin_y": "5", "coin_z": "5", "direct": "-100", "family": "F₄"},
        {"noise": "50", "family": "Exact"},
    ],
)
def test_extreme_scenes_still_have_answers(lesson, extreme):
    said = text(visit("structures", lesson=lesson, rows="50", **extreme))
    assert "True effect" in said and "nan" not in said


@pytest.mark.parametrize(("page", "lesson"), [("structures", "?"), ("experiments", ""), ("bounds", "The p-value")])
def test_nonsense_in_a_link_is_ignored(page, lesson):
    nonsense = {"rows": "-1", "noise": "nan", "coin_x": "1e99", "seed": "-4", "family": "<b>", "observed": "nan"}
    assert text(visit(page, lesson=lesson, alpha="0", structure="loop", **nonsense)) == text(visit(page, lesson=lesson))


def test_a_table_of_the_thesis_sets_up_its_experiment():
    app = visit("experiments")
    app.selectbox("table").set_value("5.13").run()
    assert "On 100,000 rows of the collider, F₄ finds the real link in **100 of 100**" in text(app)
    assert app.table[0].value.loc["Thesis, table 5.13"].tolist() == ["0.0002", "0.1369", "0", "100"]
    app.selectbox("method").set_value("normal").run()
    assert app.table[0].value.index.tolist() == ["Ours"] and app.selectbox("bound").disabled


def test_a_smaller_effect_or_more_rules_need_more_rows():
    def rows(**link):
        said = text(visit("experiments", lesson="How many rows?", **link))
        return int(re.search(r"about ([\d,]+) rows", said)[1].replace(",", ""))

    assert 3 < rows(effect="5") / rows() < 4.5
    assert 2 < rows(rules="1,000") / rows() < 3.8


@pytest.mark.parametrize(
    ("link", "words"),
    [
        ({"vary": "Trials n"}, "More trials stop helping"),
        ({"vary": "Error rate δ", "functions": "F₄"}, "Certainty is cheap"),
        ({"vary": "Minimum support"}, "Support does not move F_R"),
        ({"vary": "Minimum support", "functions": "F_e", "held_rows": "100"}, "F_e pays for the rarest rule"),
    ],
)
def test_each_setting_of_the_bounds_has_its_moral(link, words):
    app = visit("bounds", lesson="The bounds", **link)
    assert words in text(app)
    assert {"2 × Monte-Carlo error", "Sampling error", "Their sum, ε"} < {
        trace["name"] for trace in charts(app)[0]["data"]
    }


def test_adjusting_is_not_called_right_where_a_stratum_has_no_overlap():
    """In the fork without noise, Z = 1 forces X = 1 and Y = 1. Where Z = 0, X lifts Y by 50% of 60%."""
    said = text(visit("structures", noise="0", direct="50"))
    assert "Adjusting is right" not in said
    assert "True effect: **+21.0 points**  \n**Adjusting is not enough:** X never varies where Z = 1" in said
    assert "where Z = 0 alone: +30.0 points" in said
    assert "Adjusting is right" in text(visit("structures", noise="0"))


def test_a_revealed_answer_stays_while_only_the_rows_change():
    app = visit("structures", lesson="Predict").button("reveal").click().run()
    assert "True effect" in text(app.select_slider("rows").set_value(500).run())
    assert "True effect" not in text(app.slider("direct").set_value(20).run())


@pytest.mark.parametrize("base", ["40", "45"])
def test_the_rows_needed_are_steady(base):
    assert re.search(r"about 8[12]0 rows", text(visit("experiments", lesson="How many rows?", base=base)))


def test_a_simulated_number_of_rows_comes_with_its_range():
    said = text(visit("experiments", lesson="How many rows?", test="Normal baseline", effect="30"))
    rows, fewest, most = map(int, re.search(r"about (\d+) rows.* (\d+) to (\d+)\.", said).groups())
    assert fewest < rows < most


@pytest.mark.parametrize("typed", ["1000", "1,000"])
def test_a_number_in_a_link_needs_no_comma(typed):
    assert "a study of 1,000 tests" in text(visit("bounds", lesson="Many tests", tests=typed))


def test_the_formula_of_false_discoveries_says_why_the_baseline_lies_below_it():
    assert "real chance is about 0.6%, not 5%" in text(visit("experiments", lesson="False discoveries"))
