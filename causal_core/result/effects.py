"""What each lever does, and which of that is a finding. Outcomes are rates, or means in the target's own units."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import pandas as pd

ALL_OTHER_LEVELS = "all other levels"
ALL_OTHER_ROWS = "all other rows"
ITS_PARTS = "its conditions acting separately"


@dataclass(frozen=True)
class Effect:
    """One group of rows against another. An untestable one has no numbers."""

    rule: str
    compared_with: str
    rows: int  # in both groups
    rows_with: int
    tests: float  # that δ is shared among
    overlap: float = 0.0  # the share of the rule's rows that have something to be compared with
    outcome_with: float = math.nan
    outcome_without: float = math.nan
    effect: float = math.nan
    lower: float = math.nan
    upper: float = math.nan
    error: float = math.nan  # the standard error
    p_value: float = math.nan
    significant: bool = False
    exact: bool = False  # the p-value is the exact test's
    blame: tuple[Hashable, ...] = ()  # columns that all but decide which group a row is in

    @property
    def testable(self) -> bool:
        return not math.isnan(self.effect)

    @property
    def p_adjusted(self) -> float:
        return min(self.p_value * self.tests, 1.0)

    @property
    def strength(self) -> float:
        """The effect in standard errors."""
        return abs(self.effect) / max(self.error, 1e-300) if self.testable else 0.0

    def of_other_value(self) -> Effect:
        """For the other value of a two-valued target."""
        return replace(
            self,
            effect=-self.effect,
            lower=-self.upper,
            upper=-self.lower,
            outcome_with=1 - self.outcome_with,
            outcome_without=1 - self.outcome_without,
        )


@dataclass(frozen=True)
class HeldFixed:
    confounders: tuple[Hashable, ...] = ()
    levers: tuple[Hashable, ...] = ()  # leaving out those that bear on neither the target nor this lever
    lacking: tuple[Hashable, ...] = ()  # columns whose missing values cost their rows
    by_graph: bool = False  # the causal graph calls this adjustment valid
    confounded: bool = False  # by the causal graph, no adjustment is valid


@dataclass(frozen=True, eq=False)
class Portrait:
    """The two groups of a comparison, before and after weighting."""

    balance: pd.DataFrame  # `column`, and its standardised difference `before` and `after`
    propensity: pd.DataFrame  # the share of each group, `with` and `without`, by `chance` of having the rule
    about: str = ""  # which rows the effect is mostly about, if they are not typical of the two groups
    distribution: pd.DataFrame | None = None  # of a numeric target: `low`, `high`, and shares `with` and `without`
    extreme_rows: int = 0  # whose value of a numeric target is far out
    extreme_share: float = 0.0  # of the effect, that is gone without them


@dataclass(frozen=True, eq=False)
class Finding:
    effect: Effect
    levers: tuple[Hashable, ...]  # one, or those of a combination
    length: int
    target_value: Any
    held: HeldFixed
    unadjusted: Effect
    adjusted: Effect  # for the confounders alone
    portrait: Portrait
    left_out: int = 0  # rows that lack something that is held fixed
    # For a combination that adds to its parts: the effect of one lever where the other conditions hold, and elsewhere.
    sides: Mapping[str, Effect] = field(default_factory=dict)
    # Columns without a role that would change it a good deal, each with about what it would become; NaN if untestable.
    omitted: Mapping[Hashable, float] = field(default_factory=dict)


Standing = Literal[
    "finding",
    "folded",  # nothing is left of it beside a combination
    "unconfirmed",  # its effect is significant, but none of its rules is under the chosen family
    "entangled",  # it cannot be told apart from the columns in `blame`
    "unclear",  # no effect stands out from chance
]


@dataclass(frozen=True, eq=False)
class Lever:
    name: Hashable
    target_value: Any
    levels: tuple[str, ...]  # each as a rule; `baseline` accepts these texts
    baseline: str
    ordered: bool
    effects: tuple[Effect, ...]  # of each other level against the baseline
    held: HeldFixed
    standing: Standing
    blame: tuple[Hashable, ...] = ()
    linked: bool = False  # if entangled: it goes with the target, until the columns to blame are held fixed
