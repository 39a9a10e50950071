"""The signs that a column's values name things, such as people, rather than measure them."""

import math
import re
from collections.abc import Hashable
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..roles import named_like_identifier, words_of
from ..sample import MISSING, Sample
from ..values import as_numbers, kind_of

_THING = re.compile(
    r"(.*[\W_])?(nr|unit|cluster|site|cent(er|re)|clinic|hospital|school|class(room)?|teacher|village|family|litter"
    r"|firm|company|store|shop|doctor|player|child|pair|plot|farm|animal|hh)([\W_]?(no\.?|nr|number|code|name))?"
    r"|.*(hh|subj|pat|pers|sch|fam|cust|case|emp|rec|resp)\w*id"
)
LINES_TO_COMPARE = 1000


def named_like_thing(name: Hashable) -> bool:
    return bool(_THING.fullmatch(words_of(name)))


class Resemblance(NamedTuple):
    """Of the lines of one group."""

    correlation: float  # intraclass
    z: float


class Groups:
    """The lines of a sample, grouped by one column. The groups of a number are in its order."""

    def __init__(self, sample: Sample, name: Hashable) -> None:
        self.sample, self.name = sample, name
        column = sample.columns[name]
        self.is_number = kind_of(column) != "name"
        self.lines = np.flatnonzero(sample.keys(name) != MISSING)
        values = as_numbers(column) if self.is_number else sample.keys(name)
        self.group = pd.factorize(values[self.lines], sort=self.is_number)[0]
        self.sizes = np.bincount(self.group)
        self.count = len(self.sizes)
        self.mean_size = len(self.lines) / max(self.count, 1)

    @property
    def is_named(self) -> bool:
        """A column called school may hold years of schooling."""
        return named_like_identifier(self.name) or (named_like_thing(self.name) and not self.has_smooth_sizes)

    @property
    def has_equal_sizes(self) -> bool:
        usual = np.bincount(self.sizes).argmax()
        return bool(usual > 1 and np.mean(self.sizes == usual) >= 0.9)

    @property
    def has_smooth_sizes(self) -> bool:
        """Neighbouring ages are about equally common. Neighbouring patients' numbers have nothing in common."""
        sizes = np.sqrt(self.sizes) - np.sqrt(self.sizes).mean()
        return self.is_number and bool(sizes[1:] @ sizes[:-1] > max(0.25, 2.5 / math.sqrt(self.count)) * sizes @ sizes)

    @cached_property
    def first_lines(self) -> np.ndarray:
        first = np.empty(self.count, np.intp)
        first[self.group[::-1]] = self.lines[::-1]
        return first

    @cached_property
    def constant(self) -> list[Hashable]:
        """The traits that are the same within each group, but for a few slips, and would not be by chance."""
        later = np.flatnonzero(self.lines != self.first_lines[self.group])
        later = later[:: len(later) // LINES_TO_COMPARE + 1]
        lines, first = self.lines[later], self.first_lines[self.group[later]]
        strangers = np.random.default_rng(0).permutation(first)
        found = []
        for name in self.sample.traits:
            keys = self.sample.keys(name)
            by_chance = np.count_nonzero(keys[lines] != keys[strangers])
            if name != self.name and by_chance >= 15 and np.count_nonzero(keys[lines] != keys[first]) <= by_chance / 50:
                found.append(name)
        return found

    def is_renamed(self, trait: Hashable) -> bool:
        """Whether a constant trait has a value of its own for each group."""
        return len(pd.unique(self.sample.keys(trait)[self.first_lines])) == self.count

    def is_scattered(self, trait: Hashable) -> bool:
        """Whether a constant trait jumps about from group to group, as one that is derived from a number does not."""
        if self.count - pd.Series(self.sample.keys(trait)[self.first_lines]).value_counts().max() < 3:
            return False  # it only marks a special value or two
        if not self.is_number:
            return not self.is_renamed(trait) or kind_of(self.sample.columns[trait]) != "name"
        if kind_of(self.sample.columns[trait]) == "name" and self.is_renamed(trait):
            return False
        scores = self.sample.scores(trait)[:, self.first_lines]
        return bool((np.diff(scores) ** 2).mean() > 0.8 * scores.var(axis=1).mean() > 0)

    def resemblance(self, name: Hashable, *, beyond_trend: bool = False) -> Resemblance:
        """From an analysis of variance. Beyond a trend, each group is compared with the next one only."""
        found = [Resemblance(0.0, 0.0)]
        for scores in self.sample.scores(name)[:, self.lines]:
            means = np.bincount(self.group, scores) / self.sizes
            spare = len(scores) - self.count
            within = ((scores - means[self.group]) ** 2).sum() / max(spare, 1) + 1e-12
            between = self.sizes @ (means - scores.mean()) ** 2 / max(self.count - 1, 1)
            own = _resemblance(between / within, self.mean_size, self.count - 1, spare)
            if beyond_trend and self.is_number:
                sizes = 2 / (1 / self.sizes[1:] + 1 / self.sizes[:-1])
                steps = np.mean(sizes * np.diff(means) ** 2) / 2
                rough = _resemblance(steps / within, sizes.mean(), self.count / 1.5, spare)
                own = rough if rough.correlation > 0.5 * own.correlation else found[0]
            found.append(own)
        return max(found, key=lambda one: one.z)


def _resemblance(ratio: float, size: float, between: float, within: float) -> Resemblance:
    """Of an F ratio with these degrees of freedom, by Paulson's approximation."""
    a, b, root = 2 / 9 / max(between, 1), 2 / 9 / max(within, 1), ratio ** (1 / 3)
    return Resemblance((ratio - 1) / (ratio - 1 + size + 1e-12), ((1 - b) * root - 1 + a) / math.sqrt(a + b * root**2))
