"""What all charts share. The colours read on light and dark backgrounds, and never carry a meaning alone."""

import html
import textwrap

BLUE, ORANGE, GREEN, PURPLE, GREY = "#2b7bdb", "#d9770f", "#1f9d74", "#a45fd1", "#858585"
PALETTE = (BLUE, ORANGE, GREEN, PURPLE, GREY, "#A6761D")
SIDES = {"Unadjusted": (ORANGE, "square"), "Adjusted": (BLUE, "circle")}
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "star")


def plain(text: object, width: int = 32, lines: int = 3) -> str:
    """Text for Plotly, which would render tags, $ formulas and %{} templates. Long text is wrapped, then cut."""
    wrapped = textwrap.wrap(str(text), width, break_on_hyphens=False)
    kept = wrapped[:lines] if len(wrapped) <= lines else [*wrapped[: lines - 1], wrapped[lines - 1] + "…"]
    return "<br>".join(html.escape(line, quote=False).replace("$", "&#36;").replace("%{", "%&#123;") for line in kept)
