"""What only the user knows of the rows: what each stands for, whether they repeat, how they were assigned."""

from contextlib import suppress
from typing import Any

import streamlit as st

from causal_core import InputError

from ..state import bound_to, showing, workspace
from .choices import choose_unit
from .roles import choose_one, units_in_words

_LOOK, _INDEPENDENT = "Look for them", "None: the rows are independent"
_GAPS = {"drop": "Leave them out", "level": "Keep them: a blank means “does not apply”"}


def choose_design() -> None:
    choices = workspace().choices
    left, middle, right = st.columns(3, gap="small")
    with left:
        _repeated_units()
    with middle:
        choose_one("counts", "Counts", "Each line is one row")
        st.caption("Only if a column says how many rows a line stands for.")
    with right:
        choose_one("weights", "Sampling weights", "No weights")
        st.caption("For a survey: how much of the population each row represents.")

    left, middle, right = st.columns(3, gap="small")
    with left:
        st.toggle("Assigned at random", **bound_to("randomized"))
        st.caption("Only if chance alone set the actionable columns, as in a trial or an A/B test.")
    with middle:
        st.toggle("Hold the other actionable columns fixed", **bound_to("hold_others"))
        st.caption("Turn it off if one of them acts through another, or draw that on the Causal graph page.")
    if choices["confounders"]:
        with right:
            tie = showing(
                "exact", choices["strata"] == "exact", lambda on: choices.update(strata="exact" if on else "auto")
            )
            st.toggle("Insist on exact combinations", **tie)
            st.caption("Of the confounders. Otherwise they get bins or a model when too few rows are alike.")
        st.radio(
            "Rows that lack a confounder",
            _GAPS,
            format_func=_GAPS.__getitem__,
            horizontal=True,
            **bound_to("missing_confounders"),
        )


def _repeated_units() -> None:
    space = workspace()
    unit = space.choices["cluster"]
    options: dict[str, Any] = {_LOOK: None, _INDEPENDENT: False} | {str(name): name for name in space.dataset.frame}
    shown = _LOOK if unit is None else _INDEPENDENT if unit is False else str(unit)
    st.selectbox(
        "Repeated units", options, **showing("unit", shown, lambda text: choose_unit(space.choices, options[text]))
    )
    found = ""
    with suppress(InputError):  # the count of rules, above, says what is wrong
        if units := space.codebook().units:
            found = f"**{'Found: ' * (unit is None)}{units_in_words(units)}.** "
        elif unit is None:
            found = "**None found.** "
    st.caption(f"{found}Rows of one person, family or shop are not independent, and count for less.")
