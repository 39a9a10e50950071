"""Have numba compile, or load from its cache, the loops that large searches and the Rademacher families need."""

from ..discovery import discover, rules_only
from ..examples.structures import Structure, simulate


def compile_kernels() -> None:
    rows = simulate("fork", 20_000, noise_columns=24, direct=0.2)  # too large for NumPy's share of the work
    rules_only(rows, target="Y", max_length=3)
    discover(rows, "Y")
    rules_only(rows.assign(unit=rows.index // 4), target="Y", cluster="unit")
    counts = Structure("fork").counts(1000)
    for family in ("four", "effect"):
        rules_only(rows, target="Y", max_length=1, family=family, n_trials=64)
        rules_only(counts, target="Y", counts="count", family=family, n_trials=64)
