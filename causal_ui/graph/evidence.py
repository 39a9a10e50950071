"""What the data say about a graph: its implied independences, any single one, and a graph of their own."""

from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any

import streamlit as st

from causal_core import InputError, independence_test, learn_structure
from causal_core.graphs import (
    MAX_COLUMNS,
    METHOD_LABELS,
    LearnedGraph,
    check_independences,
    graph_text,
    read_graph,
    starting_graph,
)
from causal_core.wording import plural

from ..data.roles import profiles, units_in_words
from ..feedback import progress_bar
from ..state import showing, workspace
from ..text import code, escape
from .editor import draw, set_graph
from .verdict import FROM_DATA, judge

COLUMNS_AT_FIRST = 12


def _asking(name: str, value: Any) -> dict[str, Any]:
    """Widget arguments for a choice that stays with the table, whichever tab or page is open."""
    return showing(f"ask_{name}", value, partial(workspace().graph_questions.__setitem__, name))


def _columns(name: str, default: Iterable[Hashable], among: Sequence[Hashable]) -> list[Hashable]:
    return [column for column in workspace().graph_questions.get(name, default) if column in among]


def _column(name: str, default: Hashable, among: Sequence[Hashable]) -> Hashable:
    chosen = workspace().graph_questions.get(name, default)
    return chosen if chosen in among else default if default in among else among[0]


def _method(names: Sequence[Hashable], name: str) -> str:
    """Fisher's z is offered first where every column is a measurement."""
    known = [profiles()[column] for column in names if column in profiles()]
    numeric = any(one.distinct > 20 for one in known) and all(one.histogram or one.distinct <= 2 for one in known)
    about = "χ² and G² take any columns. Fisher's z takes numbers, and sees straight-line links only."
    chosen = workspace().graph_questions.get(name, "fisher_z" if numeric else "chi2")
    labels = METHOD_LABELS.__getitem__
    return st.selectbox("Test", METHOD_LABELS, format_func=labels, help=about, width=200, **_asking(name, chosen))


def warn_of_dependent_rows() -> None:
    space = workspace()
    if space.choices["weights"] is not None:
        st.warning(f"These tests ignore the weights in {code(space.choices['weights'])}.")
    with suppress(InputError):  # the roles are not settled yet, as the head of the page says
        if units := space.codebook().units:
            st.warning(
                f"These tests take the rows to be independent, but they are not: {units_in_words(units)}. "
                "So the tests can see links that are not there."
            )


def test_graph() -> None:
    space = workspace()
    try:
        space.check_graph()
    except InputError:
        st.info("Mend the graph first. The top of the page says what is wrong with it.")
        return
    stated, counts, alpha = read_graph(space.graph), space.choices["counts"], space.choices["delta"]
    if not stated.edges:
        st.info("State a graph first. Each arrow that it leaves out is a claim that the data can contradict.")
        return
    method = _method([node for edge in stated.edges for node in edge], "graph_method")
    with progress_bar() as show:
        options = {"method": method, "alpha": alpha, "counts": counts}
        claims = space.remember(
            "claims",
            (space.graph, options),
            lambda: check_independences(space.dataset.frame, space.graph, progress=show, **options),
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
    if harmless and _adjustment_is_valid():  # a "confounder" that is a mediator or a collider is another matter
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


def _adjustment_is_valid() -> bool:
    with suppress(InputError):  # the roles are not settled yet
        return judge().check.valid
    return False


def test_one() -> None:
    space, names = workspace(), workspace().variables
    if len(names) < 2:
        st.info("A test takes two columns, and this table has one.")
        return
    with st.container(horizontal=True):
        x = _column("x", next(iter(space.choices["actionable"]), None), names)
        st.selectbox("Is", names, width=220, **_asking("x", x))
        others = [name for name in names if name != x]
        y = _column("y", space.choices["target"], others)
        st.selectbox("independent of", others, width=220, **_asking("y", y))
        others.remove(y)
        given = _columns("given", space.choices["confounders"], others)
        st.multiselect("given", others, placeholder="nothing", width=300, **_asking("given", given))
        method = _method([x, y, *given], "one_method")
    options = {"given": given, "method": method, "alpha": space.choices["delta"], "counts": space.choices["counts"]}
    found = space.remember(
        "independence", (x, y, options), lambda: independence_test(space.dataset.frame, x, y, **options)
    )
    st.markdown(escape(found.sentence))
    st.caption(
        f"Judged alone, at the error rate δ = {found.alpha:g}. The first tab shares δ among all of a graph's claims, "
        "so it needs stronger evidence against each."
    )


def suggest() -> None:
    space, counts = workspace(), workspace().choices["counts"]
    roles = [space.choices["target"], *space.choices["actionable"], *space.choices["confounders"]]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        names = _columns("columns", roles[:COLUMNS_AT_FIRST], space.variables)
        st.multiselect("Columns", space.variables, max_selections=MAX_COLUMNS, wrap=True, **_asking("columns", names))
        method = _method(names, "learn_method")
        if st.button("Suggest a graph", disabled=len(names) < 2):
            space.graph_questions["learned"] = names, method
    if space.graph_questions.get("learned") != (names, method):
        return
    table = space.dataset.frame[names + [counts] * (counts is not None)]
    options = {"method": method, "alpha": space.choices["delta"], "counts": counts}
    with progress_bar() as show:
        found = space.remember("structure", (names, options), lambda: learn_structure(table, progress=show, **options))
    if not (found.directed or found.undirected):
        st.markdown("The data show no link among these columns. More rows might.")
        return
    st.markdown(
        f"**The data suggest {plural(len(found.directed), 'arrow')}, "
        f"and {plural(len(found.undirected), 'link')} (dashed) that they cannot orient**, with each test at "
        f"δ = {options['alpha']:g}. This assumes that no common cause is left out, so treat it as a draft. "
        f"{escape(' '.join(found.notes))}"
    )
    # A link that the data cannot orient points the way that the roles assume.
    order = dict.fromkeys(space.choices["confounders"], -1) | {space.choices["target"]: 1}
    text = f"# {FROM_DATA}\n{graph_text(starting_graph(found, order))}"
    st.button("Replace my graph with this one", on_click=set_graph, args=(text,))
    left, right = st.columns([2, 3], gap="large")
    left.markdown(_as_list(found))
    with right:
        draw("learned", found.directed, found.undirected)


def _as_list(found: LearnedGraph) -> str:
    """A line for each column's arrows, and one for its links with no direction."""
    lines = []
    for sign, pairs in (("→", found.directed), ("—", found.undirected)):
        for first, own in groupby(sorted(pairs, key=str), key=itemgetter(0)):
            lines.append(f"- {code(first)} {sign} {', '.join(code(second) for _, second in own)}")
    return "\n".join(lines)
