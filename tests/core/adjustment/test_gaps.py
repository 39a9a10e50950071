import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from causal_core import InputError, discover
from causal_core.errors import Caution
from causal_core.table import sources
from tests import plain, scenarios, shapes
from tests.core.adjustment.tools import adjusted


def with_gaps(share, kind="number", rows=5000, seed=0):
    random = np.random.default_rng(seed)
    z = random.normal(size=rows) if kind == "number" else random.choice([-1.0, 1.0], rows)
    x, y = random.random((2, rows)) < expit(1.5 * z)
    return pd.DataFrame({"null_x": x, "y": y, "z": np.where(random.random(rows) < share, np.nan, z)})


@pytest.mark.parametrize("kind", ["number", "yes or no"])
@pytest.mark.parametrize("others", [0, 3])
def test_rows_that_lack_a_confounder_are_left_out(kind, others):
    table = with_gaps(0.2, kind).join(
        pd.DataFrame(np.random.default_rng(1).normal(size=(5000, others))).add_prefix("z")
    )
    _, batch, adjustment = adjusted(table)
    for strata in (adjustment.strata[1], adjustment.controls[1].groups):
        assert np.array_equal(strata.assign(batch) == strata.size, table.z.isna())
    assert adjustment.required == ("z",)
    assert not scenarios.has_false_rule(discover(table, **scenarios.roles(table)))
    assert scenarios.has_false_rule(discover(table, **scenarios.roles(table), missing_confounders="level"))


def test_the_adjusted_rule_is_that_of_the_complete_rows():
    table = with_gaps(0.2, "yes or no")
    whole, complete = (discover(one, **scenarios.roles(table)) for one in (table, table.dropna()))
    found, expected = (plain.row(result, "null_x = True", True) for result in (whole, complete))
    assert (found.statistic, found.p_value) == pytest.approx((expected.statistic, expected.p_value))


@pytest.mark.parametrize("family", ["ratio", "four", "effect"])
def test_the_rademacher_families_leave_them_out_too(family):
    table = with_gaps(0.3, "yes or no")
    assert not scenarios.has_false_rule(discover(table, **scenarios.roles(table), family=family, n_trials=64))


@pytest.mark.parametrize(("share", "costly"), [(0.02, False), (0.3, True)])
def test_a_note_counts_them_and_warns_when_they_are_many(share, costly):
    table = with_gaps(share)
    note = adjusted(table)[2].notes[0]
    assert f"z (missing in {table.z.isna().sum():,} rows)" in note
    assert isinstance(note, Caution) == ("missing_confounders" in note) == costly


def test_gaps_in_a_column_that_goes_with_nothing_cost_no_rows():
    table = with_gaps(0).assign(z_idle=with_gaps(0.6, seed=1).z, z_ticked=np.where(np.arange(5000) % 2, "yes", None))
    assert adjusted(table)[2].required == ()


def test_a_table_with_no_complete_row_is_refused():
    table = with_gaps(0)
    table = table.assign(z=table.z.where(table.index < 2500), z_late=table.z.where(table.index >= 2500))
    with pytest.raises(InputError, match=r"Every row lacks a confounder.*missing_confounders"):
        adjusted(table)


@pytest.mark.parametrize("others", [0, 3])
def test_batches_do_not_matter_even_if_one_has_no_complete_row(others, monkeypatch):
    random = np.random.default_rng(0)
    table = shapes.decided("age over 65", random, 0.2, rows=2000)
    table = table.join(pd.DataFrame(random.normal(size=(2000, others))).add_prefix("z"))
    table = table.assign(y=table.y + random.normal(size=2000), z_age=table.z_age.where(table.index >= 600))
    whole = discover(table, "y", ["null_x", "cause"], list(table.filter(regex="^z")), max_length=1).rules
    monkeypatch.setattr(sources, "BATCH_ROWS", 500)
    split = discover(table, "y", ["null_x", "cause"], list(table.filter(regex="^z")), max_length=1).rules
    pd.testing.assert_frame_equal(split, whole)
    assert whole.groupby("adjusted").rows.max().to_dict() == {False: 2000, True: 1400}
    assert not whole[whole.adjusted & whole.rule.str.contains("null")].overlap.any()


def test_a_finding_names_the_confounder_that_cost_it_rows():
    table = with_gaps(0.2).assign(cause=np.arange(5000) % 2)
    result = discover(table.assign(y=table.y | (table.cause == 1)), "y", ["cause"], ["z"])
    assert f"It leaves out {table.z.isna().sum():,} rows with gaps in z." in str(result)
