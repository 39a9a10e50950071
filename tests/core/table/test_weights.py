import itertools

import numpy as np
import pandas as pd
import pytest

from causal_core import InputError
from causal_core.errors import Caution
from causal_core.settings import Settings
from causal_core.table.codebook import make_codebook
from causal_core.table.encode import encode
from tests.designs import placebos


def survey():
    random = np.random.default_rng(0)
    return placebos(random, 600, 2).assign(y=random.random(600) < 0.3, w=random.lognormal(8, 0.6, 600))


def codebook(table, **choices):
    return make_codebook(table, Settings(target="y", actionable=("x0", "x1"), **choices))


def test_rows_without_weight_are_counted_and_the_rest_average_one():
    table = survey()
    table.loc[:2, "w"], table.loc[3:7, "w"] = np.nan, 0
    found, kept = codebook(table, weights="w"), table.w[8:]
    assert found.rows == 592
    assert encode(found).batches.total(lambda batch: batch.weights) == pytest.approx(kept / kept.mean())
    assert found.notes == (
        "Dropped 3 of the rows: they have no weight in w.",
        "Dropped 5 of the rows: their weight in w is 0.",
        f"Weighted by w, the 592 rows are worth about {kept.sum() ** 2 / (kept**2).sum():.0f} of equal weight.",
    )


@pytest.mark.parametrize(
    ("weight", "message"),
    [(-9, "negative value -9"), (np.inf, "value inf"), (0, "0 or missing"), (None, "0 or missing"), ("a", "numbers")],
)
def test_bad_weights_are_refused(weight, message):
    with pytest.raises(InputError, match=message):
        codebook(survey().assign(w=weight), weights="w")


def test_a_weight_that_drowns_all_others_is_refused():
    with pytest.raises(InputError, match="One row has nearly all the weight"):
        codebook(survey().assign(w=[999_999] + [1] * 599), weights="w")


@pytest.mark.parametrize("others", [{}, {"id": range(600)}, {"age": np.arange(600) % 61, "town": np.arange(600) % 53}])
@pytest.mark.parametrize("rounded", [False, True])
def test_counts_that_look_like_sampling_weights_are_refused(rounded, others):
    table = survey().assign(**others)
    with pytest.raises(InputError, match=r"looks like sampling weights.* give it as weights.* each line"):
        codebook(table.round() if rounded else table, counts="w")


def test_small_rounded_weights_are_known_by_their_name_and_the_way_out_works():
    table = survey().assign(pweight=lambda own: (own.w / 1500).round()).drop(columns="w")
    with pytest.raises(InputError, match="cluster=False"):
        codebook(table, counts="pweight")
    assert codebook(table, counts="pweight", cluster=False).rows == table.pweight.sum()


@pytest.mark.parametrize("name", ["count", "weight"])
def test_a_long_table_of_large_counts_passes(name):
    table = pd.DataFrame(itertools.product("ab", "abc", range(40), [0, 1]), columns=["x0", "x1", "town", "y"])
    table = table.assign(row=range(480), **{name: np.random.default_rng(0).integers(500, 9000, 480)})
    found = codebook(table, counts=name)
    assert (found.rows, found.units) == (table[name].sum(), None)


def test_a_target_with_infinite_values_is_split_and_says_why():
    table = survey().assign(y=np.append([-np.inf] * 3, np.arange(597.0)))
    found = codebook(table)
    assert not found.target.in_own_units().numeric
    assert any(isinstance(note, Caution) and "infinite in 3 rows" in note for note in found.notes)
