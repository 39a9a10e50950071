import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest

from causal_core import discover
from causal_core.table import sources
from tests import shapes
from tests.designs import crossed, levers


def adjusted_for(table):
    result = discover(table.assign(x=table.index % 2, y=table.index % 3 == 0), "y", ["x"], list(table), cluster=False)
    return next(note for note in result.notes if note.startswith("Adjusted"))


@pytest.mark.parametrize(
    ("shape", "name"),
    [
        (shapes.admission_and_discharge, "z_out − z_in"),
        (shapes.year_of_birth_and_of_visit, "z_seen − z_born"),
        (shapes.list_price_and_price_paid, "z_paid / z_list"),
    ],
)
def test_the_note_names_the_difference_or_the_ratio(shape, name):
    assert name in adjusted_for(pd.DataFrame(shape(np.random.default_rng(0))[0]))


def test_unrelated_numbers_and_copies_have_no_difference():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 2)), columns=["a", "b"])
    assert not {"−", "/"} & set(adjusted_for(table.assign(c=table.a)))


def test_differences_and_crossed_units_give_one_answer_from_every_source(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "BATCH_ROWS", 1500)
    stays, pull = shapes.admission_and_discharge(np.random.default_rng(0))
    table = crossed(0, rows=5000).assign(**stays).assign(y=lambda table: table.y + pull)
    table.to_parquet(tmp_path / "stays.parquet")
    first, *others = (
        discover(data, "y", levers(table), list(stays), max_length=1)
        for data in (table, tmp_path / "stays.parquet", dd.from_pandas(table, 3), pl.from_pandas(table))
    )
    assert first.units.crossed
    for other in others:
        assert other.units == first.units
        pd.testing.assert_frame_equal(other.effects, first.effects, rtol=1e-5)
