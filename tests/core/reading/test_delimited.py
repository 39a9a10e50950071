"""However a table is saved as text, it reads the same, or the message says what is wrong."""

import csv
import gzip
import io
import re
import subprocess
import sys

import pandas as pd
import pytest

from causal_core import discover
from causal_core.errors import InputError
from causal_core.reading import ReadOptions, delimited, read_file, read_table

CLEAN = {
    "town": ["Köln", "Zürich, Altstadt", "Besançon", "Köln"],
    "code": ["007", "010", "120", "033"],
    "visits": [3, 0, 12, 7],
    "weight": [70.5, 81.25, 66.0, -2.5],
}


def saved(**dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows([list(CLEAN), *zip(*CLEAN.values(), strict=True)])
    return text.getvalue()


TEXT = saved()
HEADER, *LINES = TEXT.splitlines(keepends=True)
BODY = "".join(LINES)

SAME_TABLE = {
    "plain": TEXT,
    "semicolons": saved(delimiter=";"),
    "tabs": saved(delimiter="\t"),
    "pipes": saved(delimiter="|"),
    "spaces": saved(delimiter=" ", quoting=csv.QUOTE_NONNUMERIC),
    "decimal commas": saved(delimiter=";").replace(".", ","),
    "all quoted": saved(quoting=csv.QUOTE_ALL),
    "space after the delimiter": saved(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "declared delimiter": "sep=;\n" + saved(delimiter=";"),
    "CRLF": saved(lineterminator="\r\n"),
    "CR": saved(lineterminator="\r"),
    "mixed line ends": TEXT.replace("\n", "\r\n", 2),
    "no last line end": TEXT.rstrip(),
    "title": "Visits in May\n\n" + TEXT,
    "padded title": ",,,\nVisits in May,,,\n" + TEXT,
    "title with a comma": "Visits, by town\n" + TEXT,
    "title in cells": "Export,01.03.2024,,\n" + TEXT,
    "title in every cell": "Export,Clinic,01.03.2024,Visits\n" + TEXT,
    "R's row names": HEADER + "".join(f'"{row}",{line}' for row, line in enumerate(LINES, 1)),
    "export details": "Exported:,2024-05-01\nBy:,clinic\n\n" + TEXT,
    "group names": "place,,measures,\n" + TEXT,
    "units": HEADER + ",,per year,kg\n" + BODY,
    "dashes for units": HEADER + ",,-,-\n" + BODY,
    "full-width digits": TEXT.replace("81.25", "８１．２５"),
    "notes": TEXT + "\nSource: the register\n* provisional\n",
    "padded notes": TEXT + "Source: the register,,,\n",
    "totals": TEXT + "Total,,22,215.25\n",
    "repeated header": HEADER + LINES[0] + HEADER + "".join(LINES[1:]),
    "empty rows": HEADER + LINES[0] + "\n   \n,,,\n" + "".join(LINES[1:]) + ",,,\n\n",
    "empty columns": "".join(f",{line},,\n" for line in TEXT.splitlines()),
    "delimiters that trail the rows only": HEADER + BODY.replace("\n", ",\n"),
    "stray spaces": TEXT.replace("Köln,", " Köln\xa0,", 1).replace(",12,", ", 12 ,").replace("visits", "visits "),
    "letter case": "köln".join(TEXT.rsplit("Köln", 1)),
    "accents as separate characters": TEXT.replace("ö", "o\u0308"),
}


@pytest.mark.parametrize("text", SAME_TABLE.values(), ids=SAME_TABLE)
def test_every_habit_gives_the_clean_table(text):
    reading = read_file(text.encode())
    assert reading.frame.to_dict("list") == CLEAN
    assert list(map(str, reading.frame.dtypes)) == ["category", "category", "int64", "float64"]
    pd.testing.assert_frame_equal(read_file(text.encode(), options=reading.options).frame, reading.frame)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_encodings(encoding, pack):
    assert read_table(pack(TEXT.encode(encoding))).to_dict("list") == CLEAN


@pytest.mark.parametrize("word", ["Età", "µg/m³", "naïve", "sì", "Größe", "año", "T(°C)", "£", "Tromsø", "don’t"])
def test_western_words_in_a_name_a_cell_or_a_late_cell(word):
    assert list(read_table(f"{word};n\n1;2\n3;4\n".encode("cp1252"))) == [word, "n"]
    for before in ("", f"{word},1\n" * 300, "somewhere,1\n" * 100_000):
        assert read_table(f"place,n\n{before}{word},2\n".encode("cp1252"))["place"].iloc[-1] == word


NAMES = {
    "cp1251": "Возраст;Город;Доход",
    "koi8-r": "возраст;город;месячный доход",
    "cp1253": "Ηλικία;Πόλη;Εισόδημα",
    "cp1250": "Věk;Příjem domácnosti;Počet členů;Nejvyšší vzdělání;Průměrná známka;Úřad;Každý rok",
    "cp1254": "Yaş;İlçe;Gelir",
    "cp1255": "גיל;עיר מגורים;הכנסה",
    "cp1256": "العمر;المدينة;الدخل",
    "cp874": "อายุ;จังหวัด;รายได้",
    "cp932": "年齢;性別;都道府県;購入の有無;アンケート①",
    "gbk": "年龄;城市;家庭收入",
    "cp950": "年齡;城市;家庭收入",
    "cp949": "나이;지역;가구 소득",
    "cp1252": "Âge;Région;Décès à l’hôpital;Coût (€);Température (°C);Reçu",
}


@pytest.mark.parametrize("encoding", NAMES)
@pytest.mark.parametrize("rows", [2, 3000])
def test_the_names_alone_show_the_code_page(encoding, rows):
    names = NAMES[encoding].split(";")
    frame = pd.DataFrame({name: [row * 37 % 901 + at for row in range(rows)] for at, name in enumerate(names)})
    reading = read_file(frame.to_csv(sep=";", index=False).encode(encoding))
    pd.testing.assert_frame_equal(reading.frame, frame)
    assert names[0] in reading.notes[0]


@pytest.mark.parametrize(("word", "encoding"), [("Омск", "cp1251"), ("Dvořák", "cp1250"), ("東京", "shift_jis")])
@pytest.mark.parametrize("rows_before", [0, 10_000])
def test_one_word_is_too_little_so_the_note_shows_the_guess(word, encoding, rows_before):
    content = ("place,n\n" + "somewhere,1\n" * rows_before + f"{word},2\n").encode(encoding)
    reading = read_file(content)
    guess = re.escape(reading.frame["place"].iloc[-1])
    assert re.search(f"is a guess.*{guess}.*Do letters look wrong.*{encoding}", reading.notes[0])
    assert read_table(content, encoding=encoding)["place"].iloc[-1] == word


@pytest.mark.parametrize("shift", range(-3, 2))
def test_the_first_accent_may_lie_where_the_search_for_it_ends(monkeypatch, shift):
    text = "place,n\n" + "somewhere,1\n" * 50 + "Köln,2\n"
    monkeypatch.setattr(delimited, "ENCODING_BYTES", text.index("ö") + 1 + shift)
    assert read_table(text.encode())["place"].iloc[-1] == "Köln"


def test_every_index_that_pandas_left_behind_is_text():
    frame = read_table(b",Unnamed: 0.1,Unnamed: 0,n\n0,0,0,5\n1,1,1,6\n2,2,2,5\n")
    assert list(map(str, frame.dtypes)) == ["str", "str", "str", "int64"]


def test_sources(tmp_path):
    path = tmp_path / "export.xls"  # text, whatever the name says
    path.write_bytes(TEXT.encode())
    upload = io.BytesIO(TEXT.encode())
    with path.open("rb") as file:
        for source in (path, str(path), file, upload, upload):
            assert read_table(source).to_dict("list") == CLEAN


def test_the_frame_can_be_edited():
    frame = read_table(TEXT.encode())
    frame.loc[0, ["visits", "weight", "town"]] = [1, 2.0, "Besançon"]
    assert frame.iloc[0].tolist() == ["Besançon", "007", 1, 2.0]


def test_what_was_skipped_is_told():
    reading = read_file(b"Visits in May\n\na;b;c\n1,5;2;x\n3;4;y\n\nSource: the register\n")
    assert reading.format == "delimited"
    assert reading.options == ReadOptions(encoding="utf-8", delimiter=";", decimal=",", header=True, skip_rows=2)
    assert "1 line above the table: 'Visits in May'" in reading.notes[0]
    assert "from line 7: 'Source: the register'" in reading.notes[-1]


def test_quotes():
    frame = read_table(b'size,remark\n5" disk,"two\nlines"\nlarge,"a ""b"" c"\n')
    assert frame.to_dict("list") == {"size": ['5" disk', "large"], "remark": ["two\nlines", 'a "b" c']}
    assert read_table(b'n,remark\n1,"a \\"b, c\\" d"\n')["remark"][0] == 'a "b, c" d'


def test_names_are_made_unique():
    reading = read_file(b"a,a,a (2),,b\n1,2,3,4,\n5,6,7,8,\n")
    assert list(reading.frame) == ["a", "a (3)", "a (2)", "column 4", "b"]
    assert reading.notes == ["Renamed columns that repeat a name: 'a (3)'."]


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("x,o,win\no,o,loss\nx,x,win\nx,o,loss\n", ["column 1", "column 2", "column 3"], 4),
        ("1.5,2\n3,4\n", ["column 1", "column 2"], 2),
        ("5.1,setosa\n4.9,setosa\n", ["column 1", "column 2"], 2),
        ("country,2019,2020\nChad,5,6\nPeru,7,8\n", ["country", "2019", "2020"], 2),
        ("0,1,2\n1.5,2.5,3.5\n4,5,6\n", ["0", "1", "2"], 2),
        ("0,1,2\n1,1,0\n0,0,1\n", ["0", "1", "2"], 2),
        ("Apple,Pear\nApple,\n,Pear\nApple,Pear\n", ["Apple", "Pear"], 3),
        (",name\n0,Ann\n1,Bo\n", ["column 1", "name"], 2),
        ("a b\nr1 1 2\nr2 3 4\n", ["column 1", "a", "b"], 2),
        ("Export,May,\na,b,c\n" + "x,y,z\ny,x,z\n" * 6, ["a", "b", "c"], 12),
        (
            "id,Alone?,Pets?,\n,Response,Cat,Dog\n1,no,Cat,\n2,no,,Dog\n",
            ["id", "Alone?", "Pets? - Cat", "Pets? - Dog"],
            2,
        ),
        ("id,Pets?,,,,\n,a,b,c,d,e\n1,a,b,c,d,e\n2,a,b,c,d,e\n", ["id", *(f"Pets? - {pet}" for pet in "abcde")], 2),
        ("id,Alone?\n,Response\n1,no\n2,yes\n", ["id", "Alone?"], 2),
        (",old,,new,\nid,n,%,n,%\n1,2,3,4,5\n2,3,4,5,6\n", ["id", "old - n", "old - %", "new - n", "new - %"], 2),
        ("Alone?,Pets?,\nResponse,Cat,Dog\nno,Cat,\nyes,,Dog\n", ["Alone?", "Pets? - Cat", "Pets? - Dog"], 2),
        ("old,old,new\nn,%,n\n1,2,3\n2,3,4\n", ["old - n", "old - %", "new - n"], 2),
        (",old,old,new\n,n,%,n\n0,1,2,3\n1,2,3,4\n", ["column 1", "old - n", "old - %", "new - n"], 2),
        ("Ward,North,Draft\n\nsex,age,fell\nf,71,no\nm,80,yes\n", ["sex", "age", "fell"], 2),
        ('"height\nat rest",weight,n\ncm,kg,\n170,71,1\n180,80,2\n', ["height at rest", "weight", "n"], 2),
        ("name,score,\nAnn,,absent\nBo,2,\nCy,3,\n", ["name", "score", "column 3"], 3),
        ("Visits,,\n,a,b\n0,1,2\n1,3,4\n", ["column 1", "a", "b"], 2),
        ("city\nNew York\nSan Jose\n", ["city"], 2),
        ("home town\nNew York\nParis\n", ["home town"], 2),
    ],
)
def test_header_or_data(text, names, rows):
    reading = read_file(text.encode())
    assert (list(reading.frame), len(reading.frame)) == (names, rows)
    pd.testing.assert_frame_equal(read_file(text.encode(), options=reading.options).frame, reading.frame)


def test_an_unnamed_column_that_numbers_the_rows_makes_no_rules():
    frame = pd.DataFrame({"x": ["a", "b"] * 50, "y": [0] * 50 + [1] * 50})
    for saved in (frame, frame.sample(60, random_state=0)):
        table = read_table(saved.to_csv().encode())
        assert table["column 1"].tolist() == list(map(str, saved.index))
        assert set(discover(table, "y", ["column 1", "x"]).rules["rule"]) <= {"x = a", "x = b"}
    units = frame.set_axis([*range(50)] * 2)
    assert read_table(units.to_csv().encode())["column 1"].tolist() == units.index.tolist()


def test_a_doubtful_header_is_left_to_the_user():
    text = b"Ann,12,3.5\nBo,15,2.5\nCy,11,4.5\n"
    with pytest.raises(InputError, match=r"Line 1 \('Ann'.*no header.*above the header to 0"):
        read_table(text)
    assert read_table(text, header=False)["column 2"].tolist() == [12, 15, 11]
    assert list(read_table(text, skip_rows=0)) == ["Ann", "12", "3.5"]


@pytest.mark.parametrize(
    "text",
    [
        "name,score\nAnn,1\nBo,2\nCy,\n",
        "id,a,b,c\n1,x,y,2\n2,x,z,3\n3,,,\n",
        "id,a,b,c\n1,x,y,2\n2,x,z,3\n,x,,\n",
        "knee,age\nTotal,60\nPartial,70\nTotal,80\n",
        "firm,staff\nEni,30\nShell,90\nTotal,50\n",
        "name,remark\nAnn,fine\nBo,\nMaria de la Cruz,\n",
        "name,weight\nAnn,\nBo,heavy\nCy,70\n",
    ],
)
def test_odd_rows_of_data_are_kept(text):
    assert len(read_table(text.encode())) == 3


def test_lines_that_end_at_their_last_value():
    reading = read_file(b"a,b,c\n1,2,3\n4,5\n6,7\n8,9\n")
    assert reading.frame["c"].isna().tolist() == [False, True, True, True]
    assert "the first at line 3" in reading.notes[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a,b,c\n1,2,3\n4,5,6,7\n8,9,0\n", "Line 3 has 4 cells, but the table has 3"),
        (b"a,b,c\n1,2,3\n4,5\n8,9,0\n", "Line 3 has 2 cells"),
        (b"a,b,c\n1,2,3\n4,5,6\n7,8", "Line 4 has 2 cells"),
        (b'a,b\n1,"x\ny"\n\n2,z,z\n3,z\n', "Line 5 has 3 cells"),
        (b"a,b\n" + b"1,x\n" * 300 + b'2,"open\n3,y\n', "Line 302 opens a quote"),
        (b'a,b\n1,"open\n2,y\n3,"again\n4,z\n', "Line 2 opens a quote"),
        (b"weight\n1,5\n2,5\n", "Line 2"),
        (b"", "empty"),
        (b"a,b\n", "no rows of data"),
        (gzip.compress(TEXT.encode())[:-12], "cut short"),
        (b'[{"a": 1, "b": 2}]', "JSON"),
        (b"%PDF-1.7", "Save the table as CSV"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_is_refused_with_its_cause(content, message):
    with pytest.raises(InputError, match=message):
        read_table(content)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoding": "utf-8"}, "not utf-8 text near .*Set the encoding"),
        ({"encoding": "klingon"}, "encoding must be"),
        ({"delimiter": ";;"}, "delimiter must be"),
        ({"decimal": "'"}, "decimal must be"),
        ({"header": 0}, "header must be True or False"),
        ({"skip_rows": -1}, "skip_rows must be"),
        ({"skip_rows": 50}, "empty below line 50"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        read_table(TEXT.encode("cp1252"), **options)


def test_bad_sources(tmp_path):
    for source, message in [
        (tmp_path / "absent.csv", "no file"),
        ("file:///absent.csv", "not fetched"),
        (io.StringIO(TEXT), "binary mode"),
        (tmp_path, "holds no Parquet"),
    ]:
        with pytest.raises(InputError, match=message):
            read_table(source)


def test_slow_libraries_are_not_imported_up_front():
    slow = "{'chardet', 'clevercsv', 'python_calamine', 'pyarrow.parquet', 'pyreadstat'}"
    script = f"import sys, causal_core.reading; print({slow} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
