import numpy as np
import pandas as pd
import pytest

from causal_core import discover, simulate
from causal_core.examples import berkeley, kidney_stones, titanic, whickham
from causal_core.examples.structures import Structure
from causal_core.explore.guess import guess_roles
from causal_core.explore.overview import overview, profile_columns
from tests.core.families.test_exact import FROM_R


def test_the_first_guess_leaves_out_bookkeeping_and_copies():
    random = np.random.default_rng(0)
    died = random.random(300) < 0.3
    frame = pd.DataFrame(
        {
            "row": np.arange(300),
            "name": [f"n{index}" for index in range(300)],
            "died": np.where(died, "yes", "no"),
            "Age": random.integers(20, 80, 300),
            "drug": random.choice(["a", "b"], 300),
            "buried_in": np.where(died, "north", None),
        }
    )
    profiles = profile_columns(frame)
    assert guess_roles(frame, profiles) == {
        "target": "died",
        "target_value": "yes",
        "actionable": ["drug"],
        "confounders": ["Age"],
        "counts": None,
        "weights": None,
    }
    table = overview(frame, profiles, {}).set_index("column")
    assert table.missing["buried_in"] == (~died).mean()
    assert sum(table.distribution["Age"]) == 300
    assert "identifier" in table["values"]["name"]


@pytest.mark.parametrize(
    ("example", "name"),
    [(whickham, "Whickham"), (berkeley, "Berkeley"), (kidney_stones, "kidney stones"), (titanic, "Titanic")],
)
def test_the_classic_examples_give_rs_p_values_and_are_recognised_as_counts(example, name):
    data = example()
    assert discover(data.frame, **data.choices).rules.p_value[:2].tolist() == pytest.approx(
        [2 * FROM_R[name][2], 2 * FROM_R[name][1]], rel=1e-8, abs=0
    )
    guess = guess_roles(data.frame, profile_columns(data.frame))
    assert (guess["counts"], guess["target"]) == ("count", data.choices["target"])


@pytest.mark.parametrize("name", ["chain", "fork", "collider"])
def test_simulate_follows_its_formula(name):
    random, rows, nodes = np.random.default_rng(0), 200_000, {}
    parents = {
        "chain": {"X": "", "Z": "X", "Y": "Z"},
        "fork": {"Z": "", "X": "Z", "Y": "Z"},
        "collider": {"X": "", "Y": "", "Z": "XY"},
    }
    for node, own in parents[name].items():
        on = np.any(
            [random.random(rows) < {"X": 0.5, "Z": 0.3, "Y": 0.4}[node], *(nodes[parent] for parent in own)], axis=0
        )
        nodes[node] = on ^ (random.random(rows) < 0.05)
    expected = np.bincount(4 * nodes["X"] + 2 * nodes["Z"] + nodes["Y"]) / rows
    sample = simulate(name, rows, noise_columns=2)
    assert list(sample) == ["X", "Z", "Y", "N1", "N2"]
    assert np.bincount(4 * sample.X + 2 * sample.Z + sample.Y) / rows == pytest.approx(expected, abs=0.005)
    assert Structure(name).truth().causal == pytest.approx(0.9 * 0.7 * 0.9 * 0.6 if name == "chain" else 0)


def test_a_direct_effect_is_what_adjusting_recovers_in_the_fork():
    truth = Structure("fork", direct=0.3).truth()
    assert truth.causal == pytest.approx(0.68 * 0.6 * 0.3 * 0.9) == truth.adjusted
