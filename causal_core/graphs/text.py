"""Read a graph from text, write one as text, and change the arrows of a text while the rest of it stays."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass

from causal_core.graphs.dag import Edge, edge_list
from causal_core.graphs.parser import parse

_PLAIN_IN_LINES = re.compile(r"[\w.()%]+(?:[ -][\w.()%]+)*")
_PLAIN_IN_BRACES = re.compile(r"(?!subgraph$)\w+", re.IGNORECASE)


@dataclass(frozen=True)
class StatedGraph:
    """The arrows of a text, and the nodes that it marks."""

    edges: tuple[Edge, ...]
    exposure: tuple[str, ...] = ()
    outcome: tuple[str, ...] = ()
    adjusted: tuple[str, ...] = ()
    latent: tuple[str, ...] = ()


def parse_graph(text: str) -> list[Edge]:
    """The (cause, effect) pairs of `A -> B` lines, DAGitty text or DOT.

    `A <-> B` adds a hidden cause of both, and `S [selected]` an arrow from S to the node "selection on S".
    """
    return list(read_graph(text).edges)


def read_graph(text: str) -> StatedGraph:
    """Like `parse_graph`, but keeps the marks [exposure], [outcome], [adjusted] and [latent] too."""
    statements = parse(text).statements
    marks = dict.fromkeys(mark for statement in statements for mark in statement.marks)
    marked = {kind: tuple(name for name, mark in marks if mark == kind) for kind in {mark for _, mark in marks}}
    return StatedGraph(tuple(edge_list(edge for statement in statements for edge in statement.edges)), **marked)


def graph_text(edges: Iterable[Edge]) -> str:
    """One `cause -> effect` line an edge, which `parse_graph` reads back whatever the names hold."""
    return "\n".join(_arrow(edge, _PLAIN_IN_LINES) for edge in edge_list(edges))


def add_arrows(text: str, arrows: Iterable[Edge]) -> str:
    """The text with those of `arrows` that it lacks written at its end."""
    parsed, present = parse(text), set(parse_graph(text))
    new = [arrow for arrow in _spelt(arrows) if arrow not in present]
    if not new:
        return text
    if parsed.closing_brace is None:
        return f"{text.rstrip()}\n{graph_text(new)}".lstrip("\n")
    lines = [_arrow(arrow, _PLAIN_IN_BRACES) for arrow in new]
    return "\n".join([text[: parsed.closing_brace].rstrip(), *lines, text[parsed.closing_brace :]])


def remove_arrows(text: str, arrows: Iterable[Edge]) -> str:
    """The text without `arrows`. Only the statements that held one are written anew."""
    parsed, unwanted = parse(text), set(_spelt(arrows))
    plain = _PLAIN_IN_LINES if parsed.closing_brace is None else _PLAIN_IN_BRACES
    for statement in reversed(parsed.statements):
        if unwanted.isdisjoint(statement.edges):
            continue
        lines = [
            *(comment.text + "\n" for comment in parsed.comments if statement.start <= comment.start < statement.end),
            *(f"{_name(name, plain)} [{mark}]; " for name, mark in statement.marks),
            *(f"{_arrow(edge, plain)}; " for edge in statement.edges if edge not in unwanted),
        ]
        before, kept, after = text[: statement.start], "".join(lines).removesuffix("; "), text[statement.end :]
        if not kept:
            after = after.lstrip(" \t;,")
            if before.rstrip(" \t")[-1:] in ("", "\n"):  # leave no empty line
                before, after = (before.rstrip(" \t"), after[1:]) if after[:1] == "\n" else (before, after)
        text = before + kept + after
    return text


def _spelt(arrows: Iterable[Edge]) -> list[Edge]:
    return [(str(cause), str(effect)) for cause, effect in edge_list(arrows)]


def _arrow(edge: Edge, plain: re.Pattern[str]) -> str:
    return " -> ".join(_name(str(end), plain) for end in edge)


def _name(name: str, plain: re.Pattern[str]) -> str:
    return name if plain.fullmatch(name) else json.dumps(name, ensure_ascii=False)
