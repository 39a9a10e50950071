"""Why a set of confounders fails the back-door criterion, a sentence for each fault."""

from collections.abc import Collection, Hashable, Iterator
from itertools import permutations

from causal_core.graphs.backdoor import BackDoor
from causal_core.graphs.paths import Path, colliders, path_text, with_ancestors, with_descendants
from causal_core.wording import listing


def faults(
    door: BackDoor, adjusted: list[Hashable], levers: list[Hashable], measured: Collection[Hashable], *, most: int
) -> Iterator[str]:
    """Open paths come last, and no more than `most` of them."""
    for name in _selected_on(door, door.distorting):
        kind, harm = _kind_of_descendant(door, name)
        yield f"The rows were selected on {name}, which is {kind}: that {harm}."
    for name in adjusted:
        if name in door.descendants:
            kind, harm = _kind_of_descendant(door, name)
            why = f": adjusting for it {harm}" if harm else ", not a confounder"
            yield f"{name} is {kind}{why}. Do not adjust for it."
    for path in door.open_paths(adjusted, most=most):
        opened = colliders(door.graph, path)
        causes = [_opened(door, collider, adjusted) for collider in opened]
        is_back_door = door.graph.has_edge(path[1], door.lever)
        if with_ancestors(door.cut, door.selection).issuperset(opened):  # dropping a confounder would not close it
            causes.append(_way_to_block(door, path, levers, measured))
        yield " ".join([f"The {'back-door ' * is_back_door}path {path_text(door.graph, path)} is open.", *causes])


def _selected_on(door: BackDoor, selection: Collection[Hashable]) -> list[Hashable]:
    return sorted((name for node in selection for name in door.graph.predecessors(node)), key=str)


def _kind_of_descendant(door: BackDoor, name: Hashable) -> tuple[str, str]:
    """What it is, and the harm of holding it fixed, if any is known."""
    import networkx as nx

    graph, lever, target = door.graph, door.lever, door.target
    mediators = door.descendants & nx.ancestors(graph, target)
    distorts = f"distorts the effect of {lever}"
    if name == target:
        return "the target", distorts
    if name in mediators:
        path = nx.shortest_path(graph, lever, name) + nx.shortest_path(graph, name, target)[1:]
        return f"a mediator ({path_text(graph, path)})", f"hides that part of the effect of {lever}"

    target_side = with_descendants(door.cut, with_ancestors(door.cut, [target]) - {lever}) - {lever}
    for node in nx.single_source_shortest_path_length(graph.reverse(copy=False), name):  # nearest first
        if node not in door.descendants:
            continue
        if node == target or node in mediators:
            return f"a descendant of the {'target' if node == target else 'mediator'} {node}", distorts
        for one, other in permutations(graph.predecessors(node), 2):
            if (one == lever or one in door.descendants) and other in target_side:
                kind = "a collider" if node == name else f"a descendant of the collider {node}"
                return f"{kind} ({one} → {node} ← {other})", f"can invent a link between {lever} and {target}"
    return f"a descendant of {lever} ({path_text(graph, nx.shortest_path(graph, lever, name))})", ""


def _opened(door: BackDoor, collider: Hashable, adjusted: list[Hashable]) -> str:
    below = with_descendants(door.cut, [collider])
    selected = _selected_on(door, door.selection & below)
    doing, openers = ("Selecting the rows on", selected) if selected else ("Adjusting for", adjusted)
    if collider in openers:
        return f"{doing} the collider {collider} opens it."
    names = listing(name for name in openers if name in below)
    return f"{doing} a descendant of the collider {collider} ({names}) opens it."


def _way_to_block(door: BackDoor, path: Path, levers: list[Hashable], measured: Collection[Hashable]) -> str:
    if len(path) == 2:
        return f"The target {door.target} is a cause of {door.lever}, and no adjustment can undo that."
    between = [node for node in path[1:-1] if node not in door.descendants and node not in colliders(door.graph, path)]
    if usable := [node for node in between if node in measured and node not in levers]:
        return f"Adjusting for {'one of ' if len(usable) > 1 else ''}{listing(usable)} would block it."
    if others := [node for node in between if node in levers]:
        return f"It runs through the actionable column {others[0]}, which is a confounder of {door.lever}."
    if between:
        return f"Nothing on it is measured ({listing(between)}), so no column can block it."
    return "No column can block it."
