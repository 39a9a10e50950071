"""A panel holds the verdicts on all reported rules for one target value, adjusted or not."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from .families.base import Case, Estimates, Family
from .rules.language import Language

NOT_FOLDED = -1


@dataclass(frozen=True)
class Panel:
    case: Case
    value: int  # the target value's code
    adjusted: bool
    estimates: Estimates
    effect: np.ndarray
    overlap: np.ndarray
    weight: np.ndarray
    explained_by: np.ndarray  # a rule of the language, or NOT_FOLDED
    estimated_again: np.ndarray

    @property
    def rules(self) -> np.ndarray:
        return self.case.tabulation.rules[self.case.which]

    def take(self, places: np.ndarray) -> "Panel":
        """Some of its rules, in their order."""
        arrays = {name: part[places] for name, part in vars(self).items() if isinstance(part, np.ndarray)}
        case = replace(self.case, which=self.case.which[places], divisor=self.case.divisor[places])
        return replace(self, case=case, estimates=Estimates(*(part[places] for part in self.estimates)), **arrays)

    def with_estimates_of(self, other: "Panel", places: np.ndarray) -> "Panel":
        """Put a second estimate of some rules in place of the first. It can demote them, and never promotes."""
        first = Estimates(*(part[places] for part in self.estimates))
        second = other.estimates._replace(p_value=np.maximum(other.estimates.p_value, first.p_value))
        agree = np.sign(second.statistic - second.null) == np.sign(first.statistic - first.null)
        second = second.stretched_to_null(~(first.significant & agree))
        second = second._replace(p_value=np.where(agree, second.p_value, np.maximum(second.p_value, 1)))

        def put(old: np.ndarray, new: Any) -> np.ndarray:
            changed = old.copy()
            changed[places] = new
            return changed

        changes: dict[str, Any] = {
            name: put(getattr(self, name), getattr(other, name)) for name in ("effect", "overlap", "weight")
        }
        estimates = Estimates(*map(put, self.estimates, second))
        return replace(self, estimates=estimates, estimated_again=put(self.estimated_again, True), **changes)

    def demoted(self, where: np.ndarray, p_value: float) -> "Panel":
        """Withdraw rules whose tabulation rested on a finding that failed its second estimate."""
        estimates = self.estimates.stretched_to_null(where)
        raised = np.maximum(estimates.p_value, p_value / self.case.divisor)
        estimates = estimates._replace(p_value=np.where(where, raised, estimates.p_value))
        return replace(self, estimates=estimates, explained_by=np.where(where, NOT_FOLDED, self.explained_by))


def judge(family: Family, case: Case, values: Sequence[int], adjusted: bool) -> list[Panel]:
    """A panel for each of the values: the tabulation's own, or the other value of a two-valued target."""
    base, own = case.sums, family.judge(case)
    untestable = base.weight == 0
    panels = []
    for value in values:
        estimates, effect = own, base.effect
        if value != case.tabulation.outcome:
            estimates = family.judge_other_value(case) if family.judge_other_value else own.mirrored()
            effect = 0 - effect
        if untestable.any():
            estimates = _knowing_nothing(estimates, untestable)
        unfolded, screened = np.full(len(effect), NOT_FOLDED), np.zeros(len(effect), bool)
        panels.append(Panel(case, value, adjusted, estimates, effect, base.overlap, base.weight, unfolded, screened))
    return panels


def _knowing_nothing(estimates: Estimates, where: np.ndarray) -> Estimates:
    """With no overlap there is no estimate, and the interval holds every possible value."""
    statistic, lower, upper = (
        np.where(where, blank, part)
        for blank, part in ((np.nan, estimates.statistic), (-1, estimates.lower), (1, estimates.upper))
    )
    return estimates._replace(statistic=statistic, lower=lower, upper=upper)


def interleaved(arrays: Sequence[np.ndarray]) -> np.ndarray:
    """One entry from each panel in turn, so that the rows of one rule lie together."""
    if len(arrays) == 1:
        return arrays[0]
    joined = np.empty((len(arrays[0]), len(arrays)), arrays[0].dtype)
    for position, array in enumerate(arrays):
        joined[:, position] = array
    return joined.ravel()


def to_frame(
    panels: Sequence[Panel], language: Language, values: Sequence[Any], *, mark_screened: bool
) -> pd.DataFrame:
    case, copies = panels[0].case, len(panels)
    totals, count = case.sums, len(case.which)
    estimates = Estimates(*map(interleaved, zip(*(panel.estimates for panel in panels), strict=True)))
    rules, explained_by = np.repeat(panels[0].rules, copies), interleaved([panel.explained_by for panel in panels])
    adjusted = np.tile([panel.adjusted for panel in panels], count)
    columns = {
        "rule": pd.array(language.texts.take(rules), dtype="str"),
        "target_value": pd.Series(values).array.take(np.tile([panel.value for panel in panels], count)),
        "adjusted": adjusted,
        "length": language.lengths[rules],
        "rows": np.repeat((totals.n1 + totals.n0).astype(np.int64), copies),
        "support": np.repeat(totals.n1 / case.tabulation.rows, copies),
        "overlap": interleaved([panel.overlap for panel in panels]),
        "effect": interleaved([panel.effect for panel in panels]),
        "statistic": estimates.statistic,
        "null": estimates.null,
        "lower": estimates.lower,
        "upper": estimates.upper,
        "p_value": estimates.p_value,
        "p_adjusted": np.minimum(estimates.p_value * np.repeat(case.divisor, copies), 1),
        "significant": estimates.significant,
        "explained_by": pd.array(language.texts.take(pa.array(explained_by, mask=explained_by < 0)), dtype="str"),
    }
    if mark_screened:
        columns["screened"] = adjusted & ~interleaved([panel.estimated_again for panel in panels])
    return pd.DataFrame(columns, copy=False)


def rescaled(rows: pd.DataFrame, scale: np.ndarray) -> pd.DataFrame:
    """The rows with statistic, null and interval measured from the null expectation, times each row's scale."""
    return rows.assign(
        **{name: (rows[name] - rows["null"]) * scale for name in ("statistic", "null", "lower", "upper")}
    )
