"""Housekeeping for the server process."""

import asyncio
import contextlib
import ctypes
import functools
import gc
import platform
import sys
import threading
import time
from collections.abc import AsyncIterator

import pyarrow
import streamlit as st
from starlette.formparsers import MultiPartParser
from streamlit import config, runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from causal_core.explore.warm_up import compile_kernels

from . import desks
from .cookie import browser_secret

SECONDS_BETWEEN_SWEEPS = 2
QUIET_SECONDS = 5
RESULTS_KEPT_SECONDS = 120  # after a tab has closed; they can be computed again
OWN_NAMES = ("localhost", "127.0.0.1", "::1")
_sessions: set[str] = set()
_inputs: list[float] = []  # the time of the latest one, until memory has been tidied after it


@functools.cache
def warm_up() -> None:
    """Compile in the background once the first page is on screen."""
    threading.Thread(target=compile_kernels, daemon=True).start()


def keep_seconds() -> int:
    """How long a visitor's work outlasts their tab."""
    return st.get_option("server.disconnectedSessionTTL")


def desk() -> desks.Desk:
    """This tab's."""
    if "desk" not in st.session_state:
        session = context.session_id if (context := get_script_run_ctx()) else ""
        st.session_state["desk"] = desks.arrive(session, browser_secret(), _is_open)
        _sessions.add(session)
    return st.session_state["desk"]


def note_visit() -> None:
    if desk().is_gone:
        # Only the end of its session makes Streamlit let go of all that a page has shown.
        st.html("<script>location.reload()</script>", unsafe_allow_javascript=True)
        st.stop()
    desk().touched = time.monotonic()
    _inputs[:] = [time.monotonic()]


@contextlib.asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    MultiPartParser.spool_max_size = sys.maxsize  # Starlette would write an upload of over 1 MB to a temporary file
    if hosts := config.get_option("server.allowedHosts"):  # naming the machine for a class must not lock its owner out
        config.set_option("server.allowedHosts", [*hosts, *OWN_NAMES])
    sweeper = asyncio.create_task(_sweep())
    yield
    sweeper.cancel()


def _is_open(session: str) -> bool:
    return runtime.get_instance().is_active_session(session)


async def _sweep() -> None:
    """Let go of visitors who have left. Streamlit alone would hold their data until the next one leaves."""
    patience = min(RESULTS_KEPT_SECONDS, keep_seconds() / 4)  # a session that has expired can no longer be closed
    while True:
        await asyncio.sleep(SECONDS_BETWEEN_SWEEPS)
        now = time.monotonic()
        if desks.sweep(_is_open, keep_seconds()):
            _inputs[:] = [now]
        for session in [session for session in list(_sessions) if not _is_open(session)]:
            left = desks.desk_of(session)
            if left is None or now - left.touched > patience:
                if left:
                    left.release_results()
                runtime.get_instance().close_session(session)
                _sessions.remove(session)
                _inputs[:] = [now]
        if _inputs and now - _inputs[0] > QUIET_SECONDS:
            _inputs.clear()
            _return_memory()


def _return_memory() -> None:
    gc.collect()
    pyarrow.default_memory_pool().release_unused()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
