"""Quick stand-ins for the exact tail: a close estimate, and bounds that are certain."""

from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, xlog1py

from ...counting.tables import Tables, dot


def raising(tables: Tables) -> Tables:
    """The tables for whichever target value each rule raises, so that only upper tails are needed."""
    lowers, other = tables.excess < 0, tables.for_other_value()
    return Tables(
        np.where(lowers, other.a, tables.a), tables.n1, np.where(lowers, other.c, tables.c), tables.n0, tables.sizes
    )


def stratum_variance(t: Tables) -> np.ndarray:
    return t.weight * t.events * (t.n - t.events) * t.per_n / np.maximum(t.n - 1, 1)


class Deviation(NamedTuple):
    z: np.ndarray  # the signed normal score with the same tail as ΣA; NaN where ΣA cannot vary
    variance: np.ndarray


def deviation(tables: Tables) -> Deviation:
    by_stratum = stratum_variance(tables)
    variance, sign = by_stratum.sum(axis=0), np.sign(tables.excess)
    sigma = np.sqrt(np.where(variance > 0, variance, np.nan))
    beyond = np.maximum(np.abs(tables.excess) - 0.5, 0)
    z = beyond / sigma
    # Near the middle of a wide distribution the normal curve is close enough, once corrected for skew.
    far = np.flatnonzero((z > 2.5) | ((z > 0.5) & (variance < 10)))
    third = dot(
        by_stratum * (tables.n0 - tables.n1) * tables.per_n,
        (tables.n - 2 * tables.events) / np.maximum(tables.n - 2, 1),
    )
    z = np.maximum(z - sign * third / sigma**3 * (z**2 - 1) / 6 * (variance >= 10), 0)
    if len(far):
        z[far] = _saddlepoint(raising(tables.take(far)), beyond[far], variance[far])
    return Deviation(sign * z, variance)


def _saddlepoint(tables: Tables, beyond: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Barndorff-Nielsen's r*, from the common odds ratio that makes ΣA its mean plus `beyond`."""
    free = tables.has_both_arms & (tables.events > 0) & (tables.events < tables.n)
    # A stratum whose A cannot vary becomes a table too small to matter.
    n1, n0, k, others = (
        np.where(free, x, 1e-12) for x in (tables.n1, tables.n0, tables.events, tables.n - tables.events)
    )
    n = n1 + n0
    expected = n1 * k / n
    # Margins that are fixed rather than free widen each stratum by n / (n − 1); this makes matched pairs exact too.
    widening = variance / dot(expected, n0 * others / n**2)
    flat, linear, square, both = (n0 - k) ** 2, 2 * (n1 * n0 + k * others), (n1 - k) ** 2, n1 + k

    log_odds, wanted = widening * np.log1p(beyond / variance), expected.sum(axis=0) + beyond
    for _ in range(60):
        odds = np.exp(log_odds)
        root = np.sqrt(flat + odds * (linear + odds * square))
        a = (2 * odds) * (n1 * k) / (n + both * (odds - 1) + root)
        b, c = n1 - a, k - a
        slope, gap = odds * dot(b, c / root), wanted - a.sum(axis=0)
        unsettled = gap**2 > 1e-3 * slope
        if not unsettled.any():
            break
        log_odds = log_odds + unsettled * np.sign(gap) * np.log1p(np.abs(gap) / slope)

    def log_ratio(cell: np.ndarray, row: np.ndarray, column: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(cell * n / (row * column), 1e-300))

    # The fourth cell follows from a·d = odds·b·c.
    log_b, log_c, log_a = log_ratio(b, n1, others), log_ratio(c, n0, k), np.log(a / expected)
    log_d = log_b + log_c + log_odds - log_a
    half_deviance = (
        dot(a, log_a) + dot(b, log_b) + dot(c, log_c) + dot(n0 - c, log_d) + log_odds * gap + gap**2 / slope / 2
    )
    r = np.sqrt(2 * half_deviance / widening)
    u = 2 * np.sinh((log_odds + gap / slope) / widening / 2) * np.sqrt(widening * slope)
    return np.maximum(r + np.log(u / r) / r, 0)


class LogP(NamedTuple):
    least: np.ndarray
    estimate: np.ndarray
    most: np.ndarray


def log_p_bounds(tables: Tables) -> LogP:
    """ln p lies between `least` and `most`. Both use only that ΣA is a sum of independent Bernoulli variables."""
    z, variance = deviation(tables)
    fixed, excess = variance == 0, np.abs(tables.excess)
    variance = np.where(fixed, 1, variance)
    # Bennett's inequality.
    most = excess - xlog1py(variance + excess, excess / variance)
    # The tail holds `steps` values, none less likely than the last. Tilted to have that value as its mean, the sum has it
    # as its mode (Darroch), with a chance of at least 1/√(1 + 12·variance); a tilt t changes the variance by at most eᵗ.
    steps = np.ceil(variance / (excess + np.sqrt(variance)))
    reach = (excess + steps - 1) / variance
    share = np.minimum(reach, 1 - 1e-9)
    least = np.log(steps) - variance * (share + xlog1py(1 - share, -share)) - np.log1p(12 * variance / (1 - share)) / 2
    least = np.where(reach < 1 - 1e-9, least, -np.inf)
    least, most = (np.where(fixed, 0, np.minimum(np.log(2) + bound, 0)) for bound in (least, most))
    return LogP(least, np.clip(np.log(2) + log_ndtr(-np.abs(np.nan_to_num(z))), least, most), most)
