"""Power against rows, by simulation, and the rows that a link needs.

A test finds a link when the signal, which grows with √rows, beats a threshold. So power is close to
Φ(steepness · (√(rows / half) − 1)), where `half` rows give 50%. Fitting that curve pools all the simulated sizes.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri

from ..errors import InputError
from ..examples.structures import Structure
from ..runtime.progress import each, reporting, stage
from .experiment import Experiment, run
from .sample import quiet

FEWEST_ROWS, MOST_ROWS = 10, 5_000_000_000
SCOUTS = 2  # data sets at each size, while looking for the rise
LARGEST_STEP, FINEST_RATIO = 0.35, 1.04  # between neighbouring sizes: in power, and in rows


@dataclass(frozen=True)
class Curve:
    family: str
    rows: np.ndarray
    power: np.ndarray  # as simulated at those rows
    half: float
    steepness: float
    plausible: tuple[float, float]  # a 95% interval for the rows that give 80% power

    def fitted(self, rows: np.ndarray) -> np.ndarray:
        return ndtr(self.steepness * (np.sqrt(rows / self.half) - 1))

    def rows_for(self, power: float = 0.8) -> float:
        """Infinite when no size that was tried reaches that power."""
        return self.half * (1 + ndtri(power) / self.steepness) ** 2 if self.power.max() >= power else math.inf


def require_possible(effect: float, base_rate: float) -> None:
    if not 0 < effect <= 1 - base_rate + 1e-12:
        raise InputError(f"The effect must be above 0, and at most {1 - base_rate:.0%} at this base rate.")


def planned(*, effect: float, base_rate: float, share: float) -> Structure:
    """A trial in which `share` of the rows get X = 1, which raises the chance of Y = 1 from `base_rate` by `effect`."""
    require_possible(effect, base_rate)
    return Structure("collider", coin_x=share, coin_y=base_rate, noise=0, direct=min(effect / (1 - base_rate), 1))


def link_is_adjusted(structure: Structure) -> bool:
    """Whether the link to be found appears only once Z is adjusted for, as in the collider."""
    return structure.truth().unadjusted == 0


def curves(designs: Sequence[Experiment]) -> list[Curve]:
    """A curve for each design, whose own `rows` are ignored."""
    with stage("Simulating data sets of many sizes"):
        return list(each(_curve, designs, len(designs)))


def _curve(design: Experiment) -> Curve:
    side = int(link_is_adjusted(design.structure))

    def power_at(rows: int, data_sets: int = design.data_sets) -> float:
        return run(replace(design, rows=rows, data_sets=data_sets)).rejects[side] / data_sets

    with reporting(quiet):
        start = _start_of_rise(lambda rows: power_at(rows, SCOUTS))
    found: dict[int, float] = {}
    sizes = itertools.chain([start], iter(lambda: _next_size(found), None))
    for rows, power in each(lambda rows: (rows, power_at(rows)), sizes, None):
        found[rows] = power
    tried, powers = np.array(sorted(found.items())).T
    return Curve(design.family, tried, powers, *_fit(tried, powers, design.data_sets))


def _start_of_rise(power_at: Callable[[int], float]) -> int:
    rows = FEWEST_ROWS
    while 2 * rows <= MOST_ROWS and power_at(rows) < 1:
        rows *= 2
    return rows


def _next_size(found: dict[int, float]) -> int | None:
    """Widen the sizes until they span the whole rise, then fill in its steepest steps."""
    sizes = sorted(found)
    if found[sizes[0]] > 0.15 and sizes[0] // 2 >= FEWEST_ROWS:
        return sizes[0] // 2
    if found[sizes[-1]] < 0.97 and 2 * sizes[-1] <= MOST_ROWS:
        return 2 * sizes[-1]
    for small, large in itertools.pairwise(sizes):
        if found[large] - found[small] > LARGEST_STEP and large > FINEST_RATIO * small + 2:
            return round(math.sqrt(small * large))
    return None


def _fit(rows: np.ndarray, power: np.ndarray, data_sets: int) -> tuple[float, float, tuple[float, float]]:
    """The most likely `half` and `steepness`, and the profile likelihood's interval for the rows.

    A grid cannot fail to converge, even when power jumps from 0 to 1.
    """
    halves, slopes = np.geomspace(rows[0] / 2, 2 * rows[-1], 600), np.geomspace(1, 200, 60)
    score = slopes[:, None] * (np.sqrt(rows / halves[:, None, None]) - 1)
    likelihood = data_sets * (power * log_ndtr(score) + (1 - power) * log_ndtr(-score)).sum(axis=2)
    half, slope = np.unravel_index(likelihood.argmax(), likelihood.shape)
    needed = (halves[:, None] * (1 + ndtri(0.8) / slopes) ** 2)[likelihood >= likelihood.max() - 1.92]
    return float(halves[half]), float(slopes[slope]), (float(needed.min()), float(needed.max()))
