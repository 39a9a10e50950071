"""From the evidence on a column to its type, and to the conversion that every chunk then goes through."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from causal_core.errors import InputError
from causal_core.reading import cells
from causal_core.reading.options import SET_DAY_FIRST, SET_DECIMAL
from causal_core.reading.parts import plural, quote
from causal_core.reading.survey import Survey

_GENOTYPE = re.compile(r"(?:([a-z])\1)+")  # AA, Aa and aa differ by letter case alone


@dataclass(frozen=True)
class Column:
    """How to turn a chunk of raw values into final ones."""

    convert: Callable[[pa.Array], pa.Array]
    notes: tuple[str, ...] = ()
    decimal: str | None = None  # set where the choice changed some value
    day_first: bool | None = None
    dtype: str | None = None  # for pandas, where its own choice would vary from batch to batch


def proven_decimals(surveys: Iterable[Survey]) -> set[str]:
    """The decimal marks that the file's columns of numbers leave no doubt about."""
    return {mark for survey in surveys if _holds_numbers(survey) for mark in survey.numbers.proof}


def settle(name: str, survey: Survey, file_decimals: set[str]) -> Column:
    if survey.blanks == survey.rows:
        return Column(lambda texts: pa.nulls(len(texts), pa.float64()))
    if _holds_numbers(survey):
        column = _numbers(name, survey, file_decimals)
    elif survey.dates.rows and not _why_text(survey):
        column = _dates(survey)
    else:
        reason = _why_text(survey)
        column = _text(name, survey)
        return replace(column, notes=(f"Column {name!r} stays text: {reason}", *column.notes)) if reason else column
    if survey.markers:
        cells_read = f"{plural(survey.marker_rows, 'cell')} with {quote(sorted(survey.markers))}"
        column = replace(column, notes=(*column.notes, f"Column {name!r}: read {cells_read} as missing."))
    if survey.texts is None:
        return column
    return replace(column, convert=_look_up(survey.texts, column.convert(survey.texts)))


def _holds_numbers(survey: Survey) -> bool:
    return bool(survey.numbers.rows) and not _why_text(survey) and not survey.stray_rows


def _why_text(survey: Survey) -> str | None:
    """Why a column with numbers or dates cannot be read as such. None if it can, or if it has neither."""
    numbers, dates = survey.numbers, survey.dates
    if numbers.rows and survey.code:
        return f"it holds codes such as {survey.code!r}, whose digits must be kept."
    if survey.stray_rows or (numbers.rows and dates.rows):
        return _mixture(survey)
    if len(numbers.proof) > 1:
        return f"it mixes decimal marks, as in {quote(numbers.proof.values())}. Use one mark throughout."
    if "," in numbers.proof and survey.expects_point and survey.comma_rows * 4 < numbers.rows:
        return f"{numbers.proof[',']!r} could be a list or a number with a decimal comma. {SET_DECIMAL}"
    if numbers.rows and not _one_unit(survey):
        return f"its numbers differ in their unit ({quote(sorted(survey.units))}). Use one unit throughout."
    if len(dates.proof) > 1:
        return f"it mixes day-first and month-first dates, as in {quote(dates.proof.values())}."
    if dates.doubt and not dates.proof:
        return f"in dates such as {dates.doubt!r}, either number could be the day. {SET_DAY_FIRST}"
    if survey.lacks_century and len(dates.ways) > 1:
        return f"dates such as {survey.date!r} have no century. {SET_DAY_FIRST} Years are then read as 1969 to 2068."
    return None


def _mixture(survey: Survey) -> str | None:
    kind, rows = max(("numbers", survey.numbers.rows), ("dates", survey.dates.rows), key=lambda pair: pair[1])
    others = survey.stray_rows + survey.numbers.rows + survey.dates.rows - rows
    if others > rows:
        return None
    examples = survey.strays or ([survey.date] if kind == "numbers" and survey.date else [])
    shown = f" ({quote(examples)})" if examples else ""
    return f"beside {kind} it has {plural(others, 'other cell')}{shown}. Correct or empty them to read it as {kind}."


def _one_unit(survey: Survey) -> bool:
    """A bare number may stand beside $5 or 5%, but not beside "5 million", and 0.5 beside 5% could mean 50%."""
    if len(survey.units) <= 1:
        return True
    unit, *others = survey.units - {""}
    return not others and (not survey.has_share if unit == "%" else unicodedata.category(unit[-1]) == "Sc")


def _numbers(name: str, survey: Survey, file_decimals: set[str]) -> Column:
    evidence = survey.numbers
    marks = set(evidence.proof) or (file_decimals if evidence.doubt else {evidence.ways[0]})
    if len(marks) != 1:
        raise InputError(f"In column {name!r}, {evidence.doubt!r} could hold decimals or thousands. {SET_DECIMAL}")
    (mark,) = marks
    whole = mark not in survey.fractional and not survey.blanks and not survey.marker_rows

    def convert(texts: pa.Array) -> pa.Array:
        numbers = cells.plain_numbers(texts, mark)
        if numbers is None:
            numbers, _ = cells.read_numbers(_without_markers(texts), mark)
        return pa.array(numbers.astype(np.int64) if whole else numbers)

    notes = [f"Column {name!r}: read the numbers without their {unit!r}." for unit in survey.units if unit]
    if evidence.doubt and not evidence.proof and (mark == "," or "," in evidence.doubt):
        value = convert(pa.array([evidence.doubt]))[0].as_py()
        notes.append(f"Column {name!r}: read {evidence.doubt!r} as {value}. Is that wrong? {SET_DECIMAL}")
    return Column(convert, tuple(notes), decimal=mark if evidence.proof or evidence.doubt else None)


def _dates(survey: Survey) -> Column:
    day_first = next(iter(survey.dates.proof), survey.dates.ways[0])
    return Column(
        lambda texts: pa.array(cells.read_dates(_without_markers(texts), day_first=day_first)),
        day_first=day_first if survey.dates.proof else None,
    )


def _without_markers(texts: pa.Array) -> pa.Array:
    texts = cells.tidy(texts)
    return pc.if_else(cells.is_marker(texts), None, texts)


def _text(name: str, survey: Survey) -> Column:
    if survey.texts is None:
        return Column(lambda texts: cells.tidy(texts.cast(pa.string())))
    texts = [text and unicodedata.normalize("NFC", text) for text in cells.tidy(survey.texts).to_pylist()]
    counts: Counter[str] = Counter()
    for text, count in zip(texts, survey.counts.tolist(), strict=True):
        if text:
            counts[text] += count
    # The commonest spelling stands for the others. Ties go by alphabet, so that the order of rows has no say.
    usual: dict[str, str] = {}
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        usual.setdefault(_category_key(text), text)
    spelling = {text: usual[_category_key(text)] for text in counts}
    levels = pa.array(sorted(usual.values()), pa.string())
    codes = pc.index_in(pa.array([spelling.get(text) for text in texts], pa.string()), levels).cast(pa.int16())
    convert = _look_up(survey.texts, pa.DictionaryArray.from_arrays(codes, levels))
    if merged := sorted(text for text in counts if spelling[text] != text):
        note = f"merged {plural(len(merged), 'spelling')} differing only in letter case or spacing"
        return Column(convert, (f"Column {name!r}: {note}, such as {merged[0]!r} into {spelling[merged[0]]!r}.",))
    return Column(convert)


def _category_key(text: str) -> str:
    key = " ".join(text.casefold().split())
    return text if _GENOTYPE.fullmatch(key) else key


def _look_up(known: pa.Array, results: pa.Array) -> Callable[[pa.Array], pa.Array]:
    """Convert by look-up, so that each distinct text is cleaned only once."""

    def convert(texts: pa.Array) -> pa.Array:
        if pa.types.is_dictionary(texts.type):
            positions = pc.index_in(texts.dictionary.cast(pa.string()), known).take(texts.indices)
        else:
            positions = pc.index_in(texts, known)
        if positions.null_count > texts.null_count:
            raise InputError("The file changed while it was being read. Open it again.")
        return results.take(positions)

    return convert
