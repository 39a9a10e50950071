"""Turning a knob redraws only the result, and not the navigation, the heading and the knobs.

The knobs stay outside the fragment that draws the result: input from inside one would wait for a running search,
where this stops it.
"""

from collections.abc import Callable
from contextlib import suppress

import streamlit as st
from streamlit.errors import StreamlitAPIException

from .feedback import input_errors
from .server import note_visit

_FRAGMENT, _WHOLE = "result", "page_is_whole"


def result_area(draw: Callable[[], None]) -> None:
    """The last part of a page."""

    @st.fragment(key=_FRAGMENT)
    def area() -> bool:
        note_visit()
        with input_errors():
            draw()
            return True
        return False

    st.session_state[_WHOLE] = area()


def redraw_result() -> None:
    """For a widget's callback. A page that was not drawn to its end is drawn again in full."""
    if st.session_state.get(_WHOLE) and st.context.url:  # only a browser keeps the rest of the page; AppTest drops it
        with suppress(StreamlitAPIException):  # the fragment is gone
            st.rerun(_FRAGMENT)


def redraw_page() -> None:
    st.session_state[_WHOLE] = False
