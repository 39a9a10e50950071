"""Compiled loops that are safe under a threaded server: they release the GIL and start no threads themselves."""

from collections.abc import Callable
from typing import Any

import numba
from numba.extending import register_jitable

compiled: Any = numba.njit(nogil=True, cache=True, error_model="numpy")
inlined: Any = numba.njit(inline="always")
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
