"""Which column plays which role."""

from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from causal_core import InputError
from causal_core.explore.overview import Profiles, copies_of_target, profile_columns, target_values, telling_value
from causal_core.report.sentences import listing, plural
from causal_core.table.coding import matching
from causal_core.table.profile import Profile
from causal_core.table.values import label, typed

from ..feedback import input_errors
from ..places import page
from ..state import Workspace, showing, workspace
from ..text import code

_EVERY_VALUE = "every value"


def profiles() -> Profiles:
    space = workspace()
    return space.remember("profiles", None, lambda: profile_columns(space.dataset.frame))


def choose_roles() -> None:
    space = workspace()
    names, choices = list(space.dataset.frame.columns), space.choices
    if space.roles_are_a_guess:
        st.info(
            "These roles are a first guess, from the columns' names and contents. Check them before you go on.",
            icon=":material/help:",
        )

    def tied(role: str) -> dict[str, Any]:
        return showing(f"role_{role}", choices[role], partial(_assign, space, role))

    left, middle, right = st.columns(3, gap="small")
    left.selectbox("Target", names, index=None, placeholder="Choose a column", **tied("target"))
    left.caption("The outcome that you want to explain.")
    with middle:
        _target_value(space)
        st.caption("Rules raise or lower the chance of this value.")
    right.selectbox("Counts", names, index=None, placeholder="Each line is one row", **tied("counts"))
    right.caption("Only if a column says how many rows a line stands for.")

    free = [name for name in names if name not in (choices["target"], choices["counts"])]
    left, right = st.columns(2)
    left.multiselect("Actionable columns", free, wrap=True, **tied("actionable"))
    left.caption("What could be changed. Rules are built from these.")
    right.multiselect("Confounders", free, placeholder="None: no adjustment", wrap=True, **tied("confounders"))
    right.caption("What drives both those and the target, such as age. Like is compared with like.")
    if choices["confounders"]:
        exact = showing(
            "exact_strata", choices["strata"] == "exact", lambda on: choices.update(strata="exact" if on else "auto")
        )
        right.toggle(
            "Insist on exact combinations",
            help="Otherwise numbers get fine bins, or a risk score, "
            "when the exact combinations would leave too few rows to compare.",
            **exact,
        )
    _point_out_copies(space)


def _assign(space: Workspace, role: str, chosen: Any) -> None:
    """A column leaves its old role when it gets a new one."""
    choices, taken = space.choices, chosen if isinstance(chosen, list) else [chosen]
    for other in ("actionable", "confounders"):
        choices[other] = [name for name in choices[other] if name not in taken]
    choices.update({other: None for other in ("target", "counts") if choices[other] in taken})
    choices[role] = chosen
    if role == "target":
        choices["target_value"] = (
            None if chosen is None else telling_value(Profile.of(chosen, typed(space.dataset.frame[chosen])))
        )


def _target_value(space: Workspace) -> None:
    choices, values = space.choices, []
    if (target := choices["target"]) is not None:
        with suppress(InputError):  # the count of rules, below, reports it
            key = target, target in choices["nominal"], choices["cuts"].get(target), choices["orders"].get(target)
            values = space.remember("target_values", key, lambda: target_values(space.dataset.frame, *key))
    wanted = choices["target_value"]
    current = [] if wanted is None else matching(wanted, values) or [wanted]
    options = {_EVERY_VALUE: None} | {label(value): value for value in [*values, *current]}
    tie = showing(
        "role_target_value",
        label(current[0]) if current else _EVERY_VALUE,
        lambda text: choices.update(target_value=options[text]),
    )
    st.selectbox("Target value", options, **tie)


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


def go_on() -> None:
    """The size of the search, before it starts, and the way to it."""
    space = workspace()
    with input_errors():
        size, length = space.count_rules(), space.choices["max_length"]
        with st.container(horizontal=True, vertical_alignment="center"):
            if st.button("Find rules", type="primary", icon=":material/arrow_forward:"):
                space.roles_are_a_guess = False
                st.switch_page(page("rules"))
            st.markdown(
                f"{plural(size, 'rule')} of up to {plural(length, 'condition')}, "
                f"on {plural(space.codebook().rows, 'row')}."
            )
        if notes := space.codebook().notes:
            st.expander(f"{plural(len(notes), 'note')} on how the columns are used", type="compact").text(
                "\n".join(f"• {note}" for note in notes)
            )
