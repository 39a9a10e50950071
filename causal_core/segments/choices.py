"""What a search for segments needs to know, beyond the settings of an analysis."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

from ..errors import InputError
from ..settings import Settings, as_tuple

GOALS = ("more", "less")
# The settings that `find_segments` shares with `discover`.
SHARED = """confounders target_value counts cuts nominal orders strata missing_confounders cluster weights baseline
graph randomized delta min_support max_length seed""".split()  # noqa: SIM905
_UNWANTED = re.compile(
    r"(?<![a-z])(die[ds]|dead|deaths?|mortality|churn\w*|attrition|default\w*|fraud\w*|cancel\w*|drop_?outs?|complaints?"
    r"|readmi\w+|relapse[ds]?|infect\w+|pain|fail\w*|defects?|errors?|accidents?|delays?|costs?|loss)(?![a-z])"
)
_NEGATIVE = ("0", "no", "n", "false", "negative")


@dataclass(frozen=True)
class SegmentChoices:
    """The arguments of `find_segments`, which documents them, that `discover` does not have."""

    treatment: Hashable
    segments: tuple[Hashable, ...]
    costs: Mapping[Any, float] = field(default_factory=dict)
    goal: str | None = None

    def __post_init__(self) -> None:
        as_tuple("treatment", [self.treatment])
        object.__setattr__(self, "segments", tuple(dict.fromkeys(as_tuple("segments", self.segments))))
        if not self.segments:
            raise InputError("Choose at least one trait to segment by (segments): a column known before the action.")
        if self.treatment in self.segments:
            raise InputError(f"{self.treatment!r} is the action itself, so it cannot also be a trait to segment by.")
        if not isinstance(self.costs, Mapping | None):
            raise InputError(f"costs must map each level of the action to a number; it is {self.costs!r}.")
        object.__setattr__(self, "costs", dict(self.costs or {}))
        for level, cost in self.costs.items():
            if isinstance(cost, bool) or not isinstance(cost, Real) or not abs(cost) < 1e300:
                raise InputError(f"The cost of {level!r} must be a number, in the target's units; it is {cost!r}.")
        if self.goal not in (None, *GOALS):
            raise InputError(f'goal must be "more" or "less"; it is {self.goal!r}.')

    def narrow(self, settings: Settings) -> Settings:
        """With the treatment as the only lever. Other levers that were held fixed become confounders."""
        if settings.target in self.segments:
            raise InputError(
                f"{settings.target!r} is the target, so it cannot be a trait: it is known only after the action."
            )
        others = [name for name in settings.actionable if name != self.treatment]
        held = [name for name in settings.confounders if name != self.treatment] + others * settings.hold_others
        shared = Settings(
            target=settings.target, actionable=settings.actionable, **{name: getattr(settings, name) for name in SHARED}
        )
        return replace(
            shared,
            actionable=(self.treatment,),
            confounders=tuple(held),
            baseline={name: level for name, level in settings.baseline.items() if name == self.treatment},
            cuts={name: cuts for name, cuts in settings.cuts.items() if name not in others or name in self.segments},
        )


def usual_goal(target: Hashable, value: str) -> str:
    """Less of what reads as a harm, and more of anything else. `value` is empty for a number."""
    is_harm = bool(_UNWANTED.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", f"{target} {value}").lower()))
    return "less" if is_harm != (value.lower() in _NEGATIVE or value.startswith("<=")) else "more"
