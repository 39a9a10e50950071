"""The thesis's two bounds on the largest deviation of a sample mean (equations 2.38 and 2.41)."""

import math
from dataclasses import dataclass
from typing import NamedTuple


class Range(NamedTuple):
    """Of sample functions with values in [a, b]."""

    z: float  # max(|a|, |b|)
    c: float  # b − a
    v: float  # a bound on the variance
    note: str = ""


@dataclass(frozen=True)
class Bound:
    mcera: float
    terms: dict[str, float]  # they add up to ε

    @property
    def epsilon(self) -> float:
        return sum(self.terms.values())


def deviation_bound(mcera: float, values: Range, *, rows: int, trials: int, delta: float, bound: str) -> Bound:
    """With probability 1 − δ, every sample mean of the family lies within ε of its expectation."""
    z, c, v, m, log = values.z, values.c, values.v, rows, math.log(4 / delta)
    mcera = max(mcera, 0.0)  # a handful of trials can average below 0; the true average cannot
    monte_carlo = 2 * z * math.sqrt(log / (2 * trials * m))
    rho = mcera + monte_carlo
    # Equation 2.40 prints 1/m here; the thesis's own tables use 1/2m.
    r = rho + (math.sqrt(c * (4 * m * rho + c * log) * log) + c * log) / (2 * m)
    if bound == "basic":
        sampling = c * math.sqrt(log / (2 * m))
    else:
        sampling = math.sqrt(2 * log * (v + 4 * c * r) / m) + c * log / (3 * m)
    terms = {
        "Fit to random signs": 2 * mcera,
        "Monte-Carlo error": 2 * monte_carlo,
        "From this sample to any sample": 2 * (r - rho),
        "Sampling error": sampling,
    }
    return Bound(mcera, terms)
