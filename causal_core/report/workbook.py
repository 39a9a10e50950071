"""An answer as a workbook, in the names and units that the screen uses, with a sheet that explains each column."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO, Any

import numpy as np
import pandas as pd

from ..limits import refuse_above
from ..result.answer import Answer, Subject
from ..result.effects import Effect
from ..segments.answer import SegmentAnswer
from . import for_whom, phrases, sentences
from .cards import claim, is_blank
from .export import rules_in_parts
from .guarantee import guarantee
from .scale import Scale
from .spreadsheet import MOST_ROWS, Column, Sheet, write_sheets
from .tables import gap_title, verdicts

Field = tuple[Column, Callable[[Any], Any]]  # a column, and how to get its value from a row or its values from a frame
_SHARE, _WHOLE, _CHANCE = "0.0%", "#,##0", "[<0.0001]0.0E+00;0.0000"
_VERDICT = "Significant if it stands out from chance, allowing for all that was tried."
_ADJUSTED_P = "The p-value times the number of tests that share the error rate δ. At most δ is significant."


def write_workbook(file: IO[bytes], result: Answer | None = None, found: SegmentAnswer | None = None) -> None:
    """Of rules, of segments, or of both."""
    sheets, notes = list[Sheet](), list[str]()
    if result:
        refuse_above(MOST_ROWS, result.size, "rows in one Excel sheet", "Take the table as CSV.")
        effects = [(one, lever.target_value) for lever in result.levers for one in lever.effects]
        sheets += [_findings(result), _effects(result, effects)]
        notes += [sentences.headline(result), *guarantee(result), *result.notes]
    if found:
        sheets += [] if result else [_effects(found, [(one, found.target_value) for one in found.overall])]
        sheets += [_segments(found), _best(found)]
        notes += [for_whom.headline(found), for_whom.plan(found), *for_whom.guarantee(found), *found.notes]
    sheets += [_rules(result)] if result else []
    meanings = [(sheet.name, one.title, one.meaning) for sheet in sheets for one in sheet.columns]
    explained = [Column("sheet", width=14), Column("column", width=22), Column("meaning", width=110)]
    sheets.append(Sheet("Notes", [Column("note", width=130)], [[list(dict.fromkeys(filter(None, notes)))]]))
    write_sheets([*sheets, Sheet("Columns", explained, [list(zip(*meanings, strict=True))])], file)


def _sheet(name: str, fields: Sequence[Field], rows: Sequence[Any]) -> Sheet:
    return Sheet(name, [column for column, _ in fields], [[[value(row) for row in rows] for _, value in fields]])


class _Units:
    """Columns of numbers: rates in per cent and their gaps in points, or a target's own units."""

    def __init__(self, subject: Subject, errors: Iterable[float]) -> None:
        self.subject, self.scale = subject, Scale.of(subject, min((one for one in errors if one > 0), default=0))
        self.measure, self.level = "mean" if subject.target.numeric else "rate", phrases.confidence(subject)
        self.units = f"in units of {subject.settings.target}" if subject.target.numeric else "in percentage points"
        self.decimals = f".{'0' * self.scale.decimals}" * bool(self.scale.decimals)

    def gap(self, title: str, meaning: str, value: Callable[[Any], Any]) -> Field:
        signed = "+{0};-{0};0".format(f"#,##0{self.decimals}")
        return Column(title, f"{meaning}, {self.units}.", signed), lambda row: value(row) * self.scale.factor

    def limits(self, lower: Callable[[Any], Any], upper: Callable[[Any], Any]) -> list[Field]:
        return [
            self.gap(side, f"The {side} end of its {self.level} interval", value)
            for side, value in (("lower", lower), ("upper", upper))
        ]

    def comparison(self, effect: Callable[[Any], Effect]) -> list[Field]:
        def part(name: str) -> Callable[[Any], float]:
            return lambda row: np.nan if is_blank(effect(row)) else getattr(effect(row), name)

        own, style = self.measure, f"#,##0{self.decimals}{'%' * (not self.subject.target.numeric)}"
        return [
            (Column(own, f"The target's {own} with it, among comparable rows.", style), part("outcome_with")),
            (Column(f"baseline's {own}", f"The {own} that it is compared with.", style), part("outcome_without")),
            self.gap(gap_title(self.subject), "The difference between the two", part("effect")),
            *self.limits(part("lower"), part("upper")),
        ]


def _about_effects(subject: Subject, effects: Sequence[tuple[Any, ...]], first: Column) -> list[Field]:
    """For rows that start with an effect and its target value."""

    def verdict(effect: Effect) -> str:
        return for_whom.UNTESTABLE if is_blank(effect) else "significant" if effect.significant else "not significant"

    return [
        (first, lambda row: row[0].rule),
        (Column("baseline", "What it is compared with.", width=30), lambda row: row[0].compared_with),
        (Column("target", "What is to be explained.", width=20), lambda row: phrases.outcome(subject, row[1])),
        (Column("verdict", _VERDICT, width=19), lambda row: verdict(row[0])),
        *_Units(subject, (row[0].error for row in effects)).comparison(lambda row: row[0]),
        (Column("adjusted p", _ADJUSTED_P, _CHANCE), lambda row: row[0].p_adjusted),
        (Column("rows", "The rows in both groups.", _WHOLE), lambda row: row[0].rows),
    ]


def _findings(result: Answer) -> Sheet:
    rows = [(one.effect, one.target_value, claim(result, one)) for one in result.found]
    first = Column("finding", "A lever that matters, or a combination that adds to its parts.", width=34)
    in_words = Column("in words", "The same as a sentence.", width=70), lambda row: row[2]
    return _sheet("Findings", [*_about_effects(result, rows, first), in_words], rows)


def _effects(subject: Subject, rows: Sequence[tuple[Effect, Any]]) -> Sheet:
    return _sheet("Effects", _about_effects(subject, rows, Column("level", "One level of a lever.", width=34)), rows)


def _segments(found: SegmentAnswer) -> Sheet:
    units = _Units(found, (one.error for one in found.overall))
    fields: list[Field] = [
        (Column("action", "A level of the treatment.", width=30), lambda one: one.action),
        (Column("baseline", "The action that it is compared with.", width=30), lambda _: found.baseline),
        (Column("segment", "Rows in which its effect is not what it is elsewhere.", width=34), lambda one: one.rule),
        (Column("support", "The segment's share of the rows.", _SHARE), lambda one: one.support),
        *units.comparison(lambda one: one.inside),
        units.gap("gap elsewhere", "The same difference in all other rows", lambda one: one.elsewhere.effect),
        (
            Column("adjusted p", f"That the segment differs. {_ADJUSTED_P}", _CHANCE),
            lambda one: one.difference.p_adjusted,
        ),
    ]
    return _sheet("Segments", fields, found.found)


def _best(found: SegmentAnswer) -> Sheet:
    units, gain = _Units(found, (one.error for one in found.overall)), gap_title(found).replace("gap", "gain")
    best = (
        f"The one that gives {'most' if found.goal == 'more' else 'least'} of {for_whom.target(found)}, net of costs."
    )
    fields: list[Field] = [
        (Column("segment", "These do not overlap, and hold every row.", width=40), lambda one: one.cell.text),
        (Column("rows", "The segment's size.", _WHOLE), lambda one: one.cell.rows),
        (Column("best action", best, width=30), lambda one: one.action or for_whom.UNTESTABLE),
        units.gap(gain, for_whom.how_to_read_best(found).removesuffix("."), lambda one: one.gain[0]),
        *units.limits(lambda one: one.gain[1], lambda one: one.gain[2]),
        (
            Column("not clearly worse", "Actions that cannot be told apart from the best.", width=30),
            lambda one: "; ".join(one.tied_with) or None,
        ),
    ]
    return _sheet("Best actions", fields, found.advice)


def _rules(result: Answer) -> Sheet:
    fields = list(_about_rules(result))
    parts = ([value(rows) for _, value in fields] for rows in rules_in_parts(result))
    return Sheet("Rules", [column for column, _ in fields], parts)


def _about_rules(result: Answer) -> Iterator[Field]:
    def number(name: str) -> Callable[[pd.DataFrame], pd.Series]:
        return lambda rows: rows[name].where(rows["overlap"] > 0)

    def targets(rows: pd.DataFrame) -> np.ndarray:
        by_list = np.array([phrases.outcome(result, result.target.values[one.value]) for one in result.lists], object)
        return by_list[rows.index % len(by_list)]

    units, family = _Units(result, [np.nanmedian(np.append(result.lists[-1].error, 1))]), result.family
    yield (
        Column("rule", "Conditions on the levers, tested against all other rows.", width=44),
        lambda rows: rows["rule"],
    )
    yield Column("target", "What is to be explained.", width=20), targets
    if result.adjusted:
        meaning = "Whether rows were compared only with others that are like them in the confounders."
        yield Column("adjusted", meaning), lambda rows: np.where(rows["adjusted"], "yes", "no")
    yield Column("verdict", f"{_VERDICT} Untestable if it has nothing to be compared with.", width=15), verdicts
    yield units.gap(gap_title(result), f"The rule's {units.measure} less that of all other rows", number("effect"))
    if family.in_points:
        yield from units.limits(number("lower"), number("upper"))
    else:
        yield Column(family.title, f"The family's statistic: {family.statistic}.", "0.0000"), number("statistic")
        yield (
            Column("with no link", "What it would be if the rule had no bearing on the target.", "0.0000"),
            number("null"),
        )
        for side in ("lower", "upper"):
            yield Column(side, f"The {side} end of the statistic's {units.level} interval.", "0.0000"), number(side)
    if not family.functions:
        yield Column("adjusted p", _ADJUSTED_P, _CHANCE), number("p_adjusted")
    yield Column("rows", "The rows that satisfy it.", _WHOLE), lambda rows: (rows["support"] * result.rows).round()
    yield Column("support", "Their share of all rows.", _SHARE), lambda rows: rows["support"]
    if result.adjusted:
        meaning = "The share of its rows that have something to be compared with."
        yield Column("overlap", meaning, "0%"), lambda rows: rows["overlap"]
    meaning = "The finding that accounts for a significant rule, if one does."
    yield Column("explained by", meaning, width=34), lambda rows: rows["explained_by"]
