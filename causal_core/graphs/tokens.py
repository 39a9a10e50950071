"""A graph's text as tokens. In `A -> B` lines a space is part of a name; between braces it separates names."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from causal_core.errors import InputError

_ARROW = r"<->|↔|--?>|→|<--?|←"
_UNDIRECTED = r"--|@-[@>-]?|<-@|(?<=\s)o->(?=\s)|<-o(?=\s)"
_LINE_COMMENT = r"(?:\#|//)[^\r\n]*+"
_BLOCK_COMMENT = r"/\*(?s:.*?)\*/"
_QUOTED = r'"(?:[^"\\\r\n]|\\.)*+"'
_COMMON = rf"""
    (?P<space>[^\S\r\n]+|\A\ufeff) | (?P<comment>{_LINE_COMMENT}|{_BLOCK_COMMENT}) | (?P<unclosed>/\*)
    | (?P<end>\r\n|[\r\n;]) | (?P<quoted>{_QUOTED})
    | (?P<enclosed>'[^'\r\n]*+'|`[^`\r\n]*+`|“[^“”\r\n]*+”|‘[^‘’\r\n]*+’)(?!\w)
    | (?P<undirected>(?!-->)(?:{_UNDIRECTED})) | (?P<arrow>{_ARROW})
"""
_NO_SYMBOL = rf"(?!{_ARROW}|{_UNDIRECTED}|//|/\*)"
_RESERVED = r';,"\#<>{}\[\]←-⇿➔-➾⟰-⟿'  # with Unicode's arrows, which would otherwise join two names into one
_IN_LINES = re.compile(rf"{_COMMON} | (?P<bare>(?:{_NO_SYMBOL}[^\r\n{_RESERVED}])+) | (?P<mark>.)", re.X)
_IN_BRACES = re.compile(
    rf"{_COMMON} | (?P<bare>[-.]?\w(?:{_NO_SYMBOL}[^\s=:{_RESERVED}])*) | (?P<mark>.)",
    re.X,
)
_GAP = rf"(?:[\s\ufeff]|{_LINE_COMMENT}|{_BLOCK_COMMENT})*+"
_HEADER = re.compile(
    rf"{_GAP}(?:strict\s+)?(dag|digraph|graph|pdag|mag|pag)\b{_GAP}(?:{_QUOTED}|\w*+){_GAP}\{{", re.IGNORECASE
)
_LINE_END = re.compile(r"\r\n?|\n")


@dataclass(frozen=True)
class Token:
    kind: str  # "name", "arrow", "comment", "end", "stop" (the end of the text), or the punctuation mark itself
    text: str
    line: int
    start: int
    end: int

    def error(self, problem: str) -> InputError:
        return InputError(f"Line {self.line}: {problem}")

    def unexpected(self, wanted: str) -> InputError:
        found = {"end": "the end of the line", "stop": "the end of the text"}.get(self.kind, repr(self.text[:40]))
        return self.error(
            f'expected {wanted}, but found {found}. Write arrows as A -> B, and put unusual names in "double quotes".'
        )


def tokenize(text: str) -> tuple[Token | None, list[Token]]:
    """The keyword that opens text in braces, such as `dag`, or None for lines; and the tokens after its brace."""
    header = _HEADER.match(text)
    if header is None:
        return None, list(_tokens(text, _IN_LINES, start=0))
    keyword = Token("name", header[1].lower(), _line_at(text, header.start(1)), *header.span(1))
    return keyword, list(_tokens(text, _IN_BRACES, start=header.end()))


def _line_at(text: str, position: int) -> int:
    return 1 + len(_LINE_END.findall(text, 0, position))


def _tokens(text: str, pattern: re.Pattern[str], *, start: int) -> Iterator[Token]:
    line = _line_at(text, start)
    for match in pattern.finditer(text, start):
        token = Token(str(match.lastgroup), match.group(), line, *match.span())
        match token.kind:
            case "bare":
                name = token.text.rstrip()
                yield Token("name", name, line, token.start, token.start + len(name))
            case "quoted":
                yield replace(token, kind="name", text=_unquoted(token))
            case "enclosed":
                yield replace(token, kind="name", text=token.text[1:-1])
            case "mark" if token.text in "\"'`“‘":
                raise token.error("a quoted name is never closed. End it with the quotation mark that starts it.")
            case "mark":
                yield replace(token, kind=token.text)
            case "unclosed":
                raise token.error("a comment is never closed. End it with */.")
            case "undirected":
                raise token.error(f"the edge {token.text} has no known direction. Replace it with ->, <- or <->.")
            case "arrow" | "end" | "comment":
                yield token
        line += len(_LINE_END.findall(token.text))
    yield Token("stop", "", line, len(text), len(text))


def _unquoted(token: Token) -> str:
    try:
        return json.loads(token.text, strict=False)
    except ValueError:
        raise token.error(r"a quoted name holds a lone backslash. Write it as \\.") from None
