"""How a file was read, or why it could not be, and the controls that override it."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from causal_core import InputError
from causal_core.reading import Reading, sheet_names
from causal_core.wording import listing

from ..advice import for_page
from ..feedback import dismissable
from ..server import desk
from ..state import showing, workspace
from ..text import escape
from .upload import Attempt, Upload

NOTES_IN_VIEW = 4
_OVERRIDES: dict[str, tuple[str, dict[Any, str]]] = {
    "header": ("Header", {True: "the first line", False: "there is no header"}),
    "delimiter": ("Delimiter", {",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe", " ": "space"}),
    "decimal": ("Decimal mark", {".": "point, as in 1,234.5", ",": "comma, as in 1.234,5"}),
    "encoding": (
        "Encoding",
        {name: name for name in ("utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "shift_jis", "gb18030")},
    ),
    "day_first": ("Dates", {True: "day first", False: "month first"}),
}


def show_failure() -> None:
    """A file that could not be read has overrides of its own."""
    if not (attempt := desk().attempt):
        return
    message = (
        f"{escape(attempt.upload.name)} could not be read, so nothing has changed. {escape(for_page(attempt.error))}"
    )
    dismissable(st.error, message, ":material/error:", "attempt", lambda: setattr(desk(), "attempt", None))
    with st.expander(f"Try {escape(attempt.upload.name)} in another way", expanded=True):
        _offer_overrides(attempt.upload, None)


def show_reading() -> None:
    space = workspace()
    if not (space.upload and (reading := space.reading)):
        return
    notes = reading.notes + ["Only one column was read. Check the delimiter, below."] * (reading.frame.shape[1] == 1)
    lines = [f"• {for_page(note)}" for note in notes]
    with st.container():
        if lines:
            st.text("\n".join(lines[:NOTES_IN_VIEW]))
        if more := lines[NOTES_IN_VIEW:]:
            st.expander(f"{len(more)} more on how it was read", type="compact").text("\n".join(more))
    with st.expander("How the file was read, and its missing values", key="overrides"):
        _offer_overrides(space.upload, reading)
        _offer_missing_values(space.upload, reading)


def _override(upload: Upload, name: str, value: Any) -> None:
    changes = {name: value} | ({"missing_values": None} if name in ("sheet", "header") else {})  # other columns
    desk().attempt = Attempt(replace(upload, options=replace(upload.options, **changes)))


def _offer_overrides(upload: Upload, reading: Reading | None) -> None:
    place, overrides = "read" if reading else "retry", dict(_OVERRIDES)
    if sheets := reading.sheets if reading else _sheets(upload):
        overrides = {"sheet": ("Sheet", {name: name for name in sheets}), **overrides}
        del overrides["delimiter"], overrides["encoding"]
    with st.container(horizontal=True):
        for name, (title, names) in overrides.items():
            used, given = getattr(reading.options, name) if reading else None, getattr(upload.options, name)
            automatic = "automatic" + ("" if used is None or given is not None else f": {names.get(used, used)}")
            texts = {None: automatic} | ({} if given is None else {given: str(given)}) | names
            values = {text: value for value, text in texts.items()}
            tie = showing(f"{place}_{name}", texts[given], partial(_override_by_text, upload, name, values))
            st.selectbox(title, values, width=275, **tie)
        skipped = f"automatic: {reading.options.skip_rows or 0}" if reading else "automatic"
        tie = showing(f"{place}_skip_rows", upload.options.skip_rows, partial(_override, upload, "skip_rows"))
        st.number_input("Lines above the header", 0, 1_000_000, None, placeholder=skipped, width=275, **tie)


def _override_by_text(upload: Upload, name: str, values: dict[str, Any], text: str) -> None:
    _override(upload, name, values[text])


def _sheets(upload: Upload) -> list[str]:
    try:
        return sheet_names(upload.content, upload.name)
    except InputError:
        return []  # the reading's own error is already on the page


def _offer_missing_values(upload: Upload, reading: Reading) -> None:
    names, given = list(reading.frame.columns), upload.options.missing_values
    taken = {name: cells for name, cells in reading.missing.items() if cells}
    lines = [
        f"• {name}: {listing((f'{cell} ({count:,}×)' for cell, count in cells.items()), most=8)}"
        for name, cells in taken.items()
    ]
    st.text("\n".join(["Taken as missing, besides empty cells:", *lines]) if lines else "Only empty cells are missing.")
    # One list for the whole table, as saved settings may have, becomes a list for each column.
    by_column = {name: tuple(taken.get(name, ())) for name in names} if isinstance(given, tuple) else given or {}

    def change(typed: str | None) -> None:
        others = {other: cells for other, cells in by_column.items() if other != name}
        _override(upload, "missing_values", others | ({} if typed is None else {name: typed.split(";")}))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("In the column", names, names.index(next(iter(taken), names[0])), width=275, key="gaps_of")
        st.text_input(
            "Values that mean missing",
            placeholder="None. For instance: 999; unknown",
            help="Separate them by semicolons. Delete one to keep it as a real value.",
            width=275,
            **showing("missing_values", "; ".join(by_column.get(name, taken.get(name, ()))), change),
        )
        if name in by_column and st.button("Back to automatic", type="tertiary"):
            change(None)
            st.rerun()
