"""Graphs as text: `A -> B` lines, and DAGitty's `dag { ... }`.

The two differ in what a space means. In lines it is part of a name; in DAGitty text it separates names.
"""

import json
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

from causal_core.errors import InputError
from causal_core.graphs.dag import MAX_EDGES, Edge, edge_list, hidden_cause

MAX_CHARACTERS = 500_000
_MAX_NESTING = 20

_ARROW = r"<->|↔|--?>|→|<--?|←"
_UNDIRECTED = r"--|@-[@>-]?|<-@"
_COMMON = rf"""
    (?P<skip>[^\S\n]+|(?:\#|//)[^\n]*) | (?P<end>[\n;]) | (?P<quoted>"(?:[^"\\\n]|\\.)*")
    | (?P<arrow>(?!<-@)(?:{_ARROW})) | (?P<undirected>{_UNDIRECTED})
"""
_NO_SYMBOL = rf"(?!{_ARROW}|{_UNDIRECTED}|//)"
_LINE_TOKEN = re.compile(_COMMON + rf"""| (?P<bare>(?:{_NO_SYMBOL}[^\n;,"\#<>{{}}\[\]])+) | (?P<mark>.)""", re.X)
_DAGITTY_TOKEN = re.compile(_COMMON + rf"""| (?P<bare>(?:{_NO_SYMBOL}[^\s;,"\#<>{{}}\[\]=])+) | (?P<mark>.)""", re.X)
_DAGITTY_START = re.compile(r"(?:\s|(?:\#|//)[^\n]*+)*+(?:strict\s+)?(dag|digraph|pdag|mag|pag)\b\s*+\w*+\s*+\{", re.I)
_ROLE_SPELLINGS = {
    "exposure": {"exposure", "e", "source"},
    "outcome": {"outcome", "o", "target"},
    "adjusted": {"adjusted", "a"},
    "latent": {"latent", "l", "unobserved", "u"},
}
_NEEDS_NO_QUOTES = re.compile(r"[\w.()%]+(?:[ -][\w.()%]+)*")


@dataclass(frozen=True)
class StatedGraph:
    """The arrows of a text, and the nodes that DAGitty attributes mark."""

    edges: tuple[Edge, ...]
    exposure: tuple[str, ...] = ()
    outcome: tuple[str, ...] = ()
    adjusted: tuple[str, ...] = ()
    latent: tuple[str, ...] = ()


def parse_graph(text: str) -> list[Edge]:
    """The (cause, effect) pairs of `A -> B` lines or DAGitty text. `A <-> B` adds a hidden cause of both."""
    return list(read_graph(text).edges)


def read_graph(text: str) -> StatedGraph:
    """Like `parse_graph`, but keeps the marks [exposure], [outcome], [adjusted] and [latent] too."""
    if not isinstance(text, str):
        raise InputError(f"The graph must be text, not {type(text).__name__}.")
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"The graph's text is over {MAX_CHARACTERS:,} characters long. Paste only the graph.")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if header := _DAGITTY_START.match(text):
        parser = _Parser(_tokens(text, _DAGITTY_TOKEN, start=header.end()))
        parser.dagitty()
    else:
        parser = _Parser(_tokens(text, _LINE_TOKEN, start=0))
        parser.lines()
    marked = {role: tuple(names) for role, names in parser.marked.items()}
    return StatedGraph(edges=tuple(edge_list(parser.edges)), **marked)


def graph_text(edges: Iterable[Edge], *, latent: Sequence[str] = ()) -> str:
    """One `cause -> effect` line an edge, which `parse_graph` reads back whatever the names hold.

    With `latent` nodes it is DAGitty text, which alone can mark them.
    """
    write = partial(json.dumps, ensure_ascii=False) if latent else _written
    lines = [f"{write(str(cause))} -> {write(str(effect))}" for cause, effect in edge_list(edges)]
    return "\n".join(["dag {", *lines, *(f"{write(name)} [latent]" for name in latent), "}"] if latent else lines)


def _written(name: str) -> str:
    return name if _NEEDS_NO_QUOTES.fullmatch(name) else json.dumps(name, ensure_ascii=False)


@dataclass(frozen=True)
class _Token:
    kind: str  # "name", "arrow", "end", "stop" (the end of the text), or the punctuation mark itself
    text: str
    line: int

    def error(self, problem: str) -> InputError:
        return InputError(f"Line {self.line}: {problem}")

    def unexpected(self, wanted: str) -> InputError:
        found = {"end": "the end of the line", "stop": "the end of the text"}.get(self.kind, repr(self.text[:40]))
        return self.error(
            f'expected {wanted}, but found {found}. Write arrows as A -> B, and put unusual names in "double quotes".'
        )


def _tokens(text: str, pattern: re.Pattern[str], *, start: int) -> Iterator[_Token]:
    line = 1 + text.count("\n", 0, start)
    for match in pattern.finditer(text, start):
        token = _Token(str(match.lastgroup), match.group(), line)
        match token.kind:
            case "bare":
                yield _Token("name", token.text.strip(), line)
            case "quoted":
                yield _Token("name", _unquoted(token), line)
            case "mark" if token.text == '"':
                raise token.error('a quoted name is never closed. End it with ".')
            case "mark":
                yield _Token(token.text, token.text, line)
            case "arrow" | "end":
                yield token
            case "undirected":
                raise token.error(f"the edge {token.text} has no known direction. Replace it with ->, <- or <->.")
        line += token.text == "\n"
    yield _Token("stop", "", line)


def _unquoted(token: _Token) -> str:
    try:
        return json.loads(token.text, strict=False)
    except ValueError:
        raise token.error(r"a quoted name holds a lone backslash. Write it as \\.") from None


class _Parser:
    """Recursive descent. Each method consumes the construct that it is named after."""

    def __init__(self, tokens: Iterable[_Token]) -> None:
        self.tokens = deque(tokens)
        self.edges: list[Edge] = []
        self.marked: dict[str, dict[str, None]] = {role: {} for role in _ROLE_SPELLINGS}

    def accept(self, *kinds: str) -> _Token | None:
        return self.tokens.popleft() if self.tokens[0].kind in kinds else None

    def expect(self, kind: str, wanted: str) -> _Token:
        if token := self.accept(kind):
            return token
        raise self.tokens[0].unexpected(wanted)

    def skip(self, *kinds: str) -> None:
        while self.accept(*kinds):
            pass

    def lines(self) -> None:
        self.skip("end")
        while not self.accept("stop"):
            left = self.names()
            arrow: _Token | None = self.expect("arrow", "an arrow")
            while arrow:
                right = self.names()
                self.connect(left, arrow, right)
                left, arrow = right, self.accept("arrow")
            if self.tokens[0].kind != "stop":
                self.expect("end", "an arrow or a new line")
            self.skip("end")

    def names(self) -> list[str]:
        names = [self.expect("name", "a name").text]
        while self.accept(","):
            names.append(self.expect("name", "a name").text)
        return names

    def dagitty(self) -> None:
        # DAGitty gives line ends no meaning: an edge may run over several lines.
        self.tokens = deque(token for token in self.tokens if token.kind != "end")
        self.group(depth=0)
        self.expect("stop", "nothing after the closing }")

    def group(self, depth: int) -> list[str]:
        """The statements up to a closing brace; returns every name among them."""
        if depth > _MAX_NESTING:
            raise self.tokens[0].error(f"braces are nested more than {_MAX_NESTING} deep. Write the arrows one by one.")
        names = []
        while not self.accept("}"):
            names += self.statement(depth)
            self.skip(",")
        return list(dict.fromkeys(names))

    def statement(self, depth: int) -> list[str]:
        left = self.operand(depth, "a name or a closing }")
        if self.accept("="):  # a setting of the whole graph, such as bb="0,0,1,1"
            self.expect("name", "a value")
            return []
        attributes = self.attributes()
        for role, spellings in _ROLE_SPELLINGS.items():
            if attributes & spellings:
                self.marked[role] |= dict.fromkeys(left)
        names = list(left)
        while arrow := self.accept("arrow"):
            right = self.operand(depth, "a name")
            self.attributes()  # these belong to the edge, and only say how to draw it
            self.connect(left, arrow, right)
            names += right
            left = right
        return names

    def operand(self, depth: int, wanted: str) -> list[str]:
        return self.group(depth + 1) if self.accept("{") else [self.expect("name", wanted).text]

    def attributes(self) -> set[str]:
        keys = set()
        if self.accept("["):
            while not self.accept("]"):
                keys.add(self.expect("name", "an attribute or a closing ]").text.lower())
                if self.accept("="):
                    self.expect("name", "a value")
                self.skip(",")
        return keys

    def connect(self, left: list[str], arrow: _Token, right: list[str]) -> None:
        if len(self.edges) + len(left) * len(right) > MAX_EDGES:
            raise arrow.error(f"the graph has more than {MAX_EDGES:,} arrows. Keep the part that bears on the target.")
        for one, other in product(left, right):
            if one == other:
                raise arrow.error(f"{one!r} cannot cause itself. Remove that arrow.")
            if arrow.text in ("<->", "↔"):
                self.edges += [(hidden_cause(one, other), one), (hidden_cause(one, other), other)]
            else:
                self.edges.append((other, one) if arrow.text[0] in "<←" else (one, other))
