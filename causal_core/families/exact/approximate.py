"""Quick stand-ins for the exact tail: a close estimate, and bounds that are certain."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

from ...rules.tables import Sums, Tables, sums
from ...rules.tabulation import Tabulation
from ...runtime.jit import Tiered, helper, square

EFFORT = 0.3  # of a saddlepoint, against a NumPy formula


def z_scores(tables: Tables) -> np.ndarray:
    """The signed normal score with the same tail as each rule's ΣA; NaN where ΣA cannot vary."""
    return _z_scores(sums(tables), lambda far: _saddlepoints(tables.take(far)))


def all_z_scores(tabulation: Tabulation) -> np.ndarray:
    """The same for a whole search. Its sums are at hand, so only the rules far out need their tables again."""
    return _z_scores(tabulation.sums, lambda far: tabulation.evaluate(_saddlepoints, far, effort=EFFORT))


def _z_scores(totals: Sums, saddlepoints: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    sign, variance = np.sign(totals.score), totals.variance
    sigma = np.sqrt(np.where(variance > 0, variance, np.nan))
    z = np.maximum(np.abs(totals.score) - 0.5, 0) / sigma
    far = np.flatnonzero(z > np.where(variance < 10, 0.5, 2.5))
    # Near the middle of a wide distribution the normal curve is close enough, once corrected for skew.
    z = np.maximum(z - sign * totals.third_moment / (sigma * variance) * (z**2 - 1) / 6 * (variance >= 10), 0)
    if len(far):
        z[far] = saddlepoints(far)
    return sign * z


def _saddlepoints(tables: Tables) -> np.ndarray:
    return _each_saddlepoint(tables.inside, tables.present, tables.margin_of, steps=50 * tables.inside.size)


@Tiered
def _each_saddlepoint(inside: np.ndarray, present: np.ndarray, margin_of: np.ndarray) -> np.ndarray:
    found, room = np.empty(len(inside)), np.empty((4, inside.shape[1]))
    n1, events, n, a = room[0], room[1], room[2], room[3]  # of the strata whose A can vary
    for rule in range(len(inside)):
        margins, free, excess = present[margin_of[rule]], 0, 0.0
        for stratum in range(inside.shape[1]):
            a[free], events[free] = inside[rule, stratum, 1], margins[stratum, 1]
            n1[free], n[free] = a[free] + inside[rule, stratum, 0], events[free] + margins[stratum, 0]
            free += n1[free] * (n[free] - n1[free]) * events[free] * (n[free] - events[free]) > 0
        for stratum in range(free):
            excess += a[stratum] - n1[stratum] * events[stratum] / n[stratum]
        if excess < 0:  # take the target value that the rule raises, so that the odds ratio is above 1
            for stratum in range(free):
                events[stratum] = n[stratum] - events[stratum]
        found[rule] = _saddlepoint(n1[:free], events[:free], n[:free], abs(excess) - 0.5, a[:free])
    return found


@helper
def _saddlepoint(n1: np.ndarray, k: np.ndarray, n: np.ndarray, beyond: float, a: np.ndarray) -> float:
    """Barndorff-Nielsen's r*, from the common odds ratio that puts ΣA's mean `beyond` its expectation.

    Each stratum has n rows, n1 of them in the rule and k with the target value. `a` is room for its fitted A.
    """
    wanted, variance, free_variance = beyond, 0.0, 0.0
    for at in range(len(n)):
        expected = n1[at] * k[at] / n[at]
        spread = expected * (n[at] - n1[at]) * (n[at] - k[at]) / n[at]
        wanted, variance = wanted + expected, variance + spread / (n[at] - 1)
        free_variance += spread / n[at]
    # Margins that are fixed rather than free widen each stratum by n / (n − 1); this makes matched pairs exact too.
    widening = variance / free_variance

    log_odds = widening * math.log1p(beyond / variance)
    for _ in range(60):
        odds, slope, gap = math.exp(log_odds), 0.0, wanted
        for at in range(len(n)):
            n0, linear = n[at] - n1[at], 2 * (n1[at] * (n[at] - n1[at]) + k[at] * (n[at] - k[at]))
            root = math.sqrt(square(n0 - k[at]) + odds * (linear + odds * square(n1[at] - k[at])))
            a[at] = fitted = 2 * odds * n1[at] * k[at] / (n[at] + (n1[at] + k[at]) * (odds - 1) + root)
            slope, gap = slope + odds * (n1[at] - fitted) * (k[at] - fitted) / root, gap - fitted
        if square(gap) <= 1e-3 * slope:
            break
        log_odds += math.copysign(math.log1p(abs(gap) / slope), gap)

    half_deviance = log_odds * gap + square(gap) / slope / 2
    for at in range(len(n)):
        n0, others, c = n[at] - n1[at], n[at] - k[at], k[at] - a[at]
        half_deviance += _surprise(a[at], n1[at] * k[at], n[at]) + _surprise(n1[at] - a[at], n1[at] * others, n[at])
        half_deviance += _surprise(c, n0 * k[at], n[at]) + _surprise(n0 - c, n0 * others, n[at])
    r = np.sqrt(2 * half_deviance / widening)
    u = 2 * math.sinh((log_odds + gap / slope) / widening / 2) * math.sqrt(widening * slope)
    return np.maximum(r + math.log(max(u / r, 1e-300)) / r, 0.0)


@helper
def _surprise(cell: float, margins: float, n: float) -> float:
    """A cell's part of the deviance, given the product of its two margins."""
    return cell * math.log(max(cell * n / margins, 1e-300))


class LogP(NamedTuple):
    least: np.ndarray
    estimate: np.ndarray
    most: np.ndarray


def log_p_bounds(tabulation: Tabulation) -> LogP:
    """ln p lies between `least` and `most`. Both use only that ΣA is a sum of independent Bernoulli variables."""
    z, fixed, excess = tabulation.remember(all_z_scores), tabulation.sums.variance == 0, np.abs(tabulation.sums.score)
    variance = np.where(fixed, 1, tabulation.sums.variance)
    # Bennett's inequality, which tilts the sum by ln(1 + u). It bounds a sum of tilted chances by 1; they are
    # discounted geometrically and none exceeds 0.4689 / (the tilted σ) (Baillon, Cominetti and Vaisman), which often
    # says more.
    u = np.maximum(excess / variance, 1e-100)
    most = (
        excess
        - (variance + excess) * np.log1p(u)
        + np.log(np.minimum(0.4689 * np.sqrt((1 + u) / variance) * (1 + u) / u, 1))
    )
    # The tail holds `steps` values, none less likely than the last. Tilted to have that value as its mean, the sum has
    # it as its mode (Darroch), with a chance of at least 1/√(1 + 12·variance); a tilt t changes the variance by at most
    # eᵗ.
    steps = np.ceil(variance / (excess + np.sqrt(variance)))
    reach = (excess + steps - 1) / variance
    share = np.minimum(reach, 1 - 1e-9)
    least = (
        np.log(steps) - variance * (share + (1 - share) * np.log1p(-share)) - np.log1p(12 * variance / (1 - share)) / 2
    )
    least = np.where(reach < 1 - 1e-9, least, -np.inf)
    least, most = (np.where(fixed, 0, np.minimum(np.log(2) + bound, 0)) for bound in (least, most))
    return LogP(least, np.clip(np.log(2) + log_ndtr(-np.abs(np.nan_to_num(z))), least, most), most)
