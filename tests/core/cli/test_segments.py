import json
import shlex
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from causal_core import find_segments
from causal_core.report.saved import Analysis
from causal_core.segments.choices import SegmentChoices
from causal_core.settings import Settings
from tests.awkward import AWKWARD
from tests.modified import PLANTED, customers

WORDS = ["segments", "t.csv", "--target", "y", "--treatment", "offer", "--segments", "member", "region"]
WORDS += ["--cost", "yes", "2"]


@pytest.fixture
def table(run):
    table = customers(0, 2000, extra=3, outcome="normal", confounding=0).drop(columns="truth")
    table.to_csv("t.csv", index=False)
    return table


def test_segments_come_in_each_format(run, table):
    expected = find_segments(table, "y", "offer", ["member", "region"], costs={"yes": 2})
    assert f"works better where {PLANTED}" in run(*WORDS, "--randomized", "--rows", "rows.csv")[1]
    rows = pd.read_csv("rows.csv")
    pd.testing.assert_frame_equal(rows[table.columns], table, check_dtype=False)
    assert (rows.best_action == "offer = yes").equals((table.member == "yes") & (table.region == "north"))
    printed = json.loads(run(*WORDS, "--format", "json")[1])
    assert [row["effect"] for row in printed["findings"]] == pytest.approx(expected.findings.effect.tolist())
    assert printed["gain"] == pytest.approx(expected.gain._asdict())
    for name in ("best.csv", "best.xlsx", "best.html"):
        assert run(*WORDS, "--output", name)[0] == 0
    assert pd.read_csv("best.csv").segment.tolist() == expected.best.segment.tolist()
    assert pd.read_excel("best.xlsx", "Best actions", engine="openpyxl").gain.tolist() == pytest.approx(
        expected.best.gain.tolist()
    )
    assert "For whom does <code>offer</code> change" in Path("best.html").read_text(encoding="utf-8")


def test_settings_snippet_and_command_reproduce_segments_with_the_other_levers_held_fixed(run, table):
    settings = Settings(target="y", actionable=("offer", "urban"), confounders=("age",), baseline={"offer": "yes"})
    analysis = Analysis(settings, segments=SegmentChoices("offer", ("member", "region"), {"yes": 2.0}, "less"))
    assert Analysis.from_json(analysis.to_json()) == analysis
    Path("analysis.json").write_text(analysis.to_json())
    options = {"costs": {"yes": 2}, "goal": "less", "baseline": "yes"}
    expected = find_segments(table, "y", "offer", ["member", "region"], ["age", "urban"], **options).best.gain.tolist()
    assert any(expected)
    for rules in (True, False):
        exec(analysis.python("t.csv", rules=rules), names := {"print": str})
        assert names["found"].best.gain.tolist() == pytest.approx(expected)
        assert ("result" in names) == rules
    saved = ["t.csv", "--settings", "analysis.json"]
    for words in (shlex.split(analysis.command("t.csv", rules=False))[1:], ["segments", *saved], ["analyze", *saved]):
        printed = json.loads(run(*words, "--format", "json")[1])
        assert [row["gain"] for row in printed.get("segments", printed)["best"]] == pytest.approx(expected)
    run("analyze", *saved, "--output", "report.html")
    assert "<h2>For whom</h2>" in Path("report.html").read_text(encoding="utf-8")
    assert "segments were left out. 'region' is the target" in run("analyze", *saved, "--target", "region")[1]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (WORDS[:4], "--treatment"),
        (WORDS[:6], "at least one trait"),
        ([*WORDS, "--cost", "no", "free"], "'free' is not a number"),
        ([*WORDS, "--rows", "t.csv"], "is the data file"),
    ],
)
def test_bad_input_is_one_line_and_status_2(run, table, words, message):
    status, out, error = run(*words)
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert message in error


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_names_stay_text(run, table, name):
    table = table.replace({"north": name}).rename(columns={"member": f"{name}!", "age": "segment"})
    table.to_parquet("t.parquet")
    trait = Analysis(Settings(target="y", actionable=("offer",)), segments=SegmentChoices("offer", ("region",)))
    Path("analysis.json").write_text(trait.to_json())
    words = ["segments", "t.parquet", "--settings", "analysis.json"]
    status, out, _ = run(*words, "--rows", "rows.csv")
    assert (status, "\x1b" in out) == (0, False)
    rows = pd.read_csv("rows.csv", dtype=str)
    assert rows.new_segment.nunique() == 2
    assert not pd.Series([*rows.columns, *rows.region.dropna()]).str.match(r"\s*[=+\-@]").any()
    run(*words, "--output", "t.xlsx")
    cells = [cell for sheet in openpyxl.load_workbook("t.xlsx") for row in sheet for cell in row]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)
    run(*words, "--output", "t.html")
    assert "<" not in name or name not in Path("t.html").read_text(encoding="utf-8")
