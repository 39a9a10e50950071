"""The two passes over a table: one settles every column's type, the other converts chunk after chunk."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd
import pyarrow as pa

from causal_core.errors import InputError, require_columns
from causal_core.reading import cells
from causal_core.reading.columns import Conversion, proven_decimals, settle
from causal_core.reading.missing import MissingRule
from causal_core.reading.options import ReadOptions
from causal_core.reading.parts import quote
from causal_core.reading.table import RawTable
from causal_core.reading.tally import TextTally
from causal_core.reading.typed import TypedTally, is_text
from causal_core.runtime.progress import each
from causal_core.wording import plural


@dataclass(frozen=True)
class Stream:
    """A table whose types are settled, and whose rows can be read any number of times."""

    _table: RawTable
    _columns: dict[str, Conversion]
    rows: int
    notes: list[str]
    options: ReadOptions

    @property
    def columns(self) -> list[str]:
        return list(self._columns)

    @property
    def missing(self) -> dict[str, dict[str, int]]:
        """For each column that has any, the cells that were taken as missing though not empty, with their counts."""
        return {name: dict(sorted(one.missing.items())) for name, one in self._columns.items() if one.missing}

    def batches(self, columns: Sequence[str], rows: int = 262_144) -> Iterator[pd.DataFrame]:
        """Frames of so many rows (the last may have fewer) that hold only these columns."""
        require_columns(columns, self.columns)
        if rows < 1 or not len(columns):
            raise InputError("A batch needs at least one row and one column.")
        return self._batches(list(dict.fromkeys(columns)), rows)

    def _batches(self, names: list[str], rows: int) -> Iterator[pd.DataFrame]:
        pending: dict[str, list[pa.Array]] = {name: [] for name in names}
        start = end = 0
        for chunk in self._table.chunks(names):
            for name, values in zip(names, chunk.columns, strict=True):
                pending[name].append(self._columns[name].convert(values))
            end += chunk.rows
            while end - start >= rows:
                yield self._frame(pending, pd.RangeIndex(start, start + rows))
                start += rows
        if end != self.rows:
            raise InputError("The file changed while it was being read. Open it again.")
        if end > start:
            yield self._frame(pending, pd.RangeIndex(start, end))

    def _frame(self, pending: dict[str, list[pa.Array]], index: pd.RangeIndex) -> pd.DataFrame:
        """Move the first rows out of `pending` one column at a time, so that the table is never held twice."""
        columns = {}
        for name in pending:
            values = pa.chunked_array(pending[name])
            pending[name] = values[len(index) :].chunks if len(values) > len(index) else []
            series = values[: len(index)].to_pandas()
            if dtype := self._columns[name].dtype:
                series = series.astype(dtype)
            columns[name] = series.array.copy()  # Arrow's own memory is read-only
        return pd.DataFrame(columns, index=index, copy=False)


def settle_types(table: RawTable, options: ReadOptions) -> Stream:
    # Decimal commas are rare in a file that is split by commas, and in a sheet's text cells.
    expects_point = table.first.options.delimiter in (",", None)
    if isinstance(options.missing_values, dict):
        require_columns(options.missing_values, table.types)
    rules = {name: MissingRule.of(name, options, table.declared(name)) for name in table.types}
    tallies: dict[str, TextTally | TypedTally] = {
        name: TextTally(options, rules[name], keep_as_text=kind is not None, expects_point=expects_point)
        if kind is None or is_text(kind)
        else TypedTally(kind, rules[name])
        for name, kind in table.types.items()
    }
    texts = {name: tally for name, tally in tallies.items() if isinstance(tally, TextTally)}
    # One column is read in any case, to count the rows.
    needed = [name for name, one in tallies.items() if isinstance(one, TextTally) or one.is_needed] or list(tallies)[:1]
    rows, notes = 0, list(table.notes)
    for chunk in each(lambda chunk: chunk, table.chunks(needed), None):
        for name, values in zip(needed, chunk.columns, strict=True):
            tallies[name].add(values)
        rows += chunk.rows
        notes += chunk.notes
    if not rows or not tallies:
        raise InputError("The file has no rows of data. Check the export.")
    for text in texts.values():
        text.finish()

    decimals = proven_decimals(texts.values()) | ({"."} if expects_point else set())
    left_out = {name for name in table.unnamed if name in texts and texts[name].blanks == rows}
    numbering = [
        name for name in table.row_labels() if name in texts and _numbers_the_rows(texts[name], len(table.parts))
    ]
    left_out.update(numbering[:1] if table.first.has_row_names else ())
    columns = {
        name: settle(name, tally, decimals) if isinstance(tally, TextTally) else tally.settle()
        for name, tally in tallies.items()
        if name not in left_out
    }
    columns |= {name: _row_numbers(name) for name in numbering if name in columns}
    if not columns:
        raise InputError("The file has no column with a name or a value. Check the export.")
    notes += [note for column in columns.values() for note in column.notes]
    notes += _missing_notes(columns)
    used = replace(
        table.first.options,
        missing_values=options.missing_values,
        decimal=options.decimal or _sole({column.decimal for column in columns.values()}),
        day_first=_sole({options.day_first} | {column.day_first for column in columns.values()}),
    )
    return Stream(table, columns, rows, list(dict.fromkeys(notes)), used)


def _numbers_the_rows(tally: TextTally, files: int) -> bool:
    """Whole numbers, of which the lowest and highest occur once in a file. A unit's identifier would recur."""
    ends = next(iter(tally.extremes.values()))
    if tally.numbers.rows < tally.rows or tally.fractional or tally.code or not len(ends.values):
        return False
    return bool(ends.counts.max() <= files and (ends.values[0] in (0, 1) or (ends.values[0] > 0 and tally.rows >= 20)))


def _row_numbers(name: str) -> Conversion:
    return Conversion(
        cells.tidy, (f"Column {name!r} only numbers the rows, so it is read as text and makes no rules.",)
    )


def _missing_notes(columns: dict[str, Conversion]) -> Iterator[str]:
    """One note for all the columns that mark their missing values alike."""
    alike: dict[tuple[str, ...], list[str]] = {}
    for name, column in columns.items():
        if column.missing:
            alike.setdefault(tuple(sorted(column.missing)), []).append(name)
    for marks, names in alike.items():
        count = sum(sum(columns[name].missing.values()) for name in names)
        where = f"Column{'s' * (len(names) > 1)} {quote(names, 20)}"
        yield f"{where}: read {plural(count, 'cell')} with {quote(marks, 6)} as missing."


def _sole[Choice](choices: set[Choice | None]) -> Choice | None:
    """The choice on which all the columns that made one agree."""
    made = choices - {None}
    return made.pop() if len(made) == 1 else None
