"""An Excel workbook, written some rows after another so that memory stays flat. No text can become a formula."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
import pandas as pd
import xlsxwriter

from ..table.values import label

MOST_ROWS = 1_048_575


@dataclass(frozen=True)
class Column:
    title: str
    meaning: str = ""
    format: str = ""  # of numbers, in Excel's notation
    width: int = 12  # in characters; a wide column wraps its text


@dataclass(frozen=True)
class Sheet:
    name: str
    columns: Sequence[Column]
    parts: Iterable[Sequence[Any]]  # each has some rows, as a list of the columns' values


def write_sheets(sheets: Sequence[Sheet], file: IO[bytes]) -> None:
    with xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        heading = book.add_format({"bold": True, "text_wrap": True, "valign": "top"})
        for sheet in sheets:
            page, row = book.add_worksheet(sheet.name), 0
            page.freeze_panes(1, 0)
            for at, column in enumerate(sheet.columns):
                style = {"num_format": column.format or "General", "text_wrap": column.width > 50, "valign": "top"}
                page.set_column(at, at, column.width, book.add_format(style))
                page.write_string(0, at, column.title, heading)
            for columns in sheet.parts:
                for cells in zip(*map(_cells, columns), strict=True):
                    row += 1
                    for at, cell in enumerate(cells):
                        if cell is not None:
                            (page.write_string if isinstance(cell, str) else page.write_number)(row, at, cell)


def _cells(values: Any) -> list[Any]:
    """Numbers or texts, and None for an empty cell."""
    column = pd.Series(values)
    if column.dtype.kind in "iuf":
        return column.astype(object).where(np.isfinite(column), None).tolist()
    places, distinct = pd.factorize(column)
    return np.array([*map(label, distinct), None], object)[places].tolist()
