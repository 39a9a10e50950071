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
    function.__qualname__ += f"_{_digest_of_compiled_sources()}"
    try:
        return numba.njit(function, nogil=True, error_model="numpy", cache=True)
    except RuntimeError:  # neither the install nor the home folder can be written to
        return numba.njit(function, nogil=True, error_model="numpy")


@functools.cache
def _digest_of_compiled_sources() -> str:
    """Of this module and those that import it. Keep there whatever a loop calls, and every constant that it reads."""
    sources = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    return hashlib.sha256(b"".join(source for source in sources if b"jit import" in source)).hexdigest()[:12]
