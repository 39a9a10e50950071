"""Chain, fork and collider, as the thesis generates them (its section 4.2).

Every node is (any parent OR its own coin) XOR noise. With three two-valued nodes the joint distribution is a table of
eight cells, so the true answers are exact, and a sample of any size can be drawn as eight counts.
"""

import itertools
from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..errors import InputError, require_whole
from ..limits import MAX_SEED, MAX_TOTAL_COUNT, refuse_above

EDGES = {
    "chain": (("X", "Z"), ("Z", "Y")),
    "fork": (("Z", "X"), ("Z", "Y")),
    "collider": (("X", "Z"), ("Y", "Z")),
}
MAX_ROWS, MAX_CELLS, MAX_NOISE_COLUMNS = 50_000_000, 250_000_000, 1_000
_CELLS = pd.DataFrame(itertools.product((0, 1), repeat=3), columns=["X", "Z", "Y"])


class Truth(NamedTuple):
    """How much X = 1 raises the chance of Y = 1."""

    causal: float  # when X is set by hand
    unadjusted: float
    adjusted: float  # equation 2.13


@dataclass(frozen=True)
class Structure:
    """`direct` is the chance that X = 1 switches Y on by itself; if negative, that it switches Y off."""

    name: str
    coin_x: float = 0.5
    coin_z: float = 0.3
    coin_y: float = 0.4
    noise: float = 0.05
    direct: float = 0.0

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or self.name not in EDGES:
            raise InputError(f"structure must be one of {', '.join(EDGES)}; it is {self.name!r}.")
        for option, least in (("coin_x", 0), ("coin_z", 0), ("coin_y", 0), ("noise", 0), ("direct", -1)):
            value = getattr(self, option)
            if not (isinstance(value, Real) and least <= float(value) <= 1):
                raise InputError(f"{option} must be a chance from {least} to 1; it is {value!r}.")

    @property
    def edges(self) -> tuple[tuple[str, str], ...]:
        return EDGES[self.name] + ((("X", "Y"),) if self.direct else ())

    def chances(self, *, set_x: bool = False) -> np.ndarray:
        """The chance of each (x, z, y). With `set_x`, the chance of (z, y) when X is set to x."""
        nodes = dict(zip("XZY", np.indices((2, 2, 2)), strict=True))
        joint = np.ones((2, 2, 2))
        for node, coin in zip("XZY", (self.coin_x, self.coin_z, self.coin_y), strict=True):
            on = np.maximum.reduce([np.full((2, 2, 2), coin), *(nodes[a] for a, b in EDGES[self.name] if b == node)])
            if node == "Y":
                on = on + nodes["X"] * self.direct * (1 - on if self.direct > 0 else on)
            on = on * (1 - self.noise) + (1 - on) * self.noise
            if not (set_x and node == "X"):
                joint *= np.where(nodes[node], on, 1 - on)
        return joint

    def truth(self) -> Truth:
        """NaN where X never varies."""
        joint, forced = self.chances(), self.chances(set_x=True)[:, :, 1].sum(axis=1)
        with np.errstate(invalid="ignore"):
            crude = joint[:, :, 1].sum(axis=1) / joint.sum(axis=(1, 2))
            within = np.diff(joint[:, :, 1] / joint.sum(axis=2), axis=0)[0]
            share = joint.sum(axis=(0, 2)) * np.isfinite(within)
            adjusted = np.nansum(share * within) / share.sum()
        return Truth(*(round(float(value), 12) + 0 for value in (forced[1] - forced[0], crude[1] - crude[0], adjusted)))

    def counts(self, rows: int, seed: int = 0) -> pd.DataFrame:
        """A sample as eight lines with a `count` column."""
        require_whole(rows=(rows, 1, MAX_TOTAL_COUNT), seed=(seed, 0, MAX_SEED))
        return _CELLS.assign(count=np.random.default_rng(seed).multinomial(rows, self.chances().ravel()))


def simulate(
    structure: str,
    rows: int = 1000,
    seed: int = 0,
    *,
    coin_x: float = 0.5,
    coin_z: float = 0.3,
    coin_y: float = 0.4,
    noise: float = 0.05,
    direct: float = 0.0,
    noise_columns: int = 0,
) -> pd.DataFrame:
    """Rows of 0/1 columns X, Z and Y from a "chain" (X → Z → Y), a "fork" (X ← Z → Y) or a "collider" (X → Z ← Y).

    `direct` adds an effect of X on Y, and `noise_columns` adds fair coins N1, N2, … that affect nothing.
    The rows are those of `Structure.counts` with the same seed, shuffled.
    """
    require_whole(rows=(rows, 1, MAX_ROWS), noise_columns=(noise_columns, 0, MAX_NOISE_COLUMNS))
    refuse_above(MAX_CELLS, rows * (3 + noise_columns), "cells", "Ask for fewer rows or noise columns.")
    counts = Structure(structure, coin_x, coin_z, coin_y, noise, direct).counts(rows, seed)["count"]
    random = np.random.default_rng([seed, 1])
    cells = random.permutation(np.repeat(np.arange(8, dtype=np.uint8), counts))
    columns = {name: _CELLS[name].to_numpy()[cells] for name in _CELLS}
    columns |= {f"N{number + 1}": random.integers(0, 2, rows) for number in range(noise_columns)}
    return pd.DataFrame(columns, copy=False)
