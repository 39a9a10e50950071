"""Pearl's back-door criterion for one lever, in a sample that may be selected.

A set is valid when none of it is a descendant of the lever, and it blocks every path to the target that starts with
an arrow into the lever. Selection acts as an adjustment that nobody can undo: it must not follow from the target or
a mediator, and the paths that it opens must be blocked too.
"""

from collections.abc import Collection, Hashable, Iterable
from typing import TYPE_CHECKING

from causal_core.graphs.dag import selection_nodes
from causal_core.graphs.paths import Path, colliders, open_paths, with_ancestors, with_descendants

if TYPE_CHECKING:
    import networkx as nx

_PATHS_AT_ONCE = 1_000


class BackDoor:
    def __init__(self, graph: nx.DiGraph, lever: Hashable, target: Hashable) -> None:
        self.graph, self.lever, self.target = graph, lever, target
        self.descendants = with_descendants(graph, [lever]) - {lever}
        self.selection = selection_nodes(graph.edges)
        causal = self.descendants & with_ancestors(graph, [target])
        self.distorting = self.selection & with_descendants(graph, causal)  # selection that no set makes up for
        # Every path that is left from the lever to the target must be blocked. Of the arrows that leave the lever,
        # only one towards selection can start such a path.
        kept = with_ancestors(graph, self.selection) - causal
        self.cut = graph.copy()
        self.cut.remove_edges_from((lever, child) for child in graph.successors(lever) if child not in kept)

    def is_closed_by(self, adjusted: Collection[Hashable]) -> bool:
        import networkx as nx

        if self.distorting or not self.descendants.isdisjoint(adjusted):
            return False
        return nx.is_d_separator(self.cut, {self.lever}, {self.target}, self.selection.union(adjusted))

    def closing_set(self, included: Iterable[Hashable], allowed: Iterable[Hashable]) -> set[Hashable] | None:
        """A valid set of `allowed` nodes that adds no more to `included` than it must."""
        import networkx as nx

        if self.distorting:
            return None
        usable = set(allowed) - self.descendants - {self.lever, self.target}
        found = nx.find_minimal_d_separator(
            self.cut,
            {self.lever},
            {self.target},
            included=self.selection.union(included),
            restricted=self.selection | usable,
        )
        return None if found is None else found - self.selection

    def nearest_set(self, wanted: Collection[Hashable], measured: Iterable[Hashable]) -> set[Hashable] | None:
        """A valid set that keeps what it can of `wanted`, if any set is valid."""
        harmless = [node for node in wanted if node not in self.descendants]
        if self.is_closed_by(harmless):
            return set(harmless)
        # Keeping choices among these ancestors never rules a valid set out; keeping others can.
        ancestors = with_ancestors(self.graph, [self.lever, self.target, *self.selection])
        chosen = self.closing_set(ancestors.intersection(harmless), measured)
        if chosen is not None:
            for node in harmless:
                if node not in chosen and self.is_closed_by(chosen | {node}):
                    chosen.add(node)
        return chosen

    def open_paths(self, adjusted: Iterable[Hashable], *, most: int, opening: Iterable[Hashable] = ()) -> list[Path]:
        given = self.selection.union(adjusted)
        return open_paths(self.cut, self.lever, self.target, given, most=most, opening=opening)

    def safe_to_hold(self, others: Iterable[Hashable], adjusted: Collection[Hashable]) -> set[Hashable]:
        """Those of `others` that can join `adjusted`, in any combination, without opening a path."""
        held = set(others) - self.descendants
        already_open = with_ancestors(self.cut, self.selection.union(adjusted))
        while held:
            paths = self.open_paths(adjusted, most=_PATHS_AT_ONCE, opening=held)
            opened = {node for path in paths for node in colliders(self.cut, path)} - already_open
            if not opened:
                break
            held -= with_descendants(self.cut, opened)
        return held
