"""Batches, put end to end, are the table that read_table gives."""

import csv
import gzip

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from causal_core import discover
from causal_core.errors import InputError
from causal_core.reading import delimited, open_stream, parquet, read_table, tally

ROWS = 600


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_LENGTH", 4000)
    monkeypatch.setattr(parquet, "CHUNK_CELLS", 1000)
    monkeypatch.setattr(tally, "MAX_LEVELS", 100)


def streamed(path, columns=None):
    stream = open_stream(path)
    batches = list(stream.batches(columns or stream.columns, rows=70))
    assert all(len(batch) == 70 for batch in batches[:-1])
    assert all(batch.dtypes.equals(batches[0].dtypes) for batch in batches)
    pd.testing.assert_frame_equal(pd.concat(batches), read_table(path)[columns or stream.columns])
    return pd.concat(batches)


def test_a_late_row_changes_every_batch(tmp_path):
    early = range(1, ROWS)
    columns = {  # name: (as written, as read)
        "late fraction": ([*early, "0,5"], [*early, 0.5]),
        "late gap": ([*early, "NA"], [*early, np.nan]),
        "late code": ([*early, "007"], [*map(str, early), "007"]),
        "late word": ([1] * len(early) + ["many"], pd.Categorical(["1"] * len(early) + ["many"])),
        "late thousands": ([f"{n}.000" for n in early] + ["1.000.000"], [n * 1000 for n in early] + [10**6]),
        "late spelling": (["YES"] * 250 + ["yes"] * 350, pd.Categorical(["yes"] * ROWS)),
        "late day": (
            ["01/02/2024"] * len(early) + ["13/02/2024"],
            pd.Series(["2024-02-01"] * len(early) + ["2024-02-13"], dtype="datetime64[us]"),
        ),
    }
    with gzip.open(path := tmp_path / "late.csv.gz", "wt", newline="") as file:
        rows = zip(*(written for written, _ in columns.values()), strict=True)
        csv.writer(file, delimiter=";").writerows([["A title"], list(columns), *rows, [], ["Source: a test"]])
    expected = pd.DataFrame({name: read for name, (_, read) in columns.items()})
    pd.testing.assert_frame_equal(streamed(path), expected)
    pd.testing.assert_frame_equal(streamed(path, ["late day", "late gap"]), expected[["late day", "late gap"]])


@pytest.mark.parametrize("length", [1, 7, 50, 333])
def test_a_block_may_end_anywhere(tmp_path, monkeypatch, length):
    monkeypatch.setattr(delimited, "BLOCK_LENGTH", length)
    rng = np.random.default_rng(length)
    remarks = rng.choice(["plain", "a,b", "one\n2,two", 'say "hi"\n\nbye'], 80, p=[0.7, 0.1, 0.1, 0.1]).tolist()
    with (path := tmp_path / "remarks.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["n", "remark"], *enumerate(remarks)])
    assert read_table(path).to_dict("list") == {"n": list(range(80)), "remark": remarks}


def test_a_late_broken_line_is_named(tmp_path):
    (path := tmp_path / "broken.csv").write_text("a,b\n" + "1,2\n" * 3000 + "1,2,3\n" + "1,2\n" * 3000)
    with pytest.raises(InputError, match="Line 3002 has 3 cells"):
        open_stream(path)


@pytest.mark.parametrize("largest_dictionary", [0, 10**6])
def test_parquet_in_partition_folders(tmp_path, monkeypatch, largest_dictionary):
    monkeypatch.setattr(parquet, "_LARGEST_DICTIONARY", largest_dictionary)
    frame = pd.DataFrame(
        {
            "n": pd.array([*range(ROWS - 1), None], dtype="Int32"),
            "flag": pd.array([True] * (ROWS - 1) + [None]),
            "town": ["Ayr"] * (ROWS - 1) + ["Rye"],
            "id": [f"p{row}" for row in range(ROWS)],
            "year": [2023] * 300 + [2024] * 300,
            "site": ["a b"] * 450 + ["c/d"] * 150,
        }
    )
    frame.to_parquet(tmp_path, partition_cols=["year", "site"])
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / "README.md").write_text("About these files")
    expected = frame.astype({"n": float, "town": "category", "year": "category", "site": "category"})
    pd.testing.assert_frame_equal(streamed(tmp_path), expected)
    assert streamed(tmp_path, ["year"])["year"].tolist() == frame["year"].tolist()
    assert "README.md" in open_stream(tmp_path).notes[0]


def test_a_partition_column_gives_the_rules_that_dask_gives(tmp_path):
    pd.DataFrame({"year": [2022, 2023, 2024] * 40, "y": [0, 1] * 60}).to_parquet(tmp_path, partition_cols=["year"])
    by_path, by_dask = (discover(data, "y", ["year"]).rules for data in (tmp_path, dd.read_parquet(tmp_path)))
    pd.testing.assert_frame_equal(by_path, by_dask)


@pytest.mark.parametrize("empty", [pa.null(), pa.float64(), pa.string()], ids=str)
@pytest.mark.parametrize("folder", ["a=1", "a=3"])
def test_a_part_may_have_no_value_in_a_column(tmp_path, empty, folder):
    full = {
        "text": ["x", "y"],
        "n": [1, 2],
        "grade": pa.array(pd.Categorical(["low", "high"], ["low", "high"], ordered=True)),
        "day": pd.to_datetime(["2024-01-01", "2024-01-02"]),
    }
    blank = dict.fromkeys(full, pa.nulls(2, empty))
    for name, columns in {"a=2": full, folder: blank, "a=__HIVE_DEFAULT_PARTITION__": full}.items():
        (tmp_path / name).mkdir()
        pq.write_table(pa.table(columns), tmp_path / name / "part.parquet")
    frame = streamed(tmp_path)
    assert frame.count().tolist() == [4] * 5
    assert frame.iloc[-1, :4].tolist() == ["y", 2, "high", pd.Timestamp("2024-01-02")]


def test_parts_that_disagree_on_a_type(tmp_path):
    for name, values in {"a": [1, 2], "b": [0.5], "c": ["x"]}.items():
        pq.write_table(pa.table({"n": values}), tmp_path / f"{name}.parquet")
    with pytest.raises(InputError, match=r"'n' is stored differently in .*'c\.parquet'"):
        open_stream(tmp_path)
    (tmp_path / "c.parquet").unlink()
    assert streamed(tmp_path)["n"].tolist() == [1, 2, 0.5]


def test_a_folder_of_text_files(tmp_path):
    (tmp_path / "2.csv").write_text("y;x\nc;3,5\n")
    (tmp_path / "1.csv").write_text("x,y\n1,a\n2,b\n")
    (tmp_path / "3.csv").write_text("x,y\n")
    assert streamed(tmp_path).to_dict("list") == {"x": [1, 2, 3.5], "y": ["a", "b", "c"]}
    (tmp_path / "4.csv").write_text("x,z\n1,a\n")
    with pytest.raises(InputError, match=r"'4\.csv' and '1\.csv' differ in their columns: 'y' and 'z'"):
        open_stream(tmp_path)


def test_batches_can_be_read_again_unless_the_file_changes(tmp_path):
    (path := tmp_path / "small.csv").write_text("x,y\n1,a\n2,b\n")
    stream = open_stream(path)
    for _ in range(2):
        assert [batch["x"].tolist() for batch in stream.batches(["x"], rows=1)] == [[1], [2]]
    with pytest.raises(InputError, match="no column 'z'"):
        stream.batches(["z"])
    path.write_text("x,y\n1,a\n3,b\n")
    with pytest.raises(InputError, match="changed"):
        list(stream.batches(["x"]))
