"""Workbooks, Parquet and zip archives."""

import datetime
import decimal
import io
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from causal_core.errors import InputError
from causal_core.reading import ReadOptions, open_stream, read_file, read_table, sheet_names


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


def test_what_pandas_and_spark_store_in_parquet():
    frame = pd.DataFrame(
        {
            "month": pd.PeriodIndex(["2024-02", None, "2023-12"], freq="M"),
            "band": pd.arrays.IntervalArray.from_tuples([(10, 20), None, (5, 10)]),
            "stage": pd.Categorical([10, 2, 1], ordered=True),
        }
    )
    expected = frame.assign(
        month=pd.Series(["2024-02-01", None, "2023-12-01"], dtype="datetime64[us]"),
        band=pd.Categorical(["(10.0, 20.0]", None, "(5.0, 10.0]"], ["(5.0, 10.0]", "(10.0, 20.0]"], ordered=True),
    )
    pd.testing.assert_frame_equal(read_table(frame.to_parquet()), expected)
    never = datetime.datetime(9999, 12, 31)
    pq.write_table(
        pa.table({"end": [never]}), file := io.BytesIO(), use_deprecated_int96_timestamps=True, store_schema=False
    )
    assert read_table(file)["end"].tolist() == [never]


@pytest.mark.parametrize("metadata", [b"\xff\xfe", b"{", b'{"columns": [{}]}'])
def test_damaged_pandas_metadata(metadata):
    pq.write_table(pa.table({"n": [1]}, metadata={"pandas": metadata}), file := io.BytesIO())
    with pytest.raises(InputError, match="damaged"):
        read_table(file)


def test_a_hidden_sheet_keeps_its_position_but_is_not_the_first_choice():
    book = openpyxl.load_workbook(io.BytesIO(workbook(**{name: [[name, "n"], [1, 2]] for name in "abc"})))
    book["a"].sheet_state, book.active = "hidden", 1
    book.save(file := io.BytesIO())
    assert [read_table(file, sheet=sheet).columns[0] for sheet in (None, 0, 1, 2)] == ["b", "a", "b", "c"]


def test_merged_cells_and_durations():
    waits = [datetime.timedelta(minutes=minutes) for minutes in (7, 1779, 60, 0)]
    rows = [[], [None, "Visits"], [None, "region", "wait", "n"]]
    rows += [[None, region, wait, 1] for region, wait in zip(["North", None, "South", None], waits, strict=True)]
    book = openpyxl.load_workbook(io.BytesIO(workbook(data=[*rows, [None, "West", waits[0], None]])))
    for cells in ("B2:D2", "B4:B5", "B6:B7", "F1:F9"):
        book.active.merge_cells(cells)
    book.save(file := io.BytesIO())
    frame = read_table(file)
    assert frame["region"].tolist() == ["North", "North", "South", "South", "West"]
    assert frame["wait"].tolist() == [*waits, waits[0]]


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def test_opendocument():
    cell = '<table:table-cell office:value-type="{0}" office:{1}="{2}"/>'.format
    rows = [[cell("string", "string-value", name) for name in "ab"], [cell("float", "value", n) for n in (1, 2.5)]]
    body = "".join(f"<table:table-row>{''.join(row)}</table:table-row>" for row in rows)
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f'<office:spreadsheet><table:table table:name="s">{body}</table:table></office:spreadsheet>',
    }
    assert read_table(zipped(members)).to_dict("list") == {"a": [1], "b": [2.5]}


@pytest.mark.parametrize("name", ["t.csv", "in/t.parquet", "t.xlsx"])
def test_a_zip_that_holds_one_table(tmp_path, name):
    frame = pd.DataFrame({"a": [1, 2], "b": [0.5, 1.5]})
    write = {"csv": frame.to_csv, "parquet": frame.to_parquet, "xlsx": frame.to_excel}[name.partition(".")[2]]
    write(file := io.BytesIO(), index=False)
    content = zipped({name: file.getvalue(), "README.txt": "About", f"__MACOSX/._{name}": "x"})
    (tmp_path / "t.zip").write_bytes(content)
    reading = read_file(content)
    pd.testing.assert_frame_equal(reading.frame, frame)
    pd.testing.assert_frame_equal(next(open_stream(tmp_path / "t.zip").batches(["a", "b"])), frame)
    assert "not 'README.txt'" in reading.notes[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped({"a.csv": "x\n1", "b.csv": "x\n1"}), "several tables: 'a.csv' and 'b.csv'"),
        (zipped({"photo.png": "x"}), "no table"),
        (zipped({"a.csv": "x\n1"})[:-30], "cut short"),
        (zipped({"[Content_Types].xml": "<Types/>", "word/document.xml": "<w/>"}), "cannot be read as a workbook"),
    ],
    ids=["two", "none", "cut", "document"],
)
def test_other_zips_are_refused(content, message):
    with pytest.raises(InputError, match=message):
        read_table(content)


def test_a_cover_page_is_passed_over():
    content = workbook(about=[["Visits"], ["Made in May"]], data=[["a", "b"], [1, 2]])
    assert read_table(content).to_dict("list") == {"a": [1], "b": [2]}
