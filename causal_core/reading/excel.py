"""Excel workbooks. A sheet's cells become text, and go through the same clean-up as a CSV file's."""

import datetime
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from causal_core.errors import InputError
from causal_core.reading import limits
from causal_core.reading.body import Block, body_chunks
from causal_core.reading.files import KNOWN_FORMATS, DataFile, failing_as
from causal_core.reading.header import Row, find_layout, take_sample
from causal_core.reading.options import SET_SHEET, ReadOptions
from causal_core.reading.parts import NoRows, OpenedFile, quote

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>/]*>')


def list_sheets(source: DataFile) -> list[str]:
    with failing_as("Excel", source), source.open() as file:
        return _sheets(_workbook(file, source))


def open_excel(source: DataFile, options: ReadOptions) -> OpenedFile:
    with failing_as("Excel", source), source.open() as file:
        workbook = _workbook(file, source)
        _check_extents(file)
        sheets = _sheets(workbook)
        if options.sheet is not None:
            return _open_sheet(workbook, _choose(options.sheet, sheets), sheets, options)
        cover = None  # a single column of text is more likely a cover page than the data
        for sheet in sheets:
            with suppress(NoRows):
                part = _open_sheet(workbook, sheet, sheets, options)
                if sum(map(bool, part.names)) != 1:
                    return part
                cover = cover or part
        if cover is None:
            raise NoRows(f"No sheet of {source.name!r} has rows of data below a header.")
        return cover


def _workbook(file: Any, source: DataFile) -> Any:
    from python_calamine import CalamineWorkbook

    limits.check_unpacked(source.size)
    if zipfile.is_zipfile(file):
        archive = zipfile.ZipFile(file)
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(f"{source.name!r} is a zip archive or a workbook of another kind. {KNOWN_FORMATS}")
        limits.check_unpacked(sum(member.file_size for member in archive.infolist()))
    file.seek(0)
    return CalamineWorkbook.from_filelike(file)


def _check_extents(file: Any) -> None:
    """A sheet is loaded as a full grid, so one stray cell far from the others could exhaust the memory."""
    if not zipfile.is_zipfile(file):
        return  # the older .xls format cannot hold a grid past the limits
    archive = zipfile.ZipFile(file)
    for name in archive.namelist():
        if not name.startswith("xl/worksheets/"):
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


def _sheets(workbook: Any) -> list[str]:
    """The names of the worksheets, hidden ones last."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    return [sheet.name for sheet in sorted(sheets, key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible)]


def _choose(sheet: str | int, sheets: list[str]) -> str:
    by_position = {str(position): name for position, name in enumerate(sheets)}
    if isinstance(sheet, str) and sheet in sheets:
        return sheet
    if str(sheet) in by_position:
        return by_position[str(sheet)]
    raise InputError(f"The workbook has no sheet {sheet!r}. Its sheets are {quote(sheets, 20)}. {SET_SHEET}")


def _open_sheet(workbook: Any, name: str, sheets: list[str], options: ReadOptions) -> OpenedFile:
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
    decimal = options.decimal or "."

    def rows(skipped: int) -> Iterator[Row]:
        for line, values in islice(enumerate(sheet.iter_rows() if sheet.start else (), 1), skipped, None):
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


def _text(value: object, decimal: str) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", decimal)
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    return value.isoformat() if isinstance(value, datetime.date | datetime.time) else str(value)
