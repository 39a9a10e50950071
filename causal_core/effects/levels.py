"""A lever's levels: which is the baseline, and which comparisons among them share the lever's part of δ."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtrc

from ..errors import InputError
from ..result.effects import ALL_OTHER_LEVELS, Effect
from ..table.coding import Coding, matching
from ..table.profile import Profile
from ..table.values import label, to_seconds
from ..wording import listing
from .terms import Condition

MOST_RIVALS = 5  # the commonest levels that the one furthest out is compared with
ALIKE = 0.01  # levels differ among themselves if their p-value is below this
# The plainer the word, the sooner it is taken: "No" before "No internet service".
_NOTHING = (
    re.compile(r"(control|ctrl|ctl|placebo|sham|vehicle|holdout)([\W_]?(group|arm))?"),
    re.compile(r"no|none|0|false|off|never|nothing|absent|un(treated|exposed)|baseline|(usual|standard)[\W_]care"),
    re.compile(r"(no|non|not|without|never|control|placebo)[\W_].*|non\w+ers?"),
)


class Contrast(NamedTuple):
    rule: str
    compared_with: str
    group: Condition
    among: Condition  # both groups


@dataclass(frozen=True)
class Levels:
    lever: int
    coding: Coding
    codes: tuple[int, ...]  # rare names have no level
    baseline: int
    recognised: bool  # some level reads as "nothing"
    given: bool

    @staticmethod
    def of(lever: int, coding: Coding, profile: Profile, given: Any = None) -> Levels:
        codes = tuple(range(coding.size if coding.ordered else len(coding.labels)))
        nothing = _reads_as_nothing(coding)
        if given is not None:
            baseline = _given(coding, profile, codes, given)
        elif nothing is not None or coding.ordered or profile.histogram or profile.order:
            baseline = nothing or 0
        else:
            counts = {label(level): count for level, count in profile.levels().items()}
            baseline = max(codes, key=lambda code: counts[coding.labels[code]])
        return Levels(lever, coding, codes, baseline, nothing is not None, given is not None)

    @property
    def tests(self) -> int:
        """Every pair and every split, so that the guarantee holds whichever baseline is chosen afterwards."""
        return max(math.comb(len(self.codes), 2) + len(self._splits), 1)

    @property
    def _splits(self) -> list[tuple[int, ...]]:
        if self.recognised or self.coding.size < 3:
            return []
        return [self.codes[cut:] if self.coding.ordered else (cut,) for cut in self.codes[self.coding.ordered :]]

    def against_baseline(self) -> list[Contrast]:
        return [self.pair(code, self.baseline) for code in self.codes if code != self.baseline]

    def pair(self, code: int, other: int) -> Contrast:
        rule, compared_with = self.coding.describe(code), self.coding.describe(other)
        return Contrast(rule, compared_with, Condition.on(self.lever, [code]), Condition.on(self.lever, [code, other]))

    def against_rest(self, codes: Sequence[int]) -> Contrast:
        """One name against the others, or the values above a cut against those below."""
        coding, everyone = self.coding, Condition.on(self.lever, range(self.coding.size))
        if coding.ordered:
            sides = (codes[0], codes[-1]), (0, codes[0] - 1)
            texts = [coding.describe(low) if low == high else coding.between(low, high) for low, high in sides]
        else:
            texts = [coding.describe(codes[0]), ALL_OTHER_LEVELS]
        return Contrast(texts[0], texts[1], Condition.on(self.lever, codes), everyone)

    def plain_split(self, effects: Sequence[Effect]) -> Contrast | None:
        """The split that says it all, if the levels on each of its sides are alike. `effects` are the levels' own."""
        if self.given or not self._splits or not effects or not all(one.testable for one in effects):
            return None
        rows, means = self._rows_and_means(effects)
        variance = np.median([one.error**2 / (1 / one.rows_with + 1 / rows[self.baseline]) for one in effects])

        def scatter(split: tuple[int, ...]) -> float:
            sides = list(split), [code for code in self.codes if code not in split]
            return sum(rows[own] @ (means[own] - np.average(means[own], weights=rows[own])) ** 2 for own in sides)

        best = min(self._splits, key=scatter)
        return (
            None
            if chdtrc(len(self.codes) - 2, scatter(best) / max(variance, 1e-300)) < ALIKE
            else self.against_rest(best)
        )

    def beyond_the_baseline(self, effects: Sequence[Effect]) -> list[Contrast]:
        """Where a lever can differ although no level differs from the baseline: at a cut, or between two others."""
        if self.coding.ordered and self._splits:
            return [self.against_rest(split) for split in self._splits]
        if len(effects) < 2:
            return []
        rows, means = self._rows_and_means(effects)
        pulls = (means - np.average(means, weights=rows)) * np.sqrt(rows)
        furthest = int(np.abs(np.where(np.arange(len(rows)) == self.baseline, 0, pulls)).argmax())
        others = [code for code in np.argsort(-rows, kind="stable").tolist() if code not in (furthest, self.baseline)]
        return [self.pair(furthest, other) for other in others[:MOST_RIVALS]]

    def _rows_and_means(self, effects: Sequence[Effect]) -> tuple[np.ndarray, np.ndarray]:
        of_baseline = np.median([one.rows - one.rows_with for one in effects])
        rows = np.insert([float(one.rows_with) for one in effects], self.baseline, of_baseline)
        return np.maximum(rows, 1), np.insert(np.nan_to_num([one.effect for one in effects]), self.baseline, 0.0)


def _reads_as_nothing(coding: Coding) -> int | None:
    if coding.ordered and coding.lookup is None:
        return None
    names = coding.lookup.items() if coding.lookup else zip(coding.labels, range(coding.size), strict=True)
    texts = [(label(name).strip().lower(), code) for name, code in names]
    for pattern in _NOTHING:
        if found := [(len(text), code) for text, code in texts if pattern.fullmatch(text)]:
            return min(found)[1]
    return None


def _given(coding: Coding, profile: Profile, codes: Sequence[int], wanted: Any) -> int:
    """A level's value or its text as a rule; for a number in bins, any value inside the bin."""
    texts = [coding.describe(code) for code in codes]
    if isinstance(wanted, str) and wanted in texts:
        return texts.index(wanted)
    if coding.lookup:
        if found := matching(wanted, list(coding.lookup)):
            return coding.lookup[found[0]]
    elif not coding.ordered:
        if found := matching(wanted, list(profile.levels())):
            return list(profile.levels()).index(found[0])
    elif profile.histogram and coding.edges is not None:
        try:
            number = to_seconds(str(wanted)) if profile.kind == "date" else float(wanted)
        except ValueError, TypeError, OverflowError:
            number = math.nan
        if profile.histogram.values[0] <= number <= profile.histogram.values[-1]:
            return int(np.searchsorted(coding.edges, number))
    choices = listing(texts if coding.ordered else coding.labels, repr, 20)
    raise InputError(f"The lever {coding.name!r} has no level {wanted!r} to be its baseline. Its levels are {choices}.")
