"""Chain, fork and collider under one set of generator settings, and what is true of them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..examples.structures import Structure


@dataclass(frozen=True, kw_only=True)
class Scene:
    """Chances are in percent, as the controls and the links give them."""

    rows: int = 10_000
    coin_x: int = 50
    coin_z: int = 30
    coin_y: int = 40
    noise: int = 5
    direct: int = 0

    def structure(self, name: str) -> Structure:
        return Structure(name, **{option: value / 100 for option, value in vars(self).items() if option != "rows"})


PRESETS = {
    "Thesis": Scene(),
    "Simpson's paradox": Scene(rows=50_000, coin_x=20, coin_z=50, coin_y=30, noise=15, direct=-35),
    # Without noise, Z = 0 never holds X = 1, so adjusting for Z is the same as keeping the rows with Z = 1.
    "Selection bias": Scene(rows=5_000, coin_x=30, coin_z=10, coin_y=30, noise=0),
}


def links(structure: Structure) -> tuple[bool, bool]:
    """The true answers: whether X and Y go together unadjusted, and adjusted."""
    truth = structure.truth()
    return truth.unadjusted != 0, truth.adjusted != 0


def without_overlap(structure: Structure) -> list[int]:
    """The values of Z that occur with only one value of X, so that adjusting has nothing to compare there."""
    joint = structure.chances().sum(axis=2)
    return [z for z in (0, 1) if np.count_nonzero(joint[:, z]) == 1]


def rates(joint: np.ndarray) -> dict[str, np.ndarray]:
    """The rate of Y = 1 at X = 0 and X = 1, from counts or chances of (x, z, y). NaN where there are no such rows."""
    groups = {"All rows": joint.sum(axis=1), "Z = 0": joint[:, 0], "Z = 1": joint[:, 1]}
    with np.errstate(invalid="ignore"):
        return {name: table[:, 1] / table.sum(axis=1) for name, table in groups.items()}


class Twin(NamedTuple):
    chances: np.ndarray  # of each (x, z, y)
    causal: float


def fork_like(chain: Structure) -> Twin:
    """The chain with its arrow X → Z turned round: Z is drawn first, then X given Z, then Y as before."""
    joint = chain.chances()
    z = joint.sum(axis=(0, 2))
    x_given_z = joint.sum(axis=2) / z
    with np.errstate(invalid="ignore"):
        y_given_both = joint / joint.sum(axis=2, keepdims=True)
    # A pair (x, z) that never occurs leaves Y free. There, let X change nothing.
    y_given_both = np.where(np.isnan(y_given_both), y_given_both[::-1], y_given_both)
    causal = z @ (y_given_both[1, :, 1] - y_given_both[0, :, 1])
    return Twin((z * x_given_z)[:, :, None] * y_given_both, round(float(causal), 12) + 0)
