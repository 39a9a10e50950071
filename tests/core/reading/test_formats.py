"""Workbooks, Parquet and zip archives."""

import datetime
import decimal
import io
import struct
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


def test_a_merged_block_fills_its_first_column_but_adds_no_rows():
    rows = [["site", None, "n", "m"], ["North", None, 1, 5], [None, None, 0, 0], ["South", None, 3, 7]]
    book = openpyxl.load_workbook(io.BytesIO(workbook(data=rows)))
    for cells in ("A2:B3", "A4:B5", "C4:C5", "D4:D5"):
        book.active.merge_cells(cells)
    book.active["A6"], book.active["C6"], book.active["D6"] = "West", 4, 8
    book.save(file := io.BytesIO())
    expected = {"site": ["North", "North", "South", "West"], "n": [1, 0, 3, 4], "m": [5, 0, 7, 8]}
    assert read_table(file).to_dict("list") == expected


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def test_opendocument():
    text = '<table:table-cell office:value-type="string" office:string-value="{}" {}/>'.format
    number = '<table:table-cell office:value-type="float" office:value="{}"/>'.format
    rows = [
        text("site", "") + text("n", ""),
        text("North", 'table:number-rows-spanned="2"') + number(1),
        "<table:covered-table-cell/>" + number(2.5),
        "<table:table-cell/>" + number(3),
    ]
    margin = '<table:table-cell table:number-columns-repeated="2"/>'
    body = f'<table:table-row table:number-rows-repeated="3">{margin}</table:table-row>'
    body += "".join(f"<table:table-row>{margin}{row}</table:table-row>" for row in rows)
    other = body.replace('spanned="2"', 'spanned="3"')
    tables = f'<table:table table:name="a">{other}</table:table><table:table table:name="b">{body}</table:table>'
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f"<office:spreadsheet>{tables}</office:spreadsheet>",
    }
    expected = pd.DataFrame({"site": pd.Categorical(["North", "North", None]), "n": [1, 2.5, 3]})
    pd.testing.assert_frame_equal(read_table(zipped(members), sheet="b"), expected)


def binary_workbook(rows, last_row):
    """No library writes .xlsb. Its records are a number, a length and a body, as in [MS-XLSB]."""

    def record(number, body=b""):
        return bytes([number] if number < 128 else [number % 128 + 128, number // 128]) + bytes([len(body)]) + body

    def wide(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    sheet = record(129) + record(148, struct.pack("<4I", 0, last_row, 0, len(rows[0]) - 1)) + record(145)
    for line, cells in enumerate(rows):
        sheet += record(0, struct.pack("<I", line) + bytes(13))
        for at, cell in enumerate(cells):
            place = struct.pack("<2I", at, 0)
            sheet += (
                record(6, place + wide(cell)) if isinstance(cell, str) else record(5, place + struct.pack("<d", cell))
            )
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet"
    link = f'<Relationship Id="rId1" Type="{kind}" Target="worksheets/sheet1.bin"/>'
    members = {
        "[Content_Types].xml": "<Types/>",
        "xl/_rels/workbook.bin.rels": f"<Relationships>{link}</Relationships>",
        "xl/workbook.bin": record(156, bytes(8) + wide("rId1") + wide("visits")) + record(144) + record(132),
        "xl/worksheets/sheet1.bin": sheet + record(146) + record(130),
    }
    return zipped(members)


def test_a_binary_workbook():
    rows = [["town", "dose"], ["Köln", 1.5], ["Ayr", 2]]
    reading = read_file(binary_workbook(rows, last_row=2))
    assert (reading.sheets, reading.frame.to_dict("list")) == (["visits"], {"town": ["Köln", "Ayr"], "dose": [1.5, 2]})
    with pytest.raises(InputError, match="limit"):
        read_table(binary_workbook(rows, last_row=2**30))


def test_a_readme_is_no_rival_to_a_table_named_txt():
    assert read_table(zipped({"ReadMe.txt": "About", "visits.txt": "a,b\n1,2\n"})).shape == (1, 2)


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
