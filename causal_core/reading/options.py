"""What the user can say about a file, and how messages point to it."""

import io
from dataclasses import dataclass

from causal_core.errors import InputError

# Each way out is worded once, to suit the library, the command line and the page alike.
SET_ENCODING = 'Set the encoding (encoding="cp1252" or --encoding cp1252, for instance).'
SET_DELIMITER = 'set the delimiter (delimiter=";" or --delimiter ";", for instance)'
SET_DECIMAL = 'Set the decimal mark to "." or "," (decimal= or --decimal).'
SET_NO_HEADER = "say that there is no header (header=False or --no-header)"
SET_DAY_FIRST = "Say whether the day comes first (day_first=True or False, --day-first or --month-first)."
SET_SHEET = "Choose another sheet (sheet= or --sheet)."


def set_skip_rows(count: int | str = "N") -> str:
    return f"give the number of lines above the header (skip_rows={count} or --skip-rows {count})"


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

    def __post_init__(self) -> None:
        if self.delimiter in ("tab", r"\t"):  # a real tab is hard to type in a shell or a text box
            object.__setattr__(self, "delimiter", "\t")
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


def _is_encoding(name: str | None) -> bool:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding=name)
    except (LookupError, TypeError, ValueError):
        return False
    return True


def _is_delimiter(mark: object) -> bool:
    return isinstance(mark, str) and len(mark) == 1 and mark.isascii() and mark not in '"\r\n\0'
