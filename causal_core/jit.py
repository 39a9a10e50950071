"""Compiled loops that are safe under a threaded server: they release the GIL and start no threads themselves."""

from collections.abc import Callable
from typing import Any

import numba

compiled: Any = numba.njit(nogil=True, cache=True, error_model="numpy")
inlined: Any = numba.njit(inline="always")
STEPS_BEFORE_COMPILING = 300_000


class Tiered:
    """A loop that runs as plain Python until its work repays compiling, so that a small first answer never waits."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._plain, self._compiled = function, compiled(function)
        self._steps_left = STEPS_BEFORE_COMPILING

    def __call__(self, *arguments: Any, steps: float) -> Any:
        if self._compiled.signatures or steps > self._steps_left:
            return self._compiled(*arguments)  # small calls on other threads need not wait for this compilation
        self._steps_left -= int(steps)
        return self._plain(*arguments)
