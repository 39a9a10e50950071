"""Markers and codes that stand for a missing value, and the user's say over them."""

import io

import numpy as np
import pandas as pd
import pytest

from causal_core.errors import InputError
from causal_core.reading import ReadOptions, delimited, open_stream, parquet, read_file, read_table, tally

AGES = list(range(18, 91))


def as_csv(frame):
    return frame.to_csv(index=False).encode()


@pytest.fixture(params=[as_csv, pd.DataFrame.to_parquet], ids=["csv", "parquet"])
def read(request):
    def read(values, missing_values=None):
        content = request.param(pd.DataFrame({"row": range(len(values)), "x": values}))
        return read_file(content, options=ReadOptions(missing_values=missing_values))

    return read


@pytest.mark.parametrize(
    ("data", "codes"),
    [
        (AGES, [999, 999]),
        (AGES, [-99, -99, 997, 998, 999, 999]),
        (AGES, [999.9, 999.9]),
        ([age * 1000 for age in AGES], [-9, -9, -8]),
        ([age * 20 for age in AGES], [-200, -200]),
        ([age - 25.5 for age in AGES], [-200, -200]),
        ([age + 1900 for age in AGES], [-1, -1]),
        ([1, 2, 3, 4, 5], [99, 99, 88]),
        (list(range(11)), [77, 99, 99]),
        ([1, 2], [9, 9]),
        ([34, 45, 52], [999, 999]),
    ],
)
def test_codes_far_outside_their_column_are_missing(read, data, codes):
    reading = read(data + codes)
    np.testing.assert_array_equal(reading.frame["x"], data + [np.nan] * len(codes))
    assert reading.missing == {"x": {str(code): codes.count(code) for code in codes}}
    assert f"Column 'x': read {len(codes)} cells with" in reading.notes[0]


@pytest.mark.parametrize(
    "values",
    [
        pytest.param([*AGES, 99, 99], id="the very old"),
        pytest.param([*AGES, 999], id="once"),
        pytest.param([*AGES, 750, 750], id="not spelled like a code"),
        pytest.param([*range(1, 872), *[-1] * 3000], id="days since a call, or never"),
        pytest.param([*range(-150, 150), -99, -200, -200], id="balances"),
        pytest.param([95, 96, 99, 99], id="oxygen saturation"),
        pytest.param([9, 19, 99, 99], id="prices"),
        pytest.param([0, 1, 2, 3, 4, 9, 9], id="children"),
        pytest.param([-7, -7, 0, 7, 14], id="study days"),
        pytest.param([-1, -1, 0, 1], id="a scale"),
        pytest.param([-100, -100, 0, 50], id="payoffs"),
        pytest.param([0, 99, 99], id="two values"),
    ],
)
def test_real_numbers_stay(read, values):
    reading = read(values)
    assert (reading.frame["x"].tolist(), reading.missing, reading.notes) == (values, {}, [])


@pytest.mark.parametrize("marker", ["NA", "N/A", "#N/A", "NULL", "nan", "?"])
@pytest.mark.parametrize("answers", [["yes", "no"], ["Y", "N"], ["SI", "NO"], ["None", "Some"], ["ICU", "ER"]])
def test_what_programs_write_is_missing_among_texts(read, answers, marker):
    reading = read([*answers, marker])
    assert sorted(reading.frame["x"].cat.categories) == sorted(answers)
    assert reading.missing == {"x": {marker: 1}}


@pytest.mark.parametrize("answers", [["AA", "AG", "GG"], ["CR", "PR", "SD", "PD"], ["SA", "SD"]])
def test_na_is_missing_among_a_few_abbreviations(read, answers):
    assert read([*answers, "NA"]).missing == {"x": {"NA": 1}}


COUNTRIES = ["AO", "BW", "CD", "KE", "LS", "MW", "MZ", "SZ", "TZ", "ZA", "ZM"]


@pytest.mark.parametrize("codes", [["EU", "AS"], ["AF", "SA"], COUNTRIES, ["EMEA", "APAC"]])
def test_na_is_a_code_among_codes(read, codes):
    reading = read([*codes, "NA"])
    assert reading.frame["x"].tolist() == [*codes, "NA"]
    assert "kept 'NA' as a code" in reading.notes[0]


@pytest.mark.parametrize(
    ("values", "listed", "gaps"),
    [
        ([1, 2, 999, 999], [], 0),
        ([1, 2, -1, 999, 999], [-1], 1),
        ([0.5, 2.0, -1.0], ["-1"], 1),
        (np.float32([0.1, 0.2, 0.3]), [0.1], 1),
        (["yes", "no", "NA"], [], 0),
        (["yes", "None", "None", "NA"], ["None"], 2),
        (["EU", "AS", "NA"], "NA", 1),
        (pd.Categorical(["low", "high", "refused"], ordered=True), ["refused"], 1),
        (pd.to_datetime(["2024-01-31", "1900-01-01"]), ["1900-01-01"], 1),
    ],
)
def test_listed_cells_replace_the_guesses(read, values, listed, gaps):
    for missing_values in (listed, {"x": listed}):
        reading = read(values, missing_values)
        assert reading.frame["x"].isna().tolist().count(True) == sum(reading.missing.get("x", {}).values()) == gaps


def test_a_list_for_one_column_leaves_the_others_alone():
    content = b"a,b,c\n1,1,1\n2,2,2\n999,999,refused\n999,999,NA\n"
    frame = read_table(content, missing_values={"a": [], "c": ["refused", "NA"]})
    expected = {"a": [1, 2, 999, 999], "b": [1, 2, None, None], "c": [1, 2, None, None]}
    pd.testing.assert_frame_equal(frame, pd.DataFrame(expected))
    assert read_table(content, missing_values={"c": []})["c"].tolist() == ["1", "2", "refused", "NA"]
    pd.testing.assert_series_equal(read_table(content, missing_values=["refused"])["c"], frame["c"])


def test_the_cells_that_were_taken_as_missing_can_be_given_back():
    reading = read_file(content := b"a;b;c\n1,5;x;1\n2;y;2\n-99,0;NA;?\n-99;y;3\n")
    assert reading.missing == {"a": {"-99": 2}, "b": {"NA": 1}, "c": {"?": 1}}
    again = read_table(content, missing_values={name: list(cells) for name, cells in reading.missing.items()})
    pd.testing.assert_frame_equal(again, reading.frame)


@pytest.mark.parametrize(("wrong", "message"), [({"agee": [9]}, "Did you mean 'age'"), ([None], "must be a list")])
def test_bad_missing_values(wrong, message):
    with pytest.raises(InputError, match=message):
        read_table(io.BytesIO(b"age,n\n1,2\n"), missing_values=wrong)


@pytest.mark.parametrize("write", [as_csv, pd.DataFrame.to_parquet])
@pytest.mark.parametrize("seed", range(3))
def test_a_stream_finds_the_same_codes(tmp_path, monkeypatch, write, seed):
    monkeypatch.setattr(delimited, "BLOCK_LENGTH", 500)
    monkeypatch.setattr(parquet, "CHUNK_CELLS", 500)
    monkeypatch.setattr(tally, "MAX_LEVELS", 50)
    rng = np.random.default_rng(seed)
    coded = {"far": [*range(400), 9999, 9999], "near": [*range(399), 999, 999, 700], "id": [*range(400), "NA", "NA"]}
    frame = pd.DataFrame(coded).iloc[rng.permutation(402)].reset_index(drop=True)
    frame["id"] = frame["id"].map(lambda value: value if value == "NA" else f"p{value}")
    (path := tmp_path / "table").write_bytes(write(frame))
    stream = open_stream(path)
    assert stream.missing == {"far": {"9999": 2}, "id": {"NA": 2}}
    expected = frame.replace({"far": 9999, "id": "NA"}, np.nan)
    pd.testing.assert_frame_equal(pd.concat(stream.batches(stream.columns, rows=70)), expected)
