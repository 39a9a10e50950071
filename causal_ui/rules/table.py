"""Tables of text, and the table of rules whose cells open a rule's detail."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from causal_core import Result
from causal_core.report.tables import rules_table

from ..text import column_width
from .detail import open_rule

RULES_PER_PAGE = 10
_WORDS = ("rule", "lever", "level", "baseline", "target value", "adjusted", "verdict", "explained by")
_HELP = {
    "with no link": "The statistic that is expected if the rule makes no difference",
    "adjusted p": "The p-value times the number of tests that share δ",
    "rows": "How many rows satisfy the rule; for a level, how many are compared",
    "support": "The share of the rows that satisfy the rule",
    "overlap": "The share of the rule's rows that have a comparison in their stratum",
}
# The grid's own menu would sort and summarise only the rows in view, and as text.
_NO_SORTING = "[data-testid=stDataFrameColumnMenu] [role=menu] > :nth-child(n + 2):nth-child(-n + 5) { display: none; }"


def show_text_table(shown: pd.DataFrame, **options: Any) -> None:
    def column(title: str) -> Any:
        width = column_width([title, *shown[title]], most=620)
        return st.column_config.TextColumn(
            width=width, help=_HELP.get(title), alignment="left" if title in _WORDS else "right"
        )

    st.html(f"<style>{_NO_SORTING}</style>")
    options.setdefault("on_select", "rerun")
    options.setdefault("selection_mode", "single-column")  # so that a click on a heading does not sort either
    st.dataframe(shown, column_config={title: column(title) for title in shown}, hide_index=True, **options)


def show_rules(
    result: Result, rows: pd.DataFrame, name: str, *, alt: str, on_heading: Callable[[str], None] = lambda title: None
) -> None:
    # A new key after each click clears the selection, so that the same rule can be opened again.
    key = f"{name}_table_{st.session_state.setdefault('table_clicks', 0)}"

    def clicked() -> None:
        st.session_state["table_clicks"] += 1
        selection = st.session_state[key]["selection"]
        for title in selection["columns"]:
            on_heading(title)
        for position, _ in selection["cells"]:
            open_rule(rows["rule"].iloc[position], rows["target_value"].iloc[position])

    modes = ["single-cell", "single-column"]
    show_text_table(
        rules_table(result, rows), height="content", key=key, on_select=clicked, selection_mode=modes, alt=alt
    )
