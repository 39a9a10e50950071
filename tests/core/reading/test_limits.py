"""Input past a limit is refused, with the way out."""

import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from causal_core.errors import InputError
from causal_core.reading import limits, open_stream, read_table

FRAME = pd.DataFrame(np.arange(3000).reshape(1000, 3), columns=["a", "b", "c"])
WRITERS = {
    "t.csv": lambda path: FRAME.to_csv(path, index=False),
    "t.csv.gz": lambda path: FRAME.to_csv(path, index=False),
    "t.parquet": FRAME.to_parquet,
    "t.xlsx": lambda path: FRAME.to_excel(path, index=False),
    "t.dta": lambda path: FRAME.to_stata(path, write_index=False),
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [
        ("MAX_ROWS", 999, "limit of 999 rows.*causal-rules analyze"),
        ("MAX_COLUMNS", 2, "3 columns; the limit is 2"),
        ("MAX_CELLS", 2999, "limit of 2,999 cells"),
        ("MAX_UNPACKED_BYTES", 10_000, "Unpacked"),
    ],
)
def test_each_limit_in_each_format(tmp_path, monkeypatch, name, limit, value, message):
    WRITERS[name](tmp_path / name)
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / name)


@pytest.mark.parametrize("name", ["t.csv.gz", "t.parquet"])
def test_a_stream_may_be_of_any_length(tmp_path, monkeypatch, name):
    WRITERS[name](tmp_path / name)
    for limit in ("MAX_ROWS", "MAX_CELLS", "MAX_UNPACKED_BYTES", "MAX_FILE_BYTES"):
        monkeypatch.setattr(limits, limit, 10)
    pd.testing.assert_frame_equal(pd.concat(open_stream(tmp_path / name).batches(list(FRAME))), FRAME)


def test_a_large_upload(monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 10)
    with pytest.raises(InputError, match="larger than the limit"):
        read_table(io.BytesIO(b"a,b\n1,2\n3,4\n"))


def test_a_small_gzip_file_of_too_many_rows():
    with pytest.raises(InputError, match="20,000,000 rows"):
        read_table(gzip.compress(b"1\n" * 1_000_000) * 21)


def test_an_endless_line():
    with pytest.raises(InputError, match="line is longer"):
        read_table(b"x" * 2 * limits.MAX_LINE_LENGTH)


def test_a_stray_cell_far_from_the_table():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["ZZ1000000"] = "name", "stray"
    book.save(file := io.BytesIO())
    with pytest.raises(InputError, match="702 columns and 1,000,000 rows"):
        read_table(file)


def test_a_million_rows_by_100_columns_are_within_the_limits():
    assert limits.MAX_ROWS > 10**6 and limits.MAX_COLUMNS > 100 and limits.MAX_CELLS > 10**8
