"""Users' text stays text. Streamlit renders Markdown in labels, captions and alerts, and fetches its images."""

import re
from collections.abc import Iterable

_MARKUP = re.compile(r"[\\`*\[\]<>$~|#&{}]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=\d)[.)](?= \S)")
# Links, emoji and arrows are made from the text after its escapes are read, so only an invisible joiner stops them.
_REWRITTEN = re.compile(r"(:(?=\S)|www(?=\.)|@|-(?=-|\\>)|<(?=-)|[<>~](?==))", re.IGNORECASE)


def escape(text: object) -> str:
    """Markdown that shows the text as it is, on one line."""
    return _REWRITTEN.sub("\\1\u2060", _MARKUP.sub(r"\\\g<0>", " ".join(str(text).split())))


def code(text: object) -> str:
    """Markdown that shows a rule or a name as code."""
    line = " ".join(str(text).split())
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}" if "`" in line or not line else f"{fence}{line}{fence}"


def column_width(cells: Iterable[str], most: int) -> int:
    """In pixels. A grid measures its text only once, which would cut off the longer words of another table."""
    # Capitals and other scripts are wider than small Latin letters.
    letters = max(len(cell.encode()) + 0.4 * sum(map(str.isupper, cell)) for cell in cells)
    return min(round(6.1 * letters) + 20, most)
