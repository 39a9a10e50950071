"""Everything about one rule, and how strong a hidden confounder would have to be."""

import math
from dataclasses import dataclass
from typing import Any

import pandas as pd

from .effects import Effect, Portrait


@dataclass(frozen=True)
class Detail:
    rule: str
    target_value: Any
    rows: pd.DataFrame  # like `Result.rules`: unadjusted, then adjusted
    points: pd.DataFrame  # the same on the scale of the effect
    counts: pd.DataFrame  # the 2×2 table of all rows; for a target in its own units, each side's rows and mean
    strata: pd.DataFrame
    null_distribution: pd.DataFrame  # of the risk difference, given every stratum's margins; normal if robust
    observed: float
    p_value: float  # exact, in every family but the robust one
    tests: int  # that δ is shared among
    width: dict[str, float]  # the parts of the interval's half-width, on the scale of the effect
    risk_ratio: float  # this and the E-values are NaN for a target in its own units
    e_value: float
    e_value_of_limit: float
    weighted: Effect  # against all other rows, by overlap weights. A risk score's strata can understate it.
    portrait: Portrait

    @property
    def reverses(self) -> bool:
        return bool(self.points["statistic"].iloc[0] * self.points["statistic"].iloc[-1] < 0)


def e_value(risk_ratio: float) -> float:
    """The least risk ratio that a hidden confounder needs with both rule and target (VanderWeele and Ding, 2017)."""
    ratio = risk_ratio if risk_ratio >= 1 else _ratio(1, risk_ratio)
    return ratio + math.sqrt(ratio * (ratio - 1))


def sensitivity(rate_with: float, rate_without: float, lower: float, upper: float) -> tuple[float, float, float]:
    """The risk ratio, its E-value, and that of the limit of the difference which is nearest to 0."""
    ratio, larger = _ratio(rate_with, rate_without), max(rate_with, rate_without)
    # Raising the smaller rate to meet the limit gives the more cautious ratio.
    return ratio, e_value(ratio), e_value(_ratio(larger, larger - abs(min(max(0, lower), upper))))


def _ratio(top: float, bottom: float) -> float:
    return top / bottom if not bottom <= 0 else math.inf if top else 1.0
