"""The scenes show what their names promise."""

import numpy as np
import pytest

from causal_core import discover, simulate
from causal_core.examples.structures import EDGES, Structure
from causal_core.families import FAMILIES
from causal_core.learn.sample import read
from causal_core.learn.scenes import PRESETS, Scene, fork_like, links, rates


def test_the_thesis_scene_has_the_true_answers_of_table_5_2():
    structures = [PRESETS["Thesis"].structure(name) for name in EDGES]
    assert structures == [Structure(name) for name in EDGES]
    assert list(map(links, structures)) == [(True, False), (True, False), (False, True)]


def test_simpsons_paradox_reverses_the_sign_in_every_stratum():
    fork = PRESETS["Simpson's paradox"].structure("fork")
    slopes = {name: high - low for name, (low, high) in rates(fork.chances()).items()}
    assert slopes["All rows"] > 0.05 and slopes["Z = 0"] < -0.05 and slopes["Z = 1"] < -0.05
    assert fork.truth().causal == pytest.approx(fork.truth().adjusted)


def test_selection_bias_links_unrelated_causes_among_the_selected():
    collider = PRESETS["Selection bias"].structure("collider")
    assert collider.truth()[:2] == (0, 0)
    # Selected without X: by Y (0.3), or else by Z's own coin (0.7 × 0.1).
    assert rates(collider.chances())["Z = 1"] == pytest.approx([0.3 / 0.37, 0.3])
    assert collider.truth().adjusted == pytest.approx(0.3 - 0.3 / 0.37)


@pytest.mark.parametrize("name", EDGES)
@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_has_rows_enough_for_any_fresh_sample(preset, name):
    scene = PRESETS[preset]
    structure = scene.structure(name)
    for seed in range(20):
        readings = read(structure.counts(scene.rows, seed), family="ratio")
        assert tuple(reading.significant for reading in readings) == links(structure)


@pytest.mark.parametrize("scene", [*PRESETS.values(), Scene(noise=0, direct=50)])
def test_the_twin_fork_gives_the_same_data_and_another_effect(scene):
    chain = scene.structure("chain")
    twin = fork_like(chain)
    np.testing.assert_allclose(twin.chances, chain.chances(), atol=1e-12)
    assert abs(twin.causal - chain.truth().causal) > 0.1
    assert (twin.causal == 0) == (scene.direct == 0 or scene.noise == 0)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_reading_is_what_discover_says_of_the_rows(family):
    rules = discover(simulate("fork", 3000, 5), "Y", ["X"], ["Z"], target_value=1, family=family).rules
    expected = rules[rules.rule == "X = 1"].sort_values("adjusted")
    for reading, row in zip(read(Structure("fork").counts(3000, 5), family=family), expected.itertuples(), strict=True):
        assert (reading.statistic, reading.null) == pytest.approx((row.statistic, row.null))
        assert reading.upper - reading.lower == pytest.approx(row.upper - row.lower, rel=0.03)  # other random signs
        assert reading.significant == row.significant


def test_a_sample_in_which_something_never_varies():
    for constant in ({"coin_x": 0}, {"coin_y": 1}):
        readings = read(Structure("collider", noise=0, **constant).counts(100))
        assert all(np.isnan(reading.statistic) and not reading.significant for reading in readings)
    one_stratum = read(Structure("collider", noise=0, coin_z=1, direct=0.9).counts(500))
    assert one_stratum.adjusted == one_stratum.unadjusted and one_stratum.adjusted.significant
