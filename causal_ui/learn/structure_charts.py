"""Pictures of one structure: its graph, its two intervals, and its rates within the strata."""

import math
from collections.abc import Iterable, Mapping

import numpy as np
import plotly.graph_objects as go

from causal_core.families import FAMILIES
from causal_core.learn.sample import Inference, Inferences
from causal_core.report.style import BLUE, GREEN, GREY, ORANGE, PURPLE, SIDES

from .figure import Part, axis, dots, dotted_line, figure, label, line, share_axis

_PLACES = {"X": (20, 52), "Z": (110, 19), "Y": (200, 52)}
_RADIUS = 17


def graph_svg(edges: Iterable[tuple[str, str]]) -> str:
    """The nodes keep their places, so that only the arrows tell the structures apart. Z, adjusted for, is a square."""
    parts = []
    for cause, effect in edges:
        (x0, y0), (x1, y1) = _PLACES[cause], _PLACES[effect]
        tip, angle = math.hypot(x1 - x0, y1 - y0) - _RADIUS - 4, math.degrees(math.atan2(y1 - y0, x1 - x0))
        parts.append(
            f'<path transform="translate({x0} {y0}) rotate({angle:.1f})" fill="{GREY}" '
            f'd="M{_RADIUS + 4} -1.5H{tip - 13:.0f}v-6l13 7.5l-13 7.5v-6H{_RADIUS + 4}z"/>'
        )
    for name, (x, y) in _PLACES.items():
        corner, fill = (5, BLUE) if name == "Z" else (_RADIUS, "#636b78")
        parts.append(
            f'<rect x="{x - _RADIUS}" y="{y - _RADIUS}" width="{2 * _RADIUS}" height="{2 * _RADIUS}" rx="{corner}" '
            f'fill="{fill}"/><text x="{x}" y="{y + 6}" fill="white">{name}</text>'
        )
    style = 'font-family="sans-serif" font-size="18" font-weight="bold" text-anchor="middle"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 220 71" {style}>{"".join(parts)}</svg>'


def verdict(reading: Inference) -> str:
    if math.isnan(reading.statistic):
        return "untestable"
    return "significant" if reading.significant else "not significant"


def unit_of(family: str) -> tuple[int, str]:
    """What to multiply a family's statistic by, and the title of its axis."""
    chosen = FAMILIES[family]
    return (100, "Points") if chosen.in_points else (1, chosen.title)


def shared_span(all_readings: Iterable[Inferences], family: str) -> list[float]:
    """One axis for charts that stand side by side."""
    ends = [end for both in all_readings for one in both for end in (one.lower, one.upper, one.null) if end == end]
    low, high = min(ends, default=-1), max(ends, default=1)
    return [unit_of(family)[0] * end for end in (low - (high - low) / 12, high + (high - low) / 12)]


def intervals_chart(readings: Inferences, family: str, span: list[float]) -> go.Figure:
    unit, title = unit_of(family)
    traces: list[Part] = []
    notes = []
    for y, (side, (colour, symbol)), reading in zip((1, 0), SIDES.items(), readings, strict=True):
        said = f"<b>{verdict(reading)}</b>" if reading.significant else verdict(reading)
        notes.append(label(0, y + 0.5, f"{side}: {said}", xref="paper", xanchor="left"))
        if verdict(reading) == "untestable":
            continue
        statistic, null, lower, upper = (unit * number for number in reading[:4])
        solid = reading.significant
        traces += [
            line([null, null], [y - 0.25, y + 0.25], GREY),
            line([lower, upper], [y, y], colour, width=4 if solid else 2, dash="solid" if solid else "dot"),
            dots([statistic], [y], colour, symbol=symbol if solid else f"{symbol}-open", size=10)
            | {
                "hoverinfo": "text",
                "hovertext": f"{statistic:.3g} ({lower:.3g} to {upper:.3g})<br>no link: {null:.3g}",
            },
        ]
    x = axis(
        f"{title} (grey bar: no link)",
        range=span,
        nticks=5,
        showline=True,
        ticks="outside",
        exponentformat="e",
        tickangle=0,
    )
    return figure(traces, x=x, y={"visible": False, "range": [-0.4, 1.75]}, height=158, annotations=notes)


def rates_chart(rates: Mapping[str, np.ndarray]) -> go.Figure:
    looks = ((ORANGE, "square", "solid"), (GREEN, "diamond", "dash"), (PURPLE, "circle", "dash"))
    traces = [
        dotted_line([0, 1], pair, colour, symbol, "", dash=dash) | {"hoverinfo": "y"}
        for pair, (colour, symbol, dash) in zip(rates.values(), looks, strict=True)
    ]
    ends = {name: pair[~np.isnan(pair)][-1] for name, pair in rates.items() if not np.isnan(pair).all()}
    colours, notes, height = dict(zip(rates, looks, strict=True)), [], -1.0
    for name in sorted(ends, key=ends.__getitem__):
        height = max(ends[name], height + 0.13)  # so that no label covers another
        place = 0 if np.isnan(rates[name][1]) else 1
        notes.append(
            label(place + 0.08, height, f"<b>{name}</b>", xanchor="left", font={"color": colours[name][0], "size": 13})
        )
    x = {"tickvals": [0, 1], "ticktext": ["X = 0", "X = 1"], "range": [-0.15, 1.75]}
    y = share_axis("Rate of Y = 1") | {"range": [-0.07, max(1.07, height + 0.07)], "tickvals": [0, 0.5, 1]}
    return figure(traces, x=x, y=y, height=185, annotations=notes)


def cells_chart(chances: np.ndarray) -> go.Figure:
    """How often each kind of row occurs."""
    names = [f"{x}<br>{z}<br>{y}" for x, z, y in np.ndindex(2, 2, 2)]
    bars = {"type": "bar", "x": list(range(8)), "y": chances.ravel().tolist(), "marker": {"color": BLUE}}
    bars |= {"texttemplate": "%{y:.1%}", "textposition": "outside", "cliponaxis": False, "hoverinfo": "skip"}
    x = {"tickvals": list(range(-1, 8)), "ticktext": ["X<br>Z<br>Y", *names], "range": [-1.3, 7.5], "tickangle": 0}
    return figure([bars], x=x, y={"visible": False, "range": [0, 1.2 * chances.max()]}, height=190)
