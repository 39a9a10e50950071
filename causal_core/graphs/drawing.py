"""Graphviz source for a causal graph."""

import textwrap
import unicodedata
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from causal_core.graphs.dag import Edge, edge_list, measured_nodes, name_list, selection_nodes

MOST_CAPTIONED = 8  # nodes; captions make a larger graph too wide to read, so it has a key instead


@dataclass(frozen=True)
class _Role:
    caption: str
    shape: str
    style: str
    light_fill: str
    dark_fill: str


_TARGET = _Role("target", "doubleoctagon", "filled", "#fde3c0", "#6b4310")
_ACTIONABLE = _Role("actionable", "hexagon", "filled", "#cfe3fa", "#1c4573")
_CONFOUNDER = _Role("adjusted for", "box", "filled", "#d3efdf", "#1b5239")
_UNMEASURED = _Role("unmeasured", "ellipse", "dashed", "transparent", "transparent")
_SELECTION = _Role("", "note", "solid", "transparent", "transparent")
_OTHER = _Role("", "ellipse", "solid", "transparent", "transparent")
_LOOKS = {_TARGET: "Double outline", _ACTIONABLE: "Hexagon", _CONFOUNDER: "Box", _UNMEASURED: "Dashed outline"}


def to_dot(
    edges: Iterable[Edge],
    *,
    actionable: Iterable[Hashable] = (),
    target: Hashable | None = None,
    confounders: Iterable[Hashable] = (),
    observed: Iterable[Hashable] | None = None,
    undirected: Iterable[Edge] = (),
    dark: bool = False,
) -> str:
    """DOT source in which shape, caption and colour each show a node's role. Cycles are drawn, not refused."""
    arrows, lines = sorted(edge_list(edges), key=str), sorted(edge_list(undirected), key=str)
    roles = dict.fromkeys(name_list(confounders), _CONFOUNDER) | dict.fromkeys(name_list(actionable), _ACTIONABLE)
    if target is not None:
        roles[target] = _TARGET
    nodes = name_list([*(node for edge in arrows + lines for node in edge), *roles])
    measured = measured_nodes(nodes, observed)
    roles |= dict.fromkeys(selection_nodes(arrows), _SELECTION)
    # Names appear only in labels, so none can be read as a keyword, a port or a link.
    ids = {node: f"n{number}" for number, node in enumerate(nodes)}
    ink, stroke = ("#fafafa", "#b4bac4") if dark else ("#1f2430", "#565d6b")
    font = f'fontname="Helvetica", fontsize=14, fontcolor="{ink}"'

    statements = [
        f'graph [bgcolor="transparent", rankdir={_direction(arrows + lines)}, ranksep=0.35, nodesep=0.2, tooltip=" "]',
        f'node [{font}, margin="0.08,0.04", color="{stroke}", tooltip=" "]',
        f'edge [color="{stroke}", tooltip=" "]',
    ]
    role_of = {node: roles.get(node, _OTHER if node in measured else _UNMEASURED) for node in nodes}
    if len(nodes) > MOST_CAPTIONED:
        key = r"\n".join(f"{look}: {role.caption}" for role, look in _LOOKS.items() if role in role_of.values())
        statements.append(f'graph [label="{key}", {font}]')
    for node, role in role_of.items():
        label = _label(str(node)) + (rf"\n({role.caption})" if role.caption and len(nodes) <= MOST_CAPTIONED else "")
        fill = role.dark_fill if dark else role.light_fill
        statements.append(f'{ids[node]} [label="{label}", shape={role.shape}, style={role.style}, fillcolor="{fill}"]')
    statements += [f"{ids[cause]} -> {ids[effect]}" for cause, effect in arrows]
    statements += [f"{ids[one]} -> {ids[other]} [dir=none, style=dashed]" for one, other in lines]
    return "digraph {\n" + "".join(f"  {statement};\n" for statement in statements) + "}"


def _direction(edges: list[Edge]) -> str:
    """A page shrinks a drawing that is too wide for it, so long chains run down the page and not across."""
    import networkx as nx

    graph = nx.DiGraph(edges)
    layers = [len(layer) for layer in nx.topological_generations(nx.condensation(graph))]
    depth = len(layers) + len(graph) - sum(layers)  # a cycle is drawn as a chain
    return "TB" if depth > max([3, *layers]) else "LR"


def _label(name: str) -> str:
    """A name as wrapped lines that Graphviz shows literally. It would expand `\\N` and `&lt;` if left alone."""
    shown = "".join(" " if unicodedata.category(letter) in ("Cc", "Cs", "Cn") else letter for letter in name)
    lines = textwrap.wrap(shown, width=24, max_lines=5, placeholder="…")
    return r"\n".join(line.replace("\\", "\\\\").replace('"', r"\"").replace("&", "&amp;") for line in lines)
