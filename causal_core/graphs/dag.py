"""A causal graph is a list of (cause, effect) pairs with no cycle."""

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING

from causal_core.errors import InputError

if TYPE_CHECKING:
    import networkx as nx

Edge = tuple[Hashable, Hashable]

MAX_NODES = 200
MAX_EDGES = 5_000
MOST_NAMED = 12  # in one sentence
_HIDDEN = "hidden cause of "
_SELECTION = "selection on "


def hidden_cause(one: str, other: str) -> str:
    """The node that `one <-> other` stands for."""
    return _HIDDEN + " and ".join(sorted([one, other]))


def selection_on(name: str) -> str:
    """The node that `name [selected]` stands for: an effect of `name` that is the same in every row of the table."""
    return _SELECTION + name


def selection_nodes(edges: Iterable[Edge]) -> set[Hashable]:
    return {effect for cause, effect in edges if effect == selection_on(str(cause))}


def is_made_up(node: Hashable) -> bool:
    return str(node).startswith((_HIDDEN, _SELECTION))


def measured_nodes(nodes: Iterable[Hashable], observed: Iterable[Hashable] | None) -> set[Hashable]:
    """The nodes that are columns of the table; with no table, all but those that stand for `<->` or selection."""
    if observed is None:
        return {node for node in nodes if not is_made_up(node)}
    return set(nodes) & set(observed)


def name_list(names: Iterable[Hashable]) -> list[Hashable]:
    """Distinct names, in order. A lone string is one name, not its letters."""
    return [names] if isinstance(names, str) else list(dict.fromkeys(names))


def edge_list(edges: Iterable[Edge]) -> list[Edge]:
    """Distinct pairs, in order; anything else, or a graph past the limits, is refused."""
    if isinstance(edges, str) or not isinstance(edges, Iterable):
        raise InputError("edges must be (cause, effect) pairs. Read text with parse_graph first.")
    pairs: dict[Edge, None] = {}
    for edge in edges:
        if not (isinstance(edge, tuple | list) and len(edge) == 2 and all(_is_name(end) for end in edge)):
            raise InputError(f"edges must be (cause, effect) pairs of names, but one is {edge!r}.")
        pairs[edge[0], edge[1]] = None
        if len(pairs) > MAX_EDGES:
            raise InputError(f"The graph has more than {MAX_EDGES:,} arrows. Keep the part that bears on the target.")
    if len({node for pair in pairs for node in pair}) > MAX_NODES:
        raise InputError(f"The graph has more than {MAX_NODES} nodes. Keep the part that bears on the target.")
    return list(pairs)


def build_dag(edges: Iterable[Edge]) -> nx.DiGraph:
    """The graph, sorted so that no answer depends on the order of `edges`. A cycle is refused."""
    import networkx as nx

    graph = nx.DiGraph(sorted(edge_list(edges), key=str))
    if not nx.is_directed_acyclic_graph(graph):
        loop = [str(cause) for cause, _ in nx.find_cycle(graph)]
        raise InputError(
            f"The graph has a cycle: {' → '.join([*loop, loop[0]])}. Remove or reverse one of these arrows, "
            "or split a node into an earlier and a later one."
        )
    return graph


def _is_name(value: object) -> bool:
    return value is not None and isinstance(value, Hashable)
