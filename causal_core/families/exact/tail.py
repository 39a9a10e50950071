"""The exact tail of a sum of hypergeometric counts, to about ten digits however far out it lies."""

import cmath
import math

import numpy as np

from ...rules.tables import Tables, sums
from ...runtime.jit import Tiered, helper, square

NEGLIGIBLE = 1e-17


def p_values(tables: Tables) -> np.ndarray:
    """Twice the smaller tail, at most 1."""
    log_tail = log_tails(tables)
    # Rounding down to ten digits lets a p-value that equals its level count as equal, whatever the last bits say.
    unit = 10.0 ** (np.floor(np.maximum(log_tail, -660) / math.log(10)) - 10)
    return np.minimum(np.floor(2 * np.exp(log_tail) / unit + 0.1) * unit, 1)


def log_tails(tables: Tables) -> np.ndarray:
    """ln of each rule's tail on the side of its excess. The other tail holds the median, so it is a half or more."""
    totals, t = sums(tables), tables
    a, events = (np.where(totals.score < 0, whole - part, part) for part, whole in ((t.a, t.n1), (t.events, t.n)))
    margins = np.ascontiguousarray(np.array([a, t.n1, events, t.n]).transpose(2, 1, 0), np.int64)
    found = np.zeros(len(margins))
    steps = (400 * np.sqrt(totals.variance * len(a)) + 100 * len(a)).sum()
    _log_tails(margins, np.abs(totals.score), totals.variance, found, steps=steps)
    return found


def null_distribution(tables: Tables) -> tuple[np.ndarray, np.ndarray]:
    """The values that ΣA of one rule can take within 7σ or so of its mean, and their chances."""
    totals = sums(tables)
    mean, size = float(totals.a[0] - totals.score[0]), 2 * int(7 * math.sqrt(totals.variance[0]) + 12)
    spectrum, start = np.ones(size // 2 + 1, complex), 0
    for n1, events, n in np.hstack([tables.n1, tables.events, tables.n]).astype(np.int64).tolist():
        first, chances, _ = _tilted(n1, events, n, 0.0)
        spectrum *= np.fft.rfft(np.bincount(np.arange(len(chances)) % size, chances, size))
        start += first
    values = round(mean) + np.arange(-size // 2, size // 2)
    return values, np.maximum(np.fft.irfft(spectrum, size)[(values - start) % size], 0)


@helper
def _log_factorial(n: int) -> float:
    """Stirling's series, from where it is exact to the last bit."""
    x, skipped = n + 1.0, 1.0
    while x < 30:
        x, skipped = x + 1, skipped * x
    per_square = 1 / (x * x)
    series = (1 / 12 - per_square * (1 / 360 - per_square * (1 / 1260 - per_square / 1680))) / x
    return (x - 0.5) * math.log(x) - x + math.log(math.sqrt(2 * math.pi) / skipped) + series


@helper
def _log_choose(n: int, k: int) -> float:
    return _log_factorial(n) - _log_factorial(k) - _log_factorial(n - k)


@helper
def _tilted(n1: int, events: int, n: int, tilt: float) -> tuple[int, np.ndarray, float]:
    """One stratum's chances times exp(tilt · A), rescaled: (the first A, the chances, ln of the rescaling)."""
    odds, rest = math.exp(tilt), n - n1 - events
    least, most = max(0, -rest), min(n1, events)
    mode, high = least, most
    while mode < high:
        middle = (mode + high) // 2
        if odds * (n1 - middle) * (events - middle) > (middle + 1.0) * (rest + middle + 1):
            mode = middle + 1
        else:
            high = middle
    reach = int(10 * math.sqrt(min(mode - least, most - mode) + 1)) + 30
    chances = np.empty(2 * reach + 1)
    chances[reach] = total = 1.0
    first = last = reach
    while last < 2 * reach and mode + last - reach < most and chances[last] > NEGLIGIBLE:
        a = float(mode + last - reach)
        chances[last + 1] = chances[last] * (odds * (n1 - a) * (events - a) / ((a + 1) * (rest + a + 1)))
        last += 1
        total += chances[last]
    while first > 0 and mode + first - reach > least and chances[first] > NEGLIGIBLE:
        a = float(mode + first - reach)
        chances[first - 1] = chances[first] * (a * (rest + a) / (odds * (n1 - a + 1) * (events - a + 1)))
        first -= 1
        total += chances[first]
    log_at_mode = _log_choose(n1, mode) + _log_choose(n - n1, events - mode) - _log_choose(n, events)
    return mode + first - reach, chances[first : last + 1] / total, log_at_mode + tilt * mode + math.log(total)


@helper
def _is_typical(gap: float, variance: float) -> bool:
    return gap <= 2 * math.sqrt(variance) + 0.75


@helper
def _multiply(product: np.ndarray, chances: np.ndarray, cosines: np.ndarray, sines: np.ndarray) -> None:
    """By the chances' characteristic function at each angle. Real and imaginary parts go apart, which is quicker."""
    real, imaginary = np.zeros(len(product)), np.zeros(len(product))
    for chance in chances[::-1]:
        for at in range(len(product)):
            x, y = real[at], imaginary[at]
            real[at], imaginary[at] = x * cosines[at] - y * sines[at] + chance, x * sines[at] + y * cosines[at]
    for at in range(len(product)):  # Python's own complex numbers round as compiled code does
        product[at] = complex(product[at]) * complex(real[at], imaginary[at])


@helper
def _log_tail(strata: np.ndarray, gap: float, variance: float) -> float:
    """`gap` is the observed sum less its mean."""
    # Tilt the sum until the observed value is a typical one. The variance grows by at most exp(step),
    # so these steps never overshoot.
    observed = strata[:, 0].sum()
    tilt = 0.0 if _is_typical(gap, variance) else math.log1p((gap - 0.5) / variance)
    while True:
        parts = [_tilted(int(row[1]), int(row[2]), int(row[3]), tilt) for row in strata]
        start, mean, variance, log_scale = 0, 0.0, 0.0, 0.0
        for first, chances, log_part in parts:
            own_mean = own_square = 0.0
            for step in range(len(chances)):
                own_mean += step * chances[step]
                own_square += step * (step * chances[step])
            start, mean, log_scale = start + first, mean + own_mean, log_scale + log_part
            variance += max(own_square - square(own_mean), 1e-300)
        gap = observed - start - mean
        if _is_typical(gap, variance):
            break
        tilt += math.log1p((gap - 0.5) / variance)

    # Invert the characteristic function. It falls below exp(−variance · (1 − cos θ)), so a few dozen angles suffice.
    half = int(8 * math.sqrt(variance) + abs(gap)) + 25
    angles = 2 * np.pi / (2 * half + 1) * np.arange(1, min(half, int(16 * half / math.sqrt(variance + 1)) + 1) + 1)
    angles = np.array([angle for angle in angles if variance * (1 - math.cos(angle)) < 36])
    cosines, sines = np.array([math.cos(angle) for angle in angles]), np.array([math.sin(angle) for angle in angles])
    product = np.array([cmath.rect(1.0, -angle * (observed - start)) for angle in angles])
    for _, chances, _ in parts:
        _multiply(product, chances, cosines, sines)
    # Untilting weighs the value observed + j by exp(−tilt · j): a geometric series at each angle.
    total = math.expm1(-tilt * half) / math.expm1(-tilt) if tilt else float(half)
    for at, angle in enumerate(angles):
        ratio, last = cmath.rect(math.exp(-tilt), -angle), cmath.rect(math.exp(-tilt * half), -angle * half)
        total += 2 * (complex(product[at]) * (1 - last) / (1 - ratio)).real
    return log_scale - tilt * observed + math.log(total / (2 * half + 1))


@Tiered
def _log_tails(margins: np.ndarray, gap: np.ndarray, variance: np.ndarray, found: np.ndarray) -> None:
    for rule in range(len(margins)):
        n1, events, n = margins[rule, :, 1], margins[rule, :, 2], margins[rule, :, 3]
        free = (n1 > 0) & (n1 < n) & (events > 0) & (events < n)
        if free.any():
            found[rule] = _log_tail(margins[rule][free], gap[rule], variance[rule])
