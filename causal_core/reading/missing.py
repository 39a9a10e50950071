"""Which cells stand for a missing value: a marker such as NA, or a code such as 999 far outside its column."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from causal_core.reading import cells
from causal_core.reading.options import ReadOptions

# What programs write for a missing value, which is missing among texts too. "None" and "unknown" are answers there.
NON_ANSWERS = frozenset(
    {"NA", "<NA>", "N/A", "n/a", "NaN", "nan", "NaT", "NULL", "(null)", "\\N", "?", "."}
    | {marker.upper() for marker in cells.MISSING_MARKERS if marker.startswith("#")}
)
_REGIONS = frozenset({"EU", "EUR", "EMEA", "APAC", "APJ", "LATAM", "ASIA"})  # beside these, NA is North America
_CONTINENTS = frozenset({"AF", "AN", "AS", "OC", "SA"})

_CODE = re.compile(r"-?(9+[789]?|77+|88+|99+\.9+)|-[78]|-999\.25")
_ROUND_CODE = re.compile(r"-1|-[1-9]00+")  # such numbers are as often real, so they need more evidence
_MANY = 10  # distinct values: enough to show where a column ends
_KEPT = 16  # distinct values at each end


@dataclass(frozen=True)
class MissingRule:
    """What counts as missing in one column, besides an empty cell."""

    listed: tuple[str, ...]  # by the user or by the file
    markers: bool  # words such as "unknown" among numbers or dates
    guesses: bool  # NON_ANSWERS among texts, and codes among numbers

    @staticmethod
    def of(name: str, options: ReadOptions, declared: Sequence[str]) -> MissingRule:
        given = options.missing_values
        if not isinstance(given, dict):
            return MissingRule((*(given or ()), *declared), markers=True, guesses=given is None)
        if name in given:
            return MissingRule(tuple(given[name]), markers=False, guesses=False)
        return MissingRule(tuple(declared), markers=True, guesses=True)

    def numbers(self) -> list[float]:
        """The listed cells that are numbers, which match however they are spelled."""
        numbers, _ = cells.read_numbers(pa.array(self.listed, pa.string()), ".")
        return numbers[~np.isnan(numbers)].tolist()


class Extremes:
    """Counts a column's lowest and highest distinct numbers, and any listed ones. No split of the rows changes it."""

    def __init__(self, rule: MissingRule) -> None:
        self.rule = rule
        self.wanted = rule.numbers() if rule.listed else []
        self.listed: Counter[float] = Counter()
        self.values = np.zeros(0)
        self.counts = np.zeros(0, np.int64)

    def add(self, numbers: np.ndarray, counts: np.ndarray) -> None:
        for number in self.wanted:
            same = numbers == number
            self.listed[float(numbers.dtype.type(number))] += int(counts[same].sum())
            numbers, counts = numbers[~same], counts[~same]
        ends = self.values if len(self.values) == 2 * _KEPT else np.unique(numbers[np.isfinite(numbers)])
        low, high = (ends[_KEPT - 1], ends[-_KEPT]) if len(ends) >= 2 * _KEPT else (np.inf, -np.inf)
        outer = np.flatnonzero(((numbers <= low) | (numbers >= high)) & np.isfinite(numbers))
        values, positions = np.unique(np.append(self.values, numbers[outer]), return_inverse=True)
        totals = np.bincount(positions, np.append(self.counts, counts[outer])).astype(np.int64)
        inner = slice(_KEPT, -_KEPT)
        self.values, self.counts = np.delete(values, inner), np.delete(totals, inner)

    def missing(self) -> dict[float, int]:
        """The numbers that stand for a missing value, with their counts."""
        counts = dict(zip(self.values.tolist(), self.counts.tolist(), strict=True))
        return +self.listed | {code: counts[code] for code in (_far_codes(counts) if self.rule.guesses else ())}


def spell(number: float) -> str:
    """A number in its shortest form, also if it was stored in single precision."""
    if float(number).is_integer():
        return str(int(number))
    return str(np.float32(number)) if abs(number) < 1e7 and float(np.float32(number)) == number else str(number)


def looks_like_code(number: float) -> bool:
    return _CODE.fullmatch(spell(number)) is not None


def _far_codes(counts: dict[float, int]) -> list[float]:
    """The repeated values that are spelled like a code and stand far outside the others."""

    def is_suspect(value: float) -> bool:
        if value in (-7, -8):  # a week before, or a time zone
            return -9 in counts
        return looks_like_code(value) or (len(counts) > _MANY and bool(_ROUND_CODE.fullmatch(spell(value))))

    ordinary = [value for value in counts if not is_suspect(value)]
    if len(ordinary) < 2:
        return []
    low, high = ordinary[0], ordinary[-1]
    reach = 1 if len(ordinary) >= _MANY else 3  # how many times the column's own span is far
    below = [value for value in counts if value < low]
    while below:
        # Where nothing else is negative, the sign sets a code apart. But -1 may mean "never", which is an answer.
        if (low >= -1 and below[-1] <= -7) or low - below[-1] > reach * (high - low):
            break
        low = below.pop()
    above = [value for value in reversed(counts) if value > high]
    while above and above[-1] - high <= reach * (high - min(low, 0)):
        high = above.pop()
    if sum(spell(value).endswith("9") for value in ordinary) * 2 >= len(ordinary):
        above = []  # prices
    return [code for end in (below, above) if any(counts[value] > 1 for value in end) for code in end]


def codes_beside_na(levels: Collection[str]) -> list[str]:
    """The levels which show that NA is one more code, as for North America or Namibia."""
    others = sorted(set(levels) - NON_ANSWERS)
    pairs = [level for level in others if re.fullmatch("[A-Z]{2}", level)]
    # A few pairs of letters are more often genotypes, grades or answers, among which R's NA is missing.
    shown = len(pairs) >= 0.9 * len(others) and (len(pairs) > _MANY or len(_CONTINENTS.intersection(pairs)) > 1)
    return pairs if shown else [level for level in others if level in _REGIONS]
