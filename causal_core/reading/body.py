"""Keeps the rows of data that follow a header, and leaves out empty rows, repeated headers, totals and notes."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from causal_core.errors import InputError
from causal_core.reading import cells
from causal_core.reading.header import SAMPLE_ROWS, Layout, Row, figure_columns, is_figure, is_word
from causal_core.reading.options import SET_DELIMITER, set_skip_rows
from causal_core.reading.parts import Chunk, quote
from causal_core.wording import plural

MAX_FOOTER_ROWS = 50
_TOTAL = re.compile(r"(grand )?(totals?|totale|totaal|sum|summe|gesamt)\b.{0,20}", re.IGNORECASE)


@dataclass(frozen=True)
class Block:
    """Consecutive rows as columns of text, null where a cell is empty."""

    table: pa.Table
    lines: np.ndarray
    ragged: dict[int, int] = field(default_factory=dict)  # line: its number of cells, where that does not fit

    @staticmethod
    def from_rows(rows: Sequence[Row], names: Sequence[str]) -> Block:
        width = len(names)
        needed = max((position + 1 for position, name in enumerate(names) if name), default=width)
        ragged, padded = {}, []
        for row in rows:
            if len(row.cells) == width:
                padded.append(row.cells)
                continue
            tidy = row.tidy()
            if tidy.filled and (len(tidy.cells) < needed or any(tidy.cells[width:])):
                ragged[row.line] = len(row.cells)
                tidy = Row(row.line, [*tidy.cells[: width - 1], " ".join(tidy.cells[width - 1 :])])
            padded.append([tidy.at(position) for position in range(width)])
        flat = pa.array([cell or None for row_cells in padded for cell in row_cells], pa.string())
        columns = {str(at): flat.take(np.arange(at, len(flat), width)) for at in range(width)}
        return Block(pa.table(columns), np.array([row.line for row in rows], np.int64), ragged)

    def __getitem__(self, rows: slice | np.ndarray) -> Block:
        table = self.table[rows] if isinstance(rows, slice) else self.table.filter(rows)
        return Block(table, self.lines[rows], self.ragged)

    def __add__(self, later: Block) -> Block:
        ragged = {line: self.ragged[line] for line in self.lines.tolist() if line in self.ragged} | later.ragged
        return Block(pa.concat_tables([self.table, later.table]), np.concatenate([self.lines, later.lines]), ragged)

    def rows(self) -> list[Row]:
        columns = [column.to_pylist() for column in self.table.columns]
        rows = zip(self.lines.tolist(), *columns, strict=True)
        return [Row(line, [cell or "" for cell in row_cells]).tidy() for line, *row_cells in rows]

    def matching(self, wanted: Sequence[str]) -> np.ndarray:
        """Which rows hold just these cells. Few rows are left to check after the first column or two."""
        candidates = np.arange(len(self.lines))
        for column, cell in zip(self.table.columns, wanted, strict=True):
            if not len(candidates):
                break
            texts = column.take(candidates) if len(candidates) < len(column) else column
            candidates = candidates[cells.flags(pc.equal(pc.utf8_trim(texts.fill_null(""), cells.SPACES), cell))]
        return np.bincount(candidates, minlength=len(self.lines)) > 0


def body_chunks(read_blocks: Callable[[], Iterable[Block]], layout: Layout) -> Callable[..., Iterator[Chunk]]:
    """A re-runnable source of the data's rows. The last few are held back until it is clear that they are no notes."""
    width = len(layout.names)
    header_can_repeat = layout.has_header and any(
        layout.names[at] and not is_figure(layout.names[at]) for at in figure_columns(layout.sample) if at < width
    )

    def chunks(positions: Sequence[int]) -> Iterator[Chunk]:
        held = Block.from_rows([], layout.names)
        ragged = _RaggedRows(layout)
        empty_rows = headers = 0
        for block in read_blocks():
            drop = block.matching([""] * width)
            empty_rows += int(drop.sum())
            if header_can_repeat:
                repeated = block.matching(layout.names)
                headers += int(repeated.sum())
                drop |= repeated
            if len(held.lines) > MAX_FOOTER_ROWS:
                yield _chunk(ragged.check(held[: len(held.lines) - MAX_FOOTER_ROWS]), positions)
                held = held[len(held.lines) - MAX_FOOTER_ROWS :]
            held += block[~drop] if drop.any() else block
        footer = _footer(held[max(0, len(held.lines) - MAX_FOOTER_ROWS) :], layout)
        notes = [f"Skipped {plural(empty_rows, 'empty row')}."] if empty_rows else []
        notes += [f"Skipped {plural(headers, 'repeat')} of the header."] if headers else []
        if footer:
            shown = quote((" ".join(row.filled) for row in footer), 2)
            notes.append(f"Skipped {plural(len(footer), 'line')} below the table, from line {footer[0].line}: {shown}.")
        yield _chunk(ragged.check(held[: len(held.lines) - len(footer)]), positions, notes + ragged.notes())

    return chunks


def _chunk(block: Block, positions: Sequence[int], notes: Sequence[str] = ()) -> Chunk:
    return Chunk([block.table.column(at).combine_chunks() for at in positions], len(block.lines), notes)


class _RaggedRows:
    """Some programs end a line at its last value. Any other row of the wrong width is broken."""

    def __init__(self, layout: Layout) -> None:
        self.width = len(layout.names)
        self.sample = layout.sample
        self.count = 0
        self.first: tuple[Row, int] | None = None

    @cached_property
    def figures(self) -> list[int]:
        whole = [row for row in self.sample if len(row.cells) >= self.width]
        return [at for at in figure_columns(whole) if not any(is_word(row.at(at)) for row in whole)]

    def check(self, block: Block) -> Block:
        for row in block[np.isin(block.lines, list(block.ragged))].rows() if block.ragged else ():
            length = block.ragged[row.line]
            shifted = any(is_word(row.at(position)) for position in self.figures)
            if length > self.width or length * 2 <= self.width or shifted:
                raise self._error(row, length)
            self.first = self.first or (row, length)
            self.count += 1
        return block

    def notes(self) -> list[str]:
        if self.first is None:
            return []
        if self.count < 3:  # too few to be a habit
            raise self._error(*self.first)
        return [
            f"{self.count:,} lines end early, the first at line {self.first[0].line}. Their last cells are missing."
        ]

    def _error(self, row: Row, length: int) -> InputError:
        return InputError(
            f"Line {row.line} has {plural(length, 'cell')}, but the table has {plural(self.width, 'column')}: "
            f"{quote(row.filled)}. Correct that line, {SET_DELIMITER}, or {set_skip_rows()}."
        )


def _footer(tail: Block, layout: Layout) -> list[Row]:
    """The totals and notes that end the table."""
    rows = tail.rows()
    end = len(rows)
    while end > 1:
        row = rows[end - 1]
        above = [earlier for earlier in layout.sample if earlier.line < rows[0].line] + rows[: end - 1]
        set_apart = row.line in tail.ragged or row.line > rows[end - 2].line + 1
        if not (_is_total(row, above) or _is_note(row, above, set_apart=set_apart)):
            break
        end -= 1
    return rows[end:]


def _is_total(row: Row, above: list[Row]) -> bool:
    """Labelled as a total, and holding the sum of some column. ("Total" can also be a category.)"""
    label = row.filled[0]
    if not _TOTAL.fullmatch(label) or any(_TOTAL.fullmatch(other.at(row.cells.index(label))) for other in above):
        return False
    sees_every_row = len(above) < SAMPLE_ROWS
    for position in figure_columns(above):
        texts = pa.array([other.at(position) for other in (*above, row)])
        for mark in ".,":
            *terms, total = cells.read_numbers(texts, mark)[0].tolist()
            seen = sum(term for term in terms if math.isfinite(term))
            if seen and (math.isclose(total, seen, rel_tol=0.005) if sees_every_row else abs(total) >= abs(seen)):
                return True
    return False


def _is_note(row: Row, above: list[Row], *, set_apart: bool) -> bool:
    """Mostly empty, with nothing that fits its column, and with some sign of being a remark rather than a record."""
    width, filled = len(row.cells), row.filled
    is_remark = filled[0].startswith(("#", "*", "```")) or ":" in filled[0] or len(filled[0].split()) > 4
    if width == 1 or (len(filled) * 2 > width and not (set_apart and is_remark)):
        return False
    figures = figure_columns([other for other in above if len(other.filled) * 2 > width] or above)
    for position, cell in enumerate(row.cells):
        fits = is_figure(cell) if position in figures else any(cell == other.at(position) for other in above)
        if cell and fits and not (position and filled[0].endswith(":")):
            return False
    return set_apart or is_remark or len(filled) * 3 <= width
