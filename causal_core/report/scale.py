"""Numbers as people read them: rates in per cent and their differences in points, or a target's own units."""

import math
from dataclasses import dataclass

import numpy as np

from ..result.answer import Answer, Subject


@dataclass(frozen=True)
class Scale:
    numeric: bool
    decimals: int

    @staticmethod
    def of(result: Subject, error: float = math.nan) -> Scale:
        """With as many decimals as this standard error leaves meaningful."""
        numeric = result.target.numeric
        leading = math.floor(math.log10(error)) if 0 < error < math.inf else -1
        return Scale(numeric, max(1 - leading, 0) if numeric else min(max(-2 - leading, 1), 4))

    @staticmethod
    def of_rules(result: Answer) -> Scale:
        errors = result.lists[-1].error
        known = errors[errors > 0]
        return Scale.of(result, float(np.median(known)) if len(known) else math.nan)

    @property
    def factor(self) -> int:
        return 1 if self.numeric else 100

    @property
    def unit(self) -> str:
        return "" if self.numeric else " points"

    def number(self, difference: float, sign: str = "+") -> str:
        """A difference. One that is not 0 never reads as 0."""
        shown, least = difference * self.factor, 10.0**-self.decimals
        if not math.isfinite(shown):
            return "no limit"
        if 0 < abs(shown) <= least / 10:
            return "just above 0" if shown > 0 else "just below 0"
        return f"{shown:{sign},.{self.decimals + (abs(shown) < least)}f}".replace("-", "−") if shown else "0"

    def gap(self, difference: float) -> str:
        return self.number(difference) + self.unit

    def size(self, difference: float) -> str:
        return self.number(abs(difference), "") + self.unit

    def limits(self, lower: float, upper: float) -> str:
        return f"{self.number(lower)} to {self.number(upper)}"

    def sizes(self, lower: float, upper: float) -> str:
        """Limits on one side of 0, for a sentence whose verb gives the direction."""
        if lower * upper < 0:
            return self.limits(lower, upper)
        return " to ".join(self.number(limit, "") for limit in sorted([abs(lower), abs(upper)]))

    def outcome(self, value: float) -> str:
        """A mean, or a rate. A linear adjustment can leave a rate a little outside 0 to 1."""
        if self.numeric:
            return f"{value:z,.{self.decimals}f}".replace("-", "−")
        return f"{min(max(value, 0), 1):z.{self.decimals}%}"


def widest_effect(result: Answer) -> float:
    measured = result.target.measured
    return float(np.ptp(measured.values)) if measured and result.target.numeric else 1.0
