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
        self._steps_left -= int(steps)
        ready = self._steps_left < 0 or self._compiled.signatures
        return (self._compiled if ready else self._plain)(*arguments)
