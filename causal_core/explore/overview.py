"""A first look at a table: what each column holds, and what the user's choices make of it."""

from collections.abc import Hashable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from ..effects.levels import Levels
from ..errors import InputError
from ..runtime.progress import each, stage
from ..table.codebook import Codebook
from ..table.coding import by_cuts, with_order
from ..table.profile import Profile
from ..table.roles import FEW_TARGET_NUMBERS, code_actionable, code_target, why_unusable
from ..table.values import label, typed
from ..table.weights import read_counts

Profiles = Mapping[Hashable, Profile]
Choices = Mapping[str, Any]  # arguments for `discover`
BARS, LEVELS_LISTED, NAMES_OFFERED = 16, 4, 1000


def profile_columns(frame: pd.DataFrame, counts: Hashable | None = None) -> dict[Hashable, Profile]:
    weights = None if counts is None else read_counts(counts, frame[counts])

    def profile(name: Hashable) -> Profile:
        return Profile.of(name, typed(frame[name]), None if name == counts else weights)

    with stage("Looking at the columns"):
        return {found.name: found for found in each(profile, frame.columns, len(frame.columns))}


def as_chosen(frame: pd.DataFrame, profile: Profile, choices: Choices) -> Profile:
    """A column's profile once it is taken as names, or given an order."""
    name, order = profile.name, choices.get("orders", {}).get(profile.name)
    if order is None and name not in choices.get("nominal", ()):
        return profile
    if profile.kind != "name" or profile.order:
        counts = choices.get("counts")
        weights = None if counts in (None, name) else read_counts(counts, frame[counts])
        profile = Profile.of(name, typed(frame[name]), weights, nominal=True)
    return profile if order is None else with_order(profile, order)


def overview(frame: pd.DataFrame, profiles: Profiles, choices: Choices) -> pd.DataFrame:
    """A row for each column, as the search will take it."""
    rows = []
    for name, profile in profiles.items():
        cuts = "do not fit"
        with suppress(InputError):
            profile = as_chosen(frame, profile, choices)
            cuts = "; ".join(_cuts(profile, choices))
        kinds = {"name": "names", "number": "numbers", "date": "dates"}
        reason = why_unusable(profile)
        rows.append(
            {
                "column": str(name),
                "type": "ordered" if profile.order else kinds[profile.kind],
                "values": f"Set aside: {reason}" if reason and not cuts else _values(profile),
                "distribution": _bars(profile),
                "missing": profile.missing / max(profile.present + profile.missing, 1),
                "cut points": cuts,
            }
        )
    return pd.DataFrame(rows)


def _cuts(profile: Profile, choices: Choices) -> tuple[str, ...]:
    if (given := choices.get("cuts", {}).get(profile.name)) is not None:
        return by_cuts(profile, given).labels
    coding = code_actionable(profile, None)[0] if profile.name in choices.get("actionable", ()) else None
    return coding.labels if coding and coding.ordered else ()


def _values(profile: Profile) -> str:
    if profile.histogram and profile.distinct > LEVELS_LISTED:
        ends = (profile.value(end) for end in profile.histogram.values[[0, -1]])
        return " to ".join(f"{end:.5g}" if isinstance(end, float) else label(end) for end in ends)
    if profile.order:
        return " < ".join(label(value)[:30] for value in list(profile.levels())[:100])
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


def is_measured(profile: Profile) -> bool:
    """Whether it would be analysed in its own units, as a target that nobody splits."""
    return profile.kind == "number" and profile.distinct > FEW_TARGET_NUMBERS


def target_values(frame: pd.DataFrame, profile: Profile, choices: Choices) -> list[Any]:
    """What `target_value` can be. Of names too many to search them all, the commonest."""
    try:
        cuts = choices.get("cuts", {}).get(profile.name)
        return list(code_target(as_chosen(frame, profile, choices), cuts, None)[0].values)
    except InputError:
        return [name for name, _ in profile.names.most_common(NAMES_OFFERED)] if profile.names else []


def unfit_baselines(codebook: Codebook, baseline: Mapping[Hashable, Any]) -> list[Hashable]:
    """The levers that lack the level which is named as their baseline."""
    unfit = []
    for at, lever in enumerate(codebook.actionable):
        try:
            Levels.of(at, lever, codebook.profiles[lever.name], baseline.get(lever.name))
        except InputError:
            unfit.append(lever.name)
    return unfit
