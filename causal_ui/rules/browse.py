"""One page of rules at a time: the controls that choose it, and its table. The browser gets only that page."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st

from causal_core import Result
from causal_core.report.query import about_search
from causal_core.report.ranking import Ranking, count_unexplained
from causal_core.table.values import label
from causal_core.wording import plural

from ..state import showing, workspace
from ..text import code
from .detail import open_rule
from .table import RULES_PER_PAGE, show_rules

_STRONGEST = "Strongest first"
# By the heading in the table: the column to sort by, and whether the first click puts the highest first.
_SORTABLE = {
    "gap": ("effect", True),
    "lower": ("lower", True),
    "upper": ("upper", True),
    "adjusted p": ("p_adjusted", False),
    "rows": ("support", True),
    "support": ("support", True),
    "overlap": ("overlap", True),
    "rule": ("rule", False),
}
_ORDERS = {
    f"{title}, {'highest' if descending else 'lowest'} first": (column, descending)
    for title, (column, first) in _SORTABLE.items()
    for descending in (first, not first)
}


@dataclass(frozen=True)
class View:
    rows: pd.DataFrame
    matches: int  # rules, over all the pages
    pages: int


def shown_value(result: Result) -> Any:
    """The target value whose rules every page shows."""
    chosen = st.session_state.get("shown_value")
    if chosen and chosen[0] == _about(result) and chosen[1] in result.target.searched:
        return chosen[1]
    return Ranking.leading_value(result)


def _about(result: Result) -> tuple[str, Any]:
    return workspace().dataset.title, result.settings.target


def choose_value(result: Result) -> None:
    if len(values := result.target.searched) > 1:

        def choose(value: Any) -> None:
            st.session_state["shown_value"] = _about(result), value

        st.selectbox(
            "Target value", values, format_func=label, width=180, **showing("value", shown_value(result), choose)
        )


def show_filters(result: Result) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        choose_value(result)
        if _has_many_rules(result):
            kept: dict[str, Any] = {"persist_state": "session"}
            st.text_input("Search the rules", key="search", placeholder="words, or a condition", width=240, **kept)
            st.selectbox("Order", [_STRONGEST, *_ORDERS], key="order", width=220, **kept)
            st.toggle("Significant only", key="significant", **kept)
            if count_unexplained(result):
                st.toggle("Unexplained only", key="unexplained")


def current_view(result: Result) -> View | None:
    """What the controls ask for. None if no rule matches."""
    state, ranking = st.session_state, Ranking.of(result, shown_value(result))
    if _has_many_rules(result):
        ranking = ranking.where(words=state["search"], significant=state["significant"])
        ranking = ranking.unexplained() if state.get("unexplained") and count_unexplained(result) else ranking
        if remark := about_search(result, state["search"], code):
            st.info(remark)
        elif not len(ranking):
            st.info("No rule matches. Try fewer words, or all rules rather than the significant ones.")
        if order := _ORDERS.get(state["order"]):
            ranking = ranking.sorted_by(order[0], descending=order[1])
    if not (pages := -(-len(ranking) // RULES_PER_PAGE)):
        return None
    if (page := state.get(_page_key(result), 1)) > pages:
        state[_page_key(result)] = page = pages
    return View(ranking.rows(slice((page - 1) * RULES_PER_PAGE, page * RULES_PER_PAGE)), len(ranking), pages)


def show_table(result: Result, view: View) -> None:
    rows = view.rows
    with st.container(horizontal=True, vertical_alignment="center"):
        if view.pages > 1:
            st.pagination(view.pages, key=_page_key(result), max_visible_pages=5)
            st.caption(f"{plural(view.matches, 'rule')}. The chart and the table show {RULES_PER_PAGE} at a time.")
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
    show_rules(result, rows, "rules", alt="The rules in the chart", on_heading=_sort_by)


def _has_many_rules(result: Result) -> bool:
    return result.language.size > RULES_PER_PAGE


def _page_key(result: Result) -> str:
    """Another list, or another order of it, starts on the first page."""
    controls = [st.session_state.get(name) for name in ("search", "order", "significant", "unexplained")]
    return f"page_{[*controls, result.family_name, result.language.size, shown_value(result)]}"


def _sort_by(heading: str) -> None:
    """A click on a heading sorts all the rules, and a second one turns them round."""
    orders = (name for name in _ORDERS if name.split(",")[0] == heading.split(",")[0])
    st.session_state["order"] = next((name for name in orders if name != st.session_state.get("order")), _STRONGEST)
