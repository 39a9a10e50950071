"""Stating a graph, seeing it drawn, and hearing what it says of the confounders."""

from collections.abc import Hashable, Iterable

import streamlit as st

from causal_core.graphs import graph_text, parse_graph, read_graph, to_dot

from ..feedback import input_errors
from ..state import showing, workspace
from ..text import escape
from .verdict import check, measured

Edge = tuple[Hashable, Hashable]


def set_graph(text: str) -> None:
    workspace().graph = text


def edit_graph() -> None:
    space = workspace()
    hint = "age -> smoker\nage -> died\nsmoker -> died"
    st.text_area(
        "Your graph: `cause -> effect` lines, or DAGitty text",
        height=190,
        placeholder=hint,
        **showing("graph_text", space.graph, set_graph),
    )
    names = [name for name in space.dataset.frame.columns if name != space.choices["counts"]]
    left, right = st.columns(2)
    cause = left.selectbox("Cause", names, index=None, placeholder="Pick one")
    effects = right.multiselect(
        "Its effects", [name for name in names if name != cause], placeholder="Pick some", select_all=False
    )
    with st.container(horizontal=True):
        arrows = [(cause, effect) for effect in effects if cause is not None]
        st.button("Add arrows", disabled=not arrows, on_click=_edit, kwargs={"add": arrows})
        st.button("Remove arrows", disabled=not arrows, on_click=_edit, kwargs={"remove": arrows})


def _edit(add: Iterable[Edge] = (), remove: Iterable[Edge] = ()) -> None:
    """Rewrite the text with other arrows. Nodes that DAGitty text marks as latent stay so."""
    with input_errors():
        stated = read_graph(workspace().graph)
        arrows = [arrow for arrow in dict.fromkeys([*stated.edges, *add]) if arrow not in list(remove)]
        set_graph(graph_text(arrows, latent=stated.latent))


def draw(edges: Iterable[Edge], undirected: Iterable[Edge] = (), observed: Iterable[Hashable] | None = None) -> None:
    roles = {name: workspace().choices[name] for name in ("actionable", "target", "confounders")}
    dot = to_dot(edges, undirected=undirected, observed=observed, dark=st.context.theme.type == "dark", **roles)
    st.graphviz_chart(dot, alt="The causal graph")


def draw_stated() -> None:
    if edges := parse_graph(workspace().graph):
        draw(edges, observed=measured())


def show_check() -> None:
    space = workspace()
    if not parse_graph(space.graph):
        st.markdown(
            "#### Are you adjusting for the right things? State what causes what, and this page will say.",
            anchors=False,
        )
        settings = space.settings()
        treated = [*settings.actionable, settings.target]
        assumed = [(cause, effect) for cause in settings.confounders for effect in treated] + [
            (cause, settings.target) for cause in settings.actionable
        ]
        about = (
            "Each confounder causes each actionable column and the target. That is what adjusting assumes; "
            "change what you do not believe."
        )
        st.button("Start from what my roles assume", help=about, on_click=lambda: set_graph(graph_text(assumed)))
        return
    found, remarks = check()
    st.markdown(f"#### :material/{'check_circle' if found.valid else 'error'}: {escape(found.summary)}", anchors=False)
    st.markdown("\n".join(f"- {escape(sentence)}" for sentence in (*found.reasons, *found.notes, *remarks)))
    if not found.valid:
        with st.container(horizontal=True, vertical_alignment="center"):
            if (suggestion := found.suggestion) is not None:
                st.button("Use the valid set", type="primary", on_click=_adjust_for, args=(suggestion,))
            st.markdown(escape(found.suggestion_reason))


def _adjust_for(confounders: tuple[Hashable, ...]) -> None:
    choices = workspace().choices
    choices.update(
        confounders=confounders, actionable=[name for name in choices["actionable"] if name not in confounders]
    )
