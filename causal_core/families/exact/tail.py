"""The exact tail of a sum of hypergeometric counts, to about ten digits however far out it lies.

The sum is tilted until the observed value is a typical one. There its characteristic function gives each chance to full
precision, and the tilt is then undone.
"""

import math

import numpy as np

from ...rules.tables import Tables, sums
from ...runtime.threads import single_threaded_blas, slices
from .hypergeometric import Cells, Tilted, raised_cells

TABLES_AT_ONCE = 10_000  # each has a complex number for each of some 50 angles


def p_values(tables: Tables) -> np.ndarray:
    """Twice the smaller tail, at most 1."""
    log_tail = log_tails(tables)
    # Rounding down to ten digits lets a p-value that equals its level count as equal, whatever the last bits say.
    unit = 10.0 ** (np.floor(np.maximum(log_tail, -660) / math.log(10)) - 10)
    return np.minimum(np.floor(2 * np.exp(log_tail) / unit + 0.1) * unit, 1)


@single_threaded_blas()
def log_tails(tables: Tables) -> np.ndarray:
    """ln of each rule's tail on the side of its score. The other tail holds the median, so it is a half or more."""
    cells = raised_cells(tables)
    found, varying = np.zeros(len(tables.inside)), np.flatnonzero(cells.varies.any(axis=0))
    cells = cells.take(varying)
    tilt, variance = _tilts(cells)
    # Rules whose variances are within a factor of 4 share their angles.
    scale = np.floor(np.log2(variance + 1) / 2)
    for alike in (np.flatnonzero(scale == one) for one in np.unique(scale)):
        for some in (alike[part] for part in slices(len(alike), TABLES_AT_ONCE // len(cells.a))):
            found[varying[some]] = _log_tails(cells.take(some), tilt[some], variance[some])
    return found


def null_distribution(tables: Tables) -> tuple[np.ndarray, np.ndarray]:
    """The values that ΣA of one rule can take within 7σ or so of its mean, and their chances."""
    totals = sums(tables)
    mean, size = float(totals.a[0] - totals.score[0]), 2 * int(7 * math.sqrt(totals.variance[0]) + 12) + 1
    tilted = Tilted(Cells(tables.a, tables.n1 - tables.a, tables.c, tables.n0 - tables.c), np.zeros(1))
    characteristic, _ = _characteristic(tilted, _angles(size, totals.variance[0]))
    chances = np.fft.irfft(characteristic[0].conj(), size)
    values = round(mean) + np.arange(size) - size // 2
    return values, np.maximum(chances[(values - int(tilted.centre.a.sum())) % size], 0)


def _tilts(cells: Cells) -> tuple[np.ndarray, np.ndarray]:
    """For each rule, a tilt that makes the observed ΣA typical, and the variance of ΣA under it."""
    gap, variance = (cells.a - cells.fitted(1.0).a).sum(axis=0), cells.null_variance.sum(axis=0)
    tilt = np.zeros(len(gap))
    while len(far := np.flatnonzero(gap > 2 * np.sqrt(variance) + 0.75)):
        # The variance grows by at most exp(step), so these steps never overshoot.
        tilt[far] += np.log1p((gap[far] - 0.5) / variance[far])
        tilted = Tilted(cells.take(far), tilt[far])
        total, first, second = np.moveaxis(tilted.sums(lambda distance: distance ** np.arange(3)), -1, 0)
        gap[far] = (cells.a[:, far] - tilted.centre.a - first / total).sum(axis=0)
        variance[far] = np.maximum(second / total - (first / total) ** 2, 1e-300).sum(axis=0)
    return tilt, variance


def _angles(size: int, variance: float) -> np.ndarray:
    """Those of `size` steps round the circle that matter: the function falls below exp(−variance · (1 − cos θ))."""
    angles = 2 * np.pi / size * np.arange(size // 2 + 1)
    return angles[variance * (1 - np.cos(angles)) < 36]


def _characteristic(tilted: Tilted, angles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rules × angles: the characteristic function of Σ (A − centre). Also ln of the chance that all are 0."""
    found = tilted.sums(lambda distance: np.exp(1j * distance * angles).view(float)).view(complex)
    total = found[..., :1].real  # at the angle 0
    return (found * (1 / total)).prod(axis=0), -np.log(total).sum(axis=0)[:, 0]


def _log_tails(cells: Cells, tilt: np.ndarray, variance: np.ndarray) -> np.ndarray:
    half = int(10 * math.sqrt(variance.max())) + 26
    angles, tilted = _angles(2 * half + 1, variance.min()), Tilted(cells, tilt)
    characteristic, log_tilted_centre = _characteristic(tilted, angles)
    beyond = (cells.a - tilted.centre.a).sum(axis=0)
    # Undoing the tilt weighs the value observed + j by exp(−tilt · j): a geometric series at each angle.
    rate = np.maximum(tilt, 1e-100)[:, None] + 1j * angles
    terms = (characteristic * np.exp(-1j * beyond[:, None] * angles) * np.expm1(-rate * half) / np.expm1(-rate)).real
    tail = (2 * terms.sum(axis=1) - terms[:, 0]) / (2 * half + 1)
    return tilted.centre.log_chance().sum(axis=0) - log_tilted_centre - tilt * beyond + np.log(tail)
