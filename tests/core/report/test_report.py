"""What a report's summary holds, for someone who reads no further."""

import numpy as np
import pandas as pd

from causal_core import discover, find_segments
from causal_core.errors import Caution
from causal_core.examples import nsw, whickham
from causal_core.report import charts, for_whom_html, pictures
from causal_core.report.cards import cards
from causal_core.report.report import report
from tests.awkward import AWKWARD
from tests.core.report.test_sentences import counted

COINS = list("abcdefgh")


def many_causes():
    return counted(lambda **on: 0.1 + 0.08 * sum(on.values()), lambda **_: 100, **dict.fromkeys(COINS, (0, 1)))


def summary_of(page):
    return page.split('<section class="summary">')[1].split("What it rests on")


def test_many_findings_share_one_picture_and_all_follow_in_full():
    answer, rest = summary_of(discover(many_causes(), "y", COINS, counts="n").to_html())
    assert answer.count("<figure>") == 1 and answer.count("<b>+8.0</b>") == 6
    assert "46.0% against 38.0%" in answer and "All 8 follow" in answer
    assert "The other levers are held fixed" in rest and rest.count('class="card"') == 8


def test_the_summary_keeps_the_doubts_about_a_finding_and_keeps_text_as_text():
    def chance(a, b, age):
        return 0.1 + 0.1 * a + 0.1 * b + 0.4 * age

    table = counted(chance, lambda a, b, age: 4000 if a == age else 1000, a=(0, 1), b=(0, 1), age=(0, 1))
    table = table.rename(columns={"b": AWKWARD[1], "age": "<i>age"})
    result = discover(table, "y", ["a", AWKWARD[1]], counts="n")
    answer, rest = summary_of(report(result, remarks=[Caution("The graph objects."), "Read as text."]))
    assert "Sensitive to &lt;i&gt;age" in answer and "<img" not in answer
    assert "The graph objects." in answer and "The graph objects." not in rest and "Read as text." in rest


def test_the_summary_names_no_confounder_that_the_graph_set_aside():
    table = counted(lambda x, m: 0.2 + 0.3 * m, lambda x, m: 3000 if x == m else 1000, x=(0, 1), m=(0, 1))
    _, rest = summary_of(discover(table, "y", ["x"], ["m"], counts="n", graph="x -> m -> y").to_html())
    assert "similar in" not in rest and "what the causal graph calls for" in rest


def test_actions_without_segments_are_named_and_drawn():
    table = counted(lambda mail, sex: 0.1 + 0.1 * (mail != "none"), mail=("none", "a", "b"), sex=("f", "m"))
    found = find_segments(table, "y", "mail", ["sex"], counts="n", randomized=True)
    assert summary_of(found.to_html())[0].count("<b>+10.0</b>") == 2
    assert "The action is <code>mail</code>" in for_whom_html.section(found)[0]


def test_a_card_draws_its_finding_when_no_level_can_be_compared_with_the_baseline():
    last = np.repeat(["unknown", "failure", "success"], [3000, 500, 500])
    y = np.arange(4000) % 10 < np.where(last == "success", 6, 1)
    result = discover(pd.DataFrame({"last": last, "called": last != "unknown", "y": y}), "y", ["last"], ["called"])
    drawn = pictures.pictures(result, cards(result)[0])
    assert "60.0%" in drawn and "cannot be compared" not in drawn


def test_the_chart_of_a_lone_lever_says_when_its_number_is_not_the_findings():
    smoking = discover(whickham().frame, **whickham().choices)
    assert "can differ" not in charts.how_to_read(smoking)
    training = discover(nsw().frame, "earnings_1978", ["training"], ["age", "school_years"])
    assert training.effects.effect.item() not in training.rules.effect.tolist()
    assert "can differ" in charts.how_to_read(training)
