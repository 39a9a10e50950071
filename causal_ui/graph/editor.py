"""Stating a graph, seeing it drawn, and taking a change back."""

from collections.abc import Callable, Collection, Hashable, Iterable

import streamlit as st

from causal_core.graphs import add_arrows, read_graph, remove_arrows, to_dot
from causal_core.graphs.dag import Edge
from causal_core.graphs.drawing import MOST_CAPTIONED

from ..feedback import input_errors
from ..state import showing, workspace

STEPS_KEPT = 20
# Streamlit shrinks the names, and then the drawing until it fits. A large one scrolls instead.
_READABLE = """<style>
.stGraphVizChart > svg { zoom: 0.75; }
.stGraphVizChart svg text { font-size: 14px; }
[class*=st-key-large_drawing] .stGraphVizChart { overflow-x: auto; }
[class*=st-key-large_drawing] .stGraphVizChart > svg { max-width: none; }
</style>"""


def set_graph(text: str) -> None:
    space = workspace()
    if text != space.graph:
        _keep_for_undo(space.graph)
        space.graph = text


def set_confounders(confounders: tuple[Hashable, ...]) -> None:
    choices = workspace().choices
    _keep_for_undo(tuple(choices["confounders"]))
    choices["confounders"] = confounders


def _keep_for_undo(replaced: str | tuple[Hashable, ...]) -> None:
    space = workspace()
    space.graph_history = [*space.graph_history, replaced][-STEPS_KEPT:]


def _undo() -> None:
    space = workspace()
    if not space.graph_history:  # a second click came before the button went
        return
    if isinstance(earlier := space.graph_history.pop(), str):
        space.graph = earlier
    else:  # a column that has since been given another role keeps it
        taken = (space.choices["target"], space.choices["cluster"], *space.choices["actionable"])
        space.choices["confounders"] = tuple(name for name in earlier if name in space.variables and name not in taken)


def edit_graph() -> None:
    space = workspace()
    st.text_area(
        "Your graph: `cause -> effect` lines, or DAGitty text",
        height=190,
        placeholder="age -> smoker\nage -> died\nsmoker -> died",
        help="`A <-> B` is a hidden cause of both. On a line of its own, `U [latent]` says that U is unmeasured, and "
        "`S [selected]` that S decided which rows are in the table. `#` starts a comment.",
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
        st.button("Add arrows", disabled=not arrows, on_click=_edit, args=(add_arrows, arrows))
        st.button("Remove arrows", disabled=not arrows, on_click=_edit, args=(remove_arrows, arrows))
        if space.graph_history:
            st.button("Undo", on_click=_undo)


def _edit(change: Callable[[str, Iterable[Edge]], str], arrows: Iterable[Edge]) -> None:
    with input_errors():
        set_graph(change(workspace().graph, arrows))


def draw(
    key: str, edges: Collection[Edge], undirected: Collection[Edge] = (), observed: Iterable[Hashable] | None = None
) -> None:
    roles = {name: workspace().choices[name] for name in ("actionable", "target", "confounders")}
    dot = to_dot(edges, undirected=undirected, observed=observed, dark=st.context.theme.type == "dark", **roles)
    is_large = len(set().union(*edges, *undirected, roles["actionable"], roles["confounders"])) > MOST_CAPTIONED
    with st.container(key=f"{'large' if is_large else 'small'}_drawing_{key}"):
        st.html(_READABLE)
        st.graphviz_chart(dot, alt="The causal graph")


def draw_stated() -> None:
    stated = read_graph(workspace().graph)
    if stated.edges:
        draw("stated", stated.edges, observed=[name for name in workspace().variables if name not in stated.latent])
