"""Whether one set of confounders meets the back-door criterion for every actionable column, in sentences."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import chain, islice

from causal_core.errors import InputError
from causal_core.graphs.backdoor import BackDoor
from causal_core.graphs.dag import MAX_NODES, MOST_NAMED, name_list
from causal_core.graphs.faults import faults
from causal_core.graphs.matching import Graph, MatchedGraph, match_graph
from causal_core.graphs.paths import with_ancestors
from causal_core.wording import listing

MAX_REASONS = 20


@dataclass(frozen=True)
class AdjustmentCheck:
    """Whether the confounders are a valid set, if the graph is right."""

    valid: bool
    summary: str
    reasons: tuple[str, ...]  # what is wrong; empty when valid
    invalid_for: tuple[Hashable, ...]  # the actionable columns at fault
    suggestion: tuple[Hashable, ...] | None  # () means "adjust for nothing"; None, that no set will do
    suggestion_reason: str
    notes: tuple[str, ...]  # actionable columns that, by the graph, cannot affect the target
    unmeasured: tuple[Hashable, ...]  # the nodes that were taken as unmeasured; `summary` names them too
    left_out: tuple[Hashable, ...]  # the columns with a role that the graph lacks


def check_adjustment(
    edges: Graph,
    *,
    actionable: Iterable[Hashable],
    target: Hashable,
    confounders: Iterable[Hashable] = (),
    observed: Iterable[Hashable] | None = None,
) -> AdjustmentCheck:
    """Check the back-door criterion for every actionable column, and suggest one set that meets it for all.

    `edges` is pairs or text. `observed` lists the table's columns; any other node is unmeasured and is never
    suggested. A column that the graph leaves out could be anything, a mediator too, so it makes the verdict invalid.
    """
    actions, adjusted = name_list(actionable), name_list(confounders)
    columns = None if observed is None else name_list(observed)
    roles = [target, *actions, *adjusted]
    matched = match_graph(edges, columns)
    _check_roles(actions, roles, matched, columns or [])

    graph = matched.dag
    absent = [name for name in roles if name not in graph]
    doors = [BackDoor(graph, action, target) for action in actions if action in graph and target in graph]
    present = [name for name in adjusted if name in graph]
    failing = [door for door in doors if not door.is_closed_by(present)]
    invalid_for = actions if absent else [door.lever for door in failing]

    reasons = chain(
        [f"The graph leaves out {listing(absent, most=MOST_NAMED)}. Add arrows to say how each is linked."]
        if absent
        else [],
        *(faults(door, present, actions, matched.measured, most=MAX_REASONS + 1) for door in failing),
    )
    suggestion: tuple[Hashable, ...] | None
    if not invalid_for:
        suggestion, why = tuple(adjusted), "The present choice needs no change."
    elif absent:  # dropping a confounder only because it is not drawn yet would pass a crude effect as valid
        suggestion, why = None, "No set can be suggested until every column with a role is in the graph."
    else:
        suggestion, why = _suggest(doors, present, matched.measured)
    unmeasured = f" It takes {listing(matched.unmeasured, most=MAX_NODES)} as unmeasured." if matched.unmeasured else ""
    return AdjustmentCheck(
        valid=not invalid_for,
        summary=_summary(adjusted, actions, target, invalid_for, absent) + unmeasured,
        reasons=_bounded(reasons),
        invalid_for=tuple(invalid_for),
        suggestion=suggestion,
        suggestion_reason=why,
        notes=_without_effect(doors, target),
        unmeasured=matched.unmeasured,
        left_out=tuple(absent),
    )


def _suggest(
    doors: list[BackDoor], adjusted: list[Hashable], measured: frozenset[Hashable]
) -> tuple[tuple[Hashable, ...] | None, str]:
    ends = {doors[0].target, *(door.lever for door in doors)}
    allowed = measured.difference(ends, *(door.descendants for door in doors))
    # Keeping the user's choices among the ancestors never rules a valid set out; keeping others can.
    chosen = with_ancestors(doors[0].graph, ends | doors[0].selection).intersection(allowed, adjusted)
    while True:  # what one column needs can open a collider for another, so go round until nothing is added
        size = len(chosen)
        for door in doors:
            closing = door.closing_set(chosen, allowed)
            if closing is None:
                return None, _why_no_set(doors, adjusted, measured)
            chosen = closing
        if len(chosen) == size:
            names = tuple(sorted(chosen, key=str))
            return names, f"Adjusting for {_set_text(names)} leaves no back-door path open."


def _why_no_set(doors: list[BackDoor], adjusted: list[Hashable], measured: frozenset[Hashable]) -> str:
    own_sets = []
    for door in doors:
        lever, target = door.lever, door.target
        if door.graph.has_edge(target, lever):
            return f"No set is valid for {lever}, because {target} causes it. Check that arrow, or swap their roles."
        if door.distorting:
            return f"No set makes up for how the rows were selected. The effect of {lever} takes unselected rows."
        if (own := door.nearest_set(adjusted, measured)) is None:
            return (
                f"No set of measured columns blocks every back-door path from {lever} to {target}. "
                "That takes a column for one of the unmeasured nodes."
            )
        if own != set(adjusted):
            own_sets.append(f"{lever} for {_set_text(sorted(own, key=str))}")
    return f"No one set suits all the actionable columns, but each can have its own: adjust {'; '.join(own_sets)}."


def _check_roles(
    actions: list[Hashable], roles: list[Hashable], matched: MatchedGraph, columns: list[Hashable]
) -> None:
    if not actions:
        raise InputError("actionable is empty. Name at least one column whose effect you want to know.")
    matched.require_measured(roles)
    for name in roles:
        if roles.count(name) > 1:
            raise InputError(f"{name!r} has two roles. Make it the target, actionable or a confounder, but only one.")
        if name not in matched.dag and name not in columns:
            raise InputError(f"The graph has no node {name!r}. Check the spelling, or add an arrow to or from it.")


def _summary(
    adjusted: list[Hashable],
    actions: list[Hashable],
    target: Hashable,
    invalid_for: list[Hashable],
    absent: list[Hashable],
) -> str:
    if absent:
        return f"This graph cannot justify the adjustment, because it leaves out {listing(absent, most=MOST_NAMED)}."
    return (
        f"If the causal graph is right, adjusting for {_set_text(adjusted)} is "
        f"{'not valid' if invalid_for else 'valid'} for the effect of {_set_text(invalid_for or actions)} on {target}."
    )


def _without_effect(doors: list[BackDoor], target: Hashable) -> tuple[str, ...]:
    if not (idle := [door.lever for door in doors if target not in door.descendants]):
        return ()
    have = "they have" if len(idle) > 1 else "it has"
    return (
        f"No chain of arrows leads from {_set_text(idle)} to {target}, so by this graph {have} no effect on {target}.",
    )


def _set_text(names: Iterable[Hashable]) -> str:
    return listing(names, most=MOST_NAMED) or "nothing"


def _bounded(reasons: Iterable[str]) -> tuple[str, ...]:
    first = tuple(islice(reasons, MAX_REASONS + 1))
    if len(first) <= MAX_REASONS:
        return first
    return (*first[:MAX_REASONS], "There are more faults than these. Mend some, and check again.")
