"""From the evidence on a column to its type, and to the conversion that every chunk then goes through."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from causal_core.errors import InputError
from causal_core.reading import cells
from causal_core.reading.missing import NON_ANSWERS, codes_beside_na, spell
from causal_core.reading.options import SET_DAY_FIRST, SET_DECIMAL, SET_MISSING
from causal_core.reading.parts import quote
from causal_core.reading.tally import TextTally
from causal_core.wording import plural

_GENOTYPE = re.compile(r"(?:([a-z])\1)+")  # AA, Aa and aa differ by letter case alone
_BOUND = r"(?s)^(?P<sign>[<>]=?|[≤≥]|) ?(?P<number>.+?)(?P<plus>\+?)$"
_SIDES = {"<": -2, "≤": -1, "": 0, "≥": 1, "+": 1, ">": 2}
_FEW_TIMES = 12


@dataclass(frozen=True)
class Conversion:
    """How to turn a chunk of raw values into final ones."""

    convert: Callable[[pa.Array], pa.Array]
    notes: tuple[str, ...] = ()
    missing: dict[str, int] = field(default_factory=dict)  # the cells taken as missing, with their counts
    decimal: str | None = None  # set where the choice changed some value
    day_first: bool | None = None
    dtype: str | None = None  # for pandas, where its own choice would vary from batch to batch


def proven_decimals(tallies: Iterable[TextTally]) -> set[str]:
    """The decimal marks that the file's columns of numbers leave no doubt about."""
    return {mark for tally in tallies if _holds_numbers(tally) for mark in tally.numbers.proof}


def settle(name: str, tally: TextTally, file_decimals: set[str]) -> Conversion:
    if _holds_numbers(tally):
        column = _numbers(name, tally, file_decimals)
    elif tally.dates.rows and not _why_text(tally):
        column = _dates(tally)
    elif _holds_durations(tally):
        column = _durations(name, tally)
    elif censored := _censored(name, tally, file_decimals):
        column = censored
    else:
        reason = _why_text(tally)
        column = _text(name, tally)
        return replace(column, notes=(f"Column {name!r} stays text: {reason}", *column.notes)) if reason else column
    if tally.texts is None:
        return column
    return replace(column, convert=_look_up(tally.texts, column.convert(tally.texts)))


def _holds_numbers(tally: TextTally) -> bool:
    return bool(tally.numbers.rows) and not _why_text(tally) and not tally.stray_rows


def _why_text(tally: TextTally) -> str | None:
    """Why a column with numbers or dates cannot be read as such. None if it can, or if it has neither."""
    numbers, dates = tally.numbers, tally.dates
    if numbers.rows and tally.code:
        return f"it holds codes such as {tally.code!r}, whose digits must be kept."
    if tally.stray_rows or (numbers.rows and dates.rows):
        return _mixture(tally)
    if len(numbers.proof) > 1:
        return f"it mixes decimal marks, as in {quote(numbers.proof.values())}. Use one mark throughout."
    if "," in numbers.proof and tally.expects_point and tally.comma_rows * 4 < numbers.rows:
        return f"{numbers.proof[',']!r} could be a list or a number with a decimal comma. {SET_DECIMAL}"
    if numbers.rows and not _one_unit(tally):
        return f"its numbers differ in their unit ({quote(sorted(tally.units))}). Use one unit throughout."
    if len(dates.proof) > 1:
        return f"it mixes day-first and month-first dates, as in {quote(dates.proof.values())}."
    if dates.doubt and not dates.proof:
        return f"in dates such as {dates.doubt!r}, either number could be the day. {SET_DAY_FIRST}"
    if tally.lacks_century and len(dates.ways) > 1:
        return f"dates such as {tally.date!r} have no century. {SET_DAY_FIRST} Years are then read as 1969 to 2068."
    return None


def _mixture(tally: TextTally) -> str | None:
    kind, rows = max(("numbers", tally.numbers.rows), ("dates", tally.dates.rows), key=lambda pair: pair[1])
    others = tally.stray_rows + tally.numbers.rows + tally.dates.rows - rows
    if others > rows:
        return None
    examples = tally.strays or ([tally.date] if kind == "numbers" and tally.date else [])
    shown = f" ({quote(examples)})" if examples else ""
    return f"beside {kind} it has {plural(others, 'other cell')}{shown}. Correct or empty them to read it as {kind}."


def _one_unit(tally: TextTally) -> bool:
    """A bare number may stand beside $5 or 5%, but not beside "5 million", and 0.5 beside 5% could mean 50%."""
    if len(tally.units) <= 1:
        return True
    unit, *others = tally.units - {""}
    return not others and (not tally.has_share if unit == "%" else unicodedata.category(unit[-1]) == "Sc")


def _numbers(name: str, tally: TextTally, file_decimals: set[str]) -> Conversion:
    evidence = tally.numbers
    marks = set(evidence.proof) or (file_decimals if evidence.doubt else {evidence.ways[0]})
    if len(marks) != 1:
        raise InputError(f"In column {name!r}, {evidence.doubt!r} could hold decimals or thousands. {SET_DECIMAL}")
    (mark,) = marks
    codes = tally.extremes[mark].missing()
    missing = tally.markers + Counter({spell(code): count for code, count in codes.items()})
    whole = mark not in tally.fractional and not tally.blanks and not missing

    def convert(texts: pa.Array) -> pa.Array:
        numbers = None if tally.rule.listed else cells.plain_numbers(texts, mark)
        if numbers is None:
            numbers, _ = cells.read_numbers(_without_markers(texts, tally), mark)
        if codes:
            numbers = np.where(np.isin(numbers, list(codes)), np.nan, numbers)
        return pa.array(numbers.astype(np.int64) if whole else numbers)

    notes = [f"Column {name!r}: read the numbers without their {unit!r}." for unit in tally.units if unit]
    if evidence.doubt and not evidence.proof and (mark == "," or "," in evidence.doubt):
        value = convert(pa.array([evidence.doubt]))[0].as_py()
        notes.append(f"Column {name!r}: read {evidence.doubt!r} as {value}. Is that wrong? {SET_DECIMAL}")
    return Conversion(convert, tuple(notes), missing, decimal=mark if evidence.proof or evidence.doubt else None)


def _dates(tally: TextTally) -> Conversion:
    day_first = next(iter(tally.dates.proof), tally.dates.ways[0])
    return Conversion(
        lambda texts: pa.array(cells.read_dates(_without_markers(texts, tally), day_first=day_first)),
        missing=tally.markers,
        day_first=day_first if tally.dates.proof else None,
    )


def _holds_durations(tally: TextTally) -> bool:
    """A few times of day, such as the starts of shifts, are better left as categories."""
    only_times = 0 < tally.duration_rows == tally.stray_rows + tally.numbers.rows + tally.dates.rows
    return only_times and (tally.counts_days or tally.texts is None or len(tally.texts) > _FEW_TIMES)


def _durations(name: str, tally: TextTally) -> Conversion:
    note = f"Column {name!r} holds durations or times of day. Rules give them in seconds."
    return Conversion(
        lambda texts: pa.array(cells.read_durations(_without_markers(texts, tally))), (note,), tally.markers
    )


def _censored(name: str, tally: TextTally, file_decimals: set[str]) -> Conversion | None:
    """Numbers beside bounds such as <5 or 10+ become ordered categories, so that no value has to be made up."""
    if tally.texts is None or not (tally.numbers.rows and tally.stray_rows):
        return None
    signs, digits, plus = pc.extract_regex(cells.tidy(tally.texts), _BOUND).flatten()
    digits = digits.fill_null("")  # for a cell of spaces
    bare = tally.of_texts(digits)
    if not _holds_numbers(bare):
        return None
    numbers = _numbers(name, bare, file_decimals)
    signs = pc.if_else(pc.equal(plus, "+"), plus, signs)
    cells_read = [
        None if math.isnan(number) else (number, sign.replace("<=", "≤").replace(">=", "≥"))
        for number, sign in zip(numbers.convert(digits).to_numpy().tolist(), signs.to_pylist(), strict=True)
    ]
    order = sorted(set(filter(None, cells_read)), key=lambda cell: (cell[0], _SIDES[cell[1]], cell[1]))
    place = {cell: position for position, cell in enumerate(order)}
    codes = pa.array([cell and place[cell] for cell in cells_read], pa.int16())
    spelled = {(number, sign): spell(number) + sign if sign == "+" else sign + spell(number) for number, sign in order}
    levels = pa.array(spelled.values(), pa.string())
    bounds = quote(text for (_, sign), text in spelled.items() if sign)
    note = f"Column {name!r} is read as ordered categories, with {bounds} next to the number that bounds it."
    convert = _look_up(tally.texts, pa.DictionaryArray.from_arrays(codes, levels, ordered=True))
    return replace(numbers, convert=convert, notes=(note, *numbers.notes))


def _without_markers(texts: pa.Array, tally: TextTally) -> pa.Array:
    texts = cells.tidy(texts)
    return pc.if_else(tally.is_marker(texts), None, texts)


def _text(name: str, tally: TextTally) -> Conversion:
    absent = {*tally.rule.listed, *(NON_ANSWERS if tally.rule.guesses else ())}
    notes = []
    guessed_na = tally.texts is not None and "NA" in tally.markers and "NA" in absent - set(tally.rule.listed)
    if guessed_na and (codes := codes_beside_na(cells.tidy(tally.texts).drop_null().to_pylist())):
        absent.remove("NA")
        notes.append(f"Column {name!r}: kept 'NA' as a code, like {quote(codes[:2])}. {SET_MISSING}")
    missing = {text: count for text, count in tally.markers.items() if text in absent}

    if tally.blanks + sum(missing.values()) == tally.rows:
        return Conversion(lambda texts: pa.nulls(len(texts), pa.float64()), missing=missing)

    def present(texts: pa.Array) -> pa.Array:
        texts = cells.tidy(texts.cast(pa.string()))
        return pc.if_else(cells.is_in(texts, *missing), None, texts) if missing else texts

    if tally.texts is None:
        return Conversion(present, missing=missing)
    texts = [text and unicodedata.normalize("NFC", text) for text in present(tally.texts).to_pylist()]
    counts: Counter[str] = Counter()
    for text, count in zip(texts, tally.counts.tolist(), strict=True):
        if text:
            counts[text] += count
    # The commonest spelling stands for the others. Ties go by alphabet, so that the order of rows has no say.
    usual: dict[str, str] = {}
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        usual.setdefault(_category_key(text), text)
    spelling = {text: usual[_category_key(text)] for text in counts}
    levels = pa.array(sorted(usual.values()), pa.string())
    codes = pc.index_in(pa.array([spelling.get(text) for text in texts], pa.string()), levels).cast(pa.int16())
    convert = _look_up(tally.texts, pa.DictionaryArray.from_arrays(codes, levels))
    if merged := sorted(text for text in counts if spelling[text] != text):
        note = f"merged {plural(len(merged), 'spelling')} differing only in letter case or spacing"
        notes.append(f"Column {name!r}: {note}, such as {merged[0]!r} into {spelling[merged[0]]!r}.")
    return Conversion(convert, tuple(notes), missing)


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
