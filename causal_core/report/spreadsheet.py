"""An Excel workbook, written whole columns at a time and some rows after another, so that memory stays flat.

Writers that take one cell at a time need a minute or more for a million rows. No text can become a formula or a link.
"""

import re
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..limits import refuse_above
from ..table.values import label

MOST_ROWS, LONGEST_TEXT, LARGEST_SHEET = 1_048_575, 32_767, 2_000_000_000
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN, _LINKS = f"{_SCHEMAS}/spreadsheetml/2006/main", f"{_SCHEMAS}/officeDocument/2006/relationships"
_PROLOGUE = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
# What XML cannot hold is written as _xHHHH_, and so is the start of any text that would read as such a code.
_NEEDS_CODE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_HEADER, _WRAPPED = 1, 2  # styles; those of the number formats follow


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
    formats = list(dict.fromkeys(column.format for sheet in sheets for column in sheet.columns if column.format))
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in _package(sheets, formats).items():
            archive.writestr(name, _PROLOGUE + content)
        for number, sheet in enumerate(sheets, 1):
            with archive.open(f"xl/worksheets/sheet{number}.xml", "w") as part:
                _write_sheet(sheet, formats, part)


def _write_sheet(sheet: Sheet, formats: list[str], file: IO[bytes]) -> None:
    styles = [
        _WRAPPED + 1 + formats.index(one.format) if one.format else _WRAPPED * (one.width > 50) for one in sheet.columns
    ]
    widths = "".join(
        f'<col min="{at}" max="{at}" width="{one.width}" customWidth="1"/>' for at, one in enumerate(sheet.columns, 1)
    )
    frozen = '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
    view = f'<sheetViews><sheetView workbookViewId="0">{frozen}</sheetView></sheetViews>'
    file.write(f'{_PROLOGUE}<worksheet xmlns="{_MAIN}">{view}<cols>{widths}</cols><sheetData>'.encode())
    written, size = 1, file.write(_rows([[one.title] for one in sheet.columns], [_HEADER] * len(styles), 0))
    for columns in sheet.parts:
        size += file.write(_rows(columns, styles, written))
        written += len(columns[0])
        refuse_above(LARGEST_SHEET, size, "bytes in one Excel sheet", "Take the table as CSV.")
    file.write(b"</sheetData></worksheet>")


def _rows(columns: Sequence[Any], styles: Sequence[int], before: int) -> bytes:
    numbers = pa.array(np.arange(len(columns[0])) + before + 1).cast(pa.string())
    cells = [
        _cells(pd.Series(values), f'<c s="{style}" r="{chr(ord("A") + at)}', numbers)
        for at, (values, style) in enumerate(zip(columns, styles, strict=True))
    ]
    rows = pc.binary_join_element_wise('<row r="', numbers, '">', *cells, "</row>", "", null_handling="skip")
    return b"".join(rows.cast(pa.binary()).to_pylist())


def _cells(values: pd.Series, start: str, numbers: pa.Array) -> pa.Array:
    """Null for an empty cell."""
    if values.dtype.kind in "iuf":
        shown = pa.array(values.to_numpy(), mask=~np.isfinite(values.to_numpy())).cast(pa.string())
        return pc.binary_join_element_wise(start, numbers, '"><v>', shown, "</v></c>", "")
    places, distinct = pd.factorize(values)
    shown = pa.array(map(_text, distinct.tolist()), pa.string()).take(pa.array(places, mask=places < 0))
    opening = '" t="inlineStr"><is><t xml:space="preserve">'
    return pc.binary_join_element_wise(start, numbers, opening, shown, "</t></is></c>", "")


def _text(value: Any) -> str:
    text = (value if isinstance(value, str) else label(value))[:LONGEST_TEXT]
    return _NEEDS_CODE.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(text, quote=False))


def _package(sheets: Sequence[Sheet], formats: Sequence[str]) -> dict[str, str]:
    """The files that tie the sheets together."""
    parts = {f"worksheets/sheet{number}.xml": "worksheet" for number in range(1, len(sheets) + 1)}
    parts["styles.xml"] = "styles"
    types = "".join(
        f'<Override PartName="/xl/{name}" '
        f'ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.{kind}+xml"/>'
        for name, kind in {"workbook.xml": "sheet.main", **parts}.items()
    )
    names = "".join(f'<sheet name="{one.name}" sheetId="{at}" r:id="rId{at}"/>' for at, one in enumerate(sheets, 1))
    return {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{types}</Types>',
        "_rels/.rels": _links({"xl/workbook.xml": "officeDocument"}),
        "xl/workbook.xml": f'<workbook xmlns="{_MAIN}" xmlns:r="{_LINKS}">'
        f"<bookViews><workbookView/></bookViews><sheets>{names}</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": _links(parts),
        "xl/styles.xml": _styles(formats),
    }


def _links(kinds: dict[str, str]) -> str:
    links = "".join(
        f'<Relationship Id="rId{at}" Type="{_LINKS}/{kind}" Target="{name}"/>'
        for at, (name, kind) in enumerate(kinds.items(), 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{links}</Relationships>'


def _styles(formats: Sequence[str]) -> str:
    def listed(tag: str, entries: Sequence[str]) -> str:
        return f'<{tag} count="{len(entries)}">{"".join(entries)}</{tag}>' * bool(entries)

    def style(font: int = 0, number: int = 0, wrap: int = 0) -> str:
        return (
            f'<xf numFmtId="{number}" fontId="{font}" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" '
            f'applyFont="1" applyAlignment="1"><alignment vertical="top" wrapText="{wrap}"/></xf>'
        )

    own = dict(enumerate(formats, 164))  # lower numbers are Excel's built-in formats
    parts = [
        listed("numFmts", [f'<numFmt numFmtId="{at}" formatCode="{escape(code)}"/>' for at, code in own.items()]),
        listed("fonts", [f'<font>{bold}<sz val="11"/><name val="Calibri"/></font>' for bold in ("", "<b/>")]),
        listed("fills", [f'<fill><patternFill patternType="{kind}"/></fill>' for kind in ("none", "gray125")]),
        listed("borders", ["<border><left/><right/><top/><bottom/><diagonal/></border>"]),
        listed("cellStyleXfs", ['<xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>']),
        listed("cellXfs", [style(), style(font=1, wrap=1), style(wrap=1), *(style(number=at) for at in own)]),
        listed("cellStyles", ['<cellStyle name="Normal" xfId="0" builtinId="0"/>']),
    ]
    return f'<styleSheet xmlns="{_MAIN}">{"".join(parts)}</styleSheet>'
