"""What the user's graph says of their confounders. It is shown on the Causal graph page, and follows them to Rules."""

from typing import Any

import streamlit as st

from causal_core import InputError, check_adjustment
from causal_core.graphs import AdjustmentCheck, read_graph
from causal_core.report.sentences import listing

from ..state import workspace
from ..text import escape


def measured() -> list[str]:
    space = workspace()
    latent = read_graph(space.graph).latent
    return [name for name in space.variables if name not in latent]


def check() -> tuple[AdjustmentCheck, list[str]]:
    """The back-door check of the actionable columns that the graph holds, and remarks: its comments, and the others."""
    space = workspace()
    settings, edges = space.settings(), read_graph(space.graph).edges
    nodes = {node for edge in edges for node in edge}
    drawn = [name for name in settings.actionable if name in nodes] or list(settings.actionable)
    left_out = [name for name in settings.actionable if name not in drawn]
    roles: dict[str, Any] = {"actionable": drawn, "target": settings.target, "confounders": settings.confounders}
    found = space.remember(
        "adjustment", (space.graph, roles), lambda: check_adjustment(edges, observed=measured(), **roles)
    )
    comments = [line.strip("# ") for line in space.graph.splitlines() if line.startswith("#")][:2]
    return found, comments + [f"The graph says nothing of {listing(left_out, str)}."] * bool(left_out)


def show_verdict() -> list[str]:
    """One line for the Rules page. Returns the full verdict in plain sentences, for the report."""
    if not workspace().graph.strip():
        st.markdown(
            ":material/account_tree: These are causal only if the confounders are the right ones. "
            "The Causal graph page checks them."
        )
        return ["No causal graph was stated, so the choice of confounders is unchecked."]
    try:
        found, remarks = check()
    except InputError as error:
        st.warning(f"The causal graph could not be checked. {escape(error)}", icon=":material/account_tree:")
        return [f"The causal graph could not be checked. {error}"]
    if found.valid:
        st.markdown(f":material/{'info' if remarks else 'check_circle'}: {escape(' '.join([found.summary, *remarks]))}")
    else:
        st.warning(escape(" ".join([found.summary, found.reasons[0], *remarks])), icon=":material/account_tree:")
    arrows = "; ".join(f"{cause} → {effect}" for cause, effect in read_graph(workspace().graph).edges)
    return [f"The stated causal graph: {arrows}.", found.summary, *found.reasons, *found.notes, *remarks]
