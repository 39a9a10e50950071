"""A result's charts. A filled marker on a solid line is significant; a hollow one on a dotted line is not."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..result.answer import Answer
from ..result.detail import Detail
from .phrases import measure, outcome
from .scale import Scale, widest_effect
from .style import BLUE, GREY, SIDES, plain, shortened
from .tables import verdicts

MOST_STRATA = 20
# The camera button saves the chart as an image, in the browser.
CONFIG = {
    "displaylogo": False,
    "modeBarButtons": [["toImage"]],
    "displayModeBar": True,
    "toImageButtonOptions": {"filename": "causal-rules", "scale": 2},
}


def how_to_read(result: Answer) -> str:
    differ = ", with no other lever held fixed" * (len(result.language.columns) > 1)
    if result.language.size > 2:
        differ += ", so its numbers can differ from the findings'"
    elif result.adjusted and not all(one.exact for lever in result.levers for one in lever.effects):
        differ += ". It adjusts in strata, not by weights, so its numbers can differ from those above"
    return (
        f"This chart compares each rule with all other rows{differ}. "
        "A rule is significant when its interval misses the grey mark."
    )


def interval_chart(result: Answer, rows: pd.DataFrame) -> go.Figure:
    """Some rows of `Result.rules`, all for one target value, on the family's own scale."""
    family, names = result.family, [column.name for column in result.language.columns]
    rules = rows["rule"].map(lambda rule: shortened(rule, names))
    if family.in_points:
        return _intervals(rows, rules, Scale.of(result).factor, _gap_title(result, rows))
    return _intervals(rows, rules, 1, f"{family.title} for {_target(result, rows)}:<br>{family.statistic}")


def methods_chart(result: Answer, rows: pd.DataFrame) -> go.Figure:
    """One rule under each method. An interval that runs past any possible effect is cut at the edge."""
    widest = widest_effect(result)
    cut = rows.assign(lower=rows["lower"].clip(lower=-widest), upper=rows["upper"].clip(upper=widest))
    return _intervals(cut, rows["method"], Scale.of(result).factor, _gap_title(result, rows))


def _gap_title(result: Answer, rows: pd.DataFrame) -> str:
    unit = "" if result.target.numeric else ", in points"
    return f"Gap to all other rows in the {measure(result)}<br>of {_target(result, rows)}{unit}"


def _target(result: Answer, rows: pd.DataFrame) -> str:
    return plain(outcome(result, rows["target_value"].iloc[0]), 40, 1) if len(rows) else "the target"


def _intervals(rows: pd.DataFrame, names: pd.Series, unit: float, title: str) -> go.Figure:
    """Each name stands above its intervals, so that long rules fit on a phone. Distances down the chart are pixels."""
    line, _ = pd.factorize(rows.get("method", rows["rule"]))  # two names may read the same once shortened
    texts = [plain(name, 80, 2) for name in names.groupby(line).first()]
    adjusted, verdict = rows["adjusted"].to_numpy(), verdicts(rows)
    text_heights = np.array([16 * text.count("<br>") + 22 for text in texts], int)
    ends = np.cumsum(text_heights + (44 if adjusted.any() else 26))
    y = ends[line] - 16 - 18 * (adjusted.any() & ~adjusted)
    tops, height = np.append(0, ends)[:-1], int(ends.max(initial=1))
    statistic, null, lower, upper = (rows[name].to_numpy() * unit for name in ("statistic", "null", "lower", "upper"))
    drawn = np.concatenate([lower[verdict != "untestable"], upper[verdict != "untestable"], null])
    least, most = (drawn.min(), drawn.max()) if len(drawn) else (0, 0)
    left, right = least - (0.03 * (most - least) or 1), most + (0.03 * (most - least) or 1)

    words = {
        "x": [left] * len(texts),
        "y": (tops + text_heights / 2 + 2).tolist(),
        "text": [f" {text}" for text in texts],
    }
    traces = [
        _trace(
            "lines",
            line={"color": GREY, "width": 2.5},
            name="No link",
            showlegend=True,
            **_segments(null, null, y - 9, y + 9),
        ),
        _trace("text", textposition="middle right", textfont={"size": 13, "weight": 600}, cliponaxis=False, **words),
    ]
    for kind in np.unique(adjusted).tolist():
        name = "Adjusted" if kind else "Unadjusted"
        colour, symbol = SIDES[name]
        own = (adjusted == kind) & (verdict != "untestable")
        for said, style in (("significant", {"width": 3.5}), ("not significant", {"width": 1.8, "dash": "dot"})):
            if (some := own & (verdict == said)).any():
                traces.append(
                    _trace(
                        "lines",
                        line={"color": colour, **style},
                        **_segments(lower[some], upper[some], y[some], y[some]),
                    )
                )
        symbols = [symbol if said == "significant" else f"{symbol}-open" for said in verdict[own]]
        hover = [
            f"{name}: {_short(statistic[at])} ({_short(lower[at])} to {_short(upper[at])}), {verdict[at]}"
            for at in np.flatnonzero(own)
        ]
        dots = {
            "x": statistic[own].tolist(),
            "y": y[own].tolist(),
            "customdata": rows.index[own].tolist(),
            "hovertext": hover,
        }
        marker = {"symbol": symbols, "color": colour, "size": 11, "line": {"width": 2, "color": colour}}
        traces.append(_trace("markers", name=name, marker=marker, hoverinfo="text", showlegend=True, **dots))

    still = {"fixedrange": True, "zeroline": False, "automargin": False, "ticklabeloverflow": "allow", "tickangle": 0}
    marks = ["<b>significant</b>" if one == "significant" else one for one in verdict.tolist()]
    layout = {
        "template": {},
        "height": height + 118,
        "margin": {"l": 4, "r": 92, "t": 44, "b": 74, "autoexpand": False},
        "legend": {
            "orientation": "h",
            "x": 0,
            "y": 1,
            "yanchor": "bottom",
            "bgcolor": "rgba(0,0,0,0)",
            "itemclick": False,
            "itemdoubleclick": False,
        },
        "dragmode": False,
        "xaxis": still
        | {
            "title": {"text": title, "standoff": 14},
            "range": [left, right],
            "showgrid": False,
            "ticks": "outside",
            "tickcolor": GREY,
            "exponentformat": "e",
            "minexponent": 6,
        },
        "yaxis": still
        | {
            "range": [height, 0],
            "side": "right",
            "showgrid": False,
            "ticklabelstandoff": 6,
            "tickvals": y.tolist(),
            "ticktext": marks,
        },
        "shapes": [_band(top, end) for top, end in zip(tops[::2].tolist(), ends[::2].tolist(), strict=True)],
    }
    return go.Figure({"data": traces, "layout": layout}, _validate=False)


def _short(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"


def _trace(mode: str, **options: Any) -> dict[str, Any]:
    return {"type": "scatter", "mode": mode, "hoverinfo": "skip", "showlegend": False, **options}


def _segments(x0: np.ndarray, x1: np.ndarray, y0: np.ndarray, y1: np.ndarray) -> dict[str, list[float | None]]:
    def joined(starts: np.ndarray, ends: np.ndarray) -> list[float | None]:
        return [
            value for start, end in zip(starts.tolist(), ends.tolist(), strict=True) for value in (start, end, None)
        ]

    return {"x": joined(x0, x1), "y": joined(y0, y1)}


def _band(top: int, end: int) -> dict[str, Any]:
    box = {"xref": "paper", "x0": 0, "x1": 1, "y0": top, "y1": end}
    return {"type": "rect", "fillcolor": "rgba(128,128,128,0.09)", "line": {"width": 0}, "layer": "below", **box}


def _small(figure: go.Figure, title: str, height: int) -> go.Figure:
    figure.update_layout(
        template="none", height=height, margin={"l": 8, "r": 8, "t": 32, "b": 8}, showlegend=False, dragmode=False
    )
    return figure.update_xaxes(title=title, automargin=True, fixedrange=True).update_yaxes(
        automargin=True, fixedrange=True
    )


def strata_chart(found: Detail, scale: Scale) -> go.Figure:
    """The effect in each stratum, or in the weightiest of many. A marker's area is its stratum's weight."""
    strata = found.strata.dropna().nlargest(MOST_STRATA, "weight").sort_index()
    sizes = 5 + 17 * np.sqrt(strata["weight"] / strata["weight"].max())
    hover = [
        f"{scale.gap(effect)} with {weight:.0%} of the weight"
        for effect, weight in zip(strata["effect"], strata["weight"], strict=True)
    ]
    lines = list(range(len(strata)))
    figure = go.Figure(
        go.Scatter(
            x=scale.factor * strata["effect"],
            y=lines,
            mode="markers",
            marker={"size": sizes, "color": BLUE},
            hovertext=hover,
            hoverinfo="text",
        )
    )
    figure.add_vline(x=0, line={"color": GREY, "width": 2})
    figure.add_vline(
        x=scale.factor * found.observed,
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
    return _small(figure, "Gap" if scale.numeric else "Gap in points", 120 + 28 * len(lines))


def null_chart(found: Detail, scale: Scale) -> go.Figure:
    shown = found.null_distribution.iloc[:: len(found.null_distribution) // 200 + 1]
    figure = go.Figure(
        go.Bar(
            x=scale.factor * shown["difference"],
            y=shown["chance"],
            marker={"color": GREY, "line": {"width": 0}},
            hoverinfo="skip",
        )
    )
    figure.add_scatter(
        x=[scale.factor * found.observed],
        y=[0],
        mode="markers",
        marker={"color": BLUE, "size": 11},
        hoverinfo="x",
        cliponaxis=False,
    )
    figure.add_vline(
        x=scale.factor * found.observed,
        line={"color": BLUE, "width": 3},
        annotation={"text": "observed", "yanchor": "bottom"},
        annotation_position="top",
    )
    return _small(figure.update_yaxes(visible=False), "The gap with no link" + ", in points" * (not scale.numeric), 240)


def width_chart(found: Detail, scale: Scale) -> go.Figure:
    sizes = [scale.factor * part for part in found.width.values()]
    bars = go.Bar(
        x=sizes,
        y=[plain(name, 20) for name in found.width],
        orientation="h",
        marker_color=BLUE,
        text=list(map(_short, sizes)),
        hoverinfo="skip",
    )
    return _small(
        go.Figure(bars).update_yaxes(autorange="reversed"),
        "On each side" + ", in points" * (not scale.numeric),
        110 + 42 * len(sizes),
    )
