"""Which table, action and traits the page is about, and what is at stake."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import streamlit as st

from causal_core import Segments
from causal_core.examples import hillstrom
from causal_core.report import for_whom, phrases
from causal_core.segments.choices import GOALS

from ..data.source import pick_example
from ..knobs import DELTAS, heading
from ..places import page
from ..state import Workspace, fresh, showing, workspace
from ..text import escape

_TRAITS = "Columns that are known before the action is taken, such as age or past purchases. They are adjusted for too."


def table_in_view() -> tuple[Workspace, Any]:
    """The table on screen or, while it has no traits, an example that does not take its place. Also the title's row."""
    own = workspace()
    if own.segments or own.traits():
        return own, heading("For whom")
    if "whom_example" not in st.session_state:
        st.session_state["whom_example"] = fresh(hillstrom())
    example = st.session_state["whom_example"]
    with (row := st.container(horizontal=True, vertical_alignment="bottom", gap="medium")):
        st.title("For whom", anchor=False, width="content")
    with st.container(border=True, gap="xsmall"):
        st.markdown(
            f"**{escape(own.dataset.title[:60])}** has no traits to segment by yet, so this page shows an example: "
            f"**{example.dataset.title}**. Your table stays as it is."
        )
        if own.choices["target"] is None or not own.choices["actionable"] or not own.possible_traits():
            st.page_link(
                page("data"), label="It needs a target, an action and one more column", icon=":material/table:"
            )
        else:
            _choose_traits(own, "Traits from your own table", "own_traits")
    return example, row


def choose_question(space: Workspace) -> None:
    def choose_action(name: Hashable) -> None:
        space.segments |= {"treatment": name, "costs": {}}

    action, traits = st.columns([1, 4])
    with action:
        advice = "Any actionable column. The other ones are held fixed, as on the Rules page."
        tie = showing("whom_action", space.treatment(), choose_action)
        st.selectbox("Action", space.choices["actionable"], help=advice, **tie)
    with traits:
        _choose_traits(space, "Traits to segment by", "traits")


def _choose_traits(space: Workspace, label: str, name: str) -> None:
    tie = showing(f"whom_{name}", space.traits(), partial(space.segments.__setitem__, "segments"))
    st.multiselect(label, space.possible_traits(), help=_TRAITS, placeholder="Choose columns", wrap=True, **tie)


def choose_stakes(space: Workspace, found: Segments) -> None:
    """A yes/no target's costs are shown in points."""
    scale = for_whom.scale_of(found)

    def set_cost(action: str, cost: float | None) -> None:
        costs = space.segments["costs"] | {action: (cost or 0) / scale.factor}
        space.segments["costs"] = {name: amount for name, amount in costs.items() if amount}

    what = escape(f"{phrases.measure(found)} of {for_whom.target(found)}")
    worth = f"What it costs for one row, as the change in the {what} that would just pay for it."
    with st.container(horizontal=True, gap="small", vertical_alignment="bottom"):
        tie = showing("whom_goal", found.goal, partial(space.segments.__setitem__, "goal"))
        words = {"more": "Higher", "less": "Lower"}
        st.radio(f"The {what} should be", GOALS, format_func=words.__getitem__, horizontal=True, **tie)
        testable = {one.rule for one in found.overall if one.testable}
        for at, (action, cost) in enumerate(found.costs.items()):
            if action in testable or cost:
                label = f"Cost of {escape(for_whom.level(found, action))}" + ", points" * (not scale.numeric)
                tie = showing(f"whom_cost_{at}", round(cost * scale.factor, 12), partial(set_cost, action))
                st.number_input(label, step=10.0 ** (1 - scale.decimals), format="%g", help=worth, width=230, **tie)


def choose_search(space: Workspace, found: Segments) -> None:
    """These are the table's own choices, so the Rules page follows them."""
    choices = space.choices

    def set_baseline(action: str) -> None:
        choices["baseline"] = {**choices["baseline"], found.choices.treatment: action}

    def tied(name: str) -> dict[str, Any]:
        return showing(f"whom_{name}", choices[name], partial(choices.__setitem__, name))

    with st.container(horizontal=True, gap="medium"):
        st.selectbox("Baseline", sorted(found.costs), width=260, **showing("whom_base", found.baseline, set_baseline))
        advice = "The chance that any segment is reported when each action does the same for everyone."
        deltas = sorted({*DELTAS, choices["delta"]})
        st.select_slider("Error rate δ", deltas, format_func="{:g}".format, help=advice, width=140, **tied("delta"))
        lengths = sorted({1, 2, 3, choices["max_length"]})
        st.selectbox("Conditions in a segment", lengths, format_func="up to {}".format, width=180, **tied("max_length"))


def offer_example() -> None:
    """For a newcomer, whose first table may have no segments to show."""
    if not workspace().upload:
        st.button(
            "See an example with segments",
            on_click=lambda: pick_example(hillstrom().title),
            type="tertiary",
            icon=":material/arrow_forward:",
        )


def offer_segments(lever: Hashable, place: str) -> None:
    """On a finding's card."""
    advice = "In which groups does it work better or worse?"
    if st.button("For whom?", key=f"whom_{place}", help=advice, icon=":material/groups:"):
        if (space := workspace()).segments.get("treatment") != lever:
            space.segments |= {"treatment": lever, "costs": {}}
        st.switch_page(page("whom"))
