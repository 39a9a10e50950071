"""Where the bytes come from: a path, a folder, a zip archive or an upload."""

import gzip
import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from causal_core.errors import InputError
from causal_core.reading import limits
from causal_core.reading.parts import quote

FileLike = str | os.PathLike[str] | bytes | IO[bytes]

_GZIP, _ZIP = b"\x1f\x8b", b"PK\x03\x04"
_FORMATS = {
    b"PAR1\x15": "parquet",
    _ZIP: "excel",
    b"\xd0\xcf\x11\xe0": "excel",
    b"<stata_dta>": "stata",
    b"$FL2": "spss",
    b"$FL3": "spss",
    b"HEADER RECORD***": "sas",
    bytes(12) + b"\xc2\xea\x81\x60": "sas",
}
_OTHER_FORMATS = (b"%PDF", b"\x89PNG", b"\xff\xd8\xff", b"SQLite format", b"ARROW1", b"\xfd7zXZ", b"BZh9")
_OTHER_SUFFIXES = {".json", ".jsonl", ".xml", ".html", ".rds", ".rdata", ".pkl", ".zst"}
_LOOSE_SUFFIXES = {"", ".txt"}  # a table, or notes about one
_ABOUT = re.compile("read.?me|licen[sc]e", re.IGNORECASE)
_PART_SUFFIXES = _LOOSE_SUFFIXES | {".csv", ".tsv", ".tab", ".psv", ".dat", ".data", ".parquet", ".pq"}
_WHOLE_SUFFIXES = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".dta", ".sav", ".zsav", ".sas7bdat", ".xpt"}
KNOWN_FORMATS = "Save the table as CSV, Excel, Parquet, Stata, SPSS or SAS."


@dataclass(frozen=True)
class DataFile:
    """One file, which can be opened again and again."""

    name: str
    content: Path | bytes = field(repr=False)
    partition: dict[str, str | int | None] = field(default_factory=dict)  # from folders named key=value
    zipped: bool = False  # `content` is then a zip archive, and `name` one of its members

    @property
    def suffix(self) -> str:
        return Path(self.name.lower().removesuffix(".gz")).suffix

    @property
    def size(self) -> int:
        return len(self.content) if isinstance(self.content, bytes) else self.content.stat().st_size

    @contextmanager
    def open(self) -> Iterator[Any]:
        """The file's bytes, unpacked if they are zipped or gzipped."""
        try:
            with ExitStack() as stack:
                file: Any = io.BytesIO(self.content) if isinstance(self.content, bytes) else self.content.open("rb")
                stack.enter_context(file)
                if self.zipped:
                    with failing_as("a zip archive", self):
                        file = stack.enter_context(zipfile.ZipFile(file).open(self.name))
                packed = file.read(2) == _GZIP
                file.seek(0)
                yield gzip.GzipFile(fileobj=file) if packed else file
        except (OSError, EOFError, zlib.error, zipfile.BadZipFile) as error:
            raise _unreadable(self, "a file", error) from error

    def format(self) -> str:
        """The first bytes decide, because names mislead: many an ".xls" export is tab-separated text."""
        with self.open() as file:
            start = file.read(16)
        if start.startswith(_OTHER_FORMATS) or self.suffix in _OTHER_SUFFIXES:
            raise InputError(f"{self.name!r} is in a format that cannot be read. {KNOWN_FORMATS}")
        by_name = {".dta": "stata", ".parquet": "parquet"}.get(self.suffix, "delimited")
        found = next((name for magic, name in _FORMATS.items() if start.startswith(magic)), by_name)
        if found != "delimited" and isinstance(file, gzip.GzipFile):
            raise InputError(f"{self.name!r} is gzipped, but holds no delimited text. Unpack it first.")
        return found


@contextmanager
def failing_as(kind: str, source: DataFile) -> Iterator[None]:
    """Parsers of binary formats raise all sorts of errors on a damaged file. Users get one."""
    try:
        yield
    except InputError, MemoryError:
        raise
    except BaseException as error:
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":  # from a Rust parser
            raise
        raise _unreadable(source, kind, error) from error


def _unreadable(source: DataFile, kind: str, error: BaseException) -> InputError:
    return InputError(
        f"{source.name!r} cannot be read as {kind} ({str(error).strip()[:200]}). "
        "It may be damaged, cut short or protected: save it again."
    )


def find_files(file: FileLike, name: str | None) -> tuple[list[DataFile], list[str]]:
    """The files that make up the table, and notes on those left out."""
    if not isinstance(file, str | os.PathLike):
        return _unzip(_upload(file, name))
    path = Path(os.path.expanduser(file))
    if os.path.isdir(path):
        return _folder(path.absolute())
    if not os.path.isfile(path):
        is_address = re.match(r"\w\w+:[/\\]", str(file))  # a Path has only one slash left
        advice = "Addresses are not fetched: download the file first." if is_address else "Check the path."
        raise InputError(f"There is no file {str(file)[:300]!r}. {advice}")
    return _unzip(DataFile(name or path.name, path))


def _upload(file: Any, name: str | None) -> DataFile:
    content: object = file
    if isinstance(file, io.BytesIO):
        content = file.getvalue()  # shares the bytes, wherever an earlier read left off
    elif hasattr(file, "read") and not isinstance(file, io.TextIOBase):
        if hasattr(file, "seekable") and file.seekable():
            limits.check_upload(file.seek(0, os.SEEK_END))
            file.seek(0)
        content = file.read(limits.MAX_FILE_BYTES + 1)
    if not isinstance(content, bytes | bytearray | memoryview):
        raise InputError(f"Give a path, bytes or a file opened in binary mode, not a {type(file).__name__}.")
    limits.check_upload(len(content))
    return DataFile(name or os.path.basename(str(getattr(file, "name", "the file"))), bytes(content))


def _unzip(source: DataFile) -> tuple[list[DataFile], list[str]]:
    """The one table in a zip archive. Any other file stands for itself, as does a workbook, which is a zip too."""
    with source.open() as file, failing_as("a zip archive", source):
        if file.read(4) != _ZIP or isinstance(file, gzip.GzipFile):
            return [source], []
        sizes = {member.filename: member.file_size for member in zipfile.ZipFile(file).infolist() if member.file_size}
    if sizes.keys() & {"[Content_Types].xml", "mimetype"}:
        return [source], []
    members = [replace(source, name=name, zipped=True) for name in sizes if not _is_hidden(Path(name))]
    tables = [member for member in members if member.suffix in _PART_SUFFIXES | _WHOLE_SUFFIXES]
    tables = [member for member in tables if member.suffix not in _LOOSE_SUFFIXES] or tables
    tables = [member for member in tables if not _ABOUT.match(Path(member.name).name)] or tables
    if len(tables) != 1:
        held = f"several tables: {quote(table.name for table in tables)}" if tables else "no table"
        raise InputError(f"The zip archive {source.name!r} holds {held}. Unpack it, and choose the file to read.")
    (table,) = tables
    others = [member.name for member in members if member is not table]
    if table.format() != "delimited":  # their readers jump about, which is slow inside an archive
        limits.check_unpacked(sizes[table.name])
        with table.open() as file:
            table = DataFile(table.name, file.read())
    return [table], [f"Read {table.name!r} from the archive, and not {quote(others)}."] if others else []


def _is_hidden(path: Path) -> bool:
    """Hidden files, and markers such as _SUCCESS or __MACOSX."""
    return any(step[0] in "._" and "=" not in step for step in path.parts)


def _folder(folder: Path) -> tuple[list[DataFile], list[str]]:
    found = {path.relative_to(folder): path for path in sorted(folder.rglob("*")) if path.is_file()}
    files = [DataFile(inner.as_posix(), path) for inner, path in found.items() if not _is_hidden(inner)]
    parts = [file for file in files if file.suffix in _PART_SUFFIXES and file.size]
    if not parts:
        raise InputError(f"The folder {str(folder)!r} holds no Parquet, CSV or other delimited file.")
    others = sorted({file.name for file in files} - {part.name for part in parts})
    keys = _partition_keys(folder, [f"{folder.as_posix()}/{part.name}" for part in parts])
    notes = [f"Left out {name!r}, which is empty or not named like a table." for name in others]
    return [replace(part, partition=own) for part, own in zip(parts, keys, strict=True)], notes


def _partition_keys(folder: Path, paths: list[str]) -> list[dict[str, Any]]:
    """What subfolders such as year=2024 say about each file, as pandas and Dask read it. No file is opened."""
    from pyarrow import dataset, fs

    options = dataset.FileSystemFactoryOptions(folder.as_posix(), dataset.HivePartitioning.discover())
    try:
        factory = dataset.FileSystemDatasetFactory(fs.LocalFileSystem(), paths, dataset.ParquetFileFormat(), options)
        schema = factory.inspect(fragments=0)
        found = [dataset.get_partition_keys(one.partition_expression) for one in factory.finish(schema).get_fragments()]
        return [{key: keys[key] for key in schema.names if key in keys} for keys in found]
    except pa.ArrowException as error:
        raise InputError(
            f"The names of the subfolders of {folder.name!r} cannot be read as columns ({error})."
        ) from error
