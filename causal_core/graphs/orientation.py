"""From a skeleton to arrows. Each round's arrows are added all at once, so no order of the nodes matters."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from itertools import combinations

from causal_core.graphs.dag import Edge

Neighbours = Mapping[Hashable, set[Hashable]]
Triple = tuple[Hashable, Hashable, Hashable]  # two nodes with no edge between them, and in the middle a neighbour


def orient(neighbours: Neighbours, colliders: Iterable[Triple], non_colliders: Iterable[Triple]) -> set[Edge]:
    """The colliders' arrows and all that follow by Meek's rules. Arrows that conflict or close a cycle are left out."""
    through = {triple for a, middle, b in non_colliders for triple in ((a, middle, b), (b, middle, a))}
    arrows: set[Edge] = set()
    open_ends = {(a, b) for a in neighbours for b in neighbours[a]}
    proposed = {(end, middle) for a, middle, b in colliders for end in (a, b)}
    while proposed:
        open_ends -= proposed | {(b, a) for a, b in proposed}
        unopposed = {(a, b) for a, b in proposed if (b, a) not in proposed}
        arrows |= unopposed - _on_cycles(arrows | unopposed)
        proposed = {(a, b) for a, b in open_ends if _is_forced(a, b, neighbours, arrows, open_ends, through)}
    return arrows


def extend_to_dag(
    directed: Collection[Edge], undirected: Collection[Edge], order: Mapping[Hashable, int]
) -> list[Edge]:
    """Give every undirected edge a direction, with no cycle, and with no new collider where that is possible.

    This is Dor and Tarsi's method: take away a node that can come last, and point its undirected edges at it.
    """
    edges = [*directed, *undirected]
    linked = {*edges, *((b, a) for a, b in edges)}
    remaining = sorted({node for edge in edges for node in edge}, key=str, reverse=True)
    arrows = set(directed)

    def new_colliders(node: Hashable) -> int:
        parents = [other for other in remaining if (other, node) in linked]
        return sum(
            (a, b) not in linked and not ((a, node) in directed and (b, node) in directed)
            for a, b in combinations(parents, 2)
        )

    while remaining:
        sinks = [node for node in remaining if not any((node, other) in directed for other in remaining)]
        last = min(sinks, key=lambda node: (-order.get(node, 0), new_colliders(node)))
        remaining.remove(last)
        arrows |= {(other, last) for other in remaining if (other, last) in linked}
    return sorted(arrows, key=str)


def _is_forced(
    a: Hashable, b: Hashable, neighbours: Neighbours, arrows: set[Edge], open_ends: set[Edge], through: set[Triple]
) -> bool:
    """Whether b → a would make a collider that the data rule out, or a cycle."""
    if any((c, a) in arrows and (c, a, b) in through for c in neighbours[a]):
        return True
    parents = [c for c in neighbours[a] if (c, b) in arrows]
    if any((a, c) in arrows for c in parents):
        return True
    return any((c, a, d) in through for c, d in combinations([c for c in parents if (a, c) in open_ends], 2))


def _on_cycles(arrows: set[Edge]) -> set[Edge]:
    import networkx as nx

    components = nx.strongly_connected_components(nx.DiGraph(list(arrows)))
    component = {node: number for number, nodes in enumerate(components) for node in nodes}
    return {(a, b) for a, b in arrows if component[a] == component[b]}
