import io
import json
import tracemalloc

import numpy as np
import openpyxl
import pandas as pd
import pytest

from causal_core import discover, find_segments
from causal_core.examples import whickham
from causal_core.report import export
from causal_core.report.spreadsheet import Column, Sheet, write_sheets
from causal_core.report.workbook import write_workbook
from causal_core.settings import FAMILY_NAMES
from tests.modified import customers
from tests.plain import mixed_table
from tests.workloads import roles, workload


def sheets(content):
    return pd.read_excel(io.BytesIO(content), None, engine="calamine")


def test_parts_add_up_to_the_whole_table(monkeypatch):
    monkeypatch.setattr(export, "ROWS_AT_ONCE", 7)
    result = discover(mixed_table(0), "y", ["size", "colour"], ["z"])
    written = export.in_memory(export.write_csv, export.rules_in_parts(result))
    pd.testing.assert_frame_equal(pd.read_csv(io.BytesIO(written)), result.rules, check_dtype=False)
    printed = json.loads(export.in_memory(export.write_json, result))
    assert [row["rule"] for row in printed["rules"]] == result.rules.rule.tolist()
    rules = sheets(export.in_memory(write_workbook, result))["Rules"]
    assert rules.target.tolist() == [f"y = {value}" for value in result.rules.target_value]
    assert rules["gap, points"].tolist() == pytest.approx((100 * result.rules.effect).tolist(), nan_ok=True)


def test_a_result_with_no_rule_makes_whole_files():
    result = discover(whickham().frame, **whickham().choices, min_support=0.5)
    assert json.loads(export.in_memory(export.write_json, result))["rules"] == []
    assert export.in_memory(export.write_csv, export.rules_in_parts(result)).decode("utf-8-sig").startswith("rule,")
    assert sheets(export.in_memory(write_workbook, result))["Rules"].empty


@pytest.mark.parametrize("family", FAMILY_NAMES)
def test_the_workbook_is_in_points_and_explains_every_column(family):
    result = discover(whickham().frame, **whickham().choices, family=family, n_trials=50)
    book = sheets(export.in_memory(write_workbook, result))
    assert list(book) == ["Findings", "Effects", "Rules", "Notes", "Columns"]
    (effect,) = book["Effects"].to_dict("records")
    assert (effect["level"], effect["baseline"]) == ("smoker = yes", "smoker = no")
    assert effect["gap, points"] == pytest.approx(4.9, abs=0.05)
    assert effect["rate"] - effect["baseline's rate"] == pytest.approx(effect["gap, points"] / 100)
    explained = book.pop("Columns").dropna()
    assert list(zip(explained.sheet, explained.column, strict=True)) == [
        (name, title) for name in list(book)[:-1] for title in book[name]
    ]


def test_the_workbook_of_a_number_is_in_its_units_and_holds_the_segments():
    table = customers(0, 2000, extra=3, outcome="normal", confounding=0)
    result, found = discover(table, "y", ["offer"]), find_segments(table, "y", "offer", ["member", "region"])
    book = sheets(export.in_memory(write_workbook, result, found))
    assert list(book) == ["Findings", "Effects", "Segments", "Best actions", "Rules", "Notes", "Columns"]
    assert book["Findings"].gap[0] == pytest.approx(table.groupby("offer").y.mean().diff()["yes"])
    assert book["Segments"].lower[0] < 4 < book["Segments"].upper[0]


def test_any_text_and_number_come_back_as_they_went_in():
    texts = ["=1+1", "<a>&amp;", " padded ", "two\nlines\r", "\x1b[0m", "_x0041_", "né 😀", None, "x" * 40_000]
    numbers = [1e-300, -0.1, 2**53, 0, 1e21, np.nan, np.inf, 1 / 3, 7]
    write_sheets(
        [Sheet("S", [Column("text"), Column("number", format="0.0")], [[texts, numbers]])], file := io.BytesIO()
    )
    read = pd.read_excel(file, engine="calamine", dtype={"text": object})
    assert read.text.fillna("none").tolist() == [*texts[:-2], "none", "x" * 32_767]
    assert read.number.tolist() == pytest.approx([*numbers[:6], np.nan, 1 / 3, 7], nan_ok=True, rel=1e-15, abs=0)
    assert openpyxl.load_workbook(file)["S"]["B2"].number_format == "0.0"


@pytest.mark.parametrize("write", [export.write_json, write_workbook])
def test_memory_does_not_grow_with_the_rules(write, monkeypatch, tmp_path):
    monkeypatch.setattr(export, "ROWS_AT_ONCE", 200)
    table, peaks = workload(300), []
    for levers in (8, 20):
        result = discover(table, **roles(table) | {"actionable": list(table)[:levers], "max_length": 2})
        tracemalloc.start()
        with (tmp_path / "out").open("wb") as file:
            write(file, result)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 2 * peaks[0]
