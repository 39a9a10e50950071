"""The first pass over the data, which learns what the columns hold and how to code them."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..errors import Caution, InputError, require_columns
from ..limits import MAX_TOTAL_COUNT, refuse_above
from ..runtime.progress import stage
from ..settings import Settings
from ..wording import plural
from .coding import Coding, with_order
from .profile import Profile
from .roles import Target, code_actionable, code_target
from .rows import Rows, usable_rows
from .sample import Sample
from .sources import Source, open_source
from .units import ByColumn, Numbering, Units, find_units, number_units
from .weights import refuse_rounded_weights

FEW_UNITS = 20


@dataclass(frozen=True)
class _Census:
    profiles: dict[Hashable, Profile]
    lines: list[int]  # kept, in each batch
    dropped: np.ndarray  # as in `Usable`
    weights: np.ndarray  # Σ w and Σ w²

    def __add__(self, other: _Census) -> _Census:
        profiles = {name: profile + other.profiles[name] for name, profile in self.profiles.items()}
        return _Census(profiles, self.lines + other.lines, self.dropped + other.dropped, self.weights + other.weights)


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
    numbering: Numbering | None
    mean_weight: float
    notes: tuple[str, ...]

    @property
    def units(self) -> Units | None:
        return self.numbering.units if self.numbering else None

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


def make_codebook(data: Any, settings: Settings, *, default_levers: bool = False) -> Codebook:
    """With `default_levers`, nobody chose the actionable columns, and one that names the units is none any more."""
    source = open_source(data)
    require_columns(settings.named_columns, source.columns)
    names = list(settings.columns)
    with stage("Reading the table"):
        census = source.frames(names).total(partial(_take_census, settings, names))
    profiles = {
        name: with_order(profile, settings.orders[name]) if name in settings.orders else profile
        for name, profile in census.profiles.items()
    }
    rows = profiles[settings.target].present
    notes = _notes_on_rows(settings, rows, census)
    refuse_above(MAX_TOTAL_COUNT, rows, "rows in all", f"Check the counts column {settings.counts!r}.")
    target, said = code_target(profiles[settings.target], settings.cuts.get(settings.target), settings.target_value)
    notes += said

    with stage("Looking for repeated units"):
        numbering = _number_units(Rows(source, settings), profiles, default_levers)
    if numbering:
        notes += _notes_on_units(numbering, rows, found=settings.cluster is None)
        units = {kind.name for kind in numbering.units.kinds}.difference(settings.baseline)
        if default_levers and (levers := tuple(name for name in settings.actionable if name not in units)):
            settings = replace(settings, actionable=levers)
    actionable, said = _code_levers(settings, profiles)
    return Codebook(
        source=source,
        settings=settings,
        rows=rows,
        lines=census.lines,
        target=target,
        actionable=actionable,
        profiles=profiles,
        numbering=numbering,
        mean_weight=census.weights[0] / rows,
        notes=(*source.notes, *notes, *said),
    )


def _take_census(settings: Settings, names: list[Hashable], frame: Any) -> _Census:
    wanted = [name for name in names if name not in (settings.counts, settings.weights)]
    columns, counts, weights, dropped = usable_rows(settings, frame, wanted)
    as_names = {*settings.nominal, *settings.orders}
    profiles = {name: Profile.of(name, column, counts, nominal=name in as_names) for name, column in columns.items()}
    rows = 1 if counts is None else counts
    sums = np.zeros(2) if weights is None else np.sum([rows * weights, rows * weights**2], axis=1)
    return _Census(profiles, [len(columns[settings.target])], dropped, sums)


def _notes_on_rows(settings: Settings, rows: int, census: _Census) -> list[str]:
    target, weights = settings.target, settings.weights
    if not rows:
        cause = f"no row has a value of the target {target!r}" if census.dropped[0] else "it has no rows"
        cause = f"every weight in {weights!r} is 0 or missing" if census.dropped[1:].any() else cause
        raise InputError(f"The table cannot be analysed: {cause}.")
    reasons = f"they have no value of {target}", f"they have no weight in {weights}", f"their weight in {weights} is 0"
    notes = [
        f"Dropped {count:,} of the rows: {reason}."
        for count, reason in zip(census.dropped, reasons, strict=True)
        if count
    ]
    if weights is not None:
        worth = census.weights[0] ** 2 / census.weights[1]
        if worth < min(2, rows / 10):
            raise InputError(f"One row has nearly all the weight in {weights!r}. If that is a missing code, blank it.")
        notes.append(f"Weighted by {weights}, the {rows:,} rows are worth about {worth:,.0f} of equal weight.")
    return notes


def _number_units(rows: Rows, profiles: Mapping[Hashable, Profile], default_levers: bool) -> Numbering | None:
    settings = rows.settings
    if settings.cluster is not None:
        return None if settings.cluster is False else number_units(rows, ByColumn(settings.cluster))
    sample = Sample.first_lines(rows.source, settings)
    if settings.counts is not None:
        refuse_rounded_weights(sample)
    return find_units(rows, sample, profiles, default_levers=default_levers) if len(sample) else None


def _notes_on_units(numbering: Numbering, rows: int, *, found: bool) -> list[str]:
    notes, size = numbering.notes(rows), numbering.units.size
    if found:
        notes[0] = type(notes[0])(f"{notes[0]} If the rows are independent after all, say so (cluster=False).")
    if (crossed := numbering.units.crossed) and crossed.size < FEW_UNITS <= size:
        notes.append(Caution(f"A lever that follows {crossed.name} rests on too few of its units to conclude much."))
    if size < FEW_UNITS:
        few = f"With only {plural(size, 'unit')} there are too few to conclude much, however many rows each has."
        notes.append(Caution(f"{few} An effect that is not significant may still be large."))
    return notes


def _code_levers(settings: Settings, profiles: Mapping[Hashable, Profile]) -> tuple[tuple[Coding, ...], list[str]]:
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
    return tuple(actionable), reasons
