"""Quick stand-ins for the exact tail: a close estimate, and bounds that are certain."""

from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, rel_entr

from ...rules.tables import Tables, dot
from ...rules.tabulation import Tabulation
from .hypergeometric import Cells, raised_cells


class LogP(NamedTuple):
    least: np.ndarray
    estimate: np.ndarray
    most: np.ndarray


def log_p_bounds(tabulation: Tabulation) -> LogP:
    """ln p lies between `least` and `most`. Both use only that ΣA is a sum of independent Bernoulli variables."""
    z, fixed, score = _z_scores(tabulation), tabulation.sums.variance == 0, np.abs(tabulation.sums.score)
    variance = np.where(fixed, 1, tabulation.sums.variance)
    # Bennett's inequality, which tilts the sum by ln(1 + u). It bounds a sum of tilted chances by 1; they are
    # discounted geometrically and none exceeds 0.4689 / (the tilted σ) (Baillon, Cominetti and Vaisman), which often
    # says more.
    u = np.maximum(score / variance, 1e-100)
    most = (
        score
        - (variance + score) * np.log1p(u)
        + np.log(np.minimum(0.4689 * np.sqrt((1 + u) / variance) * (1 + u) / u, 1))
    )
    # The tail holds `steps` values, none less likely than the last. Tilted to have that value as its mean, the sum has
    # it as its mode (Darroch), with a chance of at least 1/√(1 + 12·variance); a tilt t changes the variance by at most
    # eᵗ.
    steps = np.ceil(variance / (score + np.sqrt(variance)))
    reach = (score + steps - 1) / variance
    share = np.minimum(reach, 1 - 1e-9)
    least = (
        np.log(steps) - variance * (share + (1 - share) * np.log1p(-share)) - np.log1p(12 * variance / (1 - share)) / 2
    )
    least = np.where(reach < 1 - 1e-9, least, -np.inf)
    least, most = (np.where(fixed, 0, np.minimum(np.log(2) + bound, 0)) for bound in (least, most))
    return LogP(least, np.clip(np.log(2) + log_ndtr(-np.nan_to_num(z)), least, most), most)


def _z_scores(tabulation: Tabulation) -> np.ndarray:
    """The normal score with the same tail as each rule's ΣA; NaN where ΣA cannot vary."""
    sums = tabulation.sums
    sign, variance = np.sign(sums.score), sums.variance
    sigma = np.sqrt(np.where(variance > 0, variance, np.nan))
    z = np.maximum(np.abs(sums.score) - 0.5, 0) / sigma
    far = np.flatnonzero(z > np.where(variance < 10, 0.5, 2.5))
    # Near the middle of a wide distribution the normal curve is close enough, once corrected for skew.
    z = np.maximum(z - sign * sums.third_moment / (sigma * variance) * (z**2 - 1) / 6 * (variance >= 10), 0)
    if len(far):
        z[far] = tabulation.evaluate(saddlepoint_z, far)
    return z


def saddlepoint_z(tables: Tables) -> np.ndarray:
    """Barndorff-Nielsen's r*, from the common odds ratio that puts ΣA's mean half a row short of its value."""
    observed = raised_cells(tables)
    varies = observed.varies.astype(float)
    # A stratum whose A cannot vary is left out of every sum. A harmless table stands in for it.
    observed = Cells(*(np.where(varies, cell, 1.0) for cell in observed))
    expected = observed.fitted(1.0)

    def total(values: np.ndarray) -> np.ndarray:
        return dot(varies, values)

    wanted, variance = total(observed.a) - 0.5, total(observed.null_variance)
    # Margins that are fixed rather than free widen each stratum by n / (n − 1); this makes matched pairs exact too.
    widening = variance / total(expected.fitted_variance)
    log_odds = widening * np.log1p((wanted - total(expected.a)) / variance)
    for _ in range(60):
        fitted = observed.fitted(np.exp(log_odds))
        gap, slope = wanted - total(fitted.a), total(fitted.fitted_variance)
        is_far = gap**2 > 1e-3 * slope
        if not is_far.any():
            break
        log_odds += is_far * np.copysign(np.log1p(np.abs(gap) / slope), gap)

    half_deviance = total(rel_entr(np.maximum(fitted, 0), expected).sum(axis=0))
    r = np.sqrt(2 * (half_deviance + log_odds * gap + gap**2 / slope / 2) / widening)
    u = 2 * np.sinh((log_odds + gap / slope) / widening / 2) * np.sqrt(widening * slope)
    return np.maximum(r + np.log(np.maximum(u / r, 1e-300)) / r, 0)
