"""One page of rules at a time, as a chart and as a table. The browser gets only that page."""

from typing import Any

import pandas as pd
import streamlit as st

from causal_core import Result
from causal_core.present import charts, sentences
from causal_core.present.ranking import Ranking
from causal_core.table.values import label

from ..state import showing
from .detail import open_rule
from .table import COLUMNS, SORTABLE, for_display

RULES_PER_PAGE = 10
_ORDERS = {"Strongest first": None} | {
    f"{column.replace('p_adjusted', 'adjusted p').replace('statistic', 'estimate')}, {words} first": (
        column,
        descending,
    )
    for column in SORTABLE
    for words, descending in (("highest", True), ("lowest", False))[:: -1 if column in ("p_adjusted", "rule") else 1]
}


def show_rules(result: Result) -> None:
    ranking = _narrowed(result)
    if not len(ranking):
        st.info(
            "No rule matches. Try fewer words"
            + ", or all rules rather than the significant ones" * st.session_state["significant"]
            + "."
        )
        return
    chart = st.container()
    with st.container(horizontal=True, vertical_alignment="center"):
        rows = _page(ranking)
        by_rule = dict(zip(rows["rule"], rows["target_value"], strict=True))
        opened = showing("details_of", None, lambda rule: open_rule(rule, by_rule.get(rule)))
        st.selectbox(
            "Details",
            by_rule,
            None,
            placeholder="Show a rule in detail",
            label_visibility="collapsed",
            width=280,
            **opened,
        )
    # A new key after each click clears the selection, so that the same rule can be opened again.
    clicks = st.session_state.setdefault("clicks", 0)
    chart.plotly_chart(
        charts.interval_chart(result, rows),
        config=charts.CONFIG,
        key=f"chart_{clicks}",
        on_select=lambda: _chart_clicked(rows, st.session_state[f"chart_{clicks}"]),
        selection_mode="points",
        alt="Each rule's interval against its null expectation. The table below holds the same numbers.",
    )
    chart.caption(
        "A rule is significant when its interval misses the grey mark. Click a marker, or a cell of the table, "
        "for details; the camera saves the chart."
    )
    st.dataframe(
        for_display(result, rows),
        column_config=COLUMNS,
        hide_index=True,
        height="content",
        key=f"table_{clicks}",
        on_select=lambda: _table_clicked(rows, st.session_state[f"table_{clicks}"]),
        selection_mode=["single-cell", "single-column"],
        alt="The rules in the chart",
    )


def _page(ranking: Ranking) -> pd.DataFrame:
    page, pages = 1, -(-len(ranking) // RULES_PER_PAGE)
    if pages > 1:
        view = [st.session_state.get(name) for name in ("search", "order", "significant")]
        page = min(st.pagination(pages, key=f"page_{view}", max_visible_pages=5), pages)
        st.caption(
            f"{sentences.plural(len(ranking), 'rule')}. The chart and the table show {RULES_PER_PAGE} at a time."
        )
    return ranking.rows(slice((page - 1) * RULES_PER_PAGE, page * RULES_PER_PAGE))


def _target_value(result: Result) -> object:
    """The value that the chart is about; None leaves it to the strongest finding."""
    target = result.search.table.target
    if len(target.in_use) < 2:
        return None
    values = target.searched
    return st.selectbox(
        "Target value", values, index=values.index(Ranking.leading_value(result)), format_func=label, width=180
    )


def _narrowed(result: Result) -> Ranking:
    many = result.search.language.size > RULES_PER_PAGE
    if not many and len(result.search.table.target.in_use) < 2:
        return _ordered(Ranking.of(result))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        ranking = Ranking.of(result, _target_value(result))
        if many:
            kept: dict[str, Any] = {"persist_state": "session"}
            words = st.text_input("Search the rules", key="search", placeholder="columns or values", width=240, **kept)
            st.selectbox("Order", _ORDERS, key="order", width=220, **kept)
            ranking = ranking.where(words=words, significant=st.toggle("Significant only", key="significant", **kept))
    return _ordered(ranking)


def _ordered(ranking: Ranking) -> Ranking:
    order = _ORDERS[st.session_state.get("order", "Strongest first")]
    return ranking.sorted_by(order[0], descending=order[1]) if order else ranking


def _chart_clicked(rows: pd.DataFrame, event: dict) -> None:
    st.session_state["clicks"] += 1
    for point in event["selection"]["points"][:1]:
        if (index := point.get("customdata")) in rows.index:
            open_rule(rows.at[index, "rule"], rows.at[index, "target_value"])


def _table_clicked(rows: pd.DataFrame, event: dict) -> None:
    """A click on a heading sorts all the rules, not only this page."""
    st.session_state["clicks"] += 1
    for column in event["selection"]["columns"]:
        orders = [
            name
            for name, order in _ORDERS.items()
            if order and order[0] == column and name != st.session_state.get("order")
        ]
        st.session_state["order"] = next(iter(orders), "Strongest first")
    for position, _ in event["selection"]["cells"]:
        open_rule(rows["rule"].iloc[position], rows["target_value"].iloc[position])
