"""Finds the header among the first rows of a text file or a sheet."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from causal_core.errors import InputError
from causal_core.reading import limits
from causal_core.reading.cells import MISSING_MARKERS, SPACES
from causal_core.reading.options import SET_NO_HEADER, ReadOptions, set_skip_rows
from causal_core.reading.parts import NoRows, quote
from causal_core.wording import plural

SAMPLE_ROWS = 200

# Looser than the real readers of numbers and dates, since it only has to tell figures from names.
_FIGURE = re.compile(r"[-+−(]?[$€£¥]? ?[-.,]?\d[-+\d\s.,:/'’eETZ]*[%$€£¥)]?")
_WHOLE_ANSWER = frozenset({"Response", "Open-Ended Response"})  # under a question that has one column


class Row(NamedTuple):
    line: int  # where it starts, counted from 1
    cells: list[str]

    def tidy(self) -> Row:
        return Row(self.line, [cell.strip(SPACES) for cell in self.cells])

    def at(self, position: int) -> str:
        return self.cells[position] if position < len(self.cells) else ""

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


@dataclass(frozen=True)
class Layout:
    names: list[str]  # blank where the file gives none
    has_header: bool
    skip_rows: int
    sample: list[Row]  # the first rows of data
    first_line: int  # of the data
    notes: list[str]
    has_row_names: bool = False  # as R writes them, with no cell in the header


def is_figure(cell: str) -> bool:
    return _FIGURE.fullmatch(cell) is not None


def is_word(cell: str) -> bool:
    return bool(cell) and not is_figure(cell) and cell.lower() not in MISSING_MARKERS


def figure_columns(rows: Sequence[Row]) -> list[int]:
    """Positions of the columns that hold mostly numbers or dates."""
    rows = rows[-30:]
    columns = ([row.at(position) for row in rows] for position in range(max((len(r.cells) for r in rows), default=0)))
    return [at for at, cells in enumerate(columns) if sum(map(is_figure, cells)) > sum(map(is_word, cells))]


def take_sample(rows: Iterable[Row]) -> list[Row]:
    """The first rows that are not empty, tidied."""
    sample = []
    for row in rows:
        limits.check_columns(len(row.cells))
        if (row := row.tidy()).filled:
            sample.append(row)
        if len(sample) == SAMPLE_ROWS:
            break
    return sample


def find_layout(rows: list[Row], options: ReadOptions) -> Layout:
    """Split the first rows, which follow any lines that the user skips, into titles, header and data."""
    if not rows:
        advice = f" below line {options.skip_rows}. Skip fewer lines" if options.skip_rows else ". Check the export"
        raise NoRows(f"The file is empty{advice}.")
    usual = sorted(len(row.filled) for row in rows)[len(rows) * 3 // 4]
    full_rows = [row for row in rows if len(row.filled) * 2 > usual]
    figures = figure_columns(full_rows[len(full_rows) // 2 :])

    start = 0 if options.skip_rows is not None else _count_titles(rows, usual, figures)
    joined = None
    for upper in () if options.header is False else range(max(start - 1, 0), start + 1):
        if joined := _join_header_rows(rows[upper:], figures):
            rows, start = [*rows[:upper], joined, *rows[upper + 2 :]], upper
            break
    titles, first, below = rows[:start], rows[start], rows[start + 1 :]
    notes = []
    if titles:
        shown = quote((" ".join(row.filled) for row in titles), 2)
        notes.append(f"Skipped {plural(len(titles), 'line')} above the table: {shown}.")

    if joined:
        notes.append(f"Joined the two rows of names that start at line {joined.line}.")

    has_header = True if joined else options.header
    if has_header is None:
        has_header = options.skip_rows is not None or _is_header(first, below, figures, under_title=bool(titles))
        if not has_header:
            notes.append(
                f"Line {first.line} looks like data, so the columns are numbered. "
                f"If it is the header, {set_skip_rows(first.line - 1)}."
            )
    if not has_header:
        return Layout([""] * len(first.cells), False, first.line - 1, rows[start:], first.line, notes)

    while len(below) > 1 and _describes_columns(below[0], below[1:], figures):
        units, *below = below
        notes.append(f"Skipped line {units.line}, which describes the columns: {quote(units.filled)}.")
    if not below:
        raise NoRows(f"The file has no rows of data below line {first.line}. If that line is data, {SET_NO_HEADER}.")
    return Layout(first.cells, True, first.line - 1, below, below[0].line, notes)


def _count_titles(rows: list[Row], usual: int, figures: list[int]) -> int:
    start = next((index for index, row in enumerate(rows) if not _is_title(row, usual)), 0)
    # A wordy title or a row of group names can pass for a header, until a fuller row of names follows it.
    skip = 0 if len(figures) > 1 else 1  # on thin evidence, an unnamed first column does not count against a row
    best = start
    for index, row in enumerate(rows[start : start + 10], start):
        has_figures = any(is_figure(row.at(position)) for position in figures)
        # The first row may be a title with a date in it, if it is short or has words where the data has figures.
        is_odd = len(row.filled) + (not row.cells[0]) < usual or any(is_word(row.at(at)) for at in figures)
        if has_figures and not (is_odd and not _names_columns(rows[best], rows[best + 1 :], figures)):
            break
        gain = sum(map(bool, row.cells[skip:])) - sum(map(bool, rows[best].cells[skip:]))
        is_dated = any(map(is_figure, rows[best].cells))
        if gain >= (0 if is_dated or _starts_a_block(rows, index) else 1) and _names_columns(
            row, rows[index + 1 :], figures
        ):
            best = index
    return best


def _starts_a_block(rows: list[Row], index: int) -> bool:
    """An empty line sets the row apart from the one above, and none from the one below."""
    if not 0 < index < len(rows) - 1:
        return False
    above, row, below = rows[index - 1 : index + 2]
    return row.line > above.line + 1 + "".join(above.cells).count("\n") and below.line == row.line + 1


def _names_columns(row: Row, below: list[Row], figures: list[int]) -> bool:
    """Words over all the columns of figures. Where there are none: over columns of categories, words that are not."""
    if figures:
        return all(is_word(row.at(position)) for position in figures)
    columns = [{later.at(position) for later in below} for position in range(len(row.cells))]
    return len(below) >= 10 and all(
        is_word(cell) and cell not in values and len(values) * 2 < len(below)
        for cell, values in zip(row.cells, columns, strict=True)
    )


def _join_header_rows(rows: list[Row], figures: list[int]) -> Row | None:
    """One row of names out of the first two, if they hold questions and their answers, or groups and their members."""
    if len(rows) < 3 or len(rows[0].filled) < 2 or any(map(is_figure, rows[0].cells)):
        return None
    upper, lower, *data = rows
    positions = range(len(lower.cells))
    spanning = [upper.at(0)]  # a name stands for the blanks to its right
    for at in positions[1:]:
        spanning.append(upper.at(at) or spanning[-1])
    spans = any(spanning[at] and not upper.at(at) and is_word(lower.at(at)) for at in positions)
    # pandas writes a group's name over each of its members.
    pairs = set(zip(spanning, lower.cells, strict=True))
    is_grid = len(set(upper.filled)) < len(upper.filled) and len(pairs) == len(positions)
    # The first column, an identifier, needs only one of the rows. Else the lower row must be ambiguous by itself.
    named_once = upper.at(0) and upper.at(1) and lower.at(0) in ("", upper.at(0)) and all(row.at(0) for row in data)
    figures = [at for at in figures if at or upper.at(0) or lower.at(0)]  # row numbers have no name
    repeats = len(set(lower.filled)) < len(lower.filled) and bool(figures) and _names_columns(lower, data, figures)
    is_questionnaire = spans or not _WHOLE_ANSWER.isdisjoint(lower.cells)
    has_whole_answer = any(lower.at(at) in _WHOLE_ANSWER - {row.at(at) for row in data} for at in positions)
    if not ((named_once and is_questionnaire) or (spans and has_whole_answer) or (repeats and (spans or is_grid))):
        return None
    if any(is_figure(lower.at(at)) and upper.at(at) and upper.at(at + 1) for at in figures):
        return None
    names = [
        upper.at(at) if own in ("", upper.at(at), *_WHOLE_ANSWER) else " - ".join(filter(None, (spanning[at], own)))
        for at, own in enumerate(lower.cells)
    ]
    return Row(upper.line, names + upper.cells[len(names) :])


def _is_title(row: Row, usual: int) -> bool:
    filled = row.filled
    if len(filled) <= 2 and len(filled) < usual and filled[0].startswith("#"):
        return True
    if len(filled) == 2 and filled[0].endswith(":") and not filled[1].endswith(":"):  # "Exported:", "1 May"
        return True
    beside_row_names = usual == 2 and not row.cells[0]
    return len(filled) * 2 <= usual and not beside_row_names


def _is_header(first: Row, below: list[Row], figures: list[int], *, under_title: bool) -> bool:
    """True unless the row is just like those below it. Where it is half like them, only the user can tell."""
    others = [row for row in below if row.cells != first.cells]  # joined files repeat their header
    if not others or any(is_word(first.at(position)) for position in figures):
        return True
    numbers = [first.at(position) for position in figures if is_figure(first.at(position))]
    words = [position for position, cell in enumerate(first.cells) if cell and position not in figures]
    columns = {position: {row.at(position) for row in others} for position in words}
    # A tick-box question holds nothing but its own name and blanks.
    recur = all(first.cells[at] in values and values != {first.cells[at], ""} for at, values in columns.items())
    if not numbers:
        return not (recur and len(words) > 1)
    counting = len(numbers) > 2 and numbers == [str(number) for number in range(len(numbers))]
    years = len(numbers) > 1 and all(re.fullmatch(r"(19|20)\d\d", number) for number in numbers)
    if (counting or years) and not all(first.at(at) in {row.at(at) for row in others} for at in figures):
        return True
    if recur and not under_title:
        return False
    raise InputError(
        f"Line {first.line} ({quote(first.filled)}) could be the header or the first row of data. "
        f"If it is data, {SET_NO_HEADER}. Otherwise {set_skip_rows(first.line - 1)}."
    )


def _describes_columns(row: Row, below: list[Row], figures: list[int]) -> bool:
    """Units or questions under the names: words wherever the data has figures, and none of the data's values."""
    if any(re.match(r"[<>~≤≥]? ?\d", row.at(position)) for position in figures):
        return False
    if set(row.filled) <= {"-", "–"} and not any(set(row.filled) & set(later.cells) for later in below):
        return len(row.filled) > 1  # no column has a unit
    words = sum(is_word(row.at(position)) for position in figures)
    others = {at: cell for at, cell in enumerate(row.cells) if is_word(cell) and at not in figures}
    recurs = any(cell == later.at(at) for at, cell in enumerate(row.cells) if is_word(cell) for later in below)
    return len(row.cells) > 1 and words > (1 if others or len(figures) == len(row.cells) else 0) and not recurs
