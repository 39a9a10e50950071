"""A claim of independence, and what a test of it returns."""

import math
from collections.abc import Hashable
from dataclasses import dataclass

from causal_core.graphs.dag import MOST_NAMED
from causal_core.wording import listing


@dataclass(frozen=True)
class Significance:
    statistic: float
    dof: int
    p_value: float  # NaN when untestable
    rows: int  # the complete rows that the test used
    notes: tuple[str, ...] = ()  # how the columns were treated, or why there is no p-value

    @property
    def testable(self) -> bool:
        return not math.isnan(self.p_value)


def untestable(why: str, *, rows: float) -> Significance:
    return Significance(math.nan, 0, math.nan, int(rows), (why,))


@dataclass(frozen=True)
class Independence:
    """The claim that x and y are independent among rows that agree on `given`."""

    x: Hashable
    y: Hashable
    given: tuple[Hashable, ...] = ()

    def __str__(self) -> str:
        return f"{self.x} is independent of {self.y}" + (
            f" given {listing(self.given, most=MOST_NAMED)}" if self.given else ""
        )
