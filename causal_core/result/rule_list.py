"""The verdicts on all reported rules, for one target value, adjusted or not."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..families.base import Estimates
from ..rules.language import Language

UNEXPLAINED = -1


@dataclass(frozen=True)
class RuleList:
    value: int  # the target value's code
    adjusted: bool
    rules: np.ndarray  # positions in the language
    tests: np.ndarray  # that δ is shared among
    rows: np.ndarray  # that have the rule's columns
    support: np.ndarray
    overlap: np.ndarray
    estimates: Estimates
    to_effect: np.ndarray  # what turns statistic − null into a difference of rates or means
    error: np.ndarray  # the standard error of that difference, with no link
    explained_by: np.ndarray  # a position among the findings, or UNEXPLAINED

    @property
    def effect(self) -> np.ndarray:
        return (self.estimates.statistic - self.estimates.null) * self.to_effect

    def take(self, places: np.ndarray) -> RuleList:
        arrays: dict[str, Any] = {
            name: part[places] for name, part in vars(self).items() if isinstance(part, np.ndarray)
        }
        return replace(self, estimates=Estimates(*(part[places] for part in self.estimates)), **arrays)


def interleaved(arrays: Sequence[np.ndarray]) -> np.ndarray:
    """One entry from each list in turn, so that the rows of one rule lie together."""
    return arrays[0] if len(arrays) == 1 else np.stack(arrays, axis=1).ravel()


def to_frame(
    lists: Sequence[RuleList], language: Language, values: Sequence[Any], findings: Sequence[str], *, screened: bool
) -> pd.DataFrame:
    """`values` are the target's, by code, and `findings` their rules' texts."""

    def column(name: str) -> np.ndarray:
        return interleaved([getattr(one, name) for one in lists])

    estimates = Estimates(*map(interleaved, zip(*(one.estimates for one in lists), strict=True)))
    rules, owners, count = column("rules"), column("explained_by"), len(lists[0].rules)
    adjusted = np.tile([one.adjusted for one in lists], count)
    explained_by = pa.array(findings, pa.large_string()).take(pa.array(owners, mask=owners == UNEXPLAINED))
    columns = {
        "rule": pd.array(language.texts.take(rules), dtype="str"),
        "target_value": pd.Series(values).array.take(np.tile([one.value for one in lists], count)),
        "adjusted": adjusted,
        "length": language.lengths[rules],
        "rows": column("rows"),
        "support": column("support"),
        "overlap": column("overlap"),
        "effect": column("effect"),
        "statistic": estimates.statistic,
        "null": estimates.null,
        "lower": estimates.lower,
        "upper": estimates.upper,
        "p_value": estimates.p_value,
        "p_adjusted": np.minimum(estimates.p_value * column("tests"), 1),
        "significant": estimates.significant,
        "explained_by": pd.array(explained_by, dtype="str"),
    }
    return pd.DataFrame(columns | ({"screened": adjusted} if screened else {}), copy=False)


def rescaled(rows: pd.DataFrame, scale: np.ndarray) -> pd.DataFrame:
    """The rows with statistic, null and interval measured from the null expectation, times each row's scale."""
    return rows.assign(
        **{name: (rows[name] - rows["null"]) * scale for name in ("statistic", "null", "lower", "upper")}
    )
