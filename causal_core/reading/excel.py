"""Excel and OpenDocument workbooks. A sheet's cells become text, and go through the same clean-up as a CSV file's."""

import datetime
import re
import struct
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import pandas as pd

from causal_core.errors import InputError
from causal_core.reading import limits
from causal_core.reading.body import Block, body_chunks
from causal_core.reading.files import DataFile, failing_as
from causal_core.reading.header import Row, find_layout, take_sample
from causal_core.reading.opendocument import merged_ranges
from causal_core.reading.options import SET_SHEET, ReadOptions
from causal_core.reading.parts import NoRows, OpenedFile, quote

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>/]*>')
_DIMENSIONS = re.compile(rb"\x94\x01\x10(.{16})", re.DOTALL)  # the record in which an .xlsb sheet states its size


def list_sheets(source: DataFile) -> list[str]:
    with failing_as("a workbook", source), source.open() as file:
        return list(_sheets(_workbook(file, source)))


def open_excel(source: DataFile, options: ReadOptions) -> OpenedFile:
    with failing_as("a workbook", source), source.open() as file:
        workbook = _workbook(file, source)
        _check_extents(file)
        hidden = _sheets(workbook)
        sheets = list(hidden)
        if options.sheet is not None:
            return _open_sheet(workbook, file, _choose(options.sheet, sheets), sheets, options)
        cover = None  # a single column of text is more likely a cover page than the data
        for sheet in sorted(sheets, key=hidden.__getitem__):
            with suppress(NoRows):
                part = _open_sheet(workbook, file, sheet, sheets, options)
                if sum(map(bool, part.names)) != 1:
                    return part
                cover = cover or part
        if cover is None:
            raise NoRows(f"No sheet of {source.name!r} has rows of data below a header.")
        return cover


def _workbook(file: Any, source: DataFile) -> Any:
    from python_calamine import CalamineWorkbook

    limits.check_unpacked(source.size)
    if archive := _archive(file):
        limits.check_unpacked(sum(member.file_size for member in archive.infolist()))
    file.seek(0)
    return CalamineWorkbook.from_filelike(file)


def _archive(file: Any) -> zipfile.ZipFile | None:
    """Only the start tells: an .xls file is no archive, but may have one inside."""
    file.seek(0)
    return zipfile.ZipFile(file) if file.read(2) == b"PK" else None


def _check_extents(file: Any) -> None:
    """A sheet is loaded as a full grid, so one stray cell far from the others could exhaust the memory."""
    if not (archive := _archive(file)):
        return  # the older .xls format cannot hold a grid past the limits
    for name in archive.namelist():
        if not name.startswith("xl/worksheets/"):
            continue
        if name.endswith(".bin") and (stated := _DIMENSIONS.search(archive.open(name).read(1024))):
            top, bottom, left, right = struct.unpack("<4I", stated[1])
            limits.check_shape(bottom - top + 1, right - left + 1)
            continue
        height = width = 0
        with archive.open(name) as member:
            rest = b""
            while block := member.read(2**22):
                if found := _FILLED_CELL.findall(rest + block):
                    letters, digits = map(set, zip(*found, strict=True))
                    height, width = max(height, *map(int, digits)), max(width, *map(_column_number, letters))
                    limits.check_shape(height, width)
                rest = block[-200:]


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _sheets(workbook: Any) -> dict[str, bool]:
    """The names of the worksheets, in the workbook's order, and whether each is hidden."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    return {sheet.name: sheet.visible != SheetVisibleEnum.Visible for sheet in sheets}


def _choose(sheet: str | int, sheets: list[str]) -> str:
    by_position = {str(position): name for position, name in enumerate(sheets)}
    if isinstance(sheet, str) and sheet in sheets:
        return sheet
    if str(sheet) in by_position:
        return by_position[str(sheet)]
    raise InputError(f"The workbook has no sheet {sheet!r}. Its sheets are {quote(sheets, 20)}. {SET_SHEET}")


def _open_sheet(workbook: Any, file: Any, name: str, sheets: list[str], options: ReadOptions) -> OpenedFile:
    from python_calamine import MergedCellsNotSupported

    try:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # in OpenDocument
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        merged = merged_ranges(zipfile.ZipFile(file), name)
    decimal = options.decimal or "."

    def rows(skipped: int) -> Iterator[Row]:
        for line, values in islice(enumerate(_filled_down(sheet, merged), 1), skipped, None):
            yield Row(line, [_text(value, decimal) for value in values])

    layout = find_layout(take_sample(rows(options.skip_rows or 0)), options)
    data, blocks = rows(layout.first_line - 1), []
    while some := list(islice(data, 1_000_000 // len(layout.names))):
        blocks.append(Block.from_rows(some, layout.names))
    notes = []
    if options.sheet is None and len(sheets) > 1:
        notes.append(f"Read sheet {name!r}, and not {quote(other for other in sheets if other != name)}.")
    return OpenedFile(
        format="excel",
        names=layout.names,
        types=[None] * len(layout.names),
        chunks=body_chunks(lambda: blocks, layout),
        options=ReadOptions(sheet=name, header=layout.has_header, skip_rows=layout.skip_rows),
        notes=notes + layout.notes,
        sheets=sheets,
    )


def _filled_down(sheet: Any, merged: list[Any]) -> Iterator[list[Any]]:
    """The rows, with a cell that is merged downwards repeated in each. A row with nothing of its own stays empty."""
    if not sheet.start:
        return
    starting = defaultdict(list)
    for (top, left), (bottom, _) in merged:
        if sheet.start[1] <= left <= sheet.end[1]:
            starting[top].append((left - sheet.start[1], bottom))
    running: list[tuple[int, int, Any]] = []
    for index, values in enumerate(sheet.iter_rows()):
        running = [merge for merge in running if merge[1] >= index]
        running += [(position, bottom, values[position]) for position, bottom in starting.get(index, ())]
        if running and any(value != "" for value in values):
            for position, _, value in running:
                values[position] = value
        yield values


def _text(value: object, decimal: str) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", decimal)
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, datetime.timedelta):
        return str(pd.Timedelta(value))
    return value.isoformat() if isinstance(value, datetime.date | datetime.time) else str(value)
