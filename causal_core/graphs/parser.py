"""The grammar of `A -> B` lines, DAGitty's `dag { ... }` and Graphviz's `digraph { ... }`.

Whatever could change what causes what is either read or refused with its line. Only styling is ignored.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import product

from causal_core.errors import InputError
from causal_core.graphs.dag import MAX_EDGES, Edge, hidden_cause, selection_on
from causal_core.graphs.tokens import Token, tokenize

MAX_CHARACTERS = 500_000
_MAX_NESTING = 20
_SPELLINGS = {
    "exposure": ("exposure", "e", "source"),
    "outcome": ("outcome", "o", "target"),
    "adjusted": ("adjusted", "a"),
    "latent": ("latent", "l", "unobserved", "u", "unmeasured"),
    "selected": ("selected", "s"),
}
_MARKS = {spelling: mark for mark, spellings in _SPELLINGS.items() for spelling in spellings}

Attributes = dict[str, str | None]  # a mark has no value


@dataclass
class Statement:
    """What one stretch of the text says, outside any inner braces."""

    start: int
    end: int = 0
    edges: list[Edge] = field(default_factory=list)
    marks: list[tuple[str, str]] = field(default_factory=list)  # (node, mark)


@dataclass(frozen=True)
class ParsedText:
    statements: list[Statement]
    comments: list[Token]
    closing_brace: int | None  # where it stands; None in lines


def parse(text: str) -> ParsedText:
    if not isinstance(text, str):
        raise InputError(f"The graph must be text, not {type(text).__name__}.")
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"The graph's text is over {MAX_CHARACTERS:,} characters long. Paste only the graph.")
    keyword, tokens = tokenize(text)
    comments = [token for token in tokens if token.kind == "comment"]
    if keyword is None:
        parser = _Parser([token for token in tokens if token.kind != "comment"])
        parser.lines()
        return ParsedText(parser.statements, comments, None)
    parser = _Parser([token for token in tokens if token.kind != "comment"], is_dot=keyword.text == "digraph")
    closing_brace = parser.braces()
    if keyword.text in ("mag", "pag"):
        raise keyword.error(
            f"an arrow of a {keyword.text} does not rule out a hidden common cause. "
            "State a dag, with <-> wherever there may be one."
        )
    return ParsedText(parser.statements, comments, closing_brace)


class _Parser:
    """Recursive descent. Each method consumes the construct that it is named after."""

    def __init__(self, tokens: list[Token], *, is_dot: bool = False) -> None:
        self.tokens, self.is_dot = deque(tokens), is_dot
        self.statements: list[Statement] = []
        self.arrows = self.read_to = 0

    def accept(self, *kinds: str) -> Token | None:
        if self.tokens[0].kind not in kinds:
            return None
        self.read_to = self.tokens[0].end
        return self.tokens.popleft()

    def expect(self, kind: str, wanted: str) -> Token:
        if token := self.accept(kind):
            return token
        raise self.tokens[0].unexpected(wanted)

    def skip(self, *kinds: str) -> None:
        while self.accept(*kinds):
            pass

    def record(self, statement: Callable[[], object]) -> None:
        self.statements.append(Statement(self.tokens[0].start))
        statement()
        self.statements[-1].end = self.read_to

    def names(self) -> list[str]:
        names = [self.expect("name", "a name").text]
        while self.accept(","):
            names.append(self.expect("name", "a name").text)
        return names

    def attributes(self) -> Attributes:
        found: Attributes = {}
        while self.accept("["):
            while not self.accept("]"):
                key = self.expect("name", "an attribute or a closing ]").text.lower()
                found[key] = self.expect("name", "a value").text.lower() if self.accept("=") else None
                self.skip(",", "end")
        return found

    def lines(self) -> None:
        self.skip("end")
        while not self.accept("stop"):
            self.record(self.line)
            if self.tokens[0].kind != "stop":
                self.expect("end", "an arrow or a new line")
            self.skip("end")

    def line(self) -> None:
        first, left = self.tokens[0], self.names()
        if attributes := self.attributes():
            self.mark(left, attributes, first)
        elif self.tokens[0].kind != "arrow":
            raise self.tokens[0].unexpected("an arrow")
        while arrow := self.accept("arrow"):
            right = self.names()
            self.connect(left, arrow, right, {})
            left = right

    def braces(self) -> int:
        # Line ends mean nothing here: an edge may run over several lines.
        self.tokens = deque(token for token in self.tokens if token.kind != "end")
        while not (closing := self.accept("}")):
            self.record(lambda: self.statement(depth=0))
            self.skip(",")
        self.expect("stop", "nothing after the closing }")
        return closing.start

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
        first = self.tokens[0]
        if first.kind not in ("name", "{"):
            raise first.unexpected("a name or a closing }")
        left = self.operand(depth)
        if self.accept("="):  # a setting of the whole graph, such as bb="0,0,1,1"
            self.expect("name", "a value")
            return []
        attributes = self.attributes()
        if self.is_dot and attributes and first.text.lower() in ("graph", "node", "edge"):
            if first.text.lower() == "edge" and _direction("->", attributes, first) != "forward":
                raise first.error("edge [...] turns or hides every arrow after it. Say that on each arrow instead.")
            return []
        self.mark(left, attributes, first)
        return left + self.chain(left, depth)

    def chain(self, left: list[str], depth: int) -> list[str]:
        """The arrows from `left` on. Attributes at the end are those of every arrow, as in Graphviz."""
        links: list[tuple[list[str], Token, list[str], Attributes]] = []
        attributes: Attributes = {}
        while arrow := self.accept("arrow"):
            has_commas = self.tokens[0].kind == "name" and self.tokens[1].kind == ","
            right = self.operand(depth)
            if has_commas and self.tokens[0].kind == "arrow":
                raise arrow.error("a comma between two arrows can be read in two ways. Write A -> {B C} or A -> B; C.")
            attributes = self.attributes()
            links.append((left, arrow, right, attributes))
            left = right
        for one, arrow, other, own in links:
            self.connect(one, arrow, other, attributes | own)
        return [name for _, _, right, _ in links for name in right]

    def operand(self, depth: int) -> list[str]:
        if self.is_dot and self.tokens[0].text.lower() == "subgraph":
            self.accept("name")
            self.accept("name")  # its own name, if it has one
            self.expect("{", "a {")
            return self.group(depth + 1)
        return self.group(depth + 1) if self.accept("{") else self.names()

    def mark(self, names: list[str], attributes: Attributes, at: Token) -> None:
        for key, value in attributes.items():
            if key not in _MARKS and value is not None:
                continue
            if key not in _MARKS or value not in (None, "true", "1"):
                raise at.error(
                    f"[{key}{'=' + value if value else ''}] is not one of the marks {', '.join(_SPELLINGS)}. "
                    'If it is part of a name, put the name in "double quotes".'
                )
            if _MARKS[key] == "selected":
                self.statements[-1].edges += [(name, selection_on(name)) for name in names]
            else:
                self.statements[-1].marks += [(name, _MARKS[key]) for name in names]

    def connect(self, left: list[str], arrow: Token, right: list[str], attributes: Attributes) -> None:
        direction = _direction(arrow.text, attributes, arrow)
        if direction is None:
            return
        self.arrows += len(left) * len(right)
        if self.arrows > MAX_EDGES:
            raise arrow.error(f"the graph has more than {MAX_EDGES:,} arrows. Keep the part that bears on the target.")
        edges = self.statements[-1].edges
        for one, other in product(left, right):
            if one == other:
                raise arrow.error(f"{one!r} cannot cause itself. Remove that arrow.")
            if direction == "both":
                edges += [(hidden_cause(one, other), one), (hidden_cause(one, other), other)]
            else:
                edges.append((other, one) if direction == "back" else (one, other))


def _direction(arrow: str, attributes: Attributes, at: Token) -> str | None:
    """Forward, back or both, as the arrow would be drawn. None if it is invisible, and so only there for the layout."""
    for key, value in attributes.items():
        if value is None or key in _MARKS:
            raise at.error(f"[{key}] cannot mark an arrow. To mark a node, name it alone, as in U [latent].")
    if "invis" in str(attributes.get("style")):
        return None
    written = "both" if arrow in ("<->", "↔") else "back" if arrow[0] in "<←" else "forward"
    drawn = attributes.get("dir", written)
    heads = {"forward": ["arrowhead"], "back": ["arrowtail"], "both": ["arrowhead", "arrowtail"]}.get(str(drawn))
    if heads is None or written not in ("forward", drawn) or any(attributes.get(head) == "none" for head in heads):
        raise at.error("the edge's attributes leave it with no known direction. Write it as ->, <- or <->.")
    return drawn
