"""A first look at a table: what each column holds, and a guess at the roles."""

import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..rules.language import rules_by_length
from ..runtime.progress import each, stage
from ..settings import Settings
from ..table.codebook import make_codebook, read_counts
from ..table.coding import with_order
from ..table.copies import near_copies
from ..table.encode import encode
from ..table.profile import Profile
from ..table.roles import (
    FEW_TARGET_NUMBERS,
    MOST_LEVELS,
    code_actionable,
    code_target,
    named_like_identifier,
    why_unusable,
)
from ..table.values import label, typed

Profiles = Mapping[Hashable, Profile]
BARS, LEVELS_LISTED = 16, 4
ROWS_TO_GUESS_FROM = 20_000
RULES_IN_A_GUESS = 100_000
_TARGET = re.compile(
    r"y|target|outcome|label|response|result|surviv.*|died|dead|death|dth\d*|churn.*|admit.*|recovered|converted"
)
_CONFOUNDER = re.compile(r"age|age[\W_]?(group|band|years)|z")
_COUNTS = re.compile(r"counts?|n|freq|frequency")


def profile_columns(frame: pd.DataFrame, counts: Hashable | None = None) -> dict[Hashable, Profile]:
    weights = None if counts is None else read_counts(counts, frame[counts])

    def profile(name: Hashable) -> Profile:
        return Profile.of(name, typed(frame[name]), None if name == counts else weights)

    with stage("Looking at the columns"):
        return {found.name: found for found in each(profile, frame.columns, len(frame.columns))}


def overview(profiles: Profiles) -> pd.DataFrame:
    """A row for each column."""
    return pd.DataFrame(
        {
            "column": str(name),
            "type": "ordered"
            if profile.order
            else {"name": "names", "number": "numbers", "date": "dates"}[profile.kind],
            "values": f"Set aside: {reason}" if (reason := why_unusable(profile)) else _values(profile),
            "distribution": _bars(profile),
            "missing": profile.missing / max(profile.present + profile.missing, 1),
        }
        for name, profile in profiles.items()
    )


def _values(profile: Profile) -> str:
    if profile.histogram and profile.distinct > LEVELS_LISTED:
        ends = (profile.value(end) for end in profile.histogram.values[[0, -1]])
        return " to ".join(f"{end:.5g}" if isinstance(end, float) else label(end) for end in ends)
    if profile.distinct > 1000:
        return "over 1,000 names"
    common = sorted(profile.levels().items(), key=lambda level: -level[1] * (profile.distinct > LEVELS_LISTED))
    shown = ", ".join(label(value)[:30] for value, _ in common[:LEVELS_LISTED])
    return f"{profile.distinct} names: {shown}, …" if profile.distinct > LEVELS_LISTED else shown


def _bars(profile: Profile) -> list[int]:
    if profile.histogram and profile.distinct > BARS:
        finite = np.isfinite(profile.histogram.values)
        values = profile.histogram.values[finite] / 2  # so that their range cannot overflow
        width = (values[-1] - values[0]) / (BARS - 1e-9)
        bar = ((values - values[0]) / (np.ceil(2 * width) / 2 if profile.is_whole else width)).astype(int)
        return np.bincount(bar, profile.histogram.counts[finite]).astype(int).tolist()
    if profile.histogram or profile.order or profile.distinct <= LEVELS_LISTED:
        return list(profile.levels().values())[:BARS]
    return sorted((profile.names or {}).values(), reverse=True)[:BARS]


def target_values(
    frame: pd.DataFrame, target: Hashable, nominal: bool, cuts: Sequence[Any] | None, order: Sequence[Any] | None
) -> list[Any]:
    """What `target_value` can be."""
    profile = Profile.of(target, typed(frame[target]), nominal=nominal or order is not None)
    return list(code_target(profile if order is None else with_order(profile, order), cuts, None)[0].values)


def copies_of_target(frame: pd.DataFrame, target: Hashable, counts: Hashable | None = None) -> list[Hashable]:
    others = tuple(name for name in frame.columns if name not in (target, counts))
    try:
        found = make_codebook(
            frame.iloc[:: len(frame) // ROWS_TO_GUESS_FROM + 1],
            Settings(target=target, actionable=others, counts=counts),
        )
    except InputError:
        return []  # the real run will say what is wrong
    return near_copies(encode(found).batches, found.target.coding, found.actionable)


def guess_roles(frame: pd.DataFrame, profiles: Profiles, target: Hashable | None = None) -> dict[str, Any]:
    """Arguments for `discover`, from the columns' names and contents. A person has to confirm them."""
    counts = next((name for name in profiles if name != target and _holds_counts(frame, name)), None)
    usable = [name for name, profile in profiles.items() if name != counts and not _is_bookkeeping(profile)]
    if target is None and usable:
        target = max(reversed(usable), key=lambda name: _fitness_as_target(profiles[name]))
    if target is None:
        return {"counts": counts}
    copies = copies_of_target(frame, target, counts)
    others = [name for name in usable if name != target]
    others = [name for name in others if name not in copies and not _is_unlikely_cause(profiles[name])] or others
    confounders = [name for name in others if _CONFOUNDER.fullmatch(str(name).lower())][: len(others) - 1]
    actionable, codings = [], []
    for name in others:
        if name not in confounders and (coding := code_actionable(profiles[name], None)[0]):
            codings.append(coding)
            if sum(rules_by_length(codings, 2)) > RULES_IN_A_GUESS:
                break
            actionable.append(name)
    value = telling_value(profiles[target])
    return {
        "target": target,
        "target_value": value,
        "actionable": actionable,
        "confounders": confounders,
        "counts": counts,
    }


def _holds_counts(frame: pd.DataFrame, name: Hashable) -> bool:
    """A table of counts has one line for each combination of its other columns, and few other values in them."""
    if not _COUNTS.fullmatch(str(name).lower()) or not 1 < len(frame.columns) <= 12 or len(frame) > ROWS_TO_GUESS_FROM:
        return False
    try:
        read_counts(name, frame[name])
    except InputError:
        return False
    others = frame.drop(columns=[name])
    return not others.duplicated().any() and others.nunique().max() <= len(frame) / 2


def _is_bookkeeping(profile: Profile) -> bool:
    row_numbers = (
        profile.histogram
        and profile.distinct == profile.present > 20
        and np.ptp(profile.histogram.values) == profile.present - 1
    )
    return bool(why_unusable(profile) or named_like_identifier(profile.name) or row_numbers)


def _is_unlikely_cause(profile: Profile) -> bool:
    """A date, another outcome, a mostly empty column, or names that hardly repeat."""
    many_names = profile.kind == "name" and profile.distinct > min(MOST_LEVELS, profile.present - 1)
    is_outcome = _TARGET.fullmatch(str(profile.name).lower())
    return bool(profile.kind == "date" or is_outcome or many_names or profile.missing > profile.present)


def _fitness_as_target(profile: Profile) -> tuple[bool, ...]:
    named = bool(_TARGET.fullmatch(str(profile.name).lower()))
    return named, profile.missing < profile.present, profile.distinct == 2, profile.distinct <= FEW_TARGET_NUMBERS


def telling_value(profile: Profile) -> Any:
    """Of two values: the one that means yes, or else the rarer."""
    if profile.distinct != 2:
        return None
    levels = profile.levels()
    return min(
        levels, key=lambda value: (label(value).lower() not in ("1", "yes", "y", "true", "positive"), levels[value])
    )
