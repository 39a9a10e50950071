"""Excel, Parquet and Stata."""

import datetime
import decimal
import io

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from causal_core.errors import InputError
from causal_core.reading import ReadOptions, read_file, read_table, sheet_names


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_a_sheet_is_cleaned_like_text():
    rows = [
        [],
        [None, "Visits in May"],
        [None, "code", "dose", "day", "cured", "typed"],
        [None, "007", 1.234, datetime.date(2024, 2, 1), True, " 12"],
        [None, "010", "n/a", datetime.datetime(2024, 3, 2, 8, 30), False, 13],
        [],
        [None, "Source: the register"],
    ]
    reading = read_file(workbook(visits=rows))
    expected = {
        "code": pd.Categorical(["007", "010"]),
        "dose": [1.234, None],
        "day": pd.Series(["2024-02-01", "2024-03-02 08:30"], dtype="datetime64[us]"),
        "cured": pd.Categorical(["TRUE", "FALSE"]),
        "typed": [12, 13],
    }
    pd.testing.assert_frame_equal(reading.frame, pd.DataFrame(expected))
    assert (reading.format, reading.options.sheet, reading.options.skip_rows) == ("excel", "visits", 2)
    pd.testing.assert_frame_equal(read_file(workbook(visits=rows), options=reading.options).frame, reading.frame)


def test_the_decimal_mark_leaves_stored_numbers_alone():
    content = workbook(data=[["stored", "typed"], [1.234, "1,234"], [2.5, "2,5"]])
    for options in ({}, {"decimal": ","}):
        assert read_table(content, **options).to_dict("list") == {"stored": [1.234, 2.5], "typed": [1.234, 2.5]}


def test_choice_of_sheet():
    content = workbook(blank=[], first=[["a"], [1]], second=[["b"], [2]])
    reading = read_file(content)
    assert reading.sheets == sheet_names(content) == ["blank", "first", "second"]
    assert reading.notes == ["Read sheet 'first', and not 'blank' and 'second'."]
    for sheet in ("second", 2):
        assert read_file(content, options=ReadOptions(sheet=sheet)).frame.to_dict("list") == {"b": [2]}
    with pytest.raises(InputError, match=r"no sheet 'third'\. Its sheets are 'blank', 'first' and 'second'"):
        read_table(content, sheet="third")
    assert sheet_names(b"a,b\n1,2\n") == []


def test_parquet_keeps_its_types():
    grades = pd.Categorical(["high", "low"], ["low", "middle", "high"], ordered=True)
    table = {
        "small": pa.array([1, 2], pa.int8()),
        "gaps": [1, None],
        "single": pa.array([0.1, 0.2], pa.float32()),
        "price": [decimal.Decimal("1.10"), decimal.Decimal("2.35")],
        "flag": [True, False],
        "maybe": [True, None],
        "digits": ["1", "2"],
        "answer": ["Yes ", "yes"],
        "grade": pa.array(grades),
        "day": [datetime.date(2024, 2, 1), None],
        "nested": [[1], [2]],
    }
    pq.write_table(pa.table(table), file := io.BytesIO())
    expected = {
        "small": [1, 2],
        "gaps": [1.0, None],
        "single": pd.Series([0.1, 0.2], dtype="float32"),
        "price": [1.1, 2.35],
        "flag": [True, False],
        "maybe": pd.array([True, None], dtype="boolean"),
        "digits": pd.Categorical(["1", "2"]),
        "answer": pd.Categorical(["Yes", "Yes"]),
        "grade": grades,
        "day": pd.Series(["2024-02-01", None], dtype="datetime64[us]"),
    }
    reading = read_file(file)
    pd.testing.assert_frame_equal(reading.frame, pd.DataFrame(expected), check_exact=True)
    assert "'nested'" in reading.notes[0]


@pytest.mark.parametrize("version", [114, 118])
def test_stata_labels(version):
    frame = pd.DataFrame({"sex": [1, 2, 1], "age": [30, 99, 41], "bmi": [20.5, None, 31.0], "id": ["a", "", "c"]})
    labels = {"sex": {1: "male", 2: "female"}, "age": {99: "refused"}}
    frame.to_stata(file := io.BytesIO(), write_index=False, value_labels=labels, version=version)
    reading = read_file(file, name="survey.DTA")
    expected = {
        "sex": pd.Categorical(["male", "female", "male"]),
        "age": pd.Categorical(["30", "refused", "41"]),
        "bmi": [20.5, None, 31.0],
        "id": pd.Categorical(["a", None, "c"]),
    }
    pd.testing.assert_frame_equal(reading.frame, pd.DataFrame(expected))
    assert "'age' is read as text" in reading.notes[0]


def test_a_cover_page_is_passed_over():
    content = workbook(about=[["Visits"], ["Made in May"]], data=[["a", "b"], [1, 2]])
    assert read_table(content).to_dict("list") == {"a": [1], "b": [2]}
