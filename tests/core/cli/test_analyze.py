import io
import json
import random
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from causal_core import InputError, discover, read_table
from causal_core.examples import whickham
from causal_core.reading import ReadOptions
from causal_core.report.saved import Analysis
from causal_core.settings import Settings
from tests.awkward import AWKWARD, awkward_table
from tests.designs import clustered
from tests.plain import mixed_table

ROLES = ["--target", "outcome", "--actionable", "smoker", "--confounders", "age_group", "--counts", "count"]
# Written by version 0.1.0. It must open, whole, in every later one.
VERSION_1 = """{"format": "causal-rules-analysis", "version": 1,
"settings": {"target": "y", "actionable": ["size", "colour", "z"],
"confounders": ["flag"], "target_value": 1, "counts": null, "cuts": {"size": [-1.5, 2, 6]}, "nominal": ["z"],
"orders": {"colour": ["red", "green", "blue"]}, "strata": "exact", "family": "ratio", "bound": "variance", "delta": 0.1,
"n_trials": 70, "min_support": 0.02, "max_length": 3, "seed": 4},
"reading": {"delimiter": "\\t", "header": true}, "graph": "z -> y"}"""


def test_analyze_prints_the_answer_in_each_format(run):
    expected = discover(whickham().frame, **whickham().choices).rules
    words = ["analyze", "w.csv", *ROLES, "--target-value", "dead"]
    assert "smoker = yes raises the chance of outcome = dead by 4.9 points" in run(*words)[1]
    pd.testing.assert_frame_equal(
        pd.read_csv(io.StringIO(run(*words, "--format", "csv")[1])), expected, check_dtype=False
    )
    printed = json.loads(run(*words, "--format", "json")[1])
    assert [row["lower"] for row in printed["rules"]] == pytest.approx(expected.lower.tolist())
    assert [row["rule"] for row in printed["findings"]] == ["smoker = yes"]
    assert [row["compared_with"] for row in printed["effects"]] == ["smoker = no"]
    run(*words, "--output", "rules.xlsx")
    sheet = pd.read_excel("rules.xlsx", "Rules", engine="calamine")
    assert sheet.rule.tolist() == expected.rule.tolist()
    assert sheet["gap, points"].tolist() == pytest.approx((100 * expected.effect).tolist())


def test_json_keeps_tiny_numbers(run):
    printed = json.loads(run("analyze", "w.csv", "--target", "outcome", "--counts", "count", "--format", "json")[1])
    expected = discover(whickham().frame, "outcome", counts="count").rules.p_value
    assert expected.min() < 1e-50
    assert [row["p_value"] for row in printed["rules"]] == pytest.approx(expected.tolist(), rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["absent.csv", *ROLES], "absent.csv"),
        (["w.csv"], "--target"),
        (["w.csv", "--target", "OUTCOM"], "Did you mean 'outcome'"),
        (["w.csv", *ROLES, "--delta", "2"], "between 0 and 1"),
        (["w.csv", *ROLES, "--output", "w.csv"], "is the data file"),
        (["w.csv", "--settings", "w.csv"], "not valid JSON"),
    ],
)
def test_bad_input_is_one_line_and_status_2(run, words, message):
    status, out, error = run("analyze", *words)
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert message in error


def assert_reproduces(run, analysis, file):
    expected = discover(read_table(file, **vars(analysis.reading)), **vars(analysis.settings)).rules
    assert len(expected)
    with open("analysis.json", "w") as saved:
        saved.write(analysis.to_json())
    names = {}
    exec(analysis.python(file).replace("print(result)", ""), names)
    pd.testing.assert_frame_equal(names["result"].rules, expected)
    for words in (shlex.split(analysis.command(file))[1:], ["analyze", file, "--settings", "analysis.json"]):
        printed = json.loads(run(*words, "--format", "json")[1])["rules"]
        assert [row["rule"] for row in printed] == expected.rule.tolist()
        assert [row["upper"] for row in printed] == pytest.approx(expected.upper.tolist())


def test_saved_settings_snippet_and_command_reproduce_a_result(run):
    mixed_table(0).to_csv("my file.tsv", sep="\t", index=False)
    analysis = Analysis.from_json(VERSION_1)
    assert json.loads(analysis.to_json())["settings"].items() >= json.loads(VERSION_1)["settings"].items()
    assert (analysis.graph, analysis.reading) == ("z -> y", ReadOptions(delimiter="\t", header=True))
    assert "--settings" not in analysis.command("my file.tsv")
    assert_reproduces(run, analysis, "my file.tsv")


@pytest.mark.parametrize("choices", [{}, {"cluster": False}, {"cluster": "x3", "weights": "w", "family": "robust"}])
def test_units_and_weights_survive_the_settings_file_snippet_and_command(run, choices):
    clustered(0, 50, 400).assign(w=range(1, 401), x3=lambda own: own.g // 2).to_csv("t.csv", index=False)
    assert_reproduces(run, Analysis(Settings(target="y", actionable=("x0", "x1"), **choices)), "t.csv")


@pytest.mark.parametrize(
    ("choices", "flags"),
    [
        ({"baseline": {"colour": "green", "size": 3}}, "--baseline colour green --baseline size 3"),
        ({"hold_others": False, "randomized": True}, "--no-hold-others --randomized"),
        ({"missing_confounders": "level", "cluster": False}, "--missing-confounders level --no-cluster"),
        ({"graph": "z -> colour -> size -> y"}, "--settings analysis.json"),
    ],
)
def test_each_choice_about_effects_has_a_flag(run, choices, flags):
    mixed_table(0).to_csv("t.csv", index=False)
    analysis = Analysis(Settings(target="y", actionable=("size", "colour"), confounders=("z",), **choices))
    assert analysis.command("t.csv").endswith(flags)
    Path("analysis.json").write_text(analysis.to_json())
    assert run(*shlex.split(analysis.command("t.csv"))[1:], "--save-settings", "again.json")[0] == 0
    again, expected = (
        discover(read_table("t.csv"), **vars(one.settings))
        for one in (Analysis.from_json(Path("again.json").read_text()), analysis)
    )
    assert replace(again.settings, baseline=analysis.settings.baseline) == analysis.settings
    pd.testing.assert_frame_equal(again.effects, expected.effects)


def test_a_graph_comes_from_a_file(run):
    Path("graph.txt").write_text("age_group -> smoker -> outcome\nage_group -> outcome", encoding="utf-8-sig")
    words = ["analyze", "w.csv", "--target", "outcome", "--actionable", "smoker", "--counts", "count"]
    assert "smoker is adjusted for age_group" in run(*words, "--graph", "graph.txt")[1]
    Path("graph.txt").write_bytes(b"\xff")
    assert "not UTF-8" in run(*words, "--graph", "graph.txt")[2]


@pytest.mark.parametrize("missing_values", [[], [-99, "b"], {"x": ["b"], "z": []}])
def test_missing_values_survive_the_settings_file_snippet_and_command(run, missing_values):
    cells = {"x": ["a", "b", "NA"] * 40, "z": [1, 2, -99, -99] * 30, "y": ["yes", "no", "no"] * 40}
    pd.DataFrame(cells).to_csv("t.csv", index=False)
    analysis = Analysis(Settings(target="y", actionable=("x", "z")), ReadOptions(missing_values=missing_values))
    assert Analysis.from_json(analysis.to_json()) == analysis
    assert "--missing-" in analysis.command("t.csv")
    assert_reproduces(run, analysis, "t.csv")


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_names_stay_text_in_snippets_and_spreadsheets(run, name):
    awkward_table(name).to_parquet("t.parquet")
    column, _, target = read_table("t.parquet").columns
    assert_reproduces(run, Analysis(Settings(target=target, actionable=(column,)), ReadOptions()), "t.parquet")
    words = ["analyze", "t.parquet", "--settings", "analysis.json"]
    run(*words, "--output", "rules.xlsx")
    cells = [cell for sheet in openpyxl.load_workbook("rules.xlsx") for row in sheet for cell in row]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)
    table = pd.read_csv(io.StringIO(run(*words, "--format", "csv")[1]), dtype=str)
    assert not table[["rule", "target_value", "explained_by"]].stack().str.match(r"\s*[=+\-@]").any()
    assert "\x1b" not in run(*words)[1]


@pytest.mark.slow
def test_a_damaged_settings_file_gives_a_result_or_an_input_error():
    chance, table = random.Random(0), mixed_table(0, rows=60)
    junk = [
        None,
        True,
        -1,
        0,
        2,
        0.5,
        1e400,
        10**400,
        "",
        "y",
        "size",
        [],
        [[]],
        [None],
        ["z", 1],
        [1e400],
        {},
        {"size": 3},
        {"size": [[1]]},
        {"z": []},
        {"y": [0.5]},
        {"colour": ["red"]},
    ]
    outcomes = []
    for _ in range(1200):
        saved = json.loads(VERSION_1)
        for _ in range(chance.randint(1, 2)):
            part = chance.choice(
                [
                    part
                    for part in (saved, *[saved.get("settings")] * 5, saved.get("reading"))
                    if part and isinstance(part, dict)
                ]
            )
            key = chance.choice([*part, "other"])
            part.pop(key, None) if chance.random() < 0.2 else part.update(
                {key: json.loads(json.dumps(chance.choice(junk)))}
            )
        text = json.dumps(saved).encode()
        if chance.random() < 0.1:
            text = text[: chance.randrange(len(text))] + chance.choice([b"", b"\xff", b"[" * 100_000])
        try:
            outcomes.append(len(discover(table, **vars(Analysis.from_json(text).settings)).notes))
        except InputError:
            outcomes.append(None)
    assert 100 < outcomes.count(None) < 1100


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with Linux's resource limits")
def test_input_past_each_limit_is_refused_under_a_cap_on_memory_and_time():
    script = """
import resource
import numpy as np, pandas as pd, pytest
from causal_core import InputError, discover, simulate
resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
random = np.random.default_rng(0)
wide = pd.DataFrame(random.integers(0, 12, (3000, 300))).add_prefix("c")
wide = wide.assign(y=wide.c0 > 5, many=np.arange(3000) % 40, big=10**9)
wide = wide.assign(most=(np.arange(3000) % 99).astype(str), site=(np.arange(3000) // 3).astype(str))
names = list(wide)[1:300]
for message, options in {
    "rules, and the limit": dict(actionable=names, max_length=6),
    "rows of results": dict(target="many", nominal=["many"], actionable=names[:100]),
    "rules × strata": dict(actionable=names[:200], confounders=["site"]),
    "sums of signs": dict(actionable=names[:20], confounders=["site"], family="four", n_trials=100_000),
    "one set": dict(actionable=names[:3], nominal=names[:3], confounders=["site"], family="four", max_length=3),
    "row weights": dict(actionable=names[:60], confounders=["site"], family="effect"),
    "terms in the risk score": dict(actionable=["c0"], confounders=names, nominal=names),
    "cut points": dict(actionable=["c0"], cuts={"c0": range(100)}),
    "rows in all": dict(actionable=["c0"], counts="big"),
    "more than 50 values": dict(target="most", actionable=["c0"]),
    "columns, and the limit": dict(actionable=range(5000)),
    "n_trials must be": dict(n_trials=10**7),
}.items():
    with pytest.raises(InputError, match=message):
        discover(wide, **{"target": "y"} | options)
with pytest.raises(InputError, match="cells"):
    simulate("fork", 10**7, noise_columns=1000)
"""
    finished = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr


@pytest.mark.parametrize(
    ("flag", "saved"), [(["--missing-values"], ["x", "y"]), (["--missing-in", "smoker"], {"smoker": ["x", "y"]})]
)
def test_missing_values_given_twice_add_up(run, flag, saved):
    roles = ["--target", "outcome", "--actionable", "smoker", "--counts", "count"]
    assert run("analyze", "w.csv", *roles, *flag, "x", *flag, "y", "--save-settings", "saved.json")[0] == 0
    assert json.loads(Path("saved.json").read_text())["reading"]["missing_values"] == saved
