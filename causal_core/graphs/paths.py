"""Open paths, by Pearl's d-separation.

A path is open, given a set of adjusted nodes, when dependence can pass each node on it. It passes a collider
(→ C ←) only if the collider or one of its descendants is adjusted for, and any other node only if that is not.
"""

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from itertools import islice, pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import networkx as nx

_MAX_STEPS = 20_000

Path = tuple[Hashable, ...]
_Step = tuple[Hashable, bool]  # a node, and whether the edge that led here points into it


def with_descendants(graph: nx.DiGraph, nodes: Iterable[Hashable]) -> set[Hashable]:
    import networkx as nx

    return {node for layer in nx.bfs_layers(graph, list(nodes)) for node in layer}


def with_ancestors(graph: nx.DiGraph, nodes: Iterable[Hashable]) -> set[Hashable]:
    return with_descendants(graph.reverse(copy=False), nodes)


def open_paths(
    graph: nx.DiGraph,
    start: Hashable,
    end: Hashable,
    adjusted: Collection[Hashable],
    *,
    most: int,
    opening: Iterable[Hashable] = (),
) -> list[Path]:
    """Up to `most` open paths, shortest first. Empty only if there is none.

    Nodes in `opening` open colliders as if they were adjusted for, but block nothing.

    A dense graph has astronomically many paths, so the search is cut short. It always tries the step nearest to
    `end` first, and the shortest open walk repeats no node, so the first path needs no backtracking.
    """
    import networkx as nx

    moves = _moves(graph, start, end, adjusted, with_ancestors(graph, {*adjusted, *opening}))
    distance = nx.multi_source_dijkstra_path_length(moves.reverse(copy=False), {(end, True), (end, False)})
    onward = {step: sorted((to for to in moves[step] if to in distance), key=distance.get) for step in moves}

    def extend(path: Path, step: _Step) -> Iterator[Path]:
        yield path
        for following in onward[step]:
            if following[0] not in path:
                yield from extend((*path, following[0]), following)

    tried = islice(extend((start,), (start, False)), _MAX_STEPS)
    return sorted((path for path in tried if path[-1] == end), key=len)[:most]


def colliders(graph: nx.DiGraph, path: Path) -> list[Hashable]:
    triples = zip(path, path[1:], path[2:], strict=False)
    return [node for before, node, after in triples if graph.has_edge(before, node) and graph.has_edge(after, node)]


def path_text(graph: nx.DiGraph, path: Sequence[Hashable]) -> str:
    """`X ← Z → Y`."""
    return str(path[0]) + "".join(f" {'→' if graph.has_edge(a, b) else '←'} {b}" for a, b in pairwise(path))


def _moves(
    graph: nx.DiGraph, start: Hashable, end: Hashable, adjusted: Collection[Hashable], open_colliders: set[Hashable]
) -> nx.DiGraph:
    """Which step may follow which on an open path."""
    import networkx as nx

    moves = nx.DiGraph()
    moves.add_nodes_from([(start, False), (end, True), (end, False)])
    for node in (node for node in graph if node != end):
        up = [(parent, False) for parent in graph.predecessors(node) if parent != start]
        down = [(child, True) for child in graph.successors(node) if child != start]
        if node not in adjusted:
            moves.add_edges_from(((node, False), step) for step in up + down)
            moves.add_edges_from(((node, True), step) for step in down)
        if node in open_colliders:
            moves.add_edges_from(((node, True), step) for step in up)
    return moves
