"""The target, and the question that the roles add up to."""

from collections.abc import Hashable, Sequence

import streamlit as st

from causal_core.explore.guess import copies_of_target
from causal_core.explore.overview import Profiles, is_measured, profile_columns, target_values
from causal_core.table.coding import matching
from causal_core.table.roles import telling_value
from causal_core.table.units import Units
from causal_core.table.values import label
from causal_core.wording import listing, plural

from ..advice import for_page
from ..feedback import input_errors
from ..places import page
from ..state import Workspace, showing, workspace
from ..text import code, escape
from .choices import assign
from .cuts import ask_for_cuts

NAMES_LISTED = 24
_EVERY_VALUE = "every value"


def profiles() -> Profiles:
    space = workspace()
    return space.remember("profiles", None, lambda: profile_columns(space.dataset.frame))


def give_role(role: str | None, names: Sequence[Hashable]) -> None:
    space = workspace()
    old_target = space.choices["target"]
    assign(space.choices, role, names)
    if (target := space.choices["target"]) not in (None, old_target) and target not in space.choices["cuts"]:
        space.choices["target_value"] = telling_value(profile_columns(space.dataset.frame[[target]])[target])


def choose_one(role: str, title: str, placeholder: str) -> None:
    """A select box for a role that only one column can have."""
    space = workspace()
    tie = showing(f"role_{role}", space.choices[role], lambda name: give_role(role, [] if name is None else [name]))
    st.selectbox(title, list(space.dataset.frame.columns), index=None, placeholder=placeholder, **tie)


def say_whose_choices() -> None:
    space = workspace()
    guess = "These roles are a first guess, from the columns' names and contents. Check them in the table below."
    if said := " ".join(filter(None, [escape(space.remark), guess * space.roles_are_a_guess])):
        st.info(said, icon=":material/help:" if space.roles_are_a_guess else ":material/check:")


def choose_target() -> None:
    space = workspace()
    choices, found = space.choices, profiles()
    target, (left, middle, right) = choices["target"], st.columns(3, gap="small")
    with left:
        choose_one("target", "Target", "Choose a column")
        st.caption("The outcome that you want to explain.")
    measured = target is not None and is_measured(found[target]) and target not in choices["nominal"]
    is_split = target in choices["cuts"] or choices["target_value"] is not None
    if measured:
        with middle:
            ask_for_cuts("Split the target at", found[target], "No split")
            if not is_split:
                st.caption("It is analysed in its own units. Type a value to ask about being above it instead.")
    if is_split or not measured:
        with right if measured else middle:
            _target_value(space)
            st.caption("Rules raise or lower the chance of this value.")


def _target_value(space: Workspace) -> None:
    choices, values = space.choices, []
    if (target := choices["target"]) is not None:
        key = target, target in choices["nominal"], choices["cuts"].get(target), choices["orders"].get(target)
        profile = profiles()[target]
        values = space.remember("target_values", key, lambda: target_values(space.dataset.frame, profile, choices))
    wanted = choices["target_value"]
    current = [] if wanted is None else matching(wanted, values) or [wanted]
    options = {_EVERY_VALUE: None} | {label(value): value for value in [*values, *current]}
    tie = showing(
        "role_target_value",
        label(current[0]) if current else _EVERY_VALUE,
        lambda text: choices.update(target_value=options[text]),
    )
    st.selectbox("Target value", options, **tie)


def go_on() -> None:
    """The roles in a sentence each, the size of the search before it starts, and the way to it."""
    space = workspace()
    actionable, confounders = (
        listing(space.choices[role], code, NAMES_LISTED) for role in ("actionable", "confounders")
    )
    st.markdown(
        f"**Actionable:** {actionable or 'none yet'}  \n**Confounders:** {confounders or 'none, so no adjustment'}"
    )
    with st.container():
        _point_out_copies(space)
    with input_errors():
        size, length, codebook = space.count_rules(), space.choices["max_length"], space.codebook()
        with st.container(horizontal=True, vertical_alignment="center"):
            offer_rules("Find rules")
            rows = plural(codebook.rows, "row")
            if units := codebook.units:
                rows += f" in {units_in_words(units)}"
            if (weights := space.choices["weights"]) is not None:
                rows += f", weighted by {code(weights)}"
            st.markdown(f"{plural(size, 'rule')} of up to {plural(length, 'condition')}, on {rows}.")
        if notes := codebook.notes:
            st.expander(f"{plural(len(notes), 'note')} on how the columns are used", type="compact").text(
                "\n".join(f"• {for_page(note)}" for note in notes)
            )


def units_in_words(units: Units) -> str:
    if units.kind == "copies":
        return f"{plural(units.size, 'unit')}, since whole rows are repeated"
    return " and ".join(
        f"{plural(one.size, 'block' if one.kind == 'time' else 'unit')} of {code(one.name)}" for one in units.kinds
    )


def offer_rules(title: str) -> None:
    if st.button(title, type="primary", icon=":material/arrow_forward:"):
        workspace().roles_are_a_guess, workspace().remark = False, ""
        st.switch_page(page("rules"))


def _point_out_copies(space: Workspace) -> None:
    if (target := space.choices["target"]) is None:
        return
    key = target, space.choices["counts"]
    copies = space.remember("copies", key, lambda: copies_of_target(space.dataset.frame, *key))
    if in_use := [name for name in copies if name in (*space.choices["actionable"], *space.choices["confounders"])]:
        st.warning(
            f"All but a copy of the target: {listing(in_use, code)}. Leave out what was recorded after the outcome.",
            icon=":material/warning:",
        )
    elif copies:
        st.caption(f"Left out, as all but a copy of the target: {listing(copies, code)}.")
