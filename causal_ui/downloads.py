"""Download buttons, and the ways to reproduce a page's answer."""

from collections.abc import Callable

import streamlit as st

from causal_core.report.saved import FILE_NAME

from .state import Workspace


def offer(label: str, build: Callable[[], str | bytes], name: str) -> None:
    """The file is built later, on another thread, where the visitor's state cannot be read."""
    st.download_button(label, build, name, on_click="ignore", icon=":material/download:")


def show_how_to_reproduce(space: Workspace, *, rules: bool = True) -> None:
    analysis, frame = space.analysis(), space.dataset.frame
    st.code(analysis.python(space.file_name, rules=rules), "python")
    st.code(analysis.command(space.file_name, rules=rules), "bash", wrap_lines=True)
    with st.container(horizontal=True, vertical_alignment="center"):
        if not space.reading:
            offer("These data", lambda: frame.to_csv(index=False), space.file_name)
        offer("Settings file", analysis.to_json, FILE_NAME)
        st.caption("Load the settings on the Data page, or with `--settings` on the command line.")
