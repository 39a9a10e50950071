"""The day and the hour of a timestamp, which its bins alone would blur."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .coding import Coding
from .profile import MAX_DISTINCT, Profile
from .values import as_numbers

HOUR, DAY = 3_600, 86_400
UNIX_TIMES = (6e8, 2.5e9)  # the years 1989 to 2049


@dataclass(frozen=True)
class Clock(Coding):
    """Counts days or hours from an origin, and starts again after `size` of them."""

    tick: float = 1.0  # in the column's own units
    origin: int = 0  # in ticks since 1970

    def encode(self, column: pd.Series) -> np.ndarray:
        ticks = np.floor(as_numbers(column) / self.tick) - self.origin
        with np.errstate(invalid="ignore"):
            return np.where(np.isfinite(ticks), ticks % self.size, self.size).astype(np.uint16)


def clocks(profile: Profile) -> tuple[Clock, ...]:
    """The day and the hour of dates, and of numbers that look like Unix times in seconds or milliseconds."""
    if not profile.histogram or not profile.present:
        return ()
    first, last = profile.histogram.values[profile.histogram.ranks(np.array([0.01, 0.99]))]
    low, high = UNIX_TIMES
    units = [1] if profile.kind == "date" else [unit for unit in (1, 1000) if low < first / unit and last / unit < high]
    if not units:
        return ()
    day, hour, has_missing = DAY * units[0], HOUR * units[0], profile.missing > 0
    margin = 366 + int((last - first) / day / 10)
    days = min(int((last - first) / day) + 2 * margin, MAX_DISTINCT)
    return (
        Clock(profile.name, days, (), False, has_missing, tick=day, origin=int(first // day) - margin),
        Clock(profile.name, 24, (), False, has_missing, tick=hour),
    )
