"""The entry point: from a table to rules."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from .graphs import as_graph_text
from .result import Result
from .runtime.progress import Listener, reporting
from .search import Prepared, Search, count_rules
from .settings import Settings
from .table.codebook import Codebook, make_codebook
from .table.sources import open_source


def discover(
    data: Any,
    target: Hashable,
    actionable: Iterable[Hashable] | None = None,
    confounders: Iterable[Hashable] = (),
    *,
    target_value: Any = None,
    counts: Hashable | None = None,
    cuts: Mapping[Any, Iterable[Any]] | None = None,
    nominal: Iterable[Hashable] = (),
    orders: Mapping[Any, Iterable[Any]] | None = None,
    strata: str = "auto",
    missing_confounders: str = "drop",
    cluster: Hashable | None = None,
    weights: Hashable | None = None,
    baseline: Mapping[Any, Any] | None = None,
    hold_others: bool = True,
    graph: Any = None,
    randomized: bool = False,
    family: str = "auto",
    bound: str = "basic",
    delta: float = 0.05,
    n_trials: int = 1000,
    min_support: float = 0.01,
    max_length: int = 2,
    seed: int = 0,
    progress: Listener | None = None,
) -> Result:
    """Test every rule "conditions on the actionable columns → a value of the target", with and without adjustment.

    With probability 1 − δ, no rule that is independent of the target is called significant, the baseline aside.
    A significant adjusted rule is a causal effect only if the confounders satisfy the back-door criterion.
    The Rademacher families follow Donolato, "Investigation of the Usage of Rademacher Averages for Causal Rule
    Discovery" (Padova, 2023).

    Args:
        data: A pandas, Polars or Dask frame, or the path of a file or folder to stream.
        target: The column to explain. Numbers with many values are split at their median.
        actionable: The columns that rules are built from; by default, all that have no other role.
        confounders: The columns to adjust for.
        target_value: The value that rules raise or lower; by default, every value.
        counts: A column that says how many rows each line stands for.
        cuts: Cut points by column, such as {"age": [40, 65]}.
        nominal: Columns whose numbers are names.
        orders: The order of a column's names, such as {"dose": ["low", "medium", "high"]}.
        strata: "auto", or "exact" to insist on exact combinations of the confounders.
        family: "exact", "ratio" (F_R), "four" (F₄), "effect" (F_e) or "normal".
        bound: "basic" or "variance", for the Rademacher families.
        delta: The chance δ of any false rule.
        n_trials: Monte-Carlo trials, for the Rademacher families.
        min_support: The least share of the rows on each side of a reported rule.
        max_length: The most conditions in a rule.
        seed: Fixes the random signs.
        progress: Called with (fraction of the stage done, name of the stage). An exception from it stops the search.

    In the fork X ← Z → Y, X and Y go together until Z is adjusted for:

    >>> from causal_core import simulate
    >>> rules = discover(simulate("fork", rows=2000), "Y", ["X"], ["Z"], target_value=1).rules
    >>> rules.groupby("adjusted").significant.any().to_dict()
    {False: True, True: False}
    """
    arguments = {name: value for name, value in locals().items() if name not in ("data", "progress")}
    source = open_source(data)
    arguments["graph"] = None if graph is None else as_graph_text(graph)
    settings = Settings.for_columns(source.columns, **arguments)
    with reporting(progress):
        return run(make_codebook(source, settings), settings)


def run(codebook: Codebook, settings: Settings) -> Result:
    """The rest of `discover`, for callers that count the rules first. Only knobs may differ from the codebook's."""
    count_rules(codebook, settings.max_length, bool(codebook.confounders))
    return Result.of(Search(Prepared.of(codebook), settings.max_length), settings)
