"""One page of rules at a time: the controls that choose it, and its table. The browser gets only that page."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st

from causal_core import Result
from causal_core.report import sentences
from causal_core.report.ranking import Ranking
from causal_core.table.values import label

from ..state import showing
from .detail import open_rule
from .table import SORTABLE, columns_for, for_display

RULES_PER_PAGE = 10
_ORDERS = {"Strongest first": None} | {
    f"{column.replace('p_adjusted', 'adjusted p').replace('statistic', 'estimate')}, {words} first": (
        column,
        descending,
    )
    for column in SORTABLE
    for words, descending in (("highest", True), ("lowest", False))[:: -1 if column in ("p_adjusted", "rule") else 1]
}


@dataclass(frozen=True)
class View:
    rows: pd.DataFrame
    matches: int  # rules, over all the pages
    pages: int


def current_view(result: Result) -> View | None:
    """What the controls ask for, read before they are drawn. None if no rule matches."""
    if not result.size:
        return None
    state, value = st.session_state, st.session_state.get(_value_key(result))
    ranking = Ranking.of(result, value if value in result.target.searched else None)
    if _has_many_rules(result):
        ranking = ranking.where(words=state.get("search", ""), significant=state.get("significant", False))
    if order := _ORDERS[state.get("order", "Strongest first")]:
        ranking = ranking.sorted_by(order[0], descending=order[1])
    if not (pages := -(-len(ranking) // RULES_PER_PAGE)):
        return None
    if (page := state.get(_page_key(), 1)) > pages:
        state[_page_key()] = page = pages
    return View(ranking.rows(slice((page - 1) * RULES_PER_PAGE, page * RULES_PER_PAGE)), len(ranking), pages)


def show_filters(result: Result) -> None:
    values = result.target.searched
    if not result.size or not (_has_many_rules(result) or len(values) > 1):
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if len(values) > 1:
            leading = values.index(Ranking.leading_value(result))
            st.selectbox("Target value", values, leading, format_func=label, key=_value_key(result), width=180)
        if _has_many_rules(result):
            kept: dict[str, Any] = {"persist_state": "session"}
            st.text_input("Search the rules", key="search", placeholder="columns or values", width=240, **kept)
            st.selectbox("Order", _ORDERS, key="order", width=220, **kept)
            st.toggle("Significant only", key="significant", **kept)


def show_table(result: Result, view: View) -> None:
    rows = view.rows
    with st.container(horizontal=True, vertical_alignment="center"):
        if view.pages > 1:
            st.pagination(view.pages, key=_page_key(), max_visible_pages=5)
            st.caption(
                f"{sentences.plural(view.matches, 'rule')}. The chart and the table show {RULES_PER_PAGE} at a time."
            )
        value_of = dict(zip(rows["rule"], rows["target_value"], strict=True))
        st.selectbox(
            "Details",
            value_of,
            None,
            placeholder="Show a rule in detail",
            label_visibility="collapsed",
            width=280,
            **showing("details_of", None, lambda rule: open_rule(rule, value_of.get(rule))),
        )
    # A new key after each click clears the selection, so that the same rule can be opened again.
    key = f"table_{st.session_state.setdefault('table_clicks', 0)}"
    st.dataframe(
        for_display(result, rows),
        column_config=columns_for(rows),
        hide_index=True,
        height="content",
        key=key,
        on_select=lambda: _table_clicked(rows, st.session_state[key]),
        selection_mode=["single-cell", "single-column"],
        alt="The rules in the chart",
    )


def _has_many_rules(result: Result) -> bool:
    return result.language.size > RULES_PER_PAGE


def _value_key(result: Result) -> str:
    """The choice of a target value lasts until another value has the strongest finding."""
    return f"value_{result.target.values.index(Ranking.leading_value(result))}"


def _page_key() -> str:
    """Another search or order starts on the first page."""
    state = st.session_state
    return f"page_{[state.get('search', ''), state.get('order', 'Strongest first'), state.get('significant', False)]}"


def _table_clicked(rows: pd.DataFrame, event: dict) -> None:
    """A click on a heading sorts all the rules, not only this page."""
    st.session_state["table_clicks"] += 1
    for column in event["selection"]["columns"]:
        orders = [
            name
            for name, order in _ORDERS.items()
            if order and order[0] == column and name != st.session_state.get("order")
        ]
        st.session_state["order"] = next(iter(orders), "Strongest first")
    for position, _ in event["selection"]["cells"]:
        open_rule(rows["rule"].iloc[position], rows["target_value"].iloc[position])
