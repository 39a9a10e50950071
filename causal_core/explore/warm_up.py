"""Have numba compile, or load from its cache, every loop that a search can need."""

from ..discovery import discover
from ..examples.structures import Structure, simulate


def compile_kernels() -> None:
    rows = simulate("fork", 100_000, noise_columns=24, direct=0.2)  # so large that no loop runs as plain Python
    discover(rows, "Y", confounders=["Z"], max_length=1)
    discover(rows, "Y", confounders=["Z"], max_length=3).retune(family="ratio", n_trials=64)
    discover(Structure("fork").counts(1000), "Y", ["X"], ["Z"], counts="count", family="ratio", n_trials=64)
