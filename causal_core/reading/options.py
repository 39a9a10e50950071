"""What the user can say about a file, and how messages point to it."""

import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

from causal_core.errors import InputError

# Each way out is worded once, in plain words that suit the library, the command line and the page alike.
SET_ENCODING = "Set the encoding, such as cp1250 (Central European), cp1251 (Cyrillic) or shift_jis (Japanese)."
SET_DELIMITER = "set the delimiter"
SET_DECIMAL = "Set the decimal mark to a point or a comma."
SET_NO_HEADER = "say that there is no header"
SET_DAY_FIRST = "Say whether the day or the month comes first."
SET_SHEET = "Choose another sheet."
SET_MISSING = "Is that wrong? Set the column's missing values."

MissingValues = Sequence[str | float] | Mapping[str, Sequence[str | float]]


def set_skip_rows(count: int | None = None) -> str:
    return "set the number of lines to skip above the header" + ("" if count is None else f" to {count}")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Overrides for reading a file. None means "work it out"."""

    sheet: str | int | None = None  # a name, or a position counted from 0
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None  # False: the columns are named "column 1", "column 2", ...
    skip_rows: int | None = None  # lines above the header
    day_first: bool | None = None
    missing_values: Any = None  # MissingValues, kept as a tuple of texts or a dict of such tuples by column

    def __post_init__(self) -> None:
        if self.delimiter in ("tab", r"\t"):  # a real tab is hard to type in a shell or a text box
            object.__setattr__(self, "delimiter", "\t")
        if isinstance(self.missing_values, Mapping):
            by_column = {str(name): _as_cells(listed) for name, listed in self.missing_values.items()}
            object.__setattr__(self, "missing_values", by_column or None)
        elif self.missing_values is not None:
            object.__setattr__(self, "missing_values", _as_cells(self.missing_values))
        checks = {
            "sheet": (type(self.sheet) in (str, int), "a sheet's name or position"),
            "encoding": (_is_encoding(self.encoding), 'the name of an encoding, such as "utf-8" or "cp1252"'),
            "delimiter": (_is_delimiter(self.delimiter), 'one ASCII character, such as ";", or "tab"'),
            "decimal": (self.decimal in (".", ","), '"." or ","'),
            "header": (type(self.header) is bool, "True or False"),
            "skip_rows": (type(self.skip_rows) is int and 0 <= self.skip_rows < 2**31, "a number of lines, 0 or more"),
            "day_first": (type(self.day_first) is bool, "True or False"),
        }
        for option, (valid, expected) in checks.items():
            if getattr(self, option) is not None and not valid:
                raise InputError(f"{option} must be {expected}, not {getattr(self, option)!r}.")


def _as_cells(listed: Any) -> tuple[str, ...]:
    values = list(listed) if isinstance(listed, Iterable) and not isinstance(listed, str | bytes) else [listed]
    if not all(isinstance(value, str | Real) for value in values):
        raise InputError(
            f"missing_values must be a list of texts or numbers, or such a list for each column, not {listed!r}."
        )
    texts = (value.strip() if isinstance(value, str) else str(value).removesuffix(".0") for value in values)
    return tuple(dict.fromkeys(filter(None, texts)))


def _is_encoding(name: str | None) -> bool:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding=name)
    except LookupError, TypeError, ValueError:
        return False
    return True


def _is_delimiter(mark: object) -> bool:
    return isinstance(mark, str) and len(mark) == 1 and mark.isascii() and mark not in '"\r\n\0'
