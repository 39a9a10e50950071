"""Housekeeping for the server process."""

import asyncio
import contextlib
import functools
import threading
from collections.abc import AsyncIterator

from causal_core.warm_up import compile_kernels


@functools.cache
def warm_up() -> None:
    """Compile in the background once the first page is on screen."""
    threading.Thread(target=compile_kernels, daemon=True).start()


@contextlib.asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    await asyncio.sleep(0)
    yield
