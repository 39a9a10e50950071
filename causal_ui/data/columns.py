"""The table of columns: what each holds, and its role."""

from collections.abc import Hashable
from contextlib import suppress
from typing import Any

import pandas as pd
import streamlit as st

from causal_core import InputError
from causal_core.explore.overview import overview, profile_columns

from ..state import showing, workspace
from ..text import column_width
from .choices import ROLES, roles_by_column
from .roles import give_role, profiles

PREVIEW_ROWS = 50
ROWS_IN_VIEW, ROW_HEIGHT = 21.5, 35  # half a row shows that there are more
_NO_ROLE = "not used"
_IN_BULK = {"actionable": "Actionable", "confounders": "Confounder", None: "Not used"}
_GROUPS = {"All actionable columns": "actionable", "All confounders": "confounders", "All columns not used": None}
_FORMATS = {
    "ticked": st.column_config.CheckboxColumn("✓", width=44, pinned=True, help="Tick columns to set them all at once"),
    "role": st.column_config.SelectboxColumn("role", options=[*ROLES.values(), _NO_ROLE], required=True, width=115),
    "distribution": st.column_config.BarChartColumn(y_min=0, color="blue", width=100),
    "missing": st.column_config.NumberColumn(format="percent", width=70),
    "values": st.column_config.TextColumn(width=210),
}


def show_columns() -> None:
    st.caption(
        "**Actionable** columns could be changed, and rules are built from them. **Confounders** drive both those and "
        "the target, as age does; like is compared with like. Double-click a role, or tick several columns."
    )
    names = list(workspace().dataset.frame.columns)
    ticked = [name for name in st.session_state.get("ticked", ()) if name in names]
    _set_many(names, ticked)
    st.space("xsmall")  # for the table's toolbar, which would cover the buttons
    _role_editor(names, ticked)


def _tick(names: list[Hashable]) -> None:
    st.session_state["ticked"] = list(dict.fromkeys(names))


def _set_many(names: list[Hashable], ticked: list[Hashable]) -> None:
    roles = roles_by_column(workspace().choices)
    groups: dict[Hashable, list[Hashable]] = {
        title: members
        for title, role in _GROUPS.items()
        if title not in names and (members := [name for name in names if roles.get(name) == role])
    }

    def give(role: str | None) -> None:
        give_role(role, st.session_state.pop("ticked", []))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        tie = showing(
            "ticked", ticked, lambda picks: _tick([one for pick in picks for one in groups.get(pick, [pick])])
        )
        st.multiselect(
            "Set many at once", [*groups, *names], placeholder="Type or pick columns", wrap=False, width=420, **tie
        )
        for role, text in _IN_BULK.items():
            st.button(text, on_click=give, args=(role,), disabled=not ticked)


def _role_editor(names: list[Hashable], ticked: list[Hashable]) -> None:
    space, state = workspace(), st.session_state
    roles, table = roles_by_column(space.choices), _overview()
    table.insert(0, "ticked", [name in ticked for name in names])
    table.insert(2, "role", [ROLES[roles[name]] if name in roles else _NO_ROLE for name in names])
    cells = table[["ticked", "role"]].to_dict("records")

    def edits(key: str) -> list[tuple[int, str, Any]]:
        """The cells in which the browser shows something other than the table."""
        rows = state[key]["edited_rows"] if key in state else {}
        return [
            (int(row), field, value)
            for row, changes in rows.items()
            for field, value in changes.items()
            if int(row) >= len(cells) or cells[int(row)][field] != value
        ]

    def edited() -> None:
        for row, field, value in edits(key):
            if field == "role":
                give_role(next((role for role, text in ROLES.items() if text == value), None), [names[row]])
            else:
                _tick([name for name in state.get("ticked", ()) if name != names[row]] + [names[row]] * bool(value))

    # The browser lays its own edits over the table. Once one is out of date, only a new key clears it.
    if edits(f"roles_{state.setdefault('role_editors', 0)}"):
        state["role_editors"] += 1
    key = f"roles_{state['role_editors']}"
    fitted = {
        field: st.column_config.TextColumn(width=column_width([field, *table[field]], 220), pinned=field == "column")
        for field in ("column", "type", "cut points")
    }
    st.data_editor(
        table,
        column_config=_FORMATS | fitted,
        disabled=[field for field in table if field not in ("ticked", "role")],
        hide_index=True,
        height=int(ROW_HEIGHT * (min(len(names), ROWS_IN_VIEW) + 1)) + 3,
        key=key,
        on_change=edited,
        alt="The role, type, values and missing share of each column",
    )


def _overview() -> pd.DataFrame:
    space = workspace()
    frame, choices, found = space.dataset.frame, space.choices, profiles()
    if (counts := choices["counts"]) is not None:
        with suppress(InputError):  # the count of rules, above, says what is wrong with the column
            found = space.remember("counted", counts, lambda: profile_columns(frame, counts))
    key = repr([choices[name] for name in ("counts", "cuts", "orders", "nominal", "actionable")])
    return space.remember("overview", key, lambda: overview(frame, found, choices)).copy()


def show_first_rows() -> None:
    if (preview := st.expander("The first rows", key="preview", on_change="rerun")).open:
        preview.dataframe(workspace().dataset.frame.head(PREVIEW_ROWS), hide_index=True, alt="The first rows")
