"""Have numba compile, or load from its cache, the loops that a large search or a Rademacher family needs."""

from ..discovery import discover
from ..examples.structures import Structure, simulate


def compile_kernels() -> None:
    rows = simulate("fork", 20_000, noise_columns=24, direct=0.2)  # enough to be counted by the compiled loop
    searches = (
        discover(rows, "Y", max_length=3),
        discover(Structure("fork").counts(1000), "Y", ["X"], counts="count"),
    )
    for search in searches:
        for family in ("four", "effect"):
            search.retune(family=family, n_trials=64)
