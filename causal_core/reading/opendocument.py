"""The merged cells of an OpenDocument sheet, which calamine does not tell."""

import zipfile
from xml.parsers import expat

Range = tuple[tuple[int, int], tuple[int, int]]  # the row and column of its first cell and of its last


def merged_ranges(archive: zipfile.ZipFile, sheet: str) -> list[Range]:
    """Those that span several rows."""
    ranges: list[Range] = []
    current, row, next_row, column = "", 0, 0, 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal current, row, next_row, column
        if tag == "table:table":
            current, next_row = attributes.get("table:name", ""), 0
        elif tag == "table:table-row":
            row, next_row, column = next_row, next_row + int(attributes.get("table:number-rows-repeated", 1)), 0
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            if current == sheet and (height := int(attributes.get("table:number-rows-spanned", 1))) > 1:
                width = int(attributes.get("table:number-columns-spanned", 1))
                ranges.append(((row, column), (row + height - 1, column + width - 1)))
            column += int(attributes.get("table:number-columns-repeated", 1))

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    with archive.open("content.xml") as content:
        parser.ParseFile(content)
    return ranges
