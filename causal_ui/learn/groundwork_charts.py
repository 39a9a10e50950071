"""Pictures of averages, intervals and tests."""

import numpy as np
import plotly.graph_objects as go

from causal_core.learn.groundwork import Alarms, Averages, Intervals, ZTest, bell
from causal_core.report.style import BLUE, GREY, ORANGE, PURPLE

from .figure import area, axis, dots, faded, figure, line, segments, upright
from .words import chance

_NO_HEIGHT = {"visible": False, "rangemode": "tozero"}


def averages_chart(found: Averages) -> go.Figure:
    at = found.mean + found.error * np.linspace(-4.5, 4.5, 200)
    bars = {
        "type": "bar",
        "x": found.centres.tolist(),
        "y": found.density.tolist(),
        "marker": {"color": faded(BLUE, 0.7)},
    }
    bars |= {"name": "Simulated averages", "showlegend": True, "hoverinfo": "skip"}
    curve = line(at, bell(at, found.mean, found.error), ORANGE, "The theorem's bell curve")
    return figure([bars, curve], x=axis("Average", range=[at[0], at[-1]]), y=_NO_HEIGHT, bargap=0.06)


def coverage_chart(found: Intervals) -> go.Figure:
    studies = np.arange(1, len(found.means) + 1)
    traces = [line([0, len(studies) + 1], [0, 0], GREY, "True mean", width=2)]
    for some, colour, symbol, name in (
        (found.cover, BLUE, "circle", "Covers it"),
        (~found.cover, ORANGE, "x", "Misses it"),
    ):
        x, means, missed = studies[some], found.means[some], symbol == "x"
        strokes = segments(means - found.half_width, means + found.half_width)
        traces.append(line(segments(x, x), strokes, colour, width=3 if missed else 1.2))
        traces.append(dots(x, means, colour, name, symbol=symbol, size=8 if missed else 4))
    return figure(traces, x=axis("Study"), y=axis("Estimate of the mean", range=[-2, 2]))


def _axis_of_means(test: ZTest, furthest: float) -> np.ndarray:
    return np.linspace(-4 * test.error, furthest + 4 * test.error, 400)


def _beyond(cut: float, end: float, mean: float, test: ZTest) -> tuple[np.ndarray, np.ndarray]:
    at = np.linspace(cut, end, 200)
    return at, bell(at, mean, test.error)


def _test_chart(traces: list[dict], test: ZTest, at: np.ndarray, shapes: list[dict]) -> go.Figure:
    y = {"visible": False, "range": [0, 1.2 * float(bell(np.zeros(1), 0, test.error)[0])]}
    return figure(traces, x=axis("Mean of the sample", range=[at[0], at[-1]]), y=y, shapes=shapes)


def p_value_chart(test: ZTest, observed: float) -> go.Figure:
    at = _axis_of_means(test, 0)
    traces = [
        line(at, bell(at, 0, test.error), GREY, "Means with no effect"),
        area(*_beyond(observed, at[-1], 0, test), BLUE, f"p-value: {chance(test.p_value(observed))}"),
    ]
    sides = ("left", "right") if observed > test.critical else ("right", "left")
    shapes = [
        upright(observed, "observed", BLUE, dash="solid", side=sides[0]),
        upright(test.critical, "critical value", side=sides[1]),
    ]
    return _test_chart(traces, test, at, shapes)


def errors_chart(test: ZTest, true_mean: float) -> go.Figure:
    at, cut, power = _axis_of_means(test, true_mean), test.critical, test.power(true_mean)
    traces = [
        area(*_beyond(cut, at[-1], true_mean, test), BLUE, f"Power: {chance(power)}"),
        area(*_beyond(cut, at[0], true_mean, test), PURPLE, f"Miss (type II): {chance(1 - power)}", pattern="/"),
        area(*_beyond(cut, at[-1], 0, test), ORANGE, f"False alarm (type I): {chance(test.alpha)}", pattern="x"),
        line(at, bell(at, 0, test.error), GREY, "No effect", dash="dash"),
        line(at, bell(at, true_mean, test.error), BLUE, "True effect"),
    ]
    return _test_chart(traces, test, at, [upright(cut, "critical value")])


def studies_chart(found: Alarms) -> go.Figure:
    """A marker for each study, ten to a line."""
    y, x = np.divmod(np.arange(len(found.counts)), 10)
    fooled = found.counts > 0
    traces = [
        dots(x[fooled], y[fooled], ORANGE, "A false alarm", symbol="x", size=15) | {"hoverinfo": "skip"},
        dots(x[~fooled], y[~fooled], GREY, "None", symbol="circle-open", size=13) | {"hoverinfo": "skip"},
    ]
    hidden = {"visible": False, "range": [-0.6, 9.6]}
    return figure(traces, x=hidden, y=hidden, height=280)
