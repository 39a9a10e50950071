"""A stated graph matched to a table: which nodes are its columns, and which are unmeasured."""

import difflib
import re
import unicodedata
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from causal_core.errors import InputError
from causal_core.graphs.dag import Edge, build_dag, edge_list, is_made_up, measured_nodes, name_list, selection_nodes
from causal_core.graphs.text import StatedGraph, graph_text, read_graph

if TYPE_CHECKING:
    import networkx as nx

Graph = str | Iterable[Edge]  # text, or (cause, effect) pairs

_ALIKE = 0.8  # difflib's ratio: "weight" is nearly "weight_kg", but "ses" is not nearly "sex"


@dataclass(frozen=True)
class MatchedGraph:
    dag: nx.DiGraph
    measured: frozenset[Hashable]
    unmeasured: tuple[Hashable, ...]

    def require_measured(self, with_roles: Iterable[Hashable]) -> None:
        for name in with_roles:
            if name in self.dag and name not in self.measured:
                raise InputError(
                    f"{name!r} is not measured, by the graph, so it cannot have a role. "
                    "Choose a column of the table that is not marked [latent]."
                )


def as_graph_text(graph: Graph) -> str:
    """Text stays as it is, with its comments and marks."""
    return graph if isinstance(graph, str) else graph_text(graph)


def match_graph(graph: Graph, columns: Iterable[Hashable] | None, latent: Iterable[Hashable] = ()) -> MatchedGraph:
    """With no `columns`, every node counts as measured unless it is marked as latent.

    A misspelt column would pass as an unmeasured node, and hide a mediator or a path, so it is refused.
    """
    stated = read_graph(graph) if isinstance(graph, str) else StatedGraph(tuple(edge_list(graph)))
    names = None if columns is None else name_list(columns)
    by_text = {str(name): name for name in names or ()}  # text can only spell a column named 7 as "7"
    dag = build_dag(
        (by_text.get(str(cause), cause), by_text.get(str(effect), effect)) for cause, effect in stated.edges
    )
    hidden = {by_text.get(str(name), name) for name in (*stated.latent, *name_list(latent))}
    measured = measured_nodes(dag, names) - hidden
    unmeasured = sorted(set(dag) - measured - selection_nodes(dag.edges), key=str)
    for node in unmeasured:
        if node not in hidden and not is_made_up(node) and (meant := _nearest(str(node), by_text)):
            raise InputError(
                f"The graph has a node {node!r}, but the table has no such column. Did you mean {meant!r}? "
                "If it is something unmeasured, give it a name less like a column's, or mark it [latent]."
            )
    return MatchedGraph(dag, frozenset(measured), tuple(unmeasured))


def _nearest(node: str, columns: Iterable[str]) -> str | None:
    """The column that `node` differs from by case, punctuation, a list's numbering or a slip of the fingers."""
    by_letters = {_letters(column): column for column in columns}
    letters = _letters(re.sub(r"^\d+[.):]\s+", "", node))
    shuffled = [other for other in by_letters if sorted(other) == sorted(letters)]
    close = difflib.get_close_matches(letters, by_letters, n=1, cutoff=_ALIKE) or shuffled
    return by_letters[close[0]] if close else None


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold())) or name
