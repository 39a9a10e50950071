"""How a column's values become small integers."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..limits import MAX_CUTS, refuse_above
from .cuts import quantile_ranks, round_cuts
from .profile import Histogram, Profile
from .values import as_names, as_numbers, label, to_seconds

_NUMBER_OR_BOUND = re.compile(r"[<≤≥>]?(-?\d+(?:\.\d+)?(?:e-\d+)?)\+?")


@dataclass(frozen=True)
class Coding:
    """Codes run from 0 to size − 1, and a missing value gets `size`."""

    name: Any
    size: int
    labels: tuple[str, ...]  # of the levels; if ordered, of the cuts between them
    ordered: bool
    has_missing: bool
    edges: np.ndarray | None = None  # a number's code is how many of these lie below it
    lookup: Mapping[Any, int] | None = None  # a name's code; unlisted names share the last code
    lone: Mapping[int, str] = field(default_factory=dict)  # if ordered, the value of each code that holds only one
    bounded: bool = False  # its levels are rising numbers, of which some may be bounds such as <5

    def encode(self, column: pd.Series) -> np.ndarray:
        dtype = np.min_scalar_type(self.size)
        if self.lookup is not None:
            positions, names = as_names(column)
            table = [self.lookup.get(name, self.size - 1) for name in names]
            return np.array([*table, self.size], dtype).take(positions)
        assert self.edges is not None
        numbers = as_numbers(column)
        if len(self.edges) > 16:
            codes = np.searchsorted(self.edges, numbers).astype(dtype)
        else:
            codes = sum((numbers > edge for edge in self.edges), np.zeros(len(numbers), dtype))
        if self.has_missing:
            codes[np.isnan(numbers)] = self.size
        return codes

    def describe(self, code: int) -> str:
        """The rows that have this code, in the words of a rule."""
        if code == self.size:
            return f"{self.name} is missing"
        if not self.ordered:
            return f"{self.name} = {self.labels[code]}" if code < len(self.labels) else f"{self.name} is rare"
        return f"{self.name} = {self.lone[code]}" if code in self.lone else self.between(code, code)

    def between(self, low: int, high: int) -> str:
        above = [self._sides(low - 1)[1]] if low else []
        below = [self._sides(high)[0]] if high < self.size - 1 else []
        return " & ".join(above + below)

    def _sides(self, cut: int) -> tuple[str, str]:
        """The rows up to a cut, and those past it. Up to the level <5 is "< 5"."""
        text = self.labels[cut]
        if self.bounded and text.startswith("<"):
            return f"{self.name} < {text[1:]}", f"{self.name} >= {text[1:]}"
        text = text.removeprefix("≤") if self.bounded else text
        return f"{self.name} <= {text}", f"{self.name} > {text}"


def by_level(profile: Profile, keep: Sequence[Any] | None = None) -> Coding:
    """A code for each value; with `keep`, one more code that the other names share."""
    levels = list(profile.levels() if keep is None else keep)
    size = len(levels) + (len(levels) < profile.distinct)
    coding = Coding(profile.name, size, tuple(map(label, levels)), False, profile.missing > 0)
    if profile.histogram:
        return replace(coding, edges=profile.histogram.values[:-1])
    return replace(coding, lookup={level: code for code, level in enumerate(levels)})


def by_cuts(profile: Profile, cuts: Sequence[Any] | None = None) -> Coding:
    """A code for each stretch between cut points: the given ones that split the data, or round ones."""
    histogram = in_order(profile)
    if cuts is not None:
        return at_edges(profile, _given_edges(profile, cuts))
    if profile.order:
        return at_edges(profile, histogram.values[quantile_ranks(histogram)])
    return at_edges(profile, np.array(round_cuts(histogram, dates=profile.kind == "date")))


def at_edges(profile: Profile, edges: np.ndarray) -> Coding:
    values = in_order(profile).values
    codes, first, held = np.unique(np.searchsorted(edges, values), return_index=True, return_counts=True)
    lone = {
        int(code): label(profile.order[int(value)] if profile.order else profile.value(value))
        for code, value in zip(codes[held == 1], values[first[held == 1]], strict=True)
    }
    coding = Coding(profile.name, len(edges) + 1, (), True, profile.missing > 0, lone=lone)
    if not profile.order:
        return replace(coding, edges=edges, labels=tuple(label(profile.value(edge)) for edge in edges))
    of_names = np.searchsorted(edges, np.arange(len(profile.order))).tolist()
    labels = tuple(label(profile.order[int(edge)]) for edge in edges)
    lookup = dict(zip(profile.order, of_names, strict=True))
    bounded = _are_rising_numbers(profile.order)
    lone = {code: text for code, text in lone.items() if not (bounded and text[0] in "<≤≥>")}  # never "= <5"
    return replace(coding, lookup=lookup, labels=labels, lone=lone, bounded=bounded)


def _are_rising_numbers(levels: Sequence[Any]) -> bool:
    numbers = [float(found[1]) for level in levels if (found := _NUMBER_OR_BOUND.fullmatch(label(level)))]
    return len(numbers) == len(levels) and numbers == sorted(numbers)


def in_order(profile: Profile) -> Histogram:
    """The column's histogram; for ordered categories, that of their positions."""
    if profile.histogram:
        return profile.histogram
    if not profile.order:
        raise InputError(
            f"Column {profile.name!r} holds names, so it cannot be cut. Give it an order, or drop its cuts."
        )
    counts = np.array([(profile.names or {}).get(level, 0) for level in profile.order])
    return Histogram(np.flatnonzero(counts).astype(float), counts[counts > 0])


def with_order(profile: Profile, order: Sequence[Any]) -> Profile:
    """The profile of a column of names, with its levels in the user's order."""
    levels = list(profile.levels())
    found = [match for wanted in order for match in matching(wanted, levels)]
    unplaced = [level for level in levels if level not in found]
    if unplaced or len(set(found)) < len(found):
        fault = f"leaves out {unplaced[0]!r}" if unplaced else "repeats a level"
        raise InputError(f"The order of column {profile.name!r} {fault}. List each of its levels once.")
    return replace(profile, order=tuple(found))


def matching(wanted: Any, levels: Sequence[Any]) -> list[Any]:
    """The level that the user means, if any. The command line and saved settings give its text."""
    same = [level for level in levels if level == wanted]
    return (same or [level for level in levels if label(wanted) in (label(level), str(level))])[:1]


def _given_edges(profile: Profile, cuts: Sequence[Any]) -> np.ndarray:
    refuse_above(MAX_CUTS, len(cuts), f"cut points for {profile.name!r}", "Give fewer cuts.")
    edges = np.unique([_position(profile, cut) for cut in cuts])
    values = in_order(profile).values
    # Of several cuts with no value between them, the first says it all.
    below, first = np.unique(np.searchsorted(values, edges, side="right"), return_index=True)
    edges = edges[first[(below > 0) & (below < len(values))]]
    if not len(edges):
        raise InputError(f"No cut point of {profile.name!r} has rows on both sides. Choose cuts inside its range.")
    return edges


def _position(profile: Profile, cut: Any) -> float:
    try:
        if profile.order:
            return float(profile.order.index(matching(cut, profile.order)[0]))
        position = to_seconds(str(cut)) if profile.kind == "date" else float(cut)
    except ValueError, TypeError, IndexError, OverflowError:
        position = math.nan
    if not math.isfinite(position):
        wanted = "one of its levels" if profile.order else f"a {profile.kind}"
        raise InputError(f"The cut point {cut!r} of column {profile.name!r} is not {wanted}.")
    return position
