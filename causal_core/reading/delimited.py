"""CSV and other delimited text.

Python's csv module can split any stretch, and name the line that is broken. Regular stretches go to pyarrow, which
makes reading several times faster.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import TextIO

import numpy as np
import pyarrow as pa

from causal_core.errors import InputError
from causal_core.reading import limits
from causal_core.reading.body import Block, body_chunks
from causal_core.reading.files import KNOWN_FORMATS, DataFile
from causal_core.reading.header import SAMPLE_ROWS, Layout, Row, find_layout, take_sample
from causal_core.reading.options import SET_ENCODING, ReadOptions
from causal_core.reading.parts import OpenedFile, quote

BLOCK_LENGTH = 2**24  # characters
ENCODING_BYTES = 2**24
_DELIMITERS = ",;\t|"
# One word is too little to tell code pages apart: chardet takes "Età" for Cyrillic, and digits for Japanese. After
# 16 KiB of ASCII it wants eight different bytes outside ASCII, and short of those it judges by the preamble. That is
# Turkish, which chardet turns into Western unless it finds ğ, ı or ş. The Western words at its end tip close calls.
_PREAMBLE = (b"bir ve ile " * 1500)[: 2**14] + b" delle nazione que les des und der "
_SUBSETS = ("shift_jis_2004", "euc_kr", "tis-620")  # Excel writes cp932, cp949 and cp874 in their place


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    escape: str | None
    padded: bool  # spaces follow the delimiter, which pyarrow cannot skip


def open_delimited(source: DataFile, options: ReadOptions, *, limited: bool) -> OpenedFile:
    lines, size = _measure(source) if limited else (0, 0)
    encoding, notes = (options.encoding, []) if options.encoding else _detect_encoding(source)
    skipped = options.skip_rows or 0
    with _open_text(source, encoding, skipped) as text:
        start = _read_lines(text, 2**16)
        dialect = _detect_dialect(start, options.delimiter, source)
        records = _records(chain(io.StringIO(start), _lines(text)), dialect, skipped + 1)
        layout = find_layout(take_sample(row for row, _ in records), options)
    layout = _allow_row_names(layout, dialect, start)
    return OpenedFile(
        format="delimited",
        names=layout.names,
        types=[None] * len(layout.names),
        chunks=body_chunks(lambda: _blocks(source, encoding, dialect, layout), layout),
        options=ReadOptions(
            encoding=encoding, delimiter=dialect.delimiter, header=layout.has_header, skip_rows=layout.skip_rows
        ),
        notes=notes + layout.notes,
        has_row_names=layout.has_row_names,
        rows=max(0, lines - layout.first_line + 1),
        size=size,
    )


def _byte_blocks(source: DataFile) -> Iterator[bytes]:
    with source.open() as file:
        yield from iter(lambda: file.read(2**20), b"")


def _measure(source: DataFile) -> tuple[int, int]:
    """Count lines and unpacked bytes, keeping neither, and stop as soon as a limit is passed."""
    limits.check_unpacked(source.size)
    feeds = returns = size = 0
    for block in _byte_blocks(source):
        codes = np.frombuffer(block, np.uint8)
        feeds += int(np.count_nonzero(codes == ord("\n")))
        returns += int(np.count_nonzero(codes == ord("\r")))
        size += len(block)
        limits.check_unpacked(size)
        limits.check_shape(max(feeds, returns) - SAMPLE_ROWS, 1)
    return max(feeds, returns), size


def _detect_encoding(source: DataFile) -> tuple[str, list[str]]:
    """The encoding, and a note if it is a guess."""
    import chardet

    with source.open() as file:
        start = file.read(ENCODING_BYTES) + file.readline(limits.MAX_LINE_LENGTH)
    sample = start if b"\0" in start[:1024] else _PREAMBLE + start  # UTF-16 is known by its first bytes
    found = chardet.detect(
        sample,
        max_bytes=len(sample) + 1,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        exclude_encodings=_SUBSETS,
        compat_names=False,
    )["encoding"]
    if found is None:
        raise InputError(f"{source.name!r} does not look like text. {KNOWN_FORMATS} Or is it text? {SET_ENCODING}")
    encoding = "utf-8" if found == "ascii" else found
    return encoding, [] if encoding.startswith("utf") else [_guess_note(start, encoding)]


def _guess_note(start: bytes, encoding: str) -> str:
    lines = islice((line for line in start.splitlines() if not line.isascii()), 100)
    text = b"\n".join(lines).decode(encoding, "replace")
    words = list(dict.fromkeys(word for word in re.split(r'[\s,;"|]', text) if not word.isascii()))
    examples = f", as in {quote(words[:3])}" if words else ""
    return (
        f"The file is not UTF-8, so its encoding is a guess: {encoding}{examples}. Do letters look wrong? "
        + SET_ENCODING
    )


@contextmanager
def _open_text(source: DataFile, encoding: str, skipped: int) -> Iterator[TextIO]:
    """The text below the skipped lines, with every kind of line end turned into one."""
    with source.open() as file:
        text = io.TextIOWrapper(file, encoding="utf-8-sig" if encoding.lower() in ("utf-8", "utf8") else encoding)
        try:
            for _ in islice(_lines(text), skipped):
                pass
            yield text
        except UnicodeError as error:
            near = ""
            if isinstance(error, UnicodeDecodeError):
                near = f" near {error.object[max(0, error.start - 20) : error.start + 10]!r}"
            raise InputError(f"{source.name!r} is not {encoding} text{near}. {SET_ENCODING}") from error


def _lines(text: TextIO) -> Iterator[str]:
    while line := text.readline(limits.MAX_LINE_LENGTH + 1):
        if len(line) > limits.MAX_LINE_LENGTH:
            raise InputError(
                f"A line is longer than the limit of {limits.MAX_LINE_LENGTH:,} characters. {KNOWN_FORMATS}"
            )
        yield line


def _read_lines(text: TextIO, length: int) -> str:
    """About so many characters, up to the end of a line."""
    block = text.read(length) + next(_lines(text), "")
    return block + "\n" if block and not block.endswith("\n") else block


def _detect_dialect(start: str, delimiter: str | None, source: DataFile) -> Dialect:
    if re.match(r'\s*(<\?xml|<!doctype|<html|<table|\[\s*\{|\{\s*")', start, re.IGNORECASE):
        raise InputError(f"{source.name!r} holds HTML, XML or JSON rather than delimited text. {KNOWN_FORMATS}")
    lines = [line for line in start.split("\n") if line.strip()][:60]
    delimiter = delimiter or _detect_delimiter(lines, source)
    # A backslash before a quote is an escape only if the quote does not end its cell, as it does in "C:\".
    escaped = re.search(rf'\\"[^"\n{re.escape(delimiter)}]', start) and delimiter != "\\"
    return Dialect(delimiter, "\\" if escaped else None, padded=delimiter == " " or f'{delimiter} "' in start)


def _detect_delimiter(lines: list[str], source: DataFile) -> str:
    if lines and (declared := re.fullmatch(rf"sep=([{_DELIMITERS}])\1*", lines[0])):  # Excel's convention
        return declared[1]
    unquoted = [re.sub(r'"[^"]*"', "_", line) for line in lines]
    candidates = [mark for mark in _DELIMITERS if any(mark in line for line in unquoted)]
    if len(candidates) == 1:
        return candidates[0]
    if candidates:
        import clevercsv

        sample = "\n".join(line[:2000] for line in lines[:25]).replace("\0", "")
        found = clevercsv.Detector().detect(sample, delimiters=candidates)
        return (found and found.delimiter) or candidates[0]
    widths = [len(line.split()) for line in unquoted]
    aligned = len(set(widths[1:])) == 1 and widths[0] > 1 and widths[1] - widths[0] in (0, 1)
    return " " if aligned and source.suffix != ".csv" else ","


def _allow_row_names(layout: Layout, dialect: Dialect, start: str) -> Layout:
    """R's write.table gives its first column, the row names, no cell in the header."""
    rows, width = layout.sample, len(layout.names)
    longer = all(len(row.cells) == width + 1 for row in rows) and any(row.cells[-1] for row in rows)
    # Between commas, the cell too many may come from a decimal comma, unless the name is quoted as R does it.
    is_plain = dialect.delimiter != "," or f'\n"{rows[0].cells[0]}",' in start
    if longer and is_plain and len({row.cells[0] for row in rows}) == len(rows):
        note = "The header is one name short, so the first column is taken to hold row names."
        return replace(layout, names=["", *layout.names], notes=[*layout.notes, note], has_row_names=True)
    return layout


def _blocks(source: DataFile, encoding: str, dialect: Dialect, layout: Layout) -> Iterator[Block]:
    line = layout.first_line
    with _open_text(source, encoding, line - 1) as text:
        while lines := _read_lines(text, BLOCK_LENGTH):
            data = lines.encode()
            end = line + int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
            table = None if dialect.padded else _split_regular(data, end - line, dialect, len(layout.names))
            if table is not None:
                yield Block(table, np.arange(line, end))
                line = end
                continue
            rows: list[Row] = []
            # The last record may run on past the block, inside quotes.
            for row, line in _records(chain(io.StringIO(lines), _lines(text)), dialect, line):  # noqa: B020
                rows.append(row)
                if line >= end or len(rows) * len(layout.names) >= 1_000_000:
                    yield Block.from_rows(rows, layout.names)
                    rows = []
                if line >= end:
                    break


def _split_regular(data: bytes, lines: int, dialect: Dialect, width: int) -> pa.Table | None:
    """The columns, if each line is one row of the right width. Delimiters may trail."""
    from pyarrow import csv as arrow_csv

    # Arrow's threads can abort the process if they still hold a Python object when it exits, so they get a copy.
    copy = pa.allocate_buffer(len(data))
    pa.FixedSizeBufferWriter(copy).write(data)
    trailing = data[: data.index(b"\n")].count(dialect.delimiter.encode()) + 1 - width
    for extra in (0, trailing) if 0 < trailing <= width else (0,):
        names = [str(position) for position in range(width + extra)]
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(copy),
                arrow_csv.ReadOptions(column_names=names, block_size=limits.MAX_LINE_LENGTH),
                arrow_csv.ParseOptions(
                    delimiter=dialect.delimiter, escape_char=dialect.escape or False, ignore_empty_lines=False
                ),
                arrow_csv.ConvertOptions(
                    check_utf8=False,
                    column_types=dict.fromkeys(names, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            )
        except pa.ArrowInvalid:
            continue
        ends_in_quotes = table.num_rows == lines and "\n" in (table.columns[-1][-1].as_py() or "")
        if table.num_rows == lines and not ends_in_quotes and all(c.null_count == lines for c in table.columns[width:]):
            return table.select(range(width))
    return None


def _records(lines: Iterable[str], dialect: Dialect, line: int) -> Iterator[tuple[Row, int]]:
    """Each row, with the number of the line after it."""
    taken: list[str] = []

    def remembered() -> Iterator[str]:
        for text in lines:
            taken.append(text)
            yield text

    def split(texts: Iterable[str], strict: bool) -> Iterator[list[str]]:
        return csv.reader(
            texts,
            delimiter=dialect.delimiter,
            escapechar=dialect.escape,
            skipinitialspace=dialect.padded,
            strict=strict,
        )

    try:
        for cells in split(remembered(), strict=False):
            if len(taken) > 1:  # a stray quote must not swallow the rows below it
                next(split(taken, strict=True))
            yield Row(line, cells), line + len(taken)
            line += len(taken)
            taken.clear()
    except csv.Error as error:
        raise InputError(
            f"Line {line} opens a quote that is not properly closed, or has a cell of more than "
            f"{csv.field_size_limit():,} characters: {taken[0][:60]!r}. Correct that line."
        ) from error
