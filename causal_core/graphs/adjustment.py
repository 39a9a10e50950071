"""Pearl's back-door criterion, explained in sentences.

The confounders are valid for an actionable column X when none of them is a descendant of X, and they block every
path from X to the target that starts with an arrow into X. A rule is adjusted for the confounders only, so the
other actionable columns block nothing.
"""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, permutations
from typing import TYPE_CHECKING

from causal_core.errors import InputError
from causal_core.graphs.dag import Edge, build_dag, in_words, measured_nodes, name_list
from causal_core.graphs.paths import Path, colliders, open_paths, path_text, with_ancestors, with_descendants

if TYPE_CHECKING:
    import networkx as nx

MAX_REASONS = 20


@dataclass(frozen=True)
class Adjustment:
    """Whether the confounders are a valid set, if the graph is right."""

    valid: bool
    summary: str
    reasons: tuple[str, ...]  # what is wrong; empty when valid
    invalid_for: tuple[Hashable, ...]  # the actionable columns at fault
    suggestion: tuple[Hashable, ...] | None  # () means "adjust for nothing"; None, that no set will do
    suggestion_reason: str
    notes: tuple[str, ...]  # actionable columns that, by the graph, cannot affect the target


def check_adjustment(
    edges: Iterable[Edge],
    *,
    actionable: Iterable[Hashable],
    target: Hashable,
    confounders: Iterable[Hashable] = (),
    observed: Iterable[Hashable] | None = None,
) -> Adjustment:
    """Check the back-door criterion for every actionable column, and suggest one set that meets it for all.

    `observed` lists the table's columns; any other node is unmeasured and is never suggested. A column that the
    graph leaves out could be anything, a mediator too, so it makes the verdict invalid.
    """
    graph = build_dag(edges)
    actions, adjusted = name_list(actionable), name_list(confounders)
    columns = None if observed is None else name_list(observed)
    measured = measured_nodes(graph, columns)
    _check_roles(actions, target, adjusted, graph, known=measured.union(columns or ()))

    absent = [name for name in [target, *actions, *adjusted] if name not in graph]
    doors = [_BackDoor(graph, action, target) for action in actions if action in graph and target in graph]
    present = [name for name in adjusted if name in graph]
    failing = [door for door in doors if not door.is_closed_by(present)]
    invalid_for = actions if absent else [door.action for door in failing]

    reasons = chain(
        [f"The graph leaves out {in_words(absent)}. Add arrows to say how each is linked."] if absent else [],
        *(door.faults(present, actions, measured) for door in failing),
    )
    suggestion: tuple[Hashable, ...] | None
    if not invalid_for:
        suggestion, why = tuple(adjusted), "The present choice needs no change."
    elif absent:  # dropping a confounder only because it is not drawn yet would pass a crude effect as valid
        suggestion, why = None, "No set can be suggested until every column with a role is in the graph."
    else:
        suggestion, why = _suggest(graph, doors, present, measured)
    return Adjustment(
        valid=not invalid_for,
        summary=_summary(adjusted, actions, target, invalid_for, absent),
        reasons=_bounded(reasons),
        invalid_for=tuple(invalid_for),
        suggestion=suggestion,
        suggestion_reason=why,
        notes=tuple(
            f"No chain of arrows leads from {door.action} to {target}, so by this graph it has no effect on {target}."
            for door in doors
            if target not in door.descendants
        ),
    )


class _BackDoor:
    """The criterion for one actionable column."""

    def __init__(self, graph: "nx.DiGraph", action: Hashable, target: Hashable) -> None:
        import networkx as nx

        self.graph, self.action, self.target = graph, action, target
        self.descendants = nx.descendants(graph, action)
        # Without the arrows that leave the column, every remaining path from it is a back-door path.
        self.cut = graph.copy()
        self.cut.remove_edges_from(graph.out_edges(action))

    def is_closed_by(self, adjusted: list[Hashable]) -> bool:
        import networkx as nx

        return self.descendants.isdisjoint(adjusted) and nx.is_d_separator(
            self.cut, {self.action}, {self.target}, set(adjusted)
        )

    def closing_set(self, included: set[Hashable], allowed: set[Hashable]) -> set[Hashable] | None:
        import networkx as nx

        return nx.find_minimal_d_separator(
            self.cut, {self.action}, {self.target}, included=included, restricted=allowed
        )

    def faults(self, adjusted: list[Hashable], actions: list[Hashable], measured: set[Hashable]) -> Iterator[str]:
        for name in adjusted:
            if name in self.descendants:
                yield f"{name} is {self._kind_of_descendant(name)}. Do not adjust for it."
        for path in open_paths(self.cut, self.action, self.target, set(adjusted), most=MAX_REASONS + 1):
            causes = [self._opened(collider, adjusted) for collider in colliders(self.graph, path)]
            if not causes:
                causes = [self._way_to_block(path, actions, measured)]
            yield " ".join([f"The back-door path {path_text(self.graph, path)} is open.", *causes])

    def _kind_of_descendant(self, name: Hashable) -> str:
        import networkx as nx

        graph, action, target = self.graph, self.action, self.target
        mediators = self.descendants & nx.ancestors(graph, target)
        if name in mediators:
            path = nx.shortest_path(graph, action, name) + nx.shortest_path(graph, name, target)[1:]
            return f"a mediator ({path_text(graph, path)}): adjusting for it hides that part of the effect of {action}"

        target_side = with_descendants(self.cut, with_ancestors(self.cut, [target])) - {action}
        for node in nx.single_source_shortest_path_length(graph.reverse(copy=False), name):  # nearest first
            if node not in self.descendants:
                continue
            if node == target or node in mediators:
                kind = "the target" if node == target else "the mediator"
                return f"a descendant of {kind} {node}: adjusting for it distorts the effect of {action}"
            for one, other in permutations(graph.predecessors(node), 2):
                if (one == action or one in self.descendants) and other in target_side:
                    kind = "a collider" if node == name else f"a descendant of the collider {node}"
                    return (
                        f"{kind} ({one} → {node} ← {other}): "
                        f"adjusting for it can invent a link between {action} and {target}"
                    )
        return f"a descendant of {action} ({path_text(graph, nx.shortest_path(graph, action, name))}), not a confounder"

    def _opened(self, collider: Hashable, adjusted: list[Hashable]) -> str:
        import networkx as nx

        if collider in adjusted:
            return f"Adjusting for the collider {collider} opens it."
        descendants = nx.descendants(self.cut, collider)
        openers = in_words(name for name in adjusted if name in descendants)
        return f"Adjusting for a descendant of the collider {collider} ({openers}) opens it."

    def _way_to_block(self, path: Path, actions: list[Hashable], measured: set[Hashable]) -> str:
        between = path[1:-1]
        if not between:
            return f"The target {self.target} is a cause of {self.action}, and no adjustment can undo that."
        if usable := [node for node in between if node in measured and node not in actions]:
            return f"Adjusting for {'one of ' if len(usable) > 1 else ''}{in_words(usable)} would block it."
        if others := [node for node in between if node in actions]:
            return (
                f"It runs through the actionable column {others[0]}, which rules on {self.action} are not adjusted "
                f"for. Study {self.action} separately, with {others[0]} as a confounder."
            )
        return f"Nothing on it is measured ({in_words(between)}), so no column can block it."


def _suggest(
    graph: "nx.DiGraph", doors: list[_BackDoor], adjusted: list[Hashable], measured: set[Hashable]
) -> tuple[tuple[Hashable, ...] | None, str]:
    ends = {doors[0].target, *(door.action for door in doors)}
    allowed = measured.difference(ends, *(door.descendants for door in doors))
    # Keeping the user's choices among the ancestors never rules a valid set out; keeping others can.
    chosen = allowed & with_ancestors(graph, ends) & set(adjusted)
    while True:  # what one column needs can open a collider for another, so go round until nothing is added
        size = len(chosen)
        for door in doors:
            closing = door.closing_set(chosen, allowed)
            if closing is None:
                return None, _why_no_set(door, measured)
            chosen = closing
        if len(chosen) == size:
            names = tuple(sorted(chosen, key=str))
            return names, f"Adjusting for {in_words(names) or 'nothing'} leaves no back-door path open."


def _why_no_set(door: _BackDoor, measured: set[Hashable]) -> str:
    action, target = door.action, door.target
    if door.graph.has_edge(target, action):
        return f"No set is valid, because {target} causes {action}. Check that arrow, or swap their roles."
    alone = door.closing_set(set(), measured - door.descendants - {action, target})
    if alone is None:
        return (
            f"No set of measured columns blocks every back-door path from {action} to {target}. "
            "That takes a column for one of the unmeasured nodes."
        )
    return (
        f"No one set suits all the actionable columns. Study {action} separately, "
        f"adjusting for {in_words(sorted(alone, key=str)) or 'nothing'}."
    )


def _check_roles(
    actions: list[Hashable], target: Hashable, adjusted: list[Hashable], graph: "nx.DiGraph", known: set[Hashable]
) -> None:
    if not actions:
        raise InputError("actionable is empty. Name at least one column whose effect you want to know.")
    names = [target, *actions, *adjusted]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"{name!r} has two roles. Make it the target, actionable or a confounder, but only one.")
        if name in graph and name not in known:
            raise InputError(f"{name!r} is not measured, so it cannot have a role. Choose a column of the table.")
        if name not in known:
            raise InputError(f"The graph has no node {name!r}. Check the spelling, or add an arrow to or from it.")


def _summary(
    adjusted: list[Hashable],
    actions: list[Hashable],
    target: Hashable,
    invalid_for: list[Hashable],
    absent: list[Hashable],
) -> str:
    if absent:
        return f"This graph cannot justify the adjustment, because it leaves out {in_words(absent)}."
    return (
        f"If the causal graph is right, adjusting for {in_words(adjusted) or 'nothing'} is "
        f"{'not valid' if invalid_for else 'valid'} for the effect of {in_words(invalid_for or actions)} on {target}."
    )


def _bounded(reasons: Iterable[str]) -> tuple[str, ...]:
    first = tuple(islice(reasons, MAX_REASONS + 1))
    if len(first) <= MAX_REASONS:
        return first
    return (*first[:MAX_REASONS], "There are more faults than these. Mend some, and check again.")
