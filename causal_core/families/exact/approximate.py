"""Quick stand-ins for the exact tail: a close estimate, and bounds that are certain."""

from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

from ...counting.evidence import Evidence
from ...counting.tables import Tables, dot, sums


def z_scores(evidence: Evidence, which: np.ndarray | None = None) -> np.ndarray:
    """The signed normal score with the same tail as each rule's ΣA; NaN where ΣA cannot vary."""
    which = np.arange(len(evidence.rules)) if which is None else which
    excess, variance, third = (
        part[which] for part in (evidence.sums.excess, evidence.sums.variance, evidence.sums.third_moment)
    )
    sigma = np.sqrt(np.where(variance > 0, variance, np.nan))
    z = np.maximum(np.abs(excess) - 0.5, 0) / sigma
    far = np.flatnonzero((z > 2.5) | ((z > 0.5) & (variance < 10)))
    # Near the middle of a wide distribution the normal curve is close enough, once corrected for skew.
    z = np.maximum(z - np.sign(excess) * third / (sigma * variance) * (z**2 - 1) / 6 * (variance >= 10), 0)
    if len(far):
        z[far] = evidence.evaluate(_saddlepoint, which[far])
    return np.sign(excess) * z


def _saddlepoint(tables: Tables) -> np.ndarray:
    """Barndorff-Nielsen's r*, from the common odds ratio that makes ΣA's mean its observed value, less a half."""
    totals = sums(tables)
    beyond, variance = np.abs(totals.excess) - 0.5, totals.variance
    # Take whichever target value the rule raises, so that the odds ratio is above 1.
    raised = np.where(totals.excess < 0, tables.n - tables.events, tables.events)
    margins = tables.n1, tables.n0, raised, tables.n - raised
    # A stratum whose A cannot vary becomes a table too small to matter.
    free = (margins[0] * margins[1]) * (margins[2] * margins[3]) > 0
    n1, n0, k, others = (np.where(free, margin, 1e-12) for margin in margins)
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


def log_p_bounds(evidence: Evidence) -> LogP:
    """ln p lies between `least` and `most`. Both use only that ΣA is a sum of independent Bernoulli variables."""
    z, fixed, excess = z_scores(evidence), evidence.sums.variance == 0, np.abs(evidence.sums.excess)
    variance = np.where(fixed, 1, evidence.sums.variance)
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
