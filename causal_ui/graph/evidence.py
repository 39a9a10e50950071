"""What the data say about a graph: its implied independences, any single one, and a graph of their own."""

from collections.abc import Hashable, Sequence

import streamlit as st

from causal_core import independence_test, learn_structure
from causal_core.graphs import MAX_COLUMNS, METHOD_LABELS, check_independences, graph_text, read_graph, starting_graph
from causal_core.wording import plural

from ..data.roles import profiles
from ..feedback import progress_bar
from ..state import workspace
from ..text import escape
from .editor import draw, set_graph

COLUMNS_AT_FIRST = 12


def _method(names: Sequence[Hashable], key: str) -> str:
    """Fisher's z is offered first where every column is a measurement."""
    known = [profiles()[name] for name in names if name in profiles()]
    numeric = any(one.distinct > 20 for one in known) and all(one.histogram or one.distinct <= 2 for one in known)
    about = "χ² and G² take any columns. Fisher's z takes numbers, and sees straight-line links only."
    index = list(METHOD_LABELS).index("fisher_z" if numeric else "chi2")
    return st.selectbox(
        "Test", METHOD_LABELS, index, METHOD_LABELS.__getitem__, key=f"{key}_{numeric}", help=about, width=200
    )


def test_graph() -> None:
    space = workspace()
    stated, counts, alpha = read_graph(space.graph), space.choices["counts"], space.choices["delta"]
    if not stated.edges:
        st.info("State a graph first. Each arrow that it leaves out is a claim that the data can contradict.")
        return
    method = _method([node for edge in stated.edges for node in edge], "graph_method")
    with progress_bar() as show:
        options = {"method": method, "alpha": alpha, "counts": counts, "latent": stated.latent}
        claims = space.remember(
            "claims",
            (space.graph, options),
            lambda: check_independences(space.dataset.frame, stated.edges, progress=show, **options),
        )
    if claims.empty:
        st.markdown("This graph implies no independence among the measured columns, so the data cannot contradict it.")
        return
    contradicted = claims[claims["verdict"] == "contradicted"]
    harmless = contradicted[["x", "y"]].isin(space.choices["confounders"]).all(axis="columns").sum()
    said = [
        f"**The data contradict {len(contradicted) or 'none'} of the {plural(len(claims), 'independence')} that the "
        f"graph implies**, at the error rate δ = {alpha:g}.",
        "Each contradiction points to a missing arrow."
        if len(contradicted)
        else "That is no proof: other graphs imply the same.",
    ]
    if harmless:
        said.append(f"{harmless} of them are between two confounders, where an arrow leaves the adjustment as it is.")
    if untestable := (claims["verdict"] == "untestable").sum():
        said.append(f"{untestable} cannot be tested.")
    st.markdown(" ".join(said))
    formats = {
        "p_adjusted": st.column_config.NumberColumn("adjusted p", format="%.2g"),
        "statistic": st.column_config.NumberColumn(format="%.1f"),
    }
    shown = claims[["verdict", "p_adjusted", "claim", "statistic", "dof", "note"]]
    st.dataframe(shown, column_config=formats, hide_index=True, placeholder="", alt="The implied independences")


def test_one() -> None:
    space, names = workspace(), workspace().variables
    with st.container(horizontal=True):
        first = [name for name in (*space.choices["actionable"][:1], space.choices["target"]) if name in names]
        names = list(dict.fromkeys([*first, *names]))
        x = st.selectbox("Is", names, width=220)
        y = st.selectbox("independent of", [name for name in names if name != x], width=220)
        others = [name for name in names if name not in (x, y)]
        confounders = [name for name in space.choices["confounders"] if name in others]
        given = st.multiselect("given", others, confounders, placeholder="nothing", width=300)
        method = _method([x, y, *given], "one_method")
    if y is not None:
        options = {"given": given, "method": method, "counts": space.choices["counts"]}
        found = space.remember(
            "independence", (x, y, options), lambda: independence_test(space.dataset.frame, x, y, **options)
        )
        st.markdown(escape(found.sentence))


def suggest() -> None:
    space, counts = workspace(), workspace().choices["counts"]
    roles = [
        name
        for name in (space.choices["target"], *space.choices["actionable"], *space.choices["confounders"])
        if name is not None
    ]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        names = st.multiselect(
            "Columns", workspace().variables, roles[:COLUMNS_AT_FIRST], max_selections=MAX_COLUMNS, wrap=True
        )
        method = _method(names, "learn_method")
        asked = st.button("Suggest a graph", disabled=len(names) < 2)
    key = names, method, counts
    if not asked and space.remembered.get("structure", [None])[0] != key:
        return
    table = space.dataset.frame[names + [counts] * (counts is not None)]
    with progress_bar() as show:
        found = space.remember(
            "structure", key, lambda: learn_structure(table, method=method, counts=counts, progress=show)
        )
    if not (found.directed or found.undirected):
        st.markdown("The data show no link among these columns. More rows might.")
        return
    st.markdown(
        f"**The data suggest {plural(len(found.directed), 'arrow')}, "
        f"and {plural(len(found.undirected), 'link')} (dashed) that they cannot orient.** "
        f"This assumes that no common cause is left out, so treat it as a draft. {escape(' '.join(found.notes))}"
    )
    draw(found.directed, found.undirected)
    # A link that the data cannot orient points the way that the roles assume.
    order = dict.fromkeys(space.choices["confounders"], -1) | {space.choices["target"]: 1}
    caveat = "# This graph is a draft from the data. Check the direction of every arrow before you act on it."
    text = f"{caveat}\n{graph_text(starting_graph(found, order))}"
    st.button("Replace my graph with this one", on_click=set_graph, args=(text,))
