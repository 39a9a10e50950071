"""The independences that a graph implies, and whether a table bears them out."""

from collections.abc import Callable, Hashable, Iterable
from itertools import combinations

import numpy as np
import pandas as pd

from causal_core.errors import InputError
from causal_core.graphs.claims import Independence
from causal_core.graphs.columns import column_names, encode
from causal_core.graphs.dag import name_list, selection_nodes
from causal_core.graphs.independence import choose_test, require_level
from causal_core.graphs.matching import Graph, MatchedGraph, match_graph

MAX_PAIRS = 1_000
_MAX_PAIRS_TIMES_ARROWS = 250_000  # each pair takes a walk over the whole graph


def implied_independences(edges: Graph, observed: Iterable[Hashable] | None = None) -> list[Independence]:
    """One claim for each pair of measured nodes that measured nodes can separate, with no needless given column."""
    return _claims(match_graph(edges, observed))


def _claims(matched: MatchedGraph) -> list[Independence]:
    import networkx as nx

    graph, measured = matched.dag, matched.measured
    selection = selection_nodes(graph.edges)  # every claim is about the selected rows
    pairs = combinations(sorted(measured, key=str), 2)
    unlinked = [(x, y) for x, y in pairs if not graph.has_edge(x, y) and not graph.has_edge(y, x)]
    most = min(MAX_PAIRS, _MAX_PAIRS_TIMES_ARROWS // max(graph.number_of_edges(), 1))
    if len(unlinked) > most:
        raise InputError(
            f"The graph has {len(unlinked):,} pairs of columns with no arrow between them, and at most {most:,} "
            "can be tested. Keep the part that bears on the target."
        )
    claims = []
    for x, y in unlinked:
        given = nx.find_minimal_d_separator(
            graph, {x}, {y}, included=selection, restricted=selection | measured - {x, y}
        )
        if given is not None:
            claims.append(Independence(x, y, tuple(sorted(given - selection, key=str))))
    return sorted(claims, key=lambda claim: len(claim.given))


def check_independences(
    data: pd.DataFrame,
    edges: Graph,
    *,
    method: str = "chi2",
    alpha: float = 0.05,
    counts: Hashable | None = None,
    latent: Iterable[Hashable] = (),
    progress: Callable[[float, str], object] | None = None,
) -> pd.DataFrame:
    """Test every implied independence: one row a claim, the most strongly contradicted first.

    Holm's correction keeps the chance of contradicting a true graph anywhere at `alpha`. Nodes that are not columns
    of the table are unmeasured, and so are those in `latent`.
    """
    test = choose_test(method)
    require_level(alpha)
    claims = _claims(match_graph(edges, column_names(data, counts), latent))
    sample = encode(data, name_list(name for claim in claims for name in (claim.x, claim.y, *claim.given)), counts)
    outcomes = []
    for done, claim in enumerate(claims):
        if progress:
            progress(done / len(claims), f"Testing claim {done + 1:,} of {len(claims):,}")
        outcomes.append(test(sample, claim))

    p_values = np.array([outcome.p_value for outcome in outcomes])
    adjusted = _holm(p_values)
    frame = pd.DataFrame(
        {
            "claim": [str(claim) for claim in claims],
            "verdict": np.select([adjusted <= alpha, adjusted > alpha], ["contradicted", "consistent"], "untestable"),
            "x": [claim.x for claim in claims],
            "y": [claim.y for claim in claims],
            "given": [claim.given for claim in claims],
            "rows": [outcome.rows for outcome in outcomes],
            "statistic": [outcome.statistic for outcome in outcomes],
            "dof": [outcome.dof for outcome in outcomes],
            "p_value": p_values,
            "p_adjusted": adjusted,
            "note": [" ".join(outcome.notes) for outcome in outcomes],
        }
    )
    return frame.sort_values("p_value", kind="stable", ignore_index=True)


def _holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's adjusted p-values. NaNs stay NaN and do not count as tests."""
    tests = np.count_nonzero(~np.isnan(p_values))
    order = np.argsort(p_values)[:tests]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * np.arange(tests, 0, -1)), 1)
    return adjusted
