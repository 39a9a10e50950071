"""Pictures of many data sets: their intervals, power and false discoveries."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from causal_core.learn.power import Curve
from causal_core.learn.repeats import CLUSTERED, INDEPENDENT
from causal_core.report.style import BLUE, GREY, ORANGE, SIDES

from .controls import title_of
from .figure import (
    FAMILY_LOOKS,
    Part,
    axis,
    dots,
    dotted_line,
    figure,
    label,
    line,
    log_axis,
    segments,
    share_axis,
)
from .structure_charts import unit_of


def data_sets_chart(readings: pd.DataFrame, side: str, family: str, reach: tuple[float, float]) -> go.Figure:
    """Each data set's interval, as its distance from its own null expectation, in rising order."""
    (unit, title), (colour, symbol) = unit_of(family), SIDES[side]
    away = unit * readings[["statistic", "lower", "upper"]].sub(readings.null, axis=0)
    away = away.assign(significant=readings.significant).dropna().sort_values("statistic", ignore_index=True)
    traces = [line([-1, len(readings)], [0, 0], GREY, "No link")]
    for solid, some in away.groupby("significant"):
        strokes = segments(some.index, some.index), segments(some.lower, some.upper)
        traces.append(line(*strokes, colour, width=2 if solid else 1, dash="solid" if solid else "dot"))
        marker, name = (symbol, "Significant") if solid else (f"{symbol}-open", "Not significant")
        traces.append(dots(some.index, some.statistic, colour, name, symbol=marker, size=4) | {"hoverinfo": "y"})
    span = [1.05 * unit * end for end in reach]
    y = axis(title if unit > 1 else f"{title} − null", range=span, exponentformat="e")
    return figure(traces, x={"visible": False}, y=y, height=215)


def thesis_chart(lines: pd.DataFrame) -> go.Figure:
    traces = []
    for shift, (side, (colour, symbol)) in zip((-0.17, 0.17), SIDES.items(), strict=True):
        places, column = np.arange(len(lines)) + shift, side.lower()
        traces.append(dots(places, lines[column], colour, f"{side}, ours", symbol=symbol, size=6) | {"hoverinfo": "y"})
        theirs = dots(places, lines[f"thesis_{column}"], colour, "thesis", symbol=f"{symbol}-open", size=13)
        traces.append(theirs | {"hoverinfo": "y"})
    families = lines.reset_index().groupby("family")["index"].agg(["min", "mean"])
    notes = [label(middle, 116, f"<b>{title_of(name)}</b>") for name, middle in families["mean"].items()]
    traces += [line([first - 0.5] * 2, [-8, 122], GREY, width=1) for first in families["min"] if first]
    x = axis(
        "Table of the thesis",
        tickvals=list(range(len(lines))),
        ticktext=lines.table.tolist(),
        range=[-0.7, len(lines) - 0.3],
    )
    y = axis("Significant data sets", ticksuffix="%", range=[-8, 124], tickvals=[0, 50, 100])
    return figure(traces, x=x, y=y, height=300, annotations=notes)


def power_chart(curves: Sequence[Curve]) -> go.Figure:
    """Markers are simulated, and lines are fitted to them."""
    ends = [min(curve.rows[0] for curve in curves) / 1.3, 1.3 * max(curve.rows[-1] for curve in curves)]
    rows = np.geomspace(ends[0], ends[1], 600)
    traces: list[Part] = [line(ends, [0.8, 0.8], GREY, width=1.5, dash="dash")]
    for curve in curves:
        colour, symbol = FAMILY_LOOKS[curve.family]
        near = rows[(rows >= curve.rows[0] / 1.3) & (rows <= 1.3 * curve.rows[-1])]
        traces += [
            line(near, curve.fitted(near), colour),
            dots(curve.rows, curve.power, colour, title_of(curve.family), symbol=symbol, size=7),
        ]
    x = log_axis("Rows m", tickformat=",") | ({"dtick": "D2"} if ends[1] < 300 * ends[0] else {})
    return figure(traces, x=x, y=share_axis("Power"))


def computed_power_chart(rows: np.ndarray, power: Sequence[float], needed: int) -> go.Figure:
    colour, symbol = FAMILY_LOOKS["exact"]
    traces = [
        line(rows[[0, -1]], [0.8, 0.8], GREY, width=1.5, dash="dash"),
        line(rows, power, colour),
        dots([needed], [0.8], colour, symbol=symbol),
    ]
    return figure(traces, x=log_axis("Rows m", tickformat=",") | {"dtick": "D2"}, y=share_axis("Power"))


def noise_chart(found: pd.DataFrame, delta: float) -> go.Figure:
    looks = {family: (*FAMILY_LOOKS[family], title_of(family)) for family in found.family.unique()}
    return _fooled_chart(found.rename(columns={"family": "method", "rules": "size"}), looks, "Rules tried", delta)


def repeats_chart(found: pd.DataFrame, delta: float) -> go.Figure:
    looks = {INDEPENDENT: (ORANGE, "square", INDEPENDENT), CLUSTERED: (BLUE, "circle", CLUSTERED)}
    found = found.rename(columns={"treatment": "method", "visits": "size"})
    return _fooled_chart(found, looks, "Visits by each patient", delta)


def _fooled_chart(
    found: pd.DataFrame, looks: Mapping[str, tuple[str, str, str]], across: str, delta: float
) -> go.Figure:
    """`looks` gives each method a colour, a symbol and a name."""
    sizes = found["size"].unique().tolist()
    traces = [line([sizes[0] / 1.4, 1.4 * sizes[-1]], [delta, delta], GREY, f"δ = {delta:.0%}", width=1.5, dash="dash")]
    apart = (sizes[-1] / sizes[0]) ** 0.009  # for methods that tie at 0
    for place, (method, (colour, symbol, name)) in enumerate(looks.items()):
        own = found[found.method == method]
        trace = dotted_line(
            own["size"] * apart ** (place - (len(looks) - 1) / 2), own.share, colour, symbol, name, width=2
        )
        if own.share.any():
            ranges = {"array": (own.upper - own.share).tolist(), "arrayminus": (own.share - own.lower).tolist()}
            trace["error_y"] = {"thickness": 1, "width": 0, "color": colour, **ranges}
        traces.append(trace | {"hoverinfo": "y+name"})
    x = axis(across, type="log", tickvals=sizes, tickformat=",")
    return figure(traces, x=x, y=share_axis("Data sets with a false rule"))
