"""All that a search for segments found, as plain data and as tables."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..errors import require_columns
from ..result.answer import Subject
from ..result.effects import Effect
from ..table.batch import Batch
from ..table.coding import Coding
from ..table.values import as_names, typed
from .cells import Cell
from .choices import SegmentChoices

_NUMBERS = ("outcome_with", "outcome_without", "effect", "lower", "upper")


@dataclass(frozen=True)
class Segment:
    """Rows in which one action's effect is not what it is elsewhere."""

    action: str
    rule: str
    support: float
    inside: Effect
    elsewhere: Effect
    difference: Effect  # beside the action's other segments. This is what was tested.


class Untestable(NamedTuple):
    """Rows among which an action has nothing to be compared with."""

    action: str
    rule: str
    support: float


class Detectable(NamedTuple):
    """The difference in an action's effect that would be found four times in five, by the segment's size."""

    half: float
    tenth: float


@dataclass(frozen=True)
class Advice:
    """For one cell. The cells do not overlap, and together they hold every row."""

    cell: Cell
    effects: tuple[Effect, ...]  # of each action against the baseline
    action: str | None  # None if nothing can be compared there
    gain: tuple[float, float, float]  # over the baseline, toward the goal and net of costs; with its interval
    tied_with: tuple[str, ...]  # actions that cannot be told apart from it
    untestable: tuple[str, ...]  # actions that have nothing to be compared with there

    def departs_from(self, single: str | None) -> bool:
        """Whether it passes over that action, though that could be tested here."""
        return self.action not in (None, single) and single not in self.untestable


class Gain(NamedTuple):
    """Of acting by segment, over the best single action: for each row, toward the goal and net of costs."""

    gain: float
    lower: float
    upper: float


@dataclass(frozen=True, eq=False, repr=False)
class SegmentAnswer(Subject):
    """Its `confounders` include the traits."""

    choices: SegmentChoices
    target_value: Any  # None for a number
    columns: tuple[Coding, ...]  # the treatment, then the traits
    rules_tried: int
    goal: str
    baseline: str
    costs: dict[str, float]  # by action
    overall: tuple[Effect, ...]  # of each action against the baseline
    detectable: tuple[Detectable, ...]  # likewise
    found: tuple[Segment, ...]  # strongest first
    blind: tuple[Untestable, ...]
    advice: tuple[Advice, ...]
    single_action: str | None  # the best one to give to everyone
    gain: Gain | None  # None if every segment gets that action, or if half the rows are too few to tell
    notes: list[str]

    @property
    def traits(self) -> tuple[Hashable, ...]:
        return tuple(one.name for one in self.columns[1:])

    @cached_property
    def effects(self) -> pd.DataFrame:
        """The overall effect of each level of the treatment, against the baseline."""
        names = ("rows", "overlap", *_NUMBERS, "p_value", "p_adjusted", "significant")
        rows = [
            (self.choices.treatment, one.rule, one.compared_with, self.target_value, *_parts(one, names))
            for one in self.overall
        ]
        return pd.DataFrame(rows, columns=["column", "rule", "compared_with", "target_value", *names])

    @cached_property
    def findings(self) -> pd.DataFrame:
        """The segments in which an effect differs. `p_adjusted` is that of the difference."""
        rows = [
            (
                *(one.action, self.baseline, one.rule, one.support, *_parts(one.inside, _NUMBERS)),
                *(one.elsewhere.effect, one.difference.p_adjusted),
            )
            for one in self.found
        ]
        numbers = ["support", *_NUMBERS, "effect_elsewhere", "p_adjusted"]
        frame = pd.DataFrame(rows, columns=["action", "compared_with", "rule", *numbers])
        return frame.astype(dict.fromkeys(frame, "str") | dict.fromkeys(numbers, float))

    @cached_property
    def untestable(self) -> pd.DataFrame:
        """The segments in which an action has nothing to be compared with."""
        return pd.DataFrame(self.blind, columns=list(Untestable._fields))

    @cached_property
    def best(self) -> pd.DataFrame:
        """For each of some segments that do not overlap: its size, the best action, and its gain over the baseline."""
        rows = [
            (one.cell.text, one.cell.rows, one.cell.rows / self.rows, one.action, *one.gain, "; ".join(one.tied_with))
            for one in self.advice
        ]
        columns = ["segment", "rows", "support", "action", "gain", "lower", "upper", "tied_with"]
        return pd.DataFrame(rows, columns=columns).astype({"action": "str"})

    def assign(self, data: pd.DataFrame) -> pd.DataFrame:
        """The `segment` and the best `action` of each row of any pandas frame that has the traits that matter.

        Both are missing for a row whose traits are of a kind that the search never saw.
        """
        needed = sorted({trait for one in self.advice for part in one.cell.conditions for trait, _ in part.codes})
        require_columns([self.columns[trait].name for trait in needed], data.columns)
        codes = np.zeros((len(self.columns), len(data)), np.uint8)
        for trait in needed:
            codes[trait] = _encode(self.columns[trait], typed(data[self.columns[trait].name]))
        batch, place = Batch(0, codes[0], codes, codes[:0]), np.full(len(data), -1)
        for at, one in enumerate(self.advice):
            place[one.cell(batch)] = at
        for trait in needed:
            place[(codes[trait] == self.columns[trait].size) & (not self.columns[trait].has_missing)] = -1
        return self.best[["segment", "action"]].reindex(place).set_axis(data.index)


def _parts(effect: Effect, names: Sequence[str]) -> list[Any]:
    return [getattr(effect, name) for name in names]


def _encode(coding: Coding, column: pd.Series) -> np.ndarray:
    """A name that the search never saw counts as missing, unless rare names have a code."""
    codes = replace(coding, has_missing=True).encode(column)
    if coding.lookup is not None and (coding.ordered or coding.size == len(coding.labels)):
        positions, names = as_names(column)
        codes[np.array([*(name not in coding.lookup for name in names), True]).take(positions)] = coding.size
    return codes
