"""Intervals against their null expectations. A filled marker on a solid line is significant; a hollow, dotted one is not."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..detail import Detail
from ..result import Result
from .sentences import outcome
from .style import BLUE, GREY, ORANGE, plain

_KINDS = {False: ("Unadjusted", ORANGE, "square"), True: ("Adjusted", BLUE, "circle")}
MOST_STRATA = 20
# The camera button saves the chart as an image, in the browser.
CONFIG = {
    "displaylogo": False,
    "modeBarButtons": [["toImage"]],
    "displayModeBar": True,
    "toImageButtonOptions": {"filename": "causal-rules", "scale": 2},
}


def verdicts(rows: pd.DataFrame) -> np.ndarray:
    return np.select([rows["significant"], rows["overlap"] == 0], ["significant", "untestable"], "not significant")


def interval_chart(result: Result, rows: pd.DataFrame) -> go.Figure:
    """Some rows of `Result.rules`, all for one target value, on the family's own scale."""
    target = _target(result, rows)
    if result.family.in_points:
        return _intervals(rows, rows["rule"], 100, f"Change in the chance of<br>{target}, in points")
    return _intervals(rows, rows["rule"], 1, f"{result.family.title} for {target}:<br>{result.family.statistic}")


def methods_chart(result: Result, rows: pd.DataFrame) -> go.Figure:
    """One rule under each method. An interval that runs past any possible effect is cut at the edge."""
    cut = rows.assign(lower=rows["lower"].clip(lower=-1), upper=rows["upper"].clip(upper=1))
    return _intervals(cut, rows["method"], 100, f"Change in the chance of {_target(result, rows)}, in points")


def _target(result: Result, rows: pd.DataFrame) -> str:
    return plain(outcome(result, rows["target_value"].iloc[0]), 40, 1) if len(rows) else "the target"


def _intervals(rows: pd.DataFrame, names: pd.Series, unit: float, title: str) -> go.Figure:
    line, labels = pd.factorize(names)
    adjusted, verdict = rows["adjusted"].to_numpy(), verdicts(rows)
    y = line + np.where(adjusted, 0.19, -0.19) * adjusted.any()
    statistic, null, lower, upper = (rows[name].to_numpy() * unit for name in ("statistic", "null", "lower", "upper"))
    hover = np.array(
        [
            f"{plain(name, 60)}<br>{x:.3g} ({a:.3g} to {b:.3g}): {said}"
            for name, x, a, b, said in zip(names, statistic, lower, upper, verdict, strict=True)
        ]
    )

    def scatter(name: str, **options: Any) -> dict[str, Any]:
        return {"type": "scatter", "name": name, "hoverinfo": "skip", "showlegend": False, **options}

    traces = []
    for kind in np.unique(adjusted).tolist():
        name, colour, symbol = _KINDS[kind]
        own = (adjusted == kind) & (verdict != "untestable")
        for significant, style in ((True, {"width": 3.5}), (False, {"width": 1.8, "dash": "dot"})):
            some = own & ((verdict == "significant") == significant)
            traces.append(
                scatter(
                    name,
                    mode="lines",
                    line={"color": colour, **style},
                    **_segments(lower[some], upper[some], y[some], y[some]),
                )
            )
        symbols = [symbol if said == "significant" else f"{symbol}-open" for said in verdict[own]]
        marker = {"symbol": symbols, "color": colour, "size": 11, "line": {"width": 2, "color": colour}}
        dots = {
            "x": statistic[own].tolist(),
            "y": y[own].tolist(),
            "customdata": rows.index[own].tolist(),
            "hovertext": hover[own].tolist(),
        }
        traces.append(
            scatter(
                name, mode="markers", marker=marker, hoverinfo="text", unselected={"marker": {"opacity": 1}}, **dots
            )
        )
        traces.append(
            scatter(name, mode="markers", x=[None], y=[None], marker=marker | {"symbol": symbol}, showlegend=True)
        )
    ticks = _segments(null, null, y - 0.2, y + 0.2) if null.any() else _segments([0], [0], [-0.5], [len(labels) - 0.5])
    traces.insert(
        0, scatter("Expected with no link", mode="lines", line={"color": GREY, "width": 2}, showlegend=True, **ticks)
    )
    traces.append(scatter("", mode="markers", x=[None], y=[None], yaxis="y2"))

    ends = np.concatenate([lower[verdict != "untestable"], upper[verdict != "untestable"], null])
    least, most = ends.min(initial=np.inf), ends.max(initial=-np.inf)
    room = 0.04 * (most - least) or 1
    span = {
        "range": [len(labels) - 0.5, -0.5],
        "fixedrange": True,
        "showgrid": False,
        "zeroline": False,
        "automargin": True,
    }
    layout = {
        "template": "none",
        "height": 120 + len(labels) * (46 if adjusted.any() else 34) + 40 * (len(labels) < 4),
        "margin": {"l": 8, "r": 8, "t": 34, "b": 8},
        "legend": {
            "orientation": "h",
            "x": 0,
            "xref": "container",
            "y": 1,
            "yref": "container",
            "yanchor": "top",
            "itemclick": False,
            "itemdoubleclick": False,
        },
        "dragmode": False,
        "xaxis": {
            "title": {"text": title},
            "range": [least - room, most + room] if len(rows) else None,
            "fixedrange": True,
            "showgrid": True,
            "zeroline": False,
            "automargin": True,
            "exponentformat": "e",
        },
        "yaxis": span
        | {
            "tickvals": list(range(len(labels))),
            "ticktext": [plain(name, 30, 3 if adjusted.any() else 2) for name in labels],
        },
        "yaxis2": span | {"overlaying": "y", "side": "right", "tickvals": y.tolist(), "tickfont": {"size": 11}},
        "shapes": [_band(index) for index in range(0, len(labels), 2)],
    }
    layout["yaxis2"]["ticktext"] = [
        "<b>significant</b>" if said == "significant" else said for said in verdict.tolist()
    ]  # type: ignore[index]
    return go.Figure({"data": traces, "layout": layout}, _validate=False)


def _segments(x0: Any, x1: Any, y0: Any, y1: Any) -> dict[str, list[float | None]]:
    def joined(starts: Sequence[float], ends: Sequence[float]) -> list[float | None]:
        return [value for start, end in zip(starts, ends, strict=True) for value in (float(start), float(end), None)]

    return {"x": joined(x0, x1), "y": joined(y0, y1)}


def _band(index: int) -> dict[str, Any]:
    box = {"xref": "paper", "x0": 0, "x1": 1, "y0": index - 0.5, "y1": index + 0.5}
    return {"type": "rect", "fillcolor": "rgba(128,128,128,0.08)", "line": {"width": 0}, "layer": "below", **box}


def _small(figure: go.Figure, title: str, height: int) -> go.Figure:
    figure.update_layout(
        template="none", height=height, margin={"l": 8, "r": 8, "t": 32, "b": 8}, showlegend=False, dragmode=False
    )
    return figure.update_xaxes(title=title, automargin=True, fixedrange=True).update_yaxes(
        automargin=True, fixedrange=True
    )


def strata_chart(found: Detail) -> go.Figure:
    """The effect in each stratum, or in the weightiest of many. A marker's area is its stratum's weight."""
    strata = found.strata.dropna().nlargest(MOST_STRATA, "weight").sort_index()
    sizes = 5 + 17 * np.sqrt(strata["weight"] / strata["weight"].max())
    hover = [
        f"{effect:+.1%} with {weight:.0%} of the weight"
        for effect, weight in zip(strata["effect"], strata["weight"], strict=True)
    ]
    lines = list(range(len(strata)))
    figure = go.Figure(
        go.Scatter(
            x=100 * strata["effect"],
            y=lines,
            mode="markers",
            marker={"size": sizes, "color": BLUE},
            hovertext=hover,
            hoverinfo="text",
        )
    )
    figure.add_vline(x=0, line={"color": GREY, "width": 2})
    figure.add_vline(
        x=100 * found.observed,
        line={"color": BLUE, "dash": "dash"},
        annotation={"text": "all strata", "yanchor": "bottom"},
        annotation_position="top",
    )
    figure.update_yaxes(
        tickvals=lines,
        ticktext=[plain(name, 36, 2) for name in strata["stratum"]],
        range=[len(lines) - 0.4, -0.6],
        zeroline=False,
    )
    return _small(figure, "Effect in points", 120 + 32 * len(lines))


def null_chart(found: Detail) -> go.Figure:
    shown = found.null_distribution.iloc[:: len(found.null_distribution) // 200 + 1]
    figure = go.Figure(
        go.Bar(
            x=100 * shown["difference"],
            y=shown["chance"],
            marker={"color": GREY, "line": {"width": 0}},
            hoverinfo="skip",
        )
    )
    figure.add_scatter(
        x=[100 * found.observed],
        y=[0],
        mode="markers",
        marker={"color": BLUE, "size": 11},
        hoverinfo="x",
        cliponaxis=False,
    )
    figure.add_vline(
        x=100 * found.observed,
        line={"color": BLUE, "width": 3},
        annotation={"text": "observed", "yanchor": "bottom"},
        annotation_position="top",
    )
    return _small(figure.update_yaxes(visible=False), "Risk difference with no link, in points", 240)


def width_chart(found: Detail) -> go.Figure:
    sizes = [100 * part for part in found.width.values()]
    bars = go.Bar(
        x=sizes,
        y=[plain(name, 20) for name in found.width],
        orientation="h",
        marker_color=BLUE,
        text=[f"{size:.2g}" for size in sizes],
        hoverinfo="skip",
    )
    return _small(go.Figure(bars).update_yaxes(autorange="reversed"), "Points on each side", 110 + 42 * len(sizes))
