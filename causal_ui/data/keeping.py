"""What is kept for a visitor: going back to it, forgetting it, and hearing that it is gone."""

import streamlit as st

from causal_core.examples import EXAMPLES
from causal_core.wording import plural

from ..desks import forget
from ..feedback import dismissable
from ..server import desk, keep_seconds
from ..state import switch_to, workspace
from ..text import escape


def go_back(title: str) -> None:
    if space := desk().within_reach().get(title):
        switch_to(space if title in desk().tables else space.copy())


def offer_earlier_tables() -> None:
    """Examples are not listed: picking one again brings its choices back too."""
    current = workspace().dataset.title
    if titles := [title for title in reversed(desk().within_reach()) if title != current and title not in EXAMPLES]:
        with st.container(horizontal=True):
            for title in titles:
                label, key = f"Go back to {escape(title)}", f"back_{title}"
                st.button(label, key, on_click=go_back, args=(title,), icon=":material/history:")


def offer_to_forget() -> None:
    with st.popover("Forget my data", icon=":material/delete:", type="tertiary", key="forget"):
        st.markdown(
            "Your tables and choices are in the memory of the machine that runs this page. "
            + (
                f"This browser finds them again for {_how_long()} after you leave, unless you quit it. "
                if desk().secret
                else ""
            )
            + "Forgetting clears them now, for all your tabs, and cannot be undone."
        )
        st.button("Forget it all now", type="primary", on_click=forget, args=(desk(),))


def say_if_work_is_gone() -> None:
    if desk().lost_work:
        message = (
            f"What you had open before is gone, so this is the opening example. Work is kept for {_how_long()} "
            "after you leave, unless the dashboard restarts or runs short of memory. "
            "On the Data page you can upload your file and its saved settings again."
        )
        dismissable(st.warning, message, ":material/history:", "loss", lambda: setattr(desk(), "lost_work", False))


def _how_long() -> str:
    return plural(max(round(keep_seconds() / 60), 1), "minute")
