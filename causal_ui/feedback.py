"""Progress bars and error messages."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import streamlit as st

from causal_core import InputError
from causal_core.runtime.progress import Listener, reporting

from .advice import for_page
from .text import escape

QUIET_SECONDS = 0.3
SECONDS_BETWEEN_UPDATES = 0.1


@contextmanager
def progress_bar(text: str = "Working") -> Iterator[Listener]:
    """Show the core's progress once the work takes noticeably long. Each update lets a newer input stop the run."""
    slot, due = st.empty(), time.monotonic() + QUIET_SECONDS
    shown = False

    def show(fraction: float, stage: str = text) -> None:
        nonlocal due, shown
        if time.monotonic() >= due:
            slot.progress(min(max(fraction, 0.0), 1.0), escape(stage) + "…")
            due, shown = time.monotonic() + SECONDS_BETWEEN_UPDATES, True

    try:
        with reporting(show):
            yield show
    finally:
        if shown:
            slot.empty()


@contextmanager
def input_errors() -> Iterator[None]:
    """Show bad input as a message, and go on with the rest of the page."""
    try:
        yield
    except InputError as error:
        st.error(escape(for_page(error)), icon=":material/error:")
    except MemoryError:
        st.error("This machine ran out of memory. Try shorter rules or fewer columns.", icon=":material/error:")


def dismissable(show: Callable[..., object], message: str, icon: str, name: str, dismiss: Callable[[], None]) -> None:
    """A message, in Markdown, that stays until its button is pressed."""
    with st.container(horizontal=True, vertical_alignment="center"):
        show(message, icon=icon)
        st.button("Dismiss", key=f"dismiss_{name}", on_click=dismiss)
