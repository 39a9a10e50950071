"""Stata, SPSS and SAS."""

import datetime
import io

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from causal_core.errors import InputError
from causal_core.reading import read_file, read_table

NAN = np.nan


def stata(frame, labels, tmp_path, version=118):
    frame.to_stata(file := io.BytesIO(), write_index=False, value_labels=labels, version=version)
    return file.getvalue()


def spss(frame, labels, tmp_path, **options):
    pyreadstat.write_sav(frame, tmp_path / "t.sav", variable_value_labels=labels, **options)
    return (tmp_path / "t.sav").read_bytes()


@pytest.mark.parametrize("write", [stata, spss])
@pytest.mark.parametrize(
    ("values", "labels", "expected"),
    [
        ([1, 2, 1], {1: "male", 2: "female"}, ["male", "female", "male"]),
        ([1, 2, 3], {1: "north", 2: "south"}, ["north", "south", "3"]),
        ([1, 2, 3], {1: "yes", 2: "no", 3: "don't know"}, ["yes", "no", "don't know"]),
        ([1, 2, 9, -8], {1: "yes", 2: "no", 9: "Refused", -8: "Not asked"}, ["yes", "no", NAN, NAN]),
        ([30, 41, 99], {99: "refused"}, [30, 41, NAN]),
        ([300, 4100, -1, 99999], {-1: "keine Angabe", 99999: "verweigert"}, [300, 4100, NAN, NAN]),
        ([0, 30, 41, 52, 99], {0: "none", 99: "99 or more"}, [0, 30, 41, 52, 99]),
        ([1, 2, 3, 4, 5], {1: "disagree", 5: "agree"}, [1, 2, 3, 4, 5]),
        ([-2, 0, 1, 0.5, 2], {-2: "against", 2: "for"}, [-2, 0, 1, 0.5, 2]),
    ],
)
def test_labels_make_categories_or_mark_missing_values(tmp_path, write, values, labels, expected):
    column = read_table(write(pd.DataFrame({"x": values}), {"x": labels}, tmp_path))["x"]
    assert column.tolist() == pytest.approx(expected, nan_ok=True)


def test_an_old_stata_file_is_known_by_its_name(tmp_path):
    frame = pd.DataFrame({"sex": [1, 2, 1], "bmi": [20.5, None, 31.0], "id": ["a", "", "c"]})
    content = stata(frame, {"sex": {1: "male", 2: "female"}}, tmp_path, version=114)
    expected = frame.assign(sex=pd.Categorical(["male", "female", "male"]), id=pd.Categorical(["a", None, "c"]))
    pd.testing.assert_frame_equal(read_table(content, name="survey.DTA"), expected)


@pytest.mark.parametrize("compress", [False, True])
def test_spss_declares_missing_values_and_orders(tmp_path, compress):
    frame = pd.DataFrame({"pay": [10, 55, 60, 12.5], "grade": [3, 1, 2, 4], "town": ["Köln", "x", "Ayr", ""]})
    content = spss(
        frame,
        {"grade": {1: "low", 2: "middle", 3: "high", 4: "absent"}},
        tmp_path,
        missing_ranges={"pay": [{"lo": 50, "hi": 70}], "grade": [4], "town": ["x"]},
        variable_measure={"grade": "ordinal"},
        compress=compress,
    )
    reading = read_file(content)
    expected = {
        "pay": [10, NAN, NAN, 12.5],
        "grade": pd.Categorical(["high", "low", "middle", None], ["low", "middle", "high"], ordered=True),
        "town": pd.Categorical(["Köln", None, "Ayr", None]),
    }
    pd.testing.assert_frame_equal(reading.frame, pd.DataFrame(expected))
    assert reading.format == "spss"
    assert reading.missing == {"pay": {"55": 1, "60": 1}, "grade": {"absent": 1}, "town": {"x": 1}}
    overruled = read_table(content, missing_values={"pay": [60], "grade": []})
    assert (overruled["pay"].count(), overruled["grade"].iloc[-1]) == (3, "absent")


@pytest.mark.parametrize("version", [5, 8])
def test_sas_transport(tmp_path, version):
    frame = pd.DataFrame({"DOSE": [1.5, NAN], "ARM": ["a", "b"], "DAY": [datetime.date(2024, 2, 1), None]})
    pyreadstat.write_xport(frame, tmp_path / "t.xpt", file_format_version=version)
    expected = frame.astype({"ARM": "category", "DAY": "datetime64[us]"})
    pd.testing.assert_frame_equal(read_table(tmp_path / "t.xpt"), expected)
    with pytest.raises(InputError, match="cut short"):
        read_table((tmp_path / "t.xpt").read_bytes()[:-50])
