"""The one error that users can cause, and the notes that warn them."""

import difflib
from collections.abc import Hashable, Iterable
from numbers import Integral
from typing import Any


class InputError(ValueError):
    """Bad input. The message names the column or argument at fault, and the way out."""


class Caution(str):
    """A note that bears on whether the answer can be trusted, so that pages show it beside the answer."""


def require_whole(**ranges: tuple[Any, int, int]) -> None:
    """Each argument is name=(value, least, most)."""
    for name, (value, least, most) in ranges.items():
        if isinstance(value, bool) or not (isinstance(value, Integral) and least <= int(value) <= most):
            raise InputError(f"{name} must be a whole number from {least} to {most:,}; it is {value!r}.")


def require_columns(wanted: Iterable[Hashable], available: Iterable[Hashable]) -> None:
    """Refuse a name that the table lacks or holds twice."""
    names = list(available)
    for name in wanted:
        if name not in names:
            by_lower_case = {str(other).lower(): other for other in names}
            close = [by_lower_case[text] for text in difflib.get_close_matches(str(name).lower(), by_lower_case, n=1)]
            shown = ", ".join(repr(other) for other in names[:12]) + (", …" if len(names) > 12 else "")
            hint = f"Did you mean {close[0]!r}?" if close else f"The columns are {shown}."
            raise InputError(f"The table has no column {name!r}. {hint}")
        if names.count(name) > 1:
            raise InputError(f"The table has {names.count(name)} columns named {name!r}. Rename all but one.")
