"""A result as HTML: a short summary for notebooks, and a report in one file that opens offline."""

from collections.abc import Callable, Iterable, Sequence
from html import escape

import pandas as pd

from ..result.answer import Answer
from ..table.values import label
from . import charts, sentences
from .ranking import Ranking
from .saved import Analysis

RULES_IN_CHART, RULES_IN_TABLE, FINDINGS_IN_DETAIL, VALUES_IN_CHARTS = 15, 100, 20, 6
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1d2430; background: white; }
body { max-width: 62rem; margin: 2rem auto; padding: 0 1rem; }
code { background: #eef2f8; padding: 0.1em 0.3em; border-radius: 4px; unicode-bidi: isolate; overflow-wrap: anywhere; }
pre { background: #f5f7fa; padding: 1rem; overflow-x: auto; }
h2 { margin-top: 2.2rem; } li { margin: 0.3em 0; } .lead { font-size: 1.2rem; } .table { overflow-x: auto; }
table { border-collapse: collapse; font-size: 0.85rem; }
th, td { padding: 0.25em 0.7em; border-bottom: 1px solid #d8dde6; text-align: left; }
"""
# Whatever the data hold, the page can load nothing from anywhere.
_POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:"


def _code(text: str) -> str:
    return f"<code>{escape(text)}</code>"


def _items(items: Iterable[str]) -> str:
    return f"<ul>{''.join(f'<li>{item}</li>' for item in items)}</ul>"


def _table(rows: pd.DataFrame) -> str:
    return f'<div class="table">{rows.to_html(index=False, border=0, na_rep="", float_format="{:.3g}".format)}</div>'


def _answer(result: Answer) -> str:
    return f'<p class="lead">{sentences.headline(result, _code)}</p>{_items(sentences.story(result, _code))}'


def summary_html(result: Answer) -> str:
    promise = " ".join(sentences.guarantee(result, _code))
    strongest = _table(Ranking.of(result).rows(slice(5)).loc[:, :"significant"])
    notes = _items(map(escape, result.notes))
    # The classes keep notebooks from reading a dollar sign as the start of a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{_answer(result)}{strongest}<p>{promise}</p>{notes}</div>'


def report(
    result: Answer,
    *,
    title: str = "",
    analysis: Analysis | None = None,
    file: str = "data.csv",
    remarks: Sequence[str] = (),
) -> str:
    """`remarks` are plain sentences about the data or the adjustment, such as a causal graph's verdict."""
    from plotly.offline import get_plotlyjs

    analysis = analysis or Analysis(result.settings)
    heading = escape(f"Causal rules: {title}" if title else "Causal rules")
    unused = () if result.bounds else ("bound", "n_trials", "seed")
    settings = pd.DataFrame(
        [(name, _setting(value)) for name, value in vars(result.settings).items() if name not in unused],
        columns=["setting", "value"],
    )
    parts = [
        f"<h1>{heading}</h1><p>{result.rows:,} rows. {result.family.title} family: "
        f"{escape(result.family.statistic)}.</p>",
        _answer(result),
        f"<p>{sentences.guarantee(result)[-1]} A point is a percentage point.</p>",
        *_rules(result),
        "<h2>The guarantee and its "
        f"assumptions</h2>{_items([*sentences.guarantee(result, _code), *map(escape, remarks)])}",
        f"<h2>Notes</h2>{_items(map(escape, result.notes))}" if result.notes else "",
        f"<h2>Settings</h2>{_table(settings[settings['value'] != ''])}",
        f"<h2>To reproduce it</h2><pre>{escape(analysis.python(file))}</pre>",
    ]
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8"><meta '
        f'http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, '
        f'initial-scale=1"><title>{heading}</title><style>{_STYLE}</style>'
        f"<script>{get_plotlyjs()}</script></head><body>{''.join(parts)}</body></html>"
    )


def _setting(value: object) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{name}: {_setting(items)}" for name, items in value.items())
    return ", ".join(map(label, value)) if isinstance(value, tuple) else "" if value is None else label(value)


def _figure(draw: Callable[..., object], *arguments: object) -> str:
    import plotly.io

    figure = draw(*arguments)
    return plotly.io.to_html(figure, config=charts.CONFIG, include_plotlyjs=False, full_html=False, validate=False)


def _rules(result: Answer) -> Iterable[str]:
    many = len(result.target.outcomes) > 1
    for value in (many and result.findings["target_value"].unique().tolist()[:VALUES_IN_CHARTS]) or [None]:
        if len(ranking := Ranking.of(result, value)):
            yield f"<h2>The strongest rules for {_code(sentences.outcome(result, ranking.value))}</h2>"
            yield "<p>A rule is significant when its interval misses the grey mark: what is expected with no link.</p>"
            yield _figure(charts.interval_chart, result, ranking.rows(slice(RULES_IN_CHART)))
            shown = f"{min(len(ranking), RULES_IN_TABLE)} of {len(ranking):,} rules as a table"
            yield f"<details><summary>{shown}</summary>{_table(ranking.rows(slice(RULES_IN_TABLE)))}</details>"
