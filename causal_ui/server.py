"""Housekeeping for the server process."""

import asyncio
import contextlib
import ctypes
import functools
import gc
import platform
import threading
import time
from collections.abc import AsyncIterator

import pyarrow
import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from causal_core.explore.warm_up import compile_kernels

SECONDS_BETWEEN_SWEEPS = 2
QUIET_SECONDS = 5
_last_seen: dict[str, float] = {}  # by visitor
_inputs: list[float] = []  # the time of the latest one, until memory has been tidied after it


@functools.cache
def warm_up() -> None:
    """Compile in the background once the first page is on screen."""
    threading.Thread(target=compile_kernels, daemon=True).start()


def note_visit() -> None:
    if context := get_script_run_ctx():
        _last_seen[context.session_id] = time.monotonic()
        _inputs[:] = [time.monotonic()]


@contextlib.asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    sweeper = asyncio.create_task(_sweep())
    yield
    sweeper.cancel()


async def _sweep() -> None:
    """Let go of visitors who have left. Streamlit alone would hold their data until the next one leaves."""
    patience = st.get_option("server.disconnectedSessionTTL") / 2
    while True:
        await asyncio.sleep(SECONDS_BETWEEN_SWEEPS)
        now = time.monotonic()
        for visitor, seen in list(_last_seen.items()):
            if runtime.get_instance().is_active_session(visitor):
                _last_seen[visitor] = now
            elif now - seen > patience:
                runtime.get_instance().close_session(visitor)
                del _last_seen[visitor]
                _inputs[:] = [now]
        if _inputs and now - _inputs[0] > QUIET_SECONDS:
            _inputs.clear()
            _return_memory()


def _return_memory() -> None:
    gc.collect()
    pyarrow.default_memory_pool().release_unused()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
