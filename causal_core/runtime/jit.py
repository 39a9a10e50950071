"""Compiled loops that are safe under a threaded server: they release the GIL and start no threads themselves."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

inlined: Any = numba.njit(forceinline=True, error_model="numpy")  # a part of compiled loops


def compiled(function: Callable[..., Any]) -> Any:
    """Compile on first use, and keep the machine code on disk for later processes."""
    # numba names its cache files after the function, and renews them only when the function's own file changes.
    # But a loop also holds the helpers and the constants that it imports.
    constants = {name: value for name, value in function.__globals__.items() if isinstance(value, int | float)}
    function.__qualname__ += "_" + hashlib.sha256(_compiled_sources() + repr(constants).encode()).hexdigest()[:12]
    try:
        return numba.njit(function, nogil=True, error_model="numpy", cache=True)
    except RuntimeError:  # neither the install nor the home folder can be written to
        return numba.njit(function, nogil=True, error_model="numpy")


@functools.cache
def _compiled_sources() -> bytes:
    """The text of this module, and of those that import it."""
    sources = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    return b"".join(source for source in sources if b"jit import" in source)
