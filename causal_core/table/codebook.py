"""The first pass over the data, which learns what the columns hold and how to code them."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..errors import Caution, InputError, require_columns
from ..limits import MAX_TOTAL_COUNT, refuse_above
from ..runtime.progress import stage
from ..settings import Settings
from .coding import Coding, with_order
from .profile import Profile
from .roles import Target, code_actionable, code_target, named_like_identifier, repeats_an_identifier
from .sources import Source, open_source
from .values import as_names, as_numbers, kind_of, typed


@dataclass(frozen=True)
class Units:
    """The things that the rows repeat, such as patients with several visits."""

    name: Hashable  # of the column that tells them apart
    size: int


@dataclass(frozen=True)
class _Census:
    profiles: dict[Hashable, Profile]
    lines: list[int]  # kept, in each batch
    without_target: int

    def __add__(self, other: "_Census") -> "_Census":
        profiles = {name: profile + other.profiles[name] for name, profile in self.profiles.items()}
        return _Census(profiles, self.lines + other.lines, self.without_target + other.without_target)


@dataclass(frozen=True)
class Codebook:
    """What the first pass settles: enough to count the rules before any long work starts."""

    source: Source
    settings: Settings
    rows: int
    lines: list[int]
    target: Target
    actionable: tuple[Coding, ...]
    profiles: Mapping[Hashable, Profile]
    units: Units | None
    notes: tuple[str, ...]

    @property
    def confounders(self) -> tuple[Profile, ...]:
        return tuple(self.profiles[name] for name in self.settings.confounders)

    def profile(self, names: Sequence[Hashable]) -> list[Profile]:
        """Of further columns, over the same rows."""
        if not names:
            return []
        frames = self.source.frames([*self.settings.columns, *names])
        census = frames.total(partial(_take_census, self.settings, [self.settings.target, *names]))
        return [census.profiles[name] for name in names]


def make_codebook(data: Any, settings: Settings) -> Codebook:
    source = open_source(data)
    require_columns(settings.named_columns, source.columns)
    columns = list(source.columns)
    identifiers = [name for name in columns if named_like_identifier(name) and columns.count(name) == 1]
    names = list(dict.fromkeys([*settings.columns, *identifiers]))
    with stage("Reading the table"):
        census = source.frames(names).total(partial(_take_census, settings, names))
    profiles = {
        name: with_order(profile, settings.orders[name]) if name in settings.orders else profile
        for name, profile in census.profiles.items()
    }
    rows = profiles[settings.target].present
    if not rows:
        cause = f"no row has a value of the target {settings.target!r}" if census.without_target else "it has no rows"
        raise InputError(f"The table cannot be analysed: {cause}.")
    refuse_above(MAX_TOTAL_COUNT, rows, "rows in all", f"Check the counts column {settings.counts!r}.")

    target, notes = code_target(profiles[settings.target], settings.cuts.get(settings.target), settings.target_value)
    if census.without_target:
        notes.insert(0, f"Dropped {census.without_target:,} of the rows: they have no value of {settings.target}.")
    actionable, reasons = [], []
    for name in settings.actionable:
        coding, said = code_actionable(profiles[name], settings.cuts.get(name))
        reasons += said
        if coding:
            actionable.append(coding)
            if coding.has_missing:
                reasons.append(
                    f"{name} is missing in {profiles[name].missing:,} of the rows; its rules leave them out."
                )
    if not actionable:
        raise InputError(f"No actionable column can make rules. {' '.join(reasons)} Choose other columns.")
    notes += reasons
    notes += [
        Caution(
            f"{name} looks like a repeated identifier ({profiles[name].distinct:,} values in {rows:,} rows). "
            f"The guarantee needs independent rows: keep one row for each {name}."
        )
        for name in identifiers
        if name in profiles and repeats_an_identifier(profiles[name])
    ]
    return Codebook(
        source, settings, rows, census.lines, target, tuple(actionable), profiles, None, (*source.notes, *notes)
    )


def _take_census(settings: Settings, names: list[Hashable], frame: Any) -> _Census:
    columns, counts, without_target = usable_rows(settings, frame, [name for name in names if name != settings.counts])
    as_names = {*settings.nominal, *settings.orders}
    profiles = {name: Profile.of(name, column, counts, nominal=name in as_names) for name, column in columns.items()}
    return _Census(profiles, [len(columns[settings.target])], without_target)


def usable_rows(
    settings: Settings, frame: Mapping[Any, pd.Series], names: list[Hashable]
) -> tuple[dict[Hashable, pd.Series], np.ndarray | None, int]:
    """The named columns and the counts, without the lines that have no target or stand for no row."""
    columns = {name: typed(frame[name]) for name in names}
    target = columns[settings.target]
    keep = as_names(target)[0] >= 0 if kind_of(target) == "name" else ~np.isnan(as_numbers(target))
    counts = None if settings.counts is None else read_counts(settings.counts, frame[settings.counts])
    without_target = int(np.count_nonzero(~keep) if counts is None else counts[~keep].sum())
    if counts is not None:
        keep &= counts > 0
        counts = counts[keep]
    if not keep.all():
        columns = {name: column[keep] for name, column in columns.items()}
    return columns, counts, without_target


def read_counts(name: Hashable, column: pd.Series) -> np.ndarray:
    column = typed(column)
    if len(column) and kind_of(column) != "number":
        raise InputError(f"The counts column {name!r} must hold numbers: how many rows each line stands for.")
    counts = as_numbers(column)
    wrong = ~((counts >= 0) & (counts <= MAX_TOTAL_COUNT) & (counts == np.floor(counts)))
    if wrong.any():
        found = counts[wrong][0]
        cause = "a missing value" if np.isnan(found) else f"the {'negative ' if found < 0 else ''}value {found:g}"
        raise InputError(
            f"The counts column {name!r} has {cause}. Counts are whole numbers from 0 to {MAX_TOTAL_COUNT:,}."
        )
    return counts.astype(np.int64)
