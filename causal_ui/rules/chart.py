"""The chart of the rules in view, set up so that the browser draws it once, and before the rest of the page."""

import time

import pandas as pd
import streamlit as st

from causal_core import Result
from causal_core.report import charts
from causal_core.report.style import GREY

from .detail import open_rule

WIDTH = 860  # a narrower window shrinks the chart
HEAD_START_SECONDS = 0.04
_CLEAR = "rgba(0,0,0,0)"
# Streamlit draws a chart, then draws it again if its own theme, width or modes change anything. So the figure states
# them all, and has no template. On the page a style sheet recolours it; a saved image keeps the white ground.
_LAYOUT = {
    "datarevision": 0,
    "width": WIDTH,
    "clickmode": "event+select",
    "hovermode": "closest",
    "dragmode": "pan",
    "font": {"family": '"Source Sans", sans-serif', "size": 13},
    "plot_bgcolor": _CLEAR,
    "modebar": {"bgcolor": _CLEAR, "color": GREY, "activecolor": GREY},
}


def show_chart(result: Result, rows: pd.DataFrame) -> None:
    figure = charts.interval_chart(result, rows, _LAYOUT)
    figure.layout.template = None
    # A new key after each click clears the selection, so that the same rule can be opened again.
    key = f"chart_{st.session_state.setdefault('chart_clicks', 0)}"
    st.plotly_chart(
        figure,
        width=WIDTH,
        theme=None,
        config=charts.CONFIG,
        key=key,
        on_select=lambda: _clicked(rows, st.session_state[key]),
        selection_mode="points",
        alt="Each rule's interval against its null expectation. The table below holds the same numbers.",
    )
    # The browser paints only once it has dealt with every element that has reached it.
    drawn = rows[["rule", "lower", "upper"]]
    if not drawn.equals(st.session_state.get("drawn", drawn)):
        time.sleep(HEAD_START_SECONDS)
    st.session_state["drawn"] = drawn
    st.caption(
        "A rule is significant when its interval misses the grey mark. Click a marker, or a cell of the table, "
        "for details; the camera saves the chart."
    )


def _clicked(rows: pd.DataFrame, event: dict) -> None:
    st.session_state["chart_clicks"] += 1
    for point in event["selection"]["points"][:1]:
        if (index := point.get("customdata")) in rows.index:
            open_rule(rows.at[index, "rule"], rows.at[index, "target_value"])
