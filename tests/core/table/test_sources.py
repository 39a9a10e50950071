"""The same rows give the same result from memory, from files and from a cluster."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from distributed import Client, LocalCluster

from causal_core import InputError, discover
from causal_core.runtime import shards
from causal_core.table import sources
from tests.plain import mixed_table

TABLE = mixed_table(0, rows=4000).assign(
    **{name: np.random.default_rng(seed).normal(size=4000).round(4) for seed, name in enumerate("uvw")}
)
ROLES = {"target": "y", "actionable": ["flag", "colour", "size", "u"], "n_trials": 64}
SETTINGS = [
    {"confounders": ["z"], "family": "four"},
    {"confounders": ["z", "v", "w"]},
    {"family": "ratio", "counts": "z"},
]


def assert_same(source):
    for settings in SETTINGS:
        found, expected = discover(source, **ROLES, **settings), discover(TABLE, **ROLES, **settings)
        pd.testing.assert_frame_equal(found.rules, expected.rules)
        assert found.notes == expected.notes


@pytest.mark.parametrize("form", ["polars", "lazy polars", "csv", "csv.gz", "parquet", "folder"])
def test_batches_spilled_to_disk_give_the_same_result(form, tmp_path, monkeypatch):
    expected = [discover(TABLE, **ROLES, **settings).rules for settings in SETTINGS]
    monkeypatch.setattr(sources, "BATCH_ROWS", 900)
    monkeypatch.setattr(shards, "BYTES_IN_MEMORY", 9000)
    source = tmp_path / f"table.{form}"
    if "polars" in form:
        source = pl.from_pandas(TABLE).lazy() if "lazy" in form else pl.from_pandas(TABLE)
    elif form == "folder":
        source.mkdir()
        for start in (0, 2000):
            TABLE.iloc[start : start + 2000].to_parquet(source / f"part-{start:04}.parquet", index=False)
    else:
        (TABLE.to_parquet if form == "parquet" else TABLE.to_csv)(source, index=False)
    for settings, rules in zip(SETTINGS, expected, strict=True):
        pd.testing.assert_frame_equal(discover(source, **ROLES, **settings).rules, rules)


def test_a_dask_frame_stays_on_its_cluster(monkeypatch):
    monkeypatch.setattr(dd.DataFrame, "compute", None)
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, processes=True, dashboard_address=None, host="127.0.0.1")
    with cluster, Client(cluster) as client:
        frame = dd.from_pandas(TABLE, npartitions=3)
        with_empty_part = dd.concat([frame, dd.from_pandas(TABLE.iloc[:0], npartitions=1)])
        assert_same(with_empty_part)
        held = discover(frame, **ROLES)
        assert sum(map(len, client.has_what().values())) >= 3
        assert len(held.retune(delta=0.01).findings)
        with pytest.raises(InputError, match="counts column"):
            discover(frame, **ROLES, counts="v")


def test_numbers_that_are_categories_stay_names_in_parquet(tmp_path):
    table = TABLE[["size", "y"]].astype({"size": "Int64"}).astype({"size": "category"})
    table.to_parquet(tmp_path / "table.parquet")
    pd.testing.assert_frame_equal(discover(tmp_path / "table.parquet", "y").rules, discover(table, "y").rules)
