"""The head of the Causal graph page: the verdict, its reasons, and what to do about them."""

from collections.abc import Collection, Hashable, Sequence

import pandas as pd
import streamlit as st

from causal_core.graphs import add_arrows, graph_text, parse_graph
from causal_core.graphs.dag import Edge

from ..state import workspace
from ..text import escape
from .editor import set_confounders, set_graph
from .verdict import FROM_ROLES, PARTLY_FROM_ROLES, GraphVerdict, icon, judge, offer_to_follow

SHOWN_AT_FIRST = 3


def show_advice() -> None:
    if not parse_graph(workspace().graph):
        st.markdown(
            "#### Are you adjusting for the right things? State what causes what, and this page will say.",
            anchors=False,
        )
        text = f"# {FROM_ROLES}\n{graph_text(_assumed_arrows())}"
        st.button("Start from what my roles assume", on_click=set_graph, args=(text,))
        return
    verdict = judge()
    found = verdict.check
    st.markdown(f"#### :material/{icon(verdict)}: {escape(found.summary)}", anchors=False)
    _bullets([*found.reasons[:SHOWN_AT_FIRST], *found.notes, *verdict.remarks])
    if others := found.reasons[SHOWN_AT_FIRST:]:
        with st.expander("More faults"):
            _bullets(others)
    if not found.valid:
        with st.container(horizontal=True, vertical_alignment="center"):
            if found.suggestion is not None:
                st.button("Use the valid set", type="primary", on_click=set_confounders, args=(found.suggestion,))
            elif found.left_out:
                st.button("Add them as my roles assume", on_click=_add_as_assumed, args=(found.left_out,))
            st.markdown(escape(" ".join([found.suggestion_reason, *verdict.remedy])))
    offer_to_follow(verdict)
    if workspace().follow_graph and not found.left_out:
        _show_controls(verdict)


def _bullets(sentences: Sequence[str]) -> None:
    st.markdown("\n".join(f"- {escape(sentence)}" for sentence in sentences))


def _show_controls(verdict: GraphVerdict) -> None:
    lines = [
        (str(lever), "yes" if own.valid else "no", _names(own.confounders), _names(own.levers))
        for lever, own in verdict.controls.items()
    ]
    columns = ["Lever", "Valid", "Adjusted for", "Other levers held fixed"]
    with st.expander("What each lever is adjusted for, by this graph"):
        st.markdown(
            "Each lever's effect is adjusted for your confounders if they are valid for it, and otherwise for the "
            "nearest set that is. What a lever causes is never held fixed, so its effect is the total one."
        )
        st.dataframe(pd.DataFrame(lines, columns=columns), hide_index=True, alt="What each lever is adjusted for")


def _names(names: Sequence[Hashable]) -> str:
    return ", ".join(map(str, names)) or "nothing"


def _assumed_arrows() -> list[Edge]:
    """What adjusting assumes: each confounder causes each actionable column, and all of them cause the target."""
    settings = workspace().settings()
    confounding = [(cause, effect) for cause in settings.confounders for effect in settings.actionable]
    return confounding + [(cause, settings.target) for cause in (*settings.confounders, *settings.actionable)]


def _add_as_assumed(left_out: Collection[Hashable]) -> None:
    """Only the columns that the verdict misses come into the graph."""
    text = workspace().graph
    missed = set(map(str, left_out))
    nodes = missed.union(*parse_graph(text))
    spelt = [(str(cause), str(effect)) for cause, effect in _assumed_arrows()]
    text = add_arrows(text, [arrow for arrow in spelt if nodes.issuperset(arrow) and missed.intersection(arrow)])
    set_graph(text if FROM_ROLES in text or PARTLY_FROM_ROLES in text else f"# {PARTLY_FROM_ROLES}\n{text}")
