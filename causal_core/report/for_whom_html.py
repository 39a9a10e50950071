"""Segments as HTML: a section of the report, a report of their own, and a summary for notebooks."""

from collections.abc import Sequence
from html import escape

from ..errors import Caution
from ..segments.answer import SegmentAnswer
from ..wording import listing, plural
from . import for_whom, pictures
from .report import POINTS, cautions, code, document, for_notebooks, items, paragraph, summary, table
from .saved import Analysis


def picture(found: SegmentAnswer, at: int) -> str:
    """The effect of the action at this position in each of its segments, against its overall effect."""
    overall = found.overall[at]
    own = for_whom.segments_of(found, overall)
    effects = {"Overall": overall} | {one.rule: one.inside for one in own}
    effects |= {"Elsewhere": own[0].elsewhere} if len(own) == 1 else {}
    return pictures.against_overall(found, effects) if own else ""


def section(found: SegmentAnswer) -> list[str]:
    """For the report on the rules: a line for its summary, and then the whole answer."""
    small_print = paragraph(" ".join(for_whom.guarantee(found, code)), "small")
    asked = f"The action is {code(str(found.choices.treatment))}. " * (len(found.overall) > 1 and not found.found)
    brief = paragraph(asked + for_whom.headline(found, code)) + cautions(found.notes)
    return [brief, _cards(found, with_pictures=True), _what_to_do(found), small_print]


def _cards(found: SegmentAnswer, *, with_pictures: bool) -> str:
    return "".join(
        f'<section class="card">{"".join(map(paragraph, for_whom.about_action(found, at, code)))}'
        f"{picture(found, at) * with_pictures}</section>"
        for at in for_whom.in_order(found)
    )


def _what_to_do(found: SegmentAnswer) -> str:
    if not (plan := for_whom.plan(found, code)):
        return ""
    key = paragraph(for_whom.how_to_read_best(found, code) * for_whom.has_gains(found), "small")
    return f"<h3>What to do</h3>{paragraph(plan)}{table(for_whom.best_table(found))}{key}"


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
    drawn = "".join(picture(found, at) for at in for_whom.in_order(found))
    if not drawn and len(found.overall) > 1:
        drawn = pictures.of_actions(found, found.overall)
    in_words = _cards(found, with_pictures=False)
    answer = [
        f"<h1>{question}</h1>",
        paragraph(f"{about}Segments are built from {listing(found.traits, code, 12)}.", "small"),
        paragraph(for_whom.headline(found, code), "lead"),
        cautions([*remarks, *found.notes]),
        f'<div class="abreast">{drawn}</div>' if drawn else in_words,
        _what_to_do(found),
    ]
    parts = [
        summary(answer, [*for_whom.guarantee(found, code), *[POINTS] * (not found.target.numeric)]),
        f"<h2>Each action in words</h2>{in_words}" * bool(drawn),
        f"<h3>Notes on the data and the adjustment</h3>{notes}" * bool(notes),
        f"<h3>To reproduce it</h3><pre>{escape(analysis.python(file, rules=False))}</pre>",
    ]
    return document(f"For whom: {title}" if title else "For whom", parts)
