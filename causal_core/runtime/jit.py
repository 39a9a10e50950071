"""Compiled loops that are safe under a threaded server: they release the GIL and start no threads themselves."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.extending import register_jitable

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


helper: Any = register_jitable(error_model="numpy")  # compiled along with its caller, or plain along with it
STEPS_BEFORE_COMPILING = 300_000


@helper
def square(value: float) -> float:
    return value * value


class Tiered:
    """A loop that runs as plain Python until its work repays compiling, so that a small first answer never waits.

    Both ways must give the same bits, or a result would depend on what ran before it. So such a loop keeps to scalar
    arithmetic and the C library's functions: no fast-math, `**`, `math.lgamma`, or NumPy's own sums and logarithms.
    """

    _steps_left = STEPS_BEFORE_COMPILING  # for all the loops together

    def __init__(self, function: Callable[..., Any]) -> None:
        self._plain, self._compiled = function, compiled(function)

    def __call__(self, *arguments: Any, steps: float) -> Any:
        if self._compiled.overloads or steps > Tiered._steps_left:
            return self._compiled(*arguments)  # small calls on other threads need not wait for this compilation
        Tiered._steps_left -= int(steps)
        return self._plain(*arguments)
