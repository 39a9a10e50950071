"""Pictures of the Rademacher average and of the bounds built on it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from causal_core.learn.signs import RULES, Trial, Trials
from causal_core.report.style import BLUE, GREY, ORANGE, PALETTE, SYMBOLS

from .controls import title_of
from .figure import FAMILY_LOOKS, axis, dots, dotted_line, faded, figure, letters, line, log_axis


def trial_chart(trial: Trial) -> go.Figure:
    """The signs above each rule's guesses at them. A guess that matches is shaded."""
    patterns, rows = np.array([trial.signs, *RULES.values()]), len(trial.signs)
    colours = (faded(GREY, 0), faded(GREY, 0.3), faded(BLUE, 0.5), faded(ORANGE, 0.4))
    shades = np.array([3, *(2 if rule == trial.best else 1 for rule in RULES)])[:, None] * (patterns == trial.signs)
    cells = {"type": "heatmap", "z": shades.tolist(), "zmin": 0, "zmax": 3, "xgap": 1, "ygap": 5, "showscale": False}
    cells |= {"colorscale": [[shade / 3, colour] for shade, colour in enumerate(colours)], "hoverinfo": "skip"}
    y, x = np.indices(patterns.shape).reshape(2, -1)
    fits = [f"{trial.fits[rule]:.1f}".replace("-", "−") for rule in RULES]
    traces = [
        cells,
        letters(x, y, np.where(patterns.ravel() > 0, "+", "−")),
        letters([rows + 0.9] * len(patterns), range(len(patterns)), ["<b>Fit</b>", *fits]),
    ]
    names = ["Signs", *(f"<b>Rule {rule}</b>" if rule == trial.best else f"Rule {rule}" for rule in RULES)]
    across = axis(f"The table's {rows} rows", showticklabels=False, range=[-0.5, rows + 2.2])
    down = {
        "tickvals": list(range(len(names))),
        "ticktext": names,
        "range": [len(names) - 0.5, -0.5],
        "showgrid": False,
    }
    return figure(traces, x=across, y=down, height=290)


def settling_chart(found: Trials, long_run: float) -> go.Figure:
    numbers = np.arange(1, len(found.means) + 1)
    ends = [0, max(10, len(numbers)) + 1]
    traces = [
        dots(numbers, found.best_fits, faded(BLUE, 0.6), "Best fit", size=5),
        line(ends, [long_run] * 2, GREY, "Long run", width=2, dash="dash"),
        line(numbers, found.means, ORANGE, "Mean so far"),
        dots(numbers[-1:], found.best_fits[-1:], BLUE, size=12),
    ]
    return figure(traces, x=axis("Trial", range=ends), y=axis("Fit", range=[-0.03, 0.85]), height=290)


def terms_chart(by_bound: Mapping[str, pd.DataFrame], varied: str) -> go.Figure:
    """The two bounds share three terms, which are drawn once. What differs is dotted for the variance bound."""
    basic, variance = by_bound["basic"], by_bound["variance"]
    looks = zip((GREY, *PALETTE), ("star", *SYMBOLS), strict=False)
    traces = []
    for name, (colour, symbol) in zip(["Their sum, ε", *basic], looks, strict=False):
        one, other = (terms[name] if name in terms else terms.sum(axis=1) for terms in (basic, variance))
        width = 2 if name in basic else 4
        traces.append(dotted_line(one.index, one, colour, symbol, _as_plotted(name), width=width))
        if not one.equals(other):
            traces.append(dotted_line(one.index, other, colour, f"{symbol}-open", "", width=width, dash="dot"))
    traces.append(line([None], [None], GREY, "With the variance bound", width=2, dash="dot"))
    x = log_axis(varied, tickformat=",~r")
    return figure(
        traces, x=x, y=axis("Size", type="log", tickformat=".1~g", dtick=1 if varied == "Rows m" else "D2"), height=350
    )


def _as_plotted(term: str) -> str:
    """The three parts of r enter ε twice."""
    return term if term in ("Their sum, ε", "Sampling error") else f"2 × {term}"


def reach_chart(half_widths: Mapping[str, pd.DataFrame], effect: float) -> go.Figure:
    rows = next(iter(half_widths.values())).index
    traces = [line(rows, [100 * effect] * len(rows), GREY, "The chain's true effect", width=2, dash="dash")]
    for family, found in half_widths.items():
        colour, symbol = FAMILY_LOOKS[family]
        for bound, marker, dash in (("basic", symbol, "solid"), ("variance", f"{symbol}-open", "dot")):
            traces.append(
                dotted_line(
                    rows, 100 * found[bound], colour, marker, f"{title_of(family)}, {bound}", width=2, dash=dash
                )
            )
    y = log_axis("Half the interval, in points", tickformat=",~g")
    return figure(traces, x=log_axis("Rows m", tickformat=","), y=y)
