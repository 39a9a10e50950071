"""Stating a graph, seeing it drawn, and hearing what it says of the confounders."""

from collections.abc import Hashable, Iterable

import streamlit as st

from causal_core.graphs import add_arrows, graph_text, parse_graph, remove_arrows, to_dot

from ..feedback import input_errors
from ..state import showing, workspace
from ..text import escape
from .verdict import check, measured

Edge = tuple[Hashable, Hashable]


def set_graph(text: str) -> None:
    space = workspace()
    space.graph, space.previous_graph = text, space.graph


def edit_graph() -> None:
    space = workspace()
    hint = "age -> smoker\nage -> died\nsmoker -> died"
    st.text_area(
        "Your graph: `cause -> effect` lines, or DAGitty text",
        height=190,
        placeholder=hint,
        **showing("graph_text", space.graph, set_graph),
    )
    names = space.variables
    left, right = st.columns(2)
    cause = left.selectbox("Cause", names, index=None, placeholder="Pick one")
    effects = right.multiselect(
        "Its effects", [name for name in names if name != cause], placeholder="Pick some", select_all=False
    )
    with st.container(horizontal=True):
        arrows = [(cause, effect) for effect in effects if cause is not None]
        st.button("Add arrows", disabled=not arrows, on_click=_edit, kwargs={"add": arrows})
        st.button("Remove arrows", disabled=not arrows, on_click=_edit, kwargs={"remove": arrows})
        if space.previous_graph is not None:
            st.button("Undo", on_click=set_graph, args=(space.previous_graph,))


def _edit(add: Iterable[Edge] = (), remove: Iterable[Edge] = ()) -> None:
    """Rewrite the text with other arrows. Nodes that DAGitty text marks as latent stay so."""
    with input_errors():
        set_graph(remove_arrows(add_arrows(workspace().graph, add), remove))


def draw(edges: Iterable[Edge], undirected: Iterable[Edge] = (), observed: Iterable[Hashable] | None = None) -> None:
    roles = {name: workspace().choices[name] for name in ("actionable", "target", "confounders")}
    dot = to_dot(edges, undirected=undirected, observed=observed, dark=st.context.theme.type == "dark", **roles)
    st.graphviz_chart(dot, alt="The causal graph")


def draw_stated() -> None:
    if edges := parse_graph(workspace().graph):
        draw(edges, observed=measured())


def _assumed_arrows() -> list[Edge]:
    """What adjusting assumes: each confounder causes each actionable column, and all of them cause the target."""
    settings = workspace().settings()
    confounding = [(cause, effect) for cause in settings.confounders for effect in settings.actionable]
    return confounding + [(cause, settings.target) for cause in (*settings.confounders, *settings.actionable)]


def show_check() -> None:
    if not (edges := parse_graph(workspace().graph)):
        st.markdown(
            "#### Are you adjusting for the right things? State what causes what, and this page will say.",
            anchors=False,
        )
        text = (
            "# This graph only restates the roles of the columns, "
            f"so it cannot confirm them.\n{graph_text(_assumed_arrows())}"
        )
        st.button("Start from what my roles assume", on_click=set_graph, args=(text,))
        return
    found, remarks = check()
    st.markdown(f"#### :material/{'check_circle' if found.valid else 'error'}: {escape(found.summary)}", anchors=False)
    st.markdown("\n".join(f"- {escape(sentence)}" for sentence in (*found.reasons, *found.notes, *remarks)))
    if found.valid:
        return
    drawn = {node for edge in edges for node in edge}
    with st.container(horizontal=True, vertical_alignment="center"):
        if (suggestion := found.suggestion) is not None:
            st.button("Use the valid set", type="primary", on_click=_adjust_for, args=(suggestion,))
        elif missing := [arrow for arrow in _assumed_arrows() if not drawn.issuperset(arrow)]:
            st.button("Add them as my roles assume", on_click=_edit, kwargs={"add": missing})
        st.markdown(escape(found.suggestion_reason))


def _adjust_for(confounders: tuple[Hashable, ...]) -> None:
    choices = workspace().choices
    choices.update(
        confounders=confounders, actionable=[name for name in choices["actionable"] if name not in confounders]
    )
