"""How one column is treated: its cut points, its order, or numbers as names."""

from contextlib import suppress
from functools import partial

import streamlit as st

from causal_core import InputError
from causal_core.explore.overview import as_chosen
from causal_core.table.coding import by_cuts, matching
from causal_core.table.profile import Profile
from causal_core.table.values import label
from causal_core.wording import listing

from ..state import showing, workspace
from ..text import code
from .choices import treat, treat_as_names
from .cuts import ask_for_cuts
from .roles import profiles

MOST_LEVELS_TO_ORDER = 60


def offer_treatment() -> None:
    space, found = workspace(), profiles()
    choices = space.choices
    with st.expander("Change cut points, treat numbers as names, or order categories", key="treat"):
        names = list(found)
        first = next((name for name in choices["actionable"] if found[name].distinct > 2), names[0])
        name = st.selectbox("Column to change", names, names.index(first), width=360, key="treated")
        read = profile = found[name]
        with suppress(InputError):  # an order from saved settings that does not fit; its control is below
            profile = as_chosen(space.dataset.frame, read, choices)
        if read.histogram:
            tie = showing("as_names", name in choices["nominal"], partial(treat_as_names, choices, name))
            st.toggle("Treat these numbers as names", **tie)
        if name in choices["orders"] or (not read.histogram and 1 < read.distinct <= MOST_LEVELS_TO_ORDER):
            _ask_for_order(read)
        elif not read.histogram:
            st.caption(
                "This column has nothing to tell apart." if read.distinct < 2 else "It has too many names to order."
            )
        can_be_cut = profile.distinct > 1 and bool(profile.histogram or profile.order)
        if can_be_cut or name in choices["cuts"]:
            usual = can_be_cut and name in choices["actionable"] and "; ".join(by_cuts(profile).labels)
            ask_for_cuts("Cut points", profile, f"Automatic: {usual}" if usual else "Automatic")


def _ask_for_order(profile: Profile) -> None:
    """An order counts only while it is whole."""
    space, name, levels = workspace(), profile.name, list(profile.levels())
    given = space.drafts.get(("orders", name), space.choices["orders"].get(name, ()))
    shown = [label((matching(level, levels) or [level])[0]) for level in given]
    texts = [label(level) for level in levels]

    def picked(order: list[str]) -> None:
        is_whole = sorted(order) == sorted(texts)
        treat(space.choices, "orders", name, order if is_whole else [])
        space.drafts["orders", name] = order
        if is_whole or not order:
            del space.drafts["orders", name]

    own = f"The file's own: {', '.join(texts)}" if profile.order else "No order"
    options, tie = dict.fromkeys(texts + shown), showing("level_order", shown, picked)
    st.multiselect("Order: pick every level, lowest first", options, placeholder=own, wrap=True, **tie)
    if ("orders", name) in space.drafts:
        absent, extra = [text for text in texts if text not in shown], [text for text in shown if text not in texts]
        step = f"pick {listing(absent, code)} too" if absent else f"remove {listing(extra, code)}"
        st.warning(f"This order is not in use until you {step}.", icon=":material/warning:")
