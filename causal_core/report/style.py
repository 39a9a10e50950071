"""What all charts share. The colours read on light and dark backgrounds, and never carry a meaning alone."""

import html
import textwrap
from collections.abc import Hashable, Iterable

BLUE, ORANGE, GREEN, PURPLE, GREY = "#2b7bdb", "#d9770f", "#1f9d74", "#a45fd1", "#858585"
PALETTE = (BLUE, ORANGE, GREEN, PURPLE, GREY, "#A6761D")
SIDES = {"Unadjusted": (ORANGE, "square"), "Adjusted": (BLUE, "circle")}
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "star")
LONG_NAME = 36


def plain(text: object, width: int = 32, lines: int = 3) -> str:
    """Text for Plotly, which would render tags, $ formulas and %{} templates. Long text loses its middle."""
    kept = textwrap.wrap(str(text), width, break_on_hyphens=False)
    if len(kept) > lines:
        kept[lines - 1 :] = [_without_middle(" ".join(kept[lines - 1 :]), width)]
    return "<br>".join(html.escape(line, quote=False).replace("$", "&#36;").replace("%{", "%&#123;") for line in kept)


def shortened(rule: str, names: Iterable[Hashable]) -> str:
    """Long names of columns lose their middles, so that the values that tell two rules apart stay in view."""
    for name in sorted((name for name in map(str, names) if len(name) > LONG_NAME), key=len, reverse=True):
        rule = rule.replace(name, _without_middle(name, LONG_NAME))
    return rule


def _without_middle(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width // 3]}…{text[width // 3 - width + 1 :]}"
