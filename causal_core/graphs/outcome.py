"""What an independence test returns."""

import math
from collections.abc import Hashable
from dataclasses import dataclass

from causal_core.graphs.dag import in_words


@dataclass(frozen=True)
class Outcome:
    statistic: float
    dof: int
    p_value: float  # NaN when untestable
    rows: int  # the complete rows that the test used
    notes: tuple[str, ...] = ()  # how the columns were treated, or why there is no p-value

    @property
    def testable(self) -> bool:
        return not math.isnan(self.p_value)


def untestable(why: str, *, rows: float) -> Outcome:
    return Outcome(math.nan, 0, math.nan, int(rows), (why,))


@dataclass(frozen=True)
class Independence:
    """The claim that x and y are independent among rows that agree on `given`."""

    x: Hashable
    y: Hashable
    given: tuple[Hashable, ...] = ()

    def __str__(self) -> str:
        return f"{self.x} is independent of {self.y}" + (f" given {in_words(self.given)}" if self.given else "")
