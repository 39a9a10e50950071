"""What each column holds, and how to treat it."""

from collections.abc import Hashable
from contextlib import suppress
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from causal_core import InputError
from causal_core.explore.overview import overview, profile_columns
from causal_core.table.coding import by_cuts
from causal_core.table.values import label

from ..state import showing, workspace
from .roles import profiles

MOST_LEVELS_TO_ORDER = 60
PREVIEW_ROWS = 50


def show_columns() -> None:
    space = workspace()
    table = space.remember("overview", space.choices["counts"], _overview)
    formats = {
        "distribution": st.column_config.BarChartColumn(y_min=0, color="blue"),
        "missing": st.column_config.NumberColumn(format="percent"),
        "values": st.column_config.TextColumn(width=330),
    }
    st.dataframe(
        table, column_config=formats, hide_index=True, alt="The type, distribution and missing share of each column"
    )
    with st.expander("Change cut points, treat numbers as names, or order categories", key="treat"):
        in_use = [
            name
            for name in (*space.choices["actionable"], *space.choices["confounders"], space.choices["target"])
            if name is not None
        ]
        if (name := st.selectbox("Column to change", in_use, width=360)) is not None:
            _treat(name)
    if (preview := st.expander("The first rows", key="preview", on_change="rerun")).open:
        preview.dataframe(space.dataset.frame.head(PREVIEW_ROWS), hide_index=True, alt="The first rows")


def _overview() -> pd.DataFrame:
    space = workspace()
    if (counts := space.choices["counts"]) is not None:
        with suppress(InputError):  # the count of rules, above, says what is wrong with the column
            return overview(profile_columns(space.dataset.frame, counts))
    return overview(profiles())


def _treat(name: Hashable) -> None:
    choices, profile = workspace().choices, profiles()[name]
    if profile.distinct < 2:
        st.caption("This column has nothing to tell apart.")
    elif profile.histogram:
        if not st.toggle(
            "Treat these numbers as names",
            **showing("as_names", name in choices["nominal"], partial(_set_nominal, name)),
        ):
            cuts = [label(cut) for cut in choices["cuts"].get(name, ())]
            usual = list(by_cuts(profile).labels)
            hint = f"Automatic: {', '.join(usual)}" if name in choices["actionable"] else "Automatic"
            tie = showing("cuts", cuts, lambda typed: _set("cuts", name, [_as_number(text) for text in typed]))
            st.multiselect(
                "Cut points: type one and press Enter",
                dict.fromkeys(usual + cuts),
                placeholder=hint,
                accept_new_options=True,
                **tie,
            )
    elif profile.distinct <= MOST_LEVELS_TO_ORDER:
        levels, order = (
            [label(level) for level in profile.levels()],
            [label(level) for level in choices["orders"].get(name, ())],
        )
        key = f"order_{name}_{order}"

        def picked() -> None:
            if len(st.session_state[key]) in (0, len(levels)):  # an order counts once it is whole
                _set("orders", name, st.session_state[key])

        label_text = "Order: pick every level, lowest first"
        options = dict.fromkeys(levels + order)
        st.multiselect(label_text, options, order, key=key, on_change=picked, placeholder="No order", wrap=True)
    else:
        st.caption("This column has too many names to put in order.")


def _as_number(text: str) -> Any:
    with suppress(ValueError):
        return int(float(text)) if float(text).is_integer() else float(text)
    return text  # a date; or a slip, which the search will name


def _set(choice: str, name: Hashable, values: list[Any]) -> None:
    choices = workspace().choices
    choices[choice] = {other: kept for other, kept in choices[choice].items() if other != name} | (
        {name: values} if values else {}
    )
    if name == choices["target"]:
        choices["target_value"] = None  # its values are about to change


def _set_nominal(name: Hashable, nominal: bool) -> None:
    choices = workspace().choices
    choices["nominal"] = [other for other in choices["nominal"] if other != name] + [name] * nominal
    _set("cuts", name, [])
