"""Where a table keeps its time: in dates, in text, in a counter, or spread over a year and its parts."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from ...reading.cells import read_dates
from ..calendar import DAY, HOUR
from ..roles import words_of
from ..rows import Columns
from ..values import as_numbers, kind_of

_COUNTER = re.compile(
    r"(.*[\W_])?(date|day|week|month|quarter|year|hour|timestamp|period)([\W_](no|nr|number|index))?|t|time"
)
_START_OF_A_DATE = re.compile(r"\d\d?\W|\d{4}\W|[A-Za-z]{3,9}\.? \d")
YEAR = 365.25 * DAY
SECONDS = {"year": YEAR, "quarter": YEAR / 4, "month": YEAR / 12, "week": 7 * DAY, "day": DAY, "hour": HOUR}
_PARTS = ("year month day hour", "year month day", "year week", "year month", "year quarter", "month day")


@dataclass(frozen=True)
class Timeline:
    columns: tuple[Hashable, ...]
    in_seconds: bool = True  # False for a counter, whose unit is not known
    day_first: bool = False  # of dates in text

    @property
    def name(self) -> Hashable:
        return self.columns[0] if len(self.columns) == 1 else "-".join(map(str, self.columns))

    def moments(self, columns: Columns) -> np.ndarray:
        """From parts, they are right in their order and about right in their distances."""
        if len(self.columns) > 1:
            return np.sum([as_numbers(columns[name]) * SECONDS[words_of(name)] for name in self.columns], axis=0)
        column = columns[self.name]
        return as_numbers(_as_dates(column, self.day_first) if kind_of(column) == "name" else column)


def timelines(columns: Columns) -> Iterator[Timeline]:
    numbers = {words_of(name): name for name, column in columns.items() if kind_of(column) == "number"}
    complete = [parts for parts in map(str.split, _PARTS) if numbers.keys() >= set(parts)]
    yield from (Timeline(tuple(numbers[part] for part in parts)) for parts in complete[:1])
    for name, column in columns.items():
        kind = kind_of(column)
        if kind == "date":
            yield Timeline((name,))
        elif kind == "number" and _COUNTER.fullmatch(words_of(name)):
            yield Timeline((name,), in_seconds=False)
        elif kind == "name" and _holds_dates(column.iloc[:20].dropna()):
            read = {day_first: _as_dates(column, day_first).count() for day_first in (False, True)}
            yield Timeline((name,), day_first=max(read, key=read.__getitem__))


def _holds_dates(texts: pd.Series) -> bool:
    looks_so = len(texts) > 0 and bool(_START_OF_A_DATE.match(str(texts.iloc[0])))
    return looks_so and any(_as_dates(texts, day_first).notna().all() for day_first in (False, True))


def _as_dates(texts: pd.Series, day_first: bool) -> pd.Series:
    days = texts.astype("str").fillna("").str.replace(r"^(\d{4}-\d\d)$", r"\1-01", regex=True)
    return pd.Series(read_dates(pa.array(days.to_numpy(), pa.string()), day_first=day_first))
