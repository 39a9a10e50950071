"""What a column's texts become. Each test runs on counted levels, and on a column with too many to count."""

import math

import pandas as pd
import pytest

from causal_core.errors import InputError
from causal_core.reading import ReadOptions, read_file, read_table, tally

NAN = math.nan


@pytest.fixture(params=[tally.MAX_LEVELS, 1], ids=["few texts", "many texts"])
def any_size(request, monkeypatch):
    monkeypatch.setattr(tally, "MAX_LEVELS", request.param)


def read(values, delimiter=";", **options):
    text = f"id{delimiter}x\n" + "".join(f'{row}{delimiter}"{value}"\n' for row, value in enumerate(values))
    reading = read_file(text.encode(), options=ReadOptions(**options))
    return reading.frame["x"], " ".join(reading.notes)


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize(
    ("texts", "numbers"),
    [
        (["1", "-2", "+3", "4.0", "1e3"], [1, -2, 3, 4, 1000]),
        (["1", "", "3"], [1, NAN, 3]),
        (["1", "NA", "None", "?", "n/a", "-", "#N/A", "#DIV/0!", "nan"], [1] + [NAN] * 8),
        (["0.5", ".25", "Inf", "-inf"], [0.5, 0.25, math.inf, -math.inf]),
        (["1,5", "2", "1,234"], [1.5, 2, 1.234]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["1,234.5", "1,000", "12,34,567"], [1234.5, 1000, 1234567]),
        (["1.234,5", "1.000"], [1234.5, 1000]),
        (["1.234.567", "2.000"], [1234567, 2000]),
        (["1\xa0234,5", "2 000", "3'000"], [1234.5, 2000, 3000]),
        (["12.5%", "7 %", "0", "0.5%"], [12.5, 7, 0, 0.5]),
        (["$1,200.50", "-$3", "($4.25)", "0"], [1200.5, -3, -4.25, 0]),
        (["12,50 €", "3 €"], [12.5, 3]),
        (["−1.5", "2.5-"], [-1.5, -2.5]),
        (["12 kg", "13.5 kg"], [12, 13.5]),
        (["0.1", "0.30000000000000004", "1e300"], [0.1, 0.30000000000000004, 1e300]),
    ],
)
def test_numbers(texts, numbers):
    pd.testing.assert_series_equal(read(texts)[0], pd.Series(numbers, name="x"), check_exact=True)


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize(
    ("texts", "note"),
    [
        (["007", "12", "1.5"], "codes such as '007'"),
        (["9007199254740993", "1"], "codes such as '9007199254740993'"),
        (["10", "11", "12 kg"], "'kg'"),
        (["10", "11", "~5"], "1 other cell ('~5')"),
        (["10", "11", "<5", "+"], "2 other cells"),
        (["10", "11", "<5", "two\nlines"], "2 other cells"),
        (["10", "11", "65-"], "'65-'"),
        (["10", "11", "0x1F"], "'0x1F'"),
        (["1.5", "2,5"], "mixes decimal marks"),
        (["$5", "€5"], "differ in their unit"),
        (["50%", "0.5"], "differ in their unit"),
        (["01/02/2024", "03/04/2024"], "'01/02/2024', either number could be the day"),
        (["13/02/2024", "02/13/2024"], "mixes day-first and month-first"),
        (["1/31/50", "2/1/51"], "no century"),
        (["2024-01-31", "2024-03-01", "2024-02-30"], "'2024-02-30'"),
        (["EU", "None", "-", "unknown"], ""),
        (["18-24", "25-34", "65+"], ""),
    ],
)
def test_texts_that_must_stay_as_they_are(texts, note):
    column, notes = read(texts)
    assert column.tolist() == texts
    assert note in notes if note else not notes


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize(
    ("texts", "options", "dates"),
    [
        (["2024-01-31", "", "NA", "2024/2/1"], {}, ["2024-01-31", None, None, "2024-02-01"]),
        (["31.01.2024", "01.02.2024"], {}, ["2024-01-31", "2024-02-01"]),
        (["1/31/2024 1:05 PM", "2/1/2024 12:30 AM"], {}, ["2024-01-31 13:05", "2024-02-01 00:30"]),
        (["31 Jan 2024", "February 1, 2024", "02MAR2024"], {}, ["2024-01-31", "2024-02-01", "2024-03-02"]),
        (["2024-01-31T23:00:00+02:00", "2024-02-01T10:00:00.5Z"], {}, ["2024-01-31 21:00", "2024-02-01 10:00:00.5"]),
        (["01/02/2024", "03/04/2024"], {"day_first": True}, ["2024-02-01", "2024-04-03"]),
        (["01/02/24", "03/04/99"], {"day_first": False}, ["2024-01-02", "1999-03-04"]),
    ],
)
def test_dates(texts, options, dates):
    pd.testing.assert_series_equal(read(texts, **options)[0], pd.Series(dates, name="x", dtype="datetime64[us]"))


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize("mark", ".,")
def test_decimals_or_thousands(mark):
    texts, other = [f"1{mark}234", "5"], ",."[mark == ","]
    with pytest.raises(InputError, match=f"column 'x', '1{mark}234' could .*Set the decimal mark"):
        read(texts)
    assert read(texts, decimal=mark)[0].tolist() == [1.234, 5]
    assert read(texts, decimal=other)[0].tolist() == [1234, 5]
    assert read_table(f"x;y\n1{mark}234;0{other}5\n".encode())["x"].tolist() == [1234]


def test_commas_in_a_file_split_by_commas():
    column, notes = read(["19,582", "472"], ",")
    assert column.tolist() == [19582, 472]
    assert "read '19,582' as 19582" in notes
    assert read(["1,5", "2,25", "3"], ",")[0].tolist() == [1.5, 2.25, 3]
    column, notes = read(["1", "2", "3", "1", "2", "1,3"], ",")
    assert column.iloc[-1] == "1,3"
    assert "could be a list" in notes


def test_the_commonest_spelling_wins_in_any_order():
    texts = ["yes", "YES", "yes ", "No", "no", "not  sure", "not sure", "not sure"]
    for ordered in (texts, texts[::-1]):
        column, notes = read(ordered)
        assert column.value_counts().to_dict() == {"yes": 3, "No": 2, "not sure": 3}
        assert "merged 3 spellings" in notes


def test_genotypes_are_not_merged():
    assert read(["AA", "Aa", "aa"])[0].nunique() == 3


def test_missing_markers_are_counted_in_a_note():
    assert "read 3 cells with '?' and 'None' as missing" in read(["1", "None", "None", "?"])[1]


@pytest.mark.parametrize(
    ("texts", "order"),
    [
        (["67.3", "<5", "10.1", "5.0", "< 5", "NA"], ["<5", "5", "10.1", "67.3"]),
        (["0,8", ">90", "<=0,5", "12", "90"], ["≤0.5", "0.8", "12", "90", ">90"]),
        (["3+", "0", " ", "2", "1"], ["0", "1", "2", "3+"]),
    ],
)
def test_numbers_beside_bounds_are_ordered(texts, order):
    column, notes = read(texts)
    assert (column.cat.ordered, column.cat.categories.tolist()) == (True, order)
    assert column.isna().tolist() == [text in ("NA", " ") for text in texts]
    assert column[0] == texts[0].replace(",", ".")
    assert "ordered categories" in notes


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize(
    ("texts", "seconds"),
    [
        (["0 days 00:07:00", "1 day, 5:39:00", "", "-1 days +23:59:30"], [420, 106_740, NAN, -30]),
        ([f"{hours}:00:30" for hours in range(20, 40)], [3600 * hours + 30 for hours in range(20, 40)]),
    ],
)
def test_durations(texts, seconds):
    assert read(texts)[0].dt.total_seconds().tolist() == pytest.approx(seconds, nan_ok=True)


def test_a_few_times_of_day_are_categories():
    assert read(["06:00:00", "14:00:00"])[0].tolist() == ["06:00:00", "14:00:00"]
