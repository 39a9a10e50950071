"""Graphviz source for a causal graph."""

import textwrap
import unicodedata
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from causal_core.graphs.dag import Edge, edge_list, measured_nodes, name_list, selection_nodes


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

    statements = [
        'graph [bgcolor="transparent", rankdir=LR, tooltip=" "]',
        f'node [fontname="Helvetica", fontsize=12, fontcolor="{ink}", color="{stroke}", tooltip=" "]',
        f'edge [color="{stroke}", tooltip=" "]',
    ]
    for node in nodes:
        role = roles.get(node, _OTHER if node in measured else _UNMEASURED)
        label = _label(str(node)) + (rf"\n({role.caption})" if role.caption else "")
        fill = role.dark_fill if dark else role.light_fill
        statements.append(f'{ids[node]} [label="{label}", shape={role.shape}, style={role.style}, fillcolor="{fill}"]')
    statements += [f"{ids[cause]} -> {ids[effect]}" for cause, effect in arrows]
    statements += [f"{ids[one]} -> {ids[other]} [dir=none, style=dashed]" for one, other in lines]
    return "digraph {\n" + "".join(f"  {statement};\n" for statement in statements) + "}"


def _label(name: str) -> str:
    """A name as wrapped lines that Graphviz shows literally. It would expand `\\N` and `&lt;` if left alone."""
    shown = "".join(" " if unicodedata.category(letter) in ("Cc", "Cs", "Cn") else letter for letter in name)
    lines = textwrap.wrap(shown, width=24, max_lines=5, placeholder="…")
    return r"\n".join(line.replace("\\", "\\\\").replace('"', r"\"").replace("&", "&amp;") for line in lines)
