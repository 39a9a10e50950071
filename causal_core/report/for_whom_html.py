"""Segments as HTML: a section of the report, a report of their own, and a summary for notebooks."""

from collections.abc import Sequence
from html import escape

from ..errors import Caution
from ..segments.answer import SegmentAnswer
from ..wording import listing, plural
from . import for_whom, pictures
from .report import code, document, for_notebooks, items, paragraph, table
from .saved import Analysis


def picture(found: SegmentAnswer, at: int) -> str:
    """The effect of the action at this position in each of its segments, against its overall effect."""
    overall = found.overall[at]
    own = for_whom.segments_of(found, overall)
    effects = {"Overall": overall} | {one.rule: one.inside for one in own}
    effects |= {"Elsewhere": own[0].elsewhere} if len(own) == 1 else {}
    return pictures.against_overall(found, effects) if own else ""


def section(found: SegmentAnswer) -> list[str]:
    """The answer, for the report's place for it."""
    cautions = [paragraph(escape(note), "caution") for note in found.notes if isinstance(note, Caution)]
    parts = [paragraph(for_whom.headline(found, code), "lead"), *cautions]
    for at in for_whom.in_order(found):
        said = "".join(map(paragraph, for_whom.about_action(found, at, code)))
        parts.append(f'<section class="card">{said}{picture(found, at)}</section>')
    if plan := for_whom.plan(found, code):
        parts += ["<h3>What to do</h3>", paragraph(plan), table(for_whom.best_table(found))]
        parts.append(paragraph(for_whom.how_to_read_best(found, code) * for_whom.has_gains(found), "small"))
    return [*parts, paragraph(" ".join(for_whom.guarantee(found, code)), "small")]


def summary_html(found: SegmentAnswer) -> str:
    return for_notebooks("".join(section(found)))


def report(
    found: SegmentAnswer,
    *,
    title: str = "",
    analysis: Analysis | None = None,
    file: str = "data.csv",
    remarks: Sequence[str] = (),
) -> str:
    analysis = analysis or Analysis(found.settings, segments=found.choices)
    question = f"For whom does {code(str(found.choices.treatment))} change {code(str(found.settings.target))}?"
    about = f"{escape(title)}. " * bool(title) + f"{plural(found.rows, 'row')}. "
    notes = items(escape(note) for note in [*remarks, *found.notes] if not isinstance(note, Caution))
    parts = [
        f"<h1>{question}</h1>",
        paragraph(f"{about}Segments are built from {listing(found.traits, code, 12)}.", "small"),
        *section(found),
        paragraph("A point is a percentage point: from 10% to 15% is 5 points." * (not found.target.numeric), "small"),
        f"<h3>Notes on the data and the adjustment</h3>{notes}" * bool(notes),
        f"<h3>To reproduce it</h3><pre>{escape(analysis.python(file, rules=False))}</pre>",
    ]
    return document(f"For whom: {title}" if title else "For whom", parts)
