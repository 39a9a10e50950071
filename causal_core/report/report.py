"""A result as HTML: a summary for notebooks, and a report in one file that opens offline and prints on A4."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape

import pandas as pd

from ..errors import Caution
from ..result.answer import Answer
from ..table.values import label
from ..wording import listing, plural
from . import charts, phrases, pictures, sentences, tables
from .cards import Card, cards, footing, paragraphs
from .guarantee import guarantee, is_void
from .ranking import Ranking, count_unexplained
from .saved import Analysis

FINDINGS_AT_A_GLANCE = 6  # so that the summary fits on one screen
CARDS_IN_FULL, RULES_IN_CHART, RULES_IN_TABLE, VALUES_IN_CHARTS = 8, 10, 100, 6
POINTS = "A point is a percentage point: from 10% to 15% is 5 points."
_STYLE = """
@page { size: A4; margin: 16mm 14mm; }
body { font: 15px/1.4 system-ui, sans-serif; color: #1d2430; background: white; overflow-wrap: break-word; }
body { max-width: 66rem; margin: 1.2rem auto; padding: 0 1rem; }
code { font: inherit; color: #17447f; font-weight: 600; unicode-bidi: isolate; overflow-wrap: anywhere; }
pre { background: #f5f7fa; padding: 1rem; white-space: pre-wrap; font-size: 0.85rem; }
h1 { font-size: 1.5rem; margin: 0; } h2 { font-size: 1.3rem; margin: 1.6rem 0 0.5rem; }
h3 { font-size: 1.05rem; margin: 1.4rem 0 0.3rem; } h2, h3, summary { break-after: avoid; }
p, ul { margin: 0.4rem 0; } li { margin: 0.2em 0; } .lead { font-size: 1.1rem; margin: 0.6rem 0; }
.small { font-size: 0.9rem; color: #4a5361; } .caution { border-left: 4px solid #d9770f; padding-left: 0.7rem; }
.card { border: 1px solid #d8dde6; border-radius: 8px; padding: 0.7rem 1rem; margin: 0.7rem 0; }
.card h3 { margin-top: 0; } .card .pictures { margin: 0.6rem 0; } .card, .chart, tr, pre { break-inside: avoid; }
.summary { border-bottom: 2px solid #d8dde6; padding-bottom: 0.6rem; } .chart { max-width: 680px; }
.summary :is(h2, h3) { font-size: 1.05rem; margin: 0.7rem 0 0.2rem; } .summary p { margin: 0.25rem 0; }
.summary ul { margin: 0.2rem 0; padding-left: 1.2rem; } .summary li { font-size: 0.85rem; margin: 0.1em 0; }
.summary .small, .summary .caution { font-size: 0.85rem; } .summary > .pictures { margin: 0.6rem 0; }
.abreast { display: flex; flex-wrap: wrap; gap: 0.6rem 2.2rem; margin: 0.6rem 0; } .abreast > * { flex: 1 1 19rem; }
.table { overflow-x: auto; } table { border-collapse: collapse; font-size: 0.82rem; }
th, td { padding: 0.25em 0.55em; border-bottom: 1px solid #d8dde6; text-align: left; }
td { max-width: 22em; } /* only a word longer than this is broken */
@media print {
  html { font-size: 13px; } body { font-size: 1rem; margin: 0; padding: 0; }
  td { max-width: 11em; } .method { break-before: page; } .modebar-container, details:not([open]) { display: none; }
}
"""
# Whatever the data hold, the page can load nothing from anywhere.
_POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:"
_SETTINGS = {
    "target": "Target",
    "target_value": "Target value",
    "actionable": "Actionable columns",
    "confounders": "Confounders",
    "counts": "Counts",
    "weights": "Sampling weights",
    "cuts": "Cut points",
    "nominal": "Numbers treated as names",
    "orders": "Order",
    "baseline": "Baseline",
    "hold_others": "Other levers held fixed",
    "randomized": "Assigned at random",
    "delta": "Error rate δ",
    "max_length": "Rule length",
}


def code(text: str) -> str:
    return f"<code>{escape(text)}</code>"


def items(parts: Iterable[str]) -> str:
    listed = "".join(f"<li>{part}</li>" for part in parts)
    return listed and f"<ul>{listed}</ul>"


def table(rows: pd.DataFrame) -> str:
    with pd.option_context("display.max_colwidth", None):
        return f'<div class="table">{rows.to_html(index=False, border=0)}</div>'


def chart(figure: object) -> str:
    import plotly.io

    drawn = plotly.io.to_html(figure, config=charts.CONFIG, include_plotlyjs=False, full_html=False, validate=False)
    return f'<div class="chart">{drawn}</div>'


def paragraph(text: str, kind: str = "") -> str:
    return text and f'<p class="{kind}">{text}</p>'


def _card(result: Answer, card: Card) -> str:
    is_headline = len(result.found) == 1
    said = [
        paragraph("" if is_headline else claim) + paragraph(remarks, "" if is_headline else "small")
        for claim, remarks in paragraphs(result, card, code)
    ]
    title = "" if is_headline else f"<h3>{escape(card.title)}</h3>"
    below = paragraph(footing(result, card, code), "small")
    return f'<section class="card">{title}{"".join(said)}{pictures.pictures(result, card)}{below}</section>'


def cautions(notes: Iterable[str]) -> str:
    return "".join(paragraph(escape(note), "caution") for note in notes if isinstance(note, Caution))


def _lead(result: Answer, remarks: Sequence[str] = ()) -> str:
    void = paragraph(guarantee(result, code)[0] * is_void(result), "caution")
    return paragraph(sentences.headline(result, code), "lead") + void + cautions([*remarks, *result.notes])


def _at_a_glance(result: Answer) -> str:
    more = len(result.found) - FINDINGS_AT_A_GLANCE
    rest = f"These are the {FINDINGS_AT_A_GLANCE} clearest. All {len(result.found)} follow the summary." * (more > 0)
    return pictures.at_a_glance(result, result.found[:FINDINGS_AT_A_GLANCE]) + paragraph(rest, "small")


def _in_full(result: Answer) -> str:
    everything = cards(result)
    more = everything[CARDS_IN_FULL:]
    return "".join(
        [
            *(_card(result, card) for card in everything[:CARDS_IN_FULL]),
            items(
                f"{' '.join(map(' '.join, paragraphs(result, one, code)))} {footing(result, one, code)}" for one in more
            ),
            items([*sentences.other_levers(result, code), *sentences.why_nothing(result, code)]),
        ]
    )


def summary_html(result: Answer) -> str:
    small_print = paragraph(" ".join(guarantee(result, code))) + items(map(escape, _plain(result.notes)))
    return for_notebooks(_lead(result) + _in_full(result) + small_print)


def for_notebooks(content: str) -> str:
    # The classes keep notebooks from reading a dollar sign as the start of a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore"><style>{pictures.STYLE}</style>{content}</div>'


def _plain(notes: Iterable[str]) -> list[str]:
    return [note for note in notes if not isinstance(note, Caution)]


def report(
    result: Answer,
    *,
    title: str = "",
    analysis: Analysis | None = None,
    file: str = "data.csv",
    remarks: Sequence[str] = (),
    for_whom: Sequence[str] = (),
) -> str:
    """`remarks` are plain sentences about the data or the adjustment, such as a causal graph's verdict.

    Those that are a `Caution` join the summary. So does the first part of the HTML `for_whom`; the rest follows it.
    """
    from plotly.offline import get_plotlyjs

    notes = items(map(escape, _plain([*remarks, *result.notes])))
    are_many = len(result.found) > 1
    answer = [
        _question(result, title),
        _lead(result, remarks),
        _at_a_glance(result) if are_many else _in_full(result),
        *(f"<h2>For whom</h2>{brief}" for brief in for_whom[:1]),
    ]
    parts = [
        summary(answer, _in_plain_words(result)),
        f"<h2>The findings, one by one</h2>{_in_full(result)}" if are_many else "",
        f"<h2>For whom, in detail</h2>{''.join(for_whom[1:])}" * (len(for_whom) > 1),
        '<h2 class="method">Method and tables</h2>',
        f"<h3>The guarantee</h3>{paragraph(' '.join(guarantee(result, code)))}",
        f"<h3>Notes on the data and the adjustment</h3>{notes}" * bool(notes),
        *_effects(result),
        *_rules(result),
        f"<h3>Settings</h3>{table(_settings(result))}",
        f"<h3>To reproduce it</h3><pre>{escape((analysis or Analysis(result.settings)).python(file))}</pre>",
    ]
    return document(f"Causal rules: {title}" if title else "Causal rules", parts, get_plotlyjs())


def summary(answer: Iterable[str], footing: Iterable[str]) -> str:
    """A report's first screen, for someone who will read no further."""
    return f'<section class="summary">{"".join(answer)}<h2>What it rests on</h2>{items(footing)}</section>'


def document(title: str, parts: Iterable[str], script: str = "") -> str:
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{_STYLE}{pictures.STYLE}</style>"
        f"<script>{script}</script></head><body>{''.join(parts)}</body></html>"
    )


def _question(result: Answer, title: str) -> str:
    levers, target = [column.name for column in result.language.columns], code(str(result.settings.target))
    question = f"Does {code(str(levers[0]))} change {target}?" if len(levers) == 1 else f"What changes {target}?"
    about = [f"{escape(title)}."] * bool(title)
    about += [plural(result.rows, "row") + (f" from {phrases.units(result, code)}." if result.units else ".")]
    about += [f"They are weighted by {code(str(result.settings.weights))}."] * (result.settings.weights is not None)
    about += [f"The levers, or things that could be changed, are {listing(levers, code, 7)}."] * (len(levers) > 1)
    return f"<h1>{question}</h1>{paragraph(' '.join(about), 'small')}"


def _in_plain_words(result: Answer) -> Iterator[str]:
    held = " The other levers are held fixed." * any(one.held.levers for one in result.levers)
    if any(one.held.confounders != result.confounders for one in result.levers):
        yield f"Each lever is adjusted for what the causal graph calls for.{held}"
    elif result.adjusted:
        yield f"Like is compared with like: rows that are similar in {listing(result.confounders, code, 8)}.{held}"
    elif held:
        yield held.strip()
    yield guarantee(result, code)[-1]
    if result.family.corrected:
        yield (
            f"The chance that any finding is a fluke is held to about {100 * result.settings.delta:.10g}%, however "
            "many things were tried." + " An interval holds the sizes that fit the data." * (len(result.found) < 2)
        )
    if count_unexplained(result):
        yield "A rule is one or more conditions on the levers. An unexplained one is a lead that no finding covers."
    yield "An effect that was not found may still exist, and be too small for these rows to show."
    if not result.target.numeric:
        yield POINTS


def _effects(result: Answer) -> Iterator[str]:
    if len(effects := tables.effects_table(result)):
        yield f"<h3>Each level against its baseline</h3>{table(effects)}"


def _rules(result: Answer) -> Iterator[str]:
    many = len(result.target.outcomes) > 1
    for value in (many and result.findings["target_value"].unique().tolist()[:VALUES_IN_CHARTS]) or [None]:
        if len(ranking := Ranking.of(result, value)):
            yield f"<h3>The strongest rules for {code(phrases.outcome(result, ranking.value))}</h3>"
            yield paragraph(charts.how_to_read(result), "small")
            yield chart(charts.interval_chart(result, ranking.rows(slice(RULES_IN_CHART))))
            shown = f"{min(len(ranking), RULES_IN_TABLE)} of {plural(len(ranking), 'rule')} as a table"
            rows = tables.rules_table(result, ranking.rows(slice(RULES_IN_TABLE)))
            yield f"<details><summary>{shown}</summary>{table(rows)}</details>"


def _settings(result: Answer) -> pd.DataFrame:
    settings = result.settings
    shown = {title: getattr(settings, name) for name, title in _SETTINGS.items()}
    shown["Minimum support"] = f"{100 * settings.min_support:g}%"
    shown["Family"] = f"{result.family.title}: {result.family.statistic}"
    if result.bounds:
        shown |= {"Bound": settings.bound, "Monte-Carlo trials n": settings.n_trials, "Seed": settings.seed}
    lines = [(title, text) for title, value in shown.items() if (text := _setting(value))]
    return pd.DataFrame(lines, columns=["setting", "value"])


def _setting(value: object) -> str:
    if isinstance(value, Mapping):
        return "; ".join(f"{name}: {_setting(one)}" for name, one in value.items())
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(map(label, value)) if isinstance(value, tuple) else "" if value is None else label(value)
