"""Whole numbers too long for a float are names: in every batch, from every source."""

import decimal

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from causal_core import discover
from causal_core.table import sources

FIRST = 1_234_567_890_123_456_789
ROWS = 400
# The first batch has only a short code, and the last a gap. The two long ones are the same float.
SHOPS = [7] * 100 + [FIRST, FIRST + 1] * 149 + [None] * 2
ORDERS = [FIRST, FIRST + 1, *(FIRST + 10**6 * row for row in range(2, ROWS))]
ARROW = pd.ArrowDtype


def as_file(table, tmp_path):
    pq.write_table(table, tmp_path / "t.parquet", row_group_size=100)
    return tmp_path / "t.parquet"


SOURCES = {
    "pandas": lambda table, _: table.to_pandas(integer_object_nulls=True),
    "pandas on Arrow": lambda table, _: table.to_pandas(types_mapper=ARROW),
    "polars": lambda table, _: pl.from_arrow(table),
    "dask": lambda table, _: dd.from_pandas(table.to_pandas(types_mapper=ARROW), npartitions=4),
    "parquet": as_file,
}


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("kind", [pa.int64(), pa.decimal128(38, 0)], ids=str)
def test_long_codes_stay_apart(source, kind, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "BATCH_ROWS", 100)
    convert = decimal.Decimal if pa.types.is_decimal(kind) else int
    columns = {"shop": SHOPS, "order_id": ORDERS}
    table = pa.table({name: pa.array([n and convert(n) for n in codes], kind) for name, codes in columns.items()})
    table = table.append_column("y", pa.array(np.arange(ROWS) % 2))
    rules = discover(SOURCES[source](table, tmp_path), "y", ["shop"], target_value=1).rules
    assert set(rules["rule"]) == {f"shop = {code}" for code in (7, FIRST, FIRST + 1)}
