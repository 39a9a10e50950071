"""All that an analysis found, as plain data and as tables."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..families import FAMILIES, Family
from ..families.bounds import Bound
from ..rules.language import Language
from ..settings import Settings
from ..table.codebook import Units
from ..table.roles import Target
from .effects import Finding, Lever
from .rule_list import RuleList, interleaved, rescaled, to_frame

_NUMBERS = ("rows", "overlap", "outcome_with", "outcome_without", "effect", "lower", "upper", "p_value", "p_adjusted")


@dataclass(frozen=True, eq=False, repr=False)
class Subject:
    """What an answer is about."""

    settings: Settings
    rows: int
    target: Target
    units: Units | None
    confounders: tuple[Hashable, ...]  # those in use

    @property
    def adjusted(self) -> bool:
        return bool(self.confounders)

    @property
    def cluster(self) -> Hashable | None:
        """The column that tells the repeated units apart."""
        return self.units.name if self.units else None


@dataclass(frozen=True, eq=False, repr=False)
class Answer(Subject):
    family_name: str  # never "auto"
    strata: str  # "none", "exact", "bins" or "score"
    language: Language
    lists: tuple[RuleList, ...]  # by target value, the unadjusted one first
    bounds: tuple[Bound, ...]  # for a Rademacher family, each with its `mcera`, `epsilon` and `terms`
    levers: tuple[Lever, ...]  # for each target value that has effects
    found: tuple[Finding, ...]  # strongest first, like the rows of `findings`
    notes: list[str]

    @property
    def family(self) -> Family:
        return FAMILIES[self.family_name]

    @cached_property
    def effects(self) -> pd.DataFrame:
        """A row for each level of each lever, against the lever's baseline."""
        rows = [
            (
                lever.name,
                one.rule,
                one.compared_with,
                lever.target_value,
                *(getattr(one, name) for name in (*_NUMBERS, "significant")),
            )
            for lever in self.levers
            for one in lever.effects
        ]
        return pd.DataFrame(rows, columns=["column", "rule", "compared_with", "target_value", *_NUMBERS, "significant"])

    @cached_property
    def findings(self) -> pd.DataFrame:
        """The levers that matter and the combinations that add something, with the columns of `rules` and more."""
        like_rules = self.rows_at([])
        rows = [
            {name: getattr(one.effect, name) for name in ("rule", "compared_with", *_NUMBERS, "significant")}
            | {"target_value": one.target_value, "length": one.length, "adjusted": bool(one.held.confounders)}
            | {"support": (one.unadjusted.rows_with / self.rows), "statistic": one.effect.effect, "null": 0.0}
            | {"screened": False}
            for one in self.found
        ]
        types = like_rules.dtypes.to_dict() | {"compared_with": "str", "outcome_with": float, "outcome_without": float}
        return pd.DataFrame(rows, columns=list(types)).astype(types)

    @cached_property
    def rules(self) -> pd.DataFrame:
        """A row for each rule, target value and adjustment. It is listed on first use: pages need only `rows_at`."""
        return self._frame(self.lists)

    @property
    def size(self) -> int:
        """The number of rows of `rules`."""
        return sum(len(one.rules) for one in self.lists)

    def rows_at(self, positions: ArrayLike) -> pd.DataFrame:
        """The same as `rules.iloc[positions]`."""
        count, wanted = len(self.lists), np.asarray(positions, np.int64)
        places, nth = np.unique(wanted // count, return_inverse=True)
        listed = self._frame([one.take(places) for one in self.lists])
        return listed.take(nth * count + wanted % count).set_axis(wanted)

    def _frame(self, lists: Sequence[RuleList]) -> pd.DataFrame:
        findings = [one.effect.rule for one in self.found]
        return to_frame(lists, self.language, self.target.values, findings, screened=self.strata == "score")

    @cached_property
    def to_effect(self) -> np.ndarray:
        """For each row of `rules`, what turns statistic − null into a difference of rates or means."""
        return interleaved([one.to_effect for one in self.lists])

    def on_effect_scale(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Some rows of `rules`, with statistic, null and interval as such differences in every family."""
        return rescaled(rows, self.to_effect[rows.index])
