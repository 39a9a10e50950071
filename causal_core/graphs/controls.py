"""What a causal graph says to adjust each lever for, where one set need not serve them all."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from causal_core.graphs.backdoor import BackDoor
from causal_core.graphs.dag import name_list
from causal_core.graphs.matching import Graph, MatchedGraph, match_graph
from causal_core.graphs.paths import with_descendants


@dataclass(frozen=True)
class GraphControls:
    """What to hold fixed for one lever. Valid `confounders` stay valid with any of the `levers`, or none."""

    confounders: tuple[Hashable, ...]  # may hold columns with no role, and other levers
    levers: tuple[Hashable, ...]  # the other levers that may be held fixed too; none is among `confounders`
    valid: bool  # all of these are in the graph, and together they meet the back-door criterion
    unmeasured: tuple[Hashable, ...]  # the nodes that were taken as unmeasured
    confounded: bool = False  # by the graph, no set of columns is valid


def controls_for(
    graph: Graph,
    columns: Iterable[Hashable],
    target: Hashable,
    levers: Iterable[Hashable],
    confounders: Iterable[Hashable] = (),
) -> dict[Hashable, GraphControls]:
    """For each lever, the confounders if they are valid for it, or else the nearest valid set of columns.

    If no set is valid, it is the confounders without the lever's descendants. A confounder or lever that the graph
    leaves out stays, as it would with no graph, but then the graph cannot call the set valid.
    """
    names, levers, confounders = name_list(columns), name_list(levers), name_list(confounders)
    matched = match_graph(graph, names)
    matched.require_measured([target, *levers, *confounders])
    return {lever: _controls(matched, names, target, lever, levers, confounders) for lever in levers}


def descendants(graph: Graph, columns: Iterable[Hashable], node: Hashable) -> tuple[Hashable, ...]:
    """The columns that are consequences of `node`, in the table's order. None, if the graph leaves it out."""
    names = name_list(columns)
    consequences = _consequences(match_graph(graph, names), node)
    return tuple(name for name in names if name in consequences)


def _consequences(matched: MatchedGraph, node: Hashable) -> set[Hashable]:
    return with_descendants(matched.dag, [node]) - {node} if node in matched.dag else set()


def _controls(
    matched: MatchedGraph,
    columns: list[Hashable],
    target: Hashable,
    lever: Hashable,
    levers: list[Hashable],
    confounders: list[Hashable],
) -> GraphControls:
    dag = matched.dag
    adjusted = set(confounders) - _consequences(matched, lever)
    held = set(levers) - _consequences(matched, lever) - {lever}
    valid = confounded = False
    if lever in dag and target in dag:
        door = BackDoor(dag, lever, target)
        nearest = door.nearest_set([name for name in confounders if name in dag], matched.measured)
        if nearest is not None:
            adjusted = nearest | adjusted.difference(dag)
        held -= adjusted
        held = door.safe_to_hold(held.intersection(dag), adjusted.intersection(dag)) | held.difference(dag)
        confounded = nearest is None
        valid = not confounded and all(name in dag for name in adjusted | held)
    return GraphControls(
        confounders=tuple(name for name in name_list([*confounders, *columns]) if name in adjusted),
        levers=tuple(name for name in levers if name in held),
        valid=valid,
        unmeasured=matched.unmeasured,
        confounded=confounded,
    )
