"""What the user's graph says of their confounders. It is shown on the Causal graph page, and follows them to Rules."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial

import streamlit as st

from causal_core import InputError, check_adjustment
from causal_core.errors import Caution
from causal_core.graphs import AdjustmentCheck, GraphControls, controls_for, parse_graph
from causal_core.wording import listing

from ..state import showing, workspace
from ..text import escape

# The page writes these into a graph as comments, and repeats them beside its verdict for as long as they stand there.
FROM_ROLES = "This graph only restates the roles of the columns, so it cannot confirm them."
PARTLY_FROM_ROLES = "Some of these arrows only restate the roles of the columns, so they cannot confirm them."
FROM_DATA = "This graph is a draft from the data. Check the direction of every arrow before you act on it."


@dataclass(frozen=True)
class GraphVerdict:
    check: AdjustmentCheck  # of the confounders, for the actionable columns that the graph holds
    controls: dict[Hashable, GraphControls]  # for each of those columns
    remarks: list[str]

    @property
    def mended(self) -> list[Hashable]:
        """The levers that the confounders do not suit, but that the graph gives a valid set of their own."""
        return [name for name in self.check.invalid_for if not self.controls[name].confounded]

    @property
    def remedy(self) -> list[str]:
        if not (self.mended and workspace().follow_graph):
            return []
        return [
            f"The effects and findings of {listing(self.mended)} are adjusted for what the graph calls for instead. "
            "The list of all rules still uses your confounders."
        ]


def judge() -> GraphVerdict:
    space = workspace()
    settings, text, columns = space.settings(), space.graph, space.variables
    target, levers, confounders = settings.target, settings.actionable, settings.confounders

    def compute() -> GraphVerdict:
        nodes = {node for edge in parse_graph(text) for node in edge}
        drawn = [name for name in levers if str(name) in nodes] or list(levers)
        check = check_adjustment(text, actionable=drawn, target=target, confounders=confounders, observed=columns)
        controls = controls_for(text, columns, target, levers, confounders)
        remarks = [caveat for caveat in (FROM_ROLES, PARTLY_FROM_ROLES, FROM_DATA) if caveat in text]
        if left_out := [name for name in levers if name not in drawn]:
            remarks.append(f"The graph says nothing of {listing(left_out)}.")
        return GraphVerdict(check, {name: controls[name] for name in drawn}, remarks)

    return space.remember("adjustment", (text, columns, target, levers, confounders), compute)


def show_verdict() -> list[str]:
    """One line for the Rules page. Returns the full verdict in plain sentences, for the report."""
    if not workspace().graph.strip():
        if workspace().choices["randomized"]:
            return []
        st.markdown(
            ":material/account_tree: A link is a cause only if the confounders are the right ones. "
            "The Causal graph page checks them."
        )
        return ["No causal graph was stated, so the choice of confounders is unchecked."]
    try:
        verdict = judge()
    except InputError as error:
        st.warning(f"The causal graph could not be checked. {escape(error)}", icon=":material/account_tree:")
        return [f"The causal graph could not be checked. {error}"]
    found, after = verdict.check, [*verdict.remedy, *verdict.remarks]
    if found.valid:
        st.markdown(f":material/{icon(verdict)}: {escape(' '.join([found.summary, *after]))}")
    else:
        st.warning(escape(" ".join([found.summary, found.reasons[0], *after])), icon=":material/account_tree:")
    offer_to_follow(verdict)
    arrows = "; ".join(f"{cause} → {effect}" for cause, effect in parse_graph(workspace().graph))
    is_mended = workspace().follow_graph and 0 < len(verdict.mended) == len(found.invalid_for)
    summary = found.summary if found.valid or is_mended else Caution(found.summary)
    return [f"The stated causal graph: {arrows}.", summary, *found.reasons, *found.notes, *after]


def offer_to_follow(verdict: GraphVerdict) -> None:
    space = workspace()
    if verdict.mended or not space.follow_graph:
        tie = showing("follow_graph", space.follow_graph, partial(setattr, space, "follow_graph"))
        st.toggle("Adjust each lever for what the graph calls for", **tie)


def icon(verdict: GraphVerdict) -> str:
    """A tick only where nothing needs saying beside it."""
    return "error" if not verdict.check.valid else "info" if verdict.remarks else "check_circle"
