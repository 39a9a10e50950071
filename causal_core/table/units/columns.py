"""Which column, if any, names the units that the rows repeat."""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from functools import partial, reduce

import numpy as np
import pandas as pd

from ...errors import InputError
from ..roles import named_like_identifier
from ..rows import Columns, Rows
from ..sample import LINES, MISSING, Sample, hashed
from ..values import as_numbers, kind_of
from .duplicates import occurrence
from .groups import Groups, named_like_thing
from .numbering import ByColumn

FEW, MANY, VERY_MANY = 4, 20, 100  # units
LEAST_CORRELATION = 0.03
MOST_SUSPECTS = 6
LINES_PER_UNIT = 200  # in a sample of whole units


def find_columns(rows: Rows, sample: Sample, free: set[Hashable], copies: int) -> list[ByColumn]:
    """The best one, and then the best of those that cut across it.

    `free` columns have no role that the user chose. Where rows have `copies`, only the originals are evidence.
    """
    levers = sample.settings.actionable
    names = [
        name
        for name, column in sample.columns.items()
        if (name in free or (name in levers and named_like_identifier(name)))
        and _can_name(column)
        and not _has_few_values(name, column)
    ]
    found = [
        groups
        for groups in _candidates(rows, sample, names)
        if _repeats(groups) and _names_units(_originals(groups, copies))
    ]
    found.sort(key=lambda groups: (-groups.count, not groups.is_named))
    chosen = _best(found)
    chosen += _best([groups for groups in found if _cuts_across(groups, chosen[0])])
    return [ByColumn(groups.name) for groups in chosen]


def _best(found: list[Groups]) -> list[Groups]:
    """Of candidates from fine to coarse, if there are any."""
    return [reduce(lambda fine, coarse: coarse if _is_better(coarse, fine) else fine, found)] if found else []


def _cuts_across(groups: Groups, chosen: Groups) -> bool:
    """As products do across their buyers. It matters only if both the target and a lever go with it."""
    pairs = (groups, chosen), (chosen, groups)
    return (
        groups.count >= MANY
        and not any(
            other.name in one.sample.columns and _is_nested(one, one.sample.keys(other.name)) for one, other in pairs
        )
        and groups.resemblance(groups.sample.settings.target).z > 3
        and _sways_a_lever(groups)
    )


def _can_name(column: pd.Series) -> bool:
    if kind_of(column) == "name":
        return not getattr(column.dtype, "ordered", False)
    numbers = as_numbers(column.iloc[:: len(column) // 200 + 1])
    return not (numbers > np.floor(numbers)).any()


def _has_few_values(name: Hashable, column: pd.Series) -> bool:
    """A quick look, for wide tables. Values that come in a few long runs may go on to many."""
    codes, values = pd.factorize(column.iloc[:: len(column) // 1000 + 1])
    in_runs = np.count_nonzero(np.diff(codes)) < len(values)
    return len(values) < MANY / 2 and not (in_runs or named_like_identifier(name) or named_like_thing(name))


def _originals(groups: Groups, copies: int) -> Groups:
    if copies == 1 or named_like_identifier(groups.name):
        return groups
    sample = groups.sample
    names = [groups.name, *sample.traits]
    keys = sample.combined(map(sample.keys, [sample.settings.target, *names]))
    return Groups(sample.take(np.flatnonzero(occurrence(keys) % copies == 0), names), groups.name)


def _repeats(groups: Groups) -> bool:
    return (
        groups.count >= FEW
        and len(groups.lines) >= 0.8 * len(groups.sample)
        and groups.mean_size >= (1.1 if groups.is_named else 1.5)
        and not _has_dominant_value(groups)
    )


def _has_dominant_value(groups: Groups) -> bool:
    """Such as a code for "none". One unit can be as large, but then its name or its traits give it away."""
    share = int(groups.sizes.max()) / len(groups.lines)
    return share > 0.75 or (share > 0.4 and not (groups.is_named or any(map(groups.is_scattered, groups.constant))))


def _names_units(groups: Groups) -> bool:
    sample, count = groups.sample, groups.count
    settings, constant = sample.settings, groups.constant
    if groups.mean_size == 1 or (count < MANY and not groups.is_named):
        return False
    if any(_stands_in_for(groups, name) for name in constant):
        return False
    fixes_lever = any(name in settings.actionable for name in constant)
    target = groups.resemblance(settings.target, beyond_trend=True)
    differs = target.z > 3 and target.correlation > LEAST_CORRELATION
    if count < MANY:
        return fixes_lever and differs
    is_thing = groups.is_named or any(map(groups.is_scattered, constant))
    is_thing = is_thing or (groups.has_equal_sizes and (differs or (bool(constant) and count >= VERY_MANY)))
    if not is_thing:
        # A lever with some dozens of names, such as products, has an effect of its own on the target.
        is_lever = groups.name in settings.actionable and not groups.is_number and count < VERY_MANY
        is_thing = differs and not groups.has_smooth_sizes and (fixes_lever or (target.z > 4 and not is_lever))
    # A few large units cost much power, so they are taken only if the target goes with them, and likely a lever too.
    matters = groups.is_named or (groups.is_number and groups.name in settings.actionable)
    return is_thing and (
        fixes_lever
        or count >= VERY_MANY
        or groups.mean_size <= 12
        or (groups.resemblance(settings.target).z > 2 and (matters or _sways_a_lever(groups)))
    )


def _stands_in_for(groups: Groups, trait: Hashable) -> bool:
    """A code beside a name is the same column twice. If that one is a lever or a confounder, so is this."""
    sample = groups.sample
    is_chosen = trait in sample.settings.confounders or (trait in sample.settings.actionable and groups.count < MANY)
    return is_chosen and _can_name(sample.columns[trait]) and groups.is_renamed(trait) and not groups.is_named


def _sways_a_lever(groups: Groups) -> bool:
    levers = [name for name in groups.sample.traits if name in groups.sample.settings.actionable]
    return any(groups.resemblance(name).z > 3 for name in levers if name != groups.name)


def _is_better(coarse: Groups, fine: Groups) -> bool:
    """Of classes within schools, the schools if they differ beyond their classes. Of crossed ones, the more alike."""
    sample, target = fine.sample, fine.sample.settings.target
    if coarse.count == fine.count:
        return False
    if coarse.name not in sample.columns or not _is_nested(fine, sample.keys(coarse.name)):
        return _variance_ratio(coarse) > _variance_ratio(fine)
    means = np.bincount(fine.group, sample.scores(target)[0, fine.lines]) / fine.sizes
    merged = sample.take(fine.first_lines, [coarse.name, *sample.traits]).columns | {target: pd.Series(means)}
    of_units = Groups(Sample(sample.settings, merged), coarse.name)
    return _names_units(of_units) and of_units.resemblance(target).z > (1 if coarse.is_named else 2)


def _is_nested(fine: Groups, keys: np.ndarray) -> bool:
    return bool(np.mean(keys[fine.lines] == keys[fine.first_lines[fine.group]]) > 0.98)


def _variance_ratio(groups: Groups) -> float:
    return (groups.mean_size - 1) * groups.resemblance(groups.sample.settings.target).correlation


def _candidates(rows: Rows, sample: Sample, names: list[Hashable]) -> Iterator[Groups]:
    """The first lines of a long table can miss a unit's other rows, or hold a few units only. Those get a pass."""
    suspects = []
    for groups in (Groups(sample, name) for name in names):
        if sample.is_whole or not len(groups.lines):
            yield groups
        elif groups.count < MANY and np.count_nonzero(np.diff(groups.group)) < groups.count:
            suspects.append(groups)
        elif groups.mean_size >= 1.5:
            yield groups
        elif groups.mean_size < 1.005 or _names_units(groups):
            suspects.append(groups)
    suspects.sort(key=lambda groups: (not groups.is_named, groups.count == 1))
    if names := [groups.name for groups in suspects[:MOST_SUSPECTS]]:
        traits = [name for name in sample.traits if name in sample.settings.columns][:12]
        with suppress(InputError):  # only the columns with a role must be readable throughout
            parts = rows.total([*names, *traits], partial(_whole_units, names), partial(_merge, names))
            yield from (Groups(Sample(sample.settings, own), name) for name, own in zip(names, parts, strict=True))


def _whole_units(names: list[Hashable], columns: Columns) -> list[Columns]:
    return [_smallest_keys(name, columns) for name in names]


def _merge(names: list[Hashable], left: list[Columns], right: list[Columns]) -> list[Columns]:
    joined = [
        {name: pd.concat([first[name], second[name]]) if len(first[name]) else second[name] for name in first}
        if len(second[unit])
        else first
        for unit, first, second in zip(names, left, right, strict=True)
    ]
    return [_smallest_keys(name, columns) for name, columns in zip(names, joined, strict=True)]


def _smallest_keys(name: Hashable, columns: Columns) -> Columns:
    """The first lines of the units with the smallest keys: a random choice that is the same for any split."""
    keys = hashed(columns[name])
    lines = np.flatnonzero((occurrence(keys) < LINES_PER_UNIT) & (keys != MISSING))
    if len(lines) > LINES:
        lines = lines[keys[lines] <= np.partition(keys[lines], LINES)[LINES]]
    return {other: column.iloc[lines] for other, column in columns.items()}
