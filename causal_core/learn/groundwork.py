"""The groundwork of testing, after Uflacker, Huegle and Schmidt's slides on independence testing (2018)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

AVERAGES, STUDIES = 10_000, 100


def bell(at: np.ndarray, mean: float, spread: float) -> np.ndarray:
    return np.exp(-(((at - mean) / spread) ** 2) / 2) / (spread * math.sqrt(2 * math.pi))


class Population(NamedTuple):
    draw: Callable[[np.random.Generator, tuple[int, int]], np.ndarray]
    mean: float
    spread: float
    whole: bool  # whether it gives whole numbers only


SOURCES = {
    "Waiting times": Population(lambda random, shape: random.exponential(1, shape), 1, 1, whole=False),
    "Dice": Population(lambda random, shape: random.integers(1, 7, shape), 3.5, math.sqrt(35 / 12), whole=True),
    "Rare events": Population(lambda random, shape: random.random(shape) < 0.1, 0.1, 0.3, whole=True),
}


class Averages(NamedTuple):
    centres: np.ndarray
    density: np.ndarray
    mean: float
    error: float  # the standard deviation that the theorem gives an average


def averages(source: Population, size: int, seed: int = 0) -> Averages:
    """A histogram of many averages, each of `size` draws."""
    means = source.draw(np.random.default_rng(seed), (AVERAGES, size)).mean(axis=1)
    error = source.spread / math.sqrt(size)
    # Averages of whole numbers lie 1 / size apart. Bars that held unequal numbers of those would look ragged.
    width = math.ceil(error * size / 5) / size if source.whole else error / 5
    edges = np.arange(means.min() - (0.5 / size if source.whole else 0), means.max() + width, width)
    return Averages(edges[:-1] + width / 2, np.histogram(means, edges, density=True)[0], source.mean, error)


class Intervals(NamedTuple):
    means: np.ndarray
    half_width: float

    @property
    def cover(self) -> np.ndarray:
        return np.abs(self.means) <= self.half_width


def intervals(*, confidence: float, size: int, seed: int = 0) -> Intervals:
    """Each study's interval for a true mean of 0, from `size` standard normal draws."""
    means = np.random.default_rng(seed).standard_normal((size, STUDIES)).mean(axis=0)
    return Intervals(means, float(ndtri((1 + confidence) / 2)) / math.sqrt(size))


@dataclass(frozen=True, kw_only=True)
class ZTest:
    """Of "the mean is 0" against "it is above 0", from `size` draws with a standard deviation of 1."""

    size: int
    alpha: float

    @property
    def error(self) -> float:
        return 1 / math.sqrt(self.size)

    @property
    def critical(self) -> float:
        return float(-ndtri(self.alpha)) * self.error

    def p_value(self, observed: float) -> float:
        return float(ndtr(-observed / self.error))

    def power(self, true_mean: float) -> float:
        return float(ndtr((true_mean - self.critical) / self.error))


class Alarms(NamedTuple):
    level: float  # of each test
    counts: np.ndarray  # false alarms in each study
    chance: float  # of at least one in a study: the family-wise error


def false_alarms(*, tests: int, alpha: float, bonferroni: bool, seed: int = 0) -> Alarms:
    """Studies that each make some independent tests where there is nothing to find, so that p-values are uniform."""
    level = alpha / tests if bonferroni else alpha
    p_values = np.random.default_rng(seed).random((tests, STUDIES))
    return Alarms(level, (p_values <= level).sum(axis=0), 1 - (1 - level) ** tests)
