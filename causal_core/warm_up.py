"""Have numba compile, or load from its cache, every loop that a search can need."""

from .discovery import discover
from .structures import Structure, simulate


def compile_kernels() -> None:
    rows = simulate("fork", 100_000, noise_columns=16)
    discover(rows, "Y", confounders=["Z"]).retune(family="ratio", n_trials=64)
    discover(Structure("fork").counts(1000), "Y", ["X"], ["Z"], counts="count", family="ratio", n_trials=64)
