"""The chart of the rules in view."""

import pandas as pd
import streamlit as st

from causal_core import Result
from causal_core.report import charts

from .detail import open_rule

WIDTH = 860  # a narrower window shrinks the chart


def show_chart(result: Result, rows: pd.DataFrame) -> None:
    # A new key after each click clears the selection, so that the same rule can be opened again.
    key = f"chart_{st.session_state.setdefault('chart_clicks', 0)}"
    st.plotly_chart(
        charts.interval_chart(result, rows),
        width=WIDTH,
        config=charts.CONFIG,
        key=key,
        on_select=lambda: _clicked(rows, st.session_state[key]),
        selection_mode="points",
        alt="Each rule's interval against its null expectation. The table below holds the same numbers.",
    )
    st.caption(f"{charts.how_to_read(result)} Click a marker, or a cell of the table, for details.")


def _clicked(rows: pd.DataFrame, event: dict) -> None:
    st.session_state["chart_clicks"] += 1
    for point in event["selection"]["points"][:1]:
        if (index := point.get("customdata")) in rows.index:
            open_rule(rows.at[index, "rule"], rows.at[index, "target_value"])
