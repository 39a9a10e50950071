"""What the lessons' charts share. They are built from plain dictionaries, since Plotly's checks are slow."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from causal_core.families import FAMILIES
from causal_core.report.style import GREY, PALETTE, SYMBOLS

Part = dict[str, Any]
HEIGHT = 340
FAMILY_LOOKS = dict(zip(FAMILIES, zip(PALETTE, SYMBOLS, strict=True), strict=False))


def figure(traces: Sequence[Part], *, x: Part, y: Part, height: int = HEIGHT, **layout: Any) -> go.Figure:
    common = {"fixedrange": True, "zeroline": False, "automargin": True, "ticks": "", "tickfont": {"size": 13}}
    legend = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "font": {"size": 13}, "traceorder": "normal"}
    defaults = {
        "template": {},
        "height": height,
        "margin": {"l": 4, "r": 12, "t": 8, "b": 4},
        "font": {"size": 14},
        "legend": legend | {"itemclick": False, "itemdoubleclick": False},
        "showlegend": any(trace.get("showlegend") for trace in traces),
        "dragmode": False,
        "xaxis": common | x,
        "yaxis": common | y,
    }
    return go.Figure({"data": list(traces), "layout": defaults | layout}, _validate=False)


def show(chart: go.Figure, key: str, alt: str) -> None:
    """A steady key lets the browser update the chart in place."""
    st.plotly_chart(chart, key=f"chart_{key}", alt=alt, config={"displayModeBar": False})


def axis(title: str, **options: Any) -> Part:
    return {"title": {"text": title, "standoff": 12}, **options}


def log_axis(title: str, **options: Any) -> Part:
    return axis(title, type="log", dtick=1, **options)


def share_axis(title: str) -> Part:
    return axis(title, tickformat=".0%", range=[-0.04, 1.06])


def _scatter(x: Iterable[Any], y: Iterable[Any], name: str, **options: Any) -> Part:
    points = {"x": np.asarray(x).tolist(), "y": np.asarray(y).tolist()}
    return {"type": "scatter", "name": name, "showlegend": bool(name), "hoverinfo": "skip", **points, **options}


def line(
    x: Iterable[Any], y: Iterable[Any], colour: str, name: str = "", *, width: float = 3, dash: str = "solid"
) -> Part:
    return _scatter(x, y, name, mode="lines", line={"color": colour, "width": width, "dash": dash})


def dots(
    x: Iterable[Any], y: Iterable[Any], colour: str, name: str = "", *, symbol: str = "circle", size: int = 9
) -> Part:
    marker = {"color": colour, "symbol": symbol, "size": size, "line": {"color": colour, "width": 1.5}}
    return _scatter(x, y, name, mode="markers", marker=marker, hoverinfo="x+y", cliponaxis=False)


def dotted_line(x: Iterable[Any], y: Iterable[Any], colour: str, symbol: str, name: str, **style: Any) -> Part:
    """A line with a marker at each point."""
    return (
        line(x, y, colour, name, **style) | dots(x, y, colour, name, symbol=symbol, size=8) | {"mode": "lines+markers"}
    )


def letters(x: Iterable[Any], y: Iterable[Any], texts: Iterable[str]) -> Part:
    """Text at each point, in the theme's colour."""
    return _scatter(x, y, "", mode="text", text=list(texts), textfont={"size": 13})


def area(x: Iterable[Any], y: Iterable[Any], colour: str, name: str, *, pattern: str = "") -> Part:
    fill = {"fill": "tozeroy", "fillcolor": faded(colour), "fillpattern": {"shape": pattern, "fgcolor": colour}}
    return line(x, y, colour, name, width=0) | fill


def segments(starts: Any, ends: Any) -> list[float | None]:
    """Coordinates that draw separate strokes as one line."""
    return [value for pair in zip(starts, ends, strict=True) for value in (*map(float, pair), None)]


def faded(colour: str, opacity: float = 0.35) -> str:
    return f"rgba({', '.join(map(str, bytes.fromhex(colour[1:])))}, {opacity})"


def label(x: float, y: float, text: str, **options: Any) -> Part:
    return {"x": x, "y": y, "text": text, "showarrow": False, **options}


def upright(x: float, text: str, colour: str = GREY, *, dash: str = "dash", side: str = "left") -> Part:
    """A vertical line across the chart, as a shape. `side` is the end of its text that touches it."""
    words = {"text": f" {text} ", "textposition": "end", "textangle": 0, "xanchor": side, "yanchor": "top"}
    place = {"x0": x, "x1": x, "y0": 0, "y1": 1, "yref": "paper"}
    return {"type": "line", "line": {"color": colour, "width": 2, "dash": dash}, "label": words, **place}
