"""A guess at the roles, from the columns' names and contents. A person has to confirm it."""

import re
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..rules.language import rules_by_length
from ..settings import Settings
from ..table.codebook import make_codebook
from ..table.copies import near_copies
from ..table.encode import encode
from ..table.profile import Profile
from ..table.roles import (
    FEW_TARGET_NUMBERS,
    MOST_LEVELS,
    code_actionable,
    named_like_identifier,
    telling_value,
    why_unusable,
)
from ..table.weights import read_counts
from .overview import Profiles

ROWS_TO_GUESS_FROM = 20_000
RULES_IN_A_GUESS = 100_000
# Each pattern has to match a whole name, in lower case and with single spaces between its words.
_TARGET = r"y|target|outcome|label|response|result|surviv.*|died|dead|death|dth\d*|churn.*|admit.*|recovered|converted"
_LIKELY_TARGET = r"resp|visit|conversion|purchased?|bought.*|spend|revenue|sales|(l|log ?)?(wage|earnings)|attrition"
_TREATMENT = r"treat(ment|ed)?( arm| group)?|trt|arm|variant|intervention|exposure|exposed"
_AGE = r"age( ?(group|band|years|yrs|cat|category)| at .*| in years)?|.* age|z"
_TRAIT = (
    rf"{_AGE}|(.* )?(sex|gender|race|ethnicity|nationality)( .*)?|(is )?(male|female)|black|white|nonwhite|asian"
    r"|hisp(anic)?|ethnic group|senior( citizen)?|birth ?(place|year|country)|year of birth|height|ht"
)
_BACKGROUND = (
    r"edu(c|cation)?( level| years)?|school(ing)?|(no)?degree|marital( status)?|marr(ied)?|partner|dependents|children"
    r"|job|occupation|income|exper(ience)?|tenure|year|region|province|state|country|zip( code)?|urban|rural"
    r"|(.* )?history|.*hx|(baseline|prior|previous)( .*)?"
)
_DATE = r"(.* )?(date|timestamp)|.*dte"
_COUNTS = r"counts?|n|freq|frequency"
_BARE_WEIGHT = r"weights?|wt|wgt|wght"
_SAMPLING_WEIGHT = (
    rf"(sampl(e|ing)|survey|svy|design|post ?strat\w*|raked|psp|p|d|an) ?({_BARE_WEIGHT})|(per|hh)wt|fnlwgt"
    r"|wt(mec|int)\dyr|ipt?w"
)


def guess_roles(frame: pd.DataFrame, profiles: Profiles, target: Hashable | None = None) -> dict[str, Any]:
    """Arguments for `discover`. What nobody can change is a confounder; so is all else, if a treatment is named."""
    counts = next((name for name in profiles if name != target and _holds_counts(frame, name)), None)
    weights = next((name for name in profiles if name != target and _holds_weights(profiles[name])), None)
    usable = [name for name in profiles if name not in (counts, weights) and not _is_bookkeeping(profiles[name])]
    if target is None and usable:
        target = max(reversed(usable), key=lambda name: _fitness_as_target(profiles[name]))
    if target is None:
        return {"counts": counts, "weights": weights}
    copies = copies_of_target(frame, target, counts)
    outcomes = f"{_TARGET}|{_LIKELY_TARGET}" if _is_named(target, _LIKELY_TARGET) else _TARGET
    others = [name for name in usable if name != target]
    others = [
        name for name in others if name not in copies and not _is_unlikely_cause(profiles[name], outcomes)
    ] or others
    units = _units_among(frame, target, others, counts)
    others = [name for name in others if name not in units or _is_named(name, f"{_TREATMENT}|{_TRAIT}|{_BACKGROUND}")]
    levers = _levers(others)
    actionable, codings = [], []
    for name in levers:
        if coding := code_actionable(profiles[name], None)[0]:
            codings.append(coding)
            if sum(rules_by_length(codings, 2)) > RULES_IN_A_GUESS:
                break
            actionable.append(name)
    return {
        "target": target,
        "target_value": telling_value(profiles[target]),
        "actionable": actionable,
        "confounders": [name for name in others if name not in levers],
        "counts": counts,
        "weights": weights,
    }


def _units_among(frame: pd.DataFrame, target: Hashable, names: list[Hashable], counts: Hashable) -> set[Hashable]:
    """The columns that say which rows belong together. Only if they have no role will the search find them too."""
    try:
        settings = Settings(target=target, actionable=tuple(names), counts=counts)
        units = make_codebook(frame.head(ROWS_TO_GUESS_FROM), settings, default_levers=True).units
    except InputError:
        return set()  # the real run will say what is wrong
    return {kind.name for kind in units.kinds} if units else set()


def _levers(names: list[Hashable]) -> list[Hashable]:
    """The first of these that is not empty, since a table of nothing but traits still needs rules."""
    choices = [[name for name in names if _is_named(name, _TREATMENT)]] + [
        [name for name in names if not _is_named(name, fixed)] for fixed in (f"{_TRAIT}|{_BACKGROUND}", _TRAIT, _AGE)
    ]
    return next(filter(None, choices), names)


def _is_named(name: Hashable, pattern: str) -> bool:
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)[:200]).lower())
    return bool(re.fullmatch(pattern, " ".join(words)))


def copies_of_target(frame: pd.DataFrame, target: Hashable, counts: Hashable | None = None) -> list[Hashable]:
    others = tuple(name for name in frame.columns if name not in (target, counts))
    try:
        found = make_codebook(
            frame.iloc[:: len(frame) // ROWS_TO_GUESS_FROM + 1],
            Settings(target=target, actionable=others, counts=counts, cluster=False),
        )
    except InputError:
        return []  # the real run will say what is wrong
    return near_copies(encode(found).batches, found.target.coding, found.actionable)


def _holds_weights(profile: Profile) -> bool:
    """A bare "weight" is a body's or a thing's, unless it averages 1, or is fractions of thousands, far apart."""
    if profile.kind != "number" or profile.missing or not profile.histogram or profile.distinct < 2:
        return False
    values, counts = profile.histogram.values, profile.histogram.counts
    if values[0] < 0 or not np.isfinite(values[-1]):
        return False
    if not _is_named(profile.name, _BARE_WEIGHT):
        return _is_named(profile.name, _SAMPLING_WEIGHT)
    mean = np.average(values, weights=counts)
    spread = np.sqrt(np.average((values / mean - 1) ** 2, weights=counts))
    return not profile.is_whole and bool(abs(mean - 1) < 0.005 or (mean > 1000 and spread > 0.4))


def _holds_counts(frame: pd.DataFrame, name: Hashable) -> bool:
    """A table of counts has one line for each combination of its other columns, and few other values in them."""
    if not _is_named(name, _COUNTS) or not 1 < len(frame.columns) <= 12 or len(frame) > ROWS_TO_GUESS_FROM:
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


def _is_unlikely_cause(profile: Profile, outcomes: str) -> bool:
    """A date, another outcome, a mostly empty column, or names that hardly repeat."""
    many_names = profile.kind == "name" and profile.distinct > min(MOST_LEVELS, profile.present - 1)
    by_name = _is_named(profile.name, f"{outcomes}|{_DATE}")
    return bool(profile.kind == "date" or by_name or many_names or profile.missing > profile.present)


def _fitness_as_target(profile: Profile) -> tuple[bool, ...]:
    return (
        _is_named(profile.name, _TARGET),
        _is_named(profile.name, _LIKELY_TARGET),
        not _is_named(profile.name, f"{_TREATMENT}|{_TRAIT}|{_BACKGROUND}|{_DATE}"),
        profile.missing < profile.present,
        profile.distinct == 2,
        profile.distinct <= FEW_TARGET_NUMBERS,
    )
