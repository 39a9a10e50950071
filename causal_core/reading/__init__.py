"""Reads a table from text, a workbook, Parquet, Stata, SPSS or SAS, as people and programs really save them.

    file → format → header and body → tally of each column → conversion → frame or batches

Reading a whole file is streaming it in one batch, so both give the same table. What the reader decided is told in
notes; what it cannot decide raises an InputError that names the option which settles it.
"""

import os
from dataclasses import dataclass

import pandas as pd

from causal_core.reading.excel import list_sheets
from causal_core.reading.files import FileLike, find_files
from causal_core.reading.limits import MAX_CELLS, MAX_COLUMNS, MAX_FILE_BYTES, MAX_ROWS, MAX_UNPACKED_BYTES
from causal_core.reading.options import MissingValues, ReadOptions
from causal_core.reading.stream import Stream, settle_types
from causal_core.reading.table import open_table

__all__ = [
    "MAX_CELLS",
    "MAX_COLUMNS",
    "MAX_FILE_BYTES",
    "MAX_ROWS",
    "MAX_UNPACKED_BYTES",
    "ReadOptions",
    "Reading",
    "Stream",
    "open_stream",
    "read_file",
    "read_table",
    "sheet_names",
]

_AUTOMATIC = ReadOptions()


@dataclass(frozen=True)
class Reading:
    """A table, and how it was read."""

    frame: pd.DataFrame
    format: str  # "delimited", "excel", "parquet", "stata", "spss" or "sas"
    options: ReadOptions  # as really used; None where the file gave no occasion to choose
    sheets: list[str]
    notes: list[str]
    missing: dict[str, dict[str, int]]  # by column: the cells taken as missing though not empty, with their counts


def read_table(
    source: FileLike,
    *,
    name: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    day_first: bool | None = None,
    missing_values: MissingValues | None = None,
) -> pd.DataFrame:
    """Read a path, bytes or a binary file (whose file name is `name`). The options are those of ReadOptions."""
    options = ReadOptions(
        sheet=sheet,
        encoding=encoding,
        delimiter=delimiter,
        decimal=decimal,
        header=header,
        skip_rows=skip_rows,
        day_first=day_first,
        missing_values=missing_values,
    )
    return read_file(source, name=name, options=options).frame


def read_file(source: FileLike, *, name: str | None = None, options: ReadOptions = _AUTOMATIC) -> Reading:
    """Read a table like read_table, and tell how."""
    table = open_table(source, name, options, limited=True)
    stream = settle_types(table, options)
    (frame,) = stream.batches(stream.columns, rows=stream.rows)
    return Reading(frame, table.first.format, stream.options, list(table.first.sheets), stream.notes, stream.missing)


def open_stream(path: str | os.PathLike[str], *, options: ReadOptions = _AUTOMATIC) -> Stream:
    """Open a file, or a folder of them, of any length. This makes one pass over it, to settle the types."""
    return settle_types(open_table(path, None, options, limited=False), options)


def sheet_names(source: FileLike, name: str | None = None) -> list[str]:
    """The sheets of a workbook; none for any other file."""
    sources, _ = find_files(source, name)
    return list_sheets(sources[0]) if sources[0].format() == "excel" else []
