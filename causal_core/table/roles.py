"""How the target and the actionable columns are coded, and which columns cannot make rules."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..errors import Caution, InputError
from ..limits import LARGEST_NUMBER, MAX_TARGET_VALUES
from ..wording import plural
from .batch import Response, has_value, own_value
from .coding import Coding, at_edges, by_cuts, by_level, in_order, matching
from .cuts import quantile_ranks
from .profile import MAX_DISTINCT, Histogram, Profile
from .values import label

FEW_LEVELS = 12  # up to here, every level makes rules, however rare
MOST_LEVELS = 60
RARE_SHARE, RARE_ROWS = 0.001, 5
FEW_TARGET_NUMBERS = 10

_IDENTIFIER = re.compile(
    r"(.*[\W_])?(id|uuid|guid|seqn|ptid|mrn|pid)|id[\W_].*"
    r"|(patient|subject|participant|respondent|customer|client|user|person|student|employee|household|account)"
    r"[\W_]?(id|no\.?|nr|number|code|key)?"
)


_FIGURE = re.compile(r"\W*\d[\d\W]*(T[\d\W]+Z?)?")


def words_of(name: Any) -> str:
    """The end of a column's name in lower case, with "patientId" as two words."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)).lower()[-80:]


def named_like_identifier(name: Any) -> bool:
    return bool(_IDENTIFIER.fullmatch(words_of(name)))


def why_unusable(profile: Profile) -> str | None:
    """Why no rule can be made of a column, if that is so."""
    if profile.distinct == 1 and profile.missing:
        return 'it has one value beside blanks. If a blank means "no", write that in'
    if profile.distinct < 2:
        return "it has one value" if profile.present else "it is empty"
    if profile.distinct > FEW_LEVELS and not profile.order:
        if profile.kind == "name" and (profile.names is None or profile.distinct > 0.6 * profile.present):
            return "it looks like an identifier or free text"
        if (
            profile.kind == "number"
            and profile.is_whole
            and named_like_identifier(profile.name)
            and profile.distinct > 0.6 * profile.present
        ):
            return "it looks like an identifier"
    return None


def why_set_aside(confounder: Profile, *, keep_identifier: bool) -> str | None:
    """Leaving out a real confounder gives wrong answers, so only one that can say nothing is set aside."""
    name, reason = confounder.name, why_unusable(confounder)
    if confounder.distinct < 2:
        return None if confounder.present and confounder.missing else reason  # missing is a level of its own
    if not reason or keep_identifier:
        return None
    if confounder.kind == "name" and confounder.names is None:
        raise InputError(f"The confounder {name!r} has over {MAX_DISTINCT:,} names. Group them, or leave it out.")
    levels = [label(level) for level in confounder.names or ()]
    is_figure = [bool(_FIGURE.fullmatch(level)) for level in levels]
    if levels and np.mean(is_figure) > 0.8 and not named_like_identifier(name):
        example = min(zip(is_figure, levels, strict=True))[1]
        raise InputError(
            f"The confounder {name!r} holds numbers or dates as text, such as {example!r}. "
            "Make it a column of numbers or dates, or leave it out."
        )
    return reason if confounder.distinct > 0.99 * confounder.present else None


def code_actionable(profile: Profile, cuts: Sequence[Any] | None) -> tuple[Coding | None, list[str]]:
    """A column's coding, or None when it is set aside, with the notes that say so."""
    name, reason = profile.name, why_unusable(profile)
    if reason and (cuts is None or profile.distinct < 2):
        return None, [f"{name} was set aside: {reason}."]
    if cuts is not None or (profile.distinct > 2 and (profile.histogram or profile.order)):
        coding = by_cuts(profile, cuts)
        unused = " Its other cut points split no rows." if cuts and len(coding.labels) < len(set(cuts)) else ""
        return coding, [f"{name} was cut at {', '.join(coding.labels)}.{unused}"]
    if profile.distinct <= FEW_LEVELS:
        return by_level(profile), []
    levels = profile.levels()
    crowded_out = sorted(levels.values(), reverse=True)[MOST_LEVELS:][:1] or [0]
    least = max(RARE_ROWS, RARE_SHARE * profile.present, crowded_out[0] + 1)
    common = [level for level, count in levels.items() if count >= least]
    if not common:
        return None, [f"{name} was set aside: each of its {len(levels):,} values is rare."]
    rare = len(levels) - len(common)
    note = f"{name}: {rare:,} of its {len(levels):,} values are too rare to get rules of their own."
    return by_level(profile, common), [note] if rare else []


@dataclass(frozen=True)
class Target:
    coding: Coding
    values: tuple[Any, ...]  # by code, as the result shows them
    in_use: tuple[int, ...]
    telling: int = 0  # of two values, the one that effects are about
    measured: Histogram | None = None  # of a number that nobody asked to split
    numeric: bool = False  # analysed in its own units; it then has one value, None

    def in_own_units(self) -> Target:
        return replace(self, values=(None,), in_use=(0,), numeric=True) if self.measured else self

    @property
    def notes(self) -> list[str]:
        """Whether a measured target is split depends on the family. `code_target` tells of any other split."""
        return [_split_note(self.coding, at_median=True)] if self.measured and not self.numeric else []

    def response(self, outcome: int) -> Response:
        return own_value if self.numeric else partial(has_value, outcome)

    @property
    def searched(self) -> list[Any]:
        return [self.values[code] for code in self.in_use]

    @property
    def outcomes(self) -> tuple[int, ...]:
        """The codes to test. The two values of a two-valued target are one test, made on the second."""
        return (1,) if len(self.values) == 2 else self.in_use

    def outcome_of(self, value: int) -> int:
        return 1 if len(self.values) == 2 else value

    def values_of(self, outcome: int) -> tuple[int, ...]:
        return self.in_use if len(self.values) == 2 else (outcome,)

    def value_for_effects(self, outcome: int) -> int:
        values = self.values_of(outcome)
        return self.telling if len(values) == 2 else values[0]


def code_target(profile: Profile, cuts: Sequence[Any] | None, wanted: Any) -> tuple[Target, list[str]]:
    name, notes = profile.name, []
    if profile.distinct < 2:
        raise InputError(f"The target {name!r} has only one value, so nothing can change it. Choose another target.")
    if cuts is not None or (profile.histogram and profile.distinct > FEW_TARGET_NUMBERS):
        histogram = in_order(profile)
        median = histogram.values[quantile_ranks(histogram, np.array([0.5]))]
        coding = at_edges(profile, _short(median, histogram.values)) if cuts is None else by_cuts(profile, cuts)
        stretches = [coding.between(code, code) for code in range(coding.size)]
        values = tuple(stretch.removeprefix(f"{name} ").replace(f" & {name} ", " and ") for stretch in stretches)
        notes = [_split_note(coding, at_median=cuts is None)]
    elif profile.distinct <= MAX_TARGET_VALUES:
        coding, values = by_level(profile), tuple(profile.levels())
    elif profile.names and (found := matching(wanted, list(profile.names))):
        coding, values = by_level(profile, found), (found[0], "any other")
    else:
        raise InputError(
            f"The target {name!r} has more than {MAX_TARGET_VALUES} values. Choose one of them (target_value), "
            "or another target."
        )
    if wanted is None:
        telling = 1 if coding.ordered or len(values) != 2 else values.index(telling_value(profile))
        measured = profile.histogram if cuts is None and coding.ordered and profile.kind == "number" else None
        if measured and (infinite := int(measured.counts[np.abs(measured.values) > LARGEST_NUMBER].sum())):
            said = f"The target {name} is infinite in {plural(infinite, 'row')}, so it has no mean and must be split."
            measured, notes = None, [Caution(f"{said} Blank those values to analyse it in its own units."), *notes]
        return Target(coding, values, tuple(range(len(values))), telling, measured), [] if measured else notes
    if not (found := matching(wanted, values)):
        shown = ", ".join(map(label, values[:12]))
        raise InputError(f"The target {name!r} has no value {wanted!r} (target_value). Its values are {shown}.")
    return Target(coding, values, (values.index(found[0]),)), notes


def telling_value(profile: Profile) -> Any:
    """Of two values: the one that means yes, or else the rarer."""
    if profile.distinct != 2:
        return None
    levels = profile.levels()
    return min(
        levels, key=lambda value: (label(value).lower() not in ("1", "yes", "y", "true", "positive"), levels[value])
    )


def _split_note(coding: Coding, *, at_median: bool) -> str:
    return f"The target {coding.name} was split at {'its median, ' * at_median}{', '.join(coding.labels)}."


def _short(edges: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The shortest decimal that splits the values where the edge does."""
    low, high = edges[0], values[np.searchsorted(values, edges[0], side="right")]
    decimals = (float(f"{number:.{digits}g}") for digits in range(3, 18) for number in (low, (low + high) / 2))
    return edges if low.is_integer() else np.array([next((cut for cut in decimals if low <= cut < high), low)])
