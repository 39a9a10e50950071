"""Where the bytes come from: a path, a folder or an upload."""

import gzip
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

from causal_core.errors import InputError
from causal_core.reading import limits

FileLike = str | os.PathLike[str] | bytes | IO[bytes]

_GZIP = b"\x1f\x8b"
_FORMATS = {b"PAR1\x15": "parquet", b"PK\x03\x04": "excel", b"\xd0\xcf\x11\xe0": "excel", b"<stata_dta>": "stata"}
_OTHER_FORMATS = (b"%PDF", b"\x89PNG", b"\xff\xd8\xff", b"$FL2", b"SQLite format", b"ARROW1", b"\xfd7zXZ", b"BZh9")
_OTHER_SUFFIXES = {".json", ".jsonl", ".xml", ".html", ".sas7bdat", ".xpt", ".rds", ".rdata", ".pkl", ".zst"}
_PART_SUFFIXES = {"", ".csv", ".tsv", ".tab", ".psv", ".txt", ".dat", ".data", ".parquet", ".pq"}
KNOWN_FORMATS = "Save the table as CSV, Excel (.xlsx), Parquet or Stata."


@dataclass(frozen=True)
class DataFile:
    """One file, which can be opened again and again."""

    name: str
    content: Path | bytes = field(repr=False)
    partition: dict[str, str] = field(default_factory=dict)  # from folders named key=value

    @property
    def suffix(self) -> str:
        return Path(self.name.lower().removesuffix(".gz")).suffix

    @property
    def size(self) -> int:
        return len(self.content) if isinstance(self.content, bytes) else self.content.stat().st_size

    @contextmanager
    def open(self) -> Iterator[Any]:
        """The file's bytes, unpacked if they are gzipped."""
        try:
            with io.BytesIO(self.content) if isinstance(self.content, bytes) else self.content.open("rb") as file:
                packed = file.read(2) == _GZIP
                file.seek(0)
                yield gzip.GzipFile(fileobj=file) if packed else file
        except (OSError, EOFError, zlib.error) as error:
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
    except (InputError, MemoryError):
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
        return [_upload(file, name)], []
    path = Path(os.path.expanduser(file))
    if os.path.isdir(path):
        return _folder(path)
    if not os.path.isfile(path):
        advice = "Addresses are not fetched: download the file first." if "://" in str(file) else "Check the path."
        raise InputError(f"There is no file {str(file)[:300]!r}. {advice}")
    return [DataFile(name or path.name, path)], []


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


def _folder(folder: Path) -> tuple[list[DataFile], list[str]]:
    sources, others = [], []
    for path in sorted(folder.rglob("*")):
        inner = path.relative_to(folder)
        if not path.is_file() or any(step[0] in "._" and "=" not in step for step in inner.parts):
            continue  # hidden files, and markers such as _SUCCESS
        pairs = (map(unquote, step.split("=", 1)) for step in inner.parts[:-1] if "=" in step)
        partition = {key: "" if value == "__HIVE_DEFAULT_PARTITION__" else value for key, value in pairs}
        source = DataFile(inner.as_posix(), path, partition)
        if source.suffix in _PART_SUFFIXES and source.size:
            sources.append(source)
        else:
            others.append(source.name)
    if not sources:
        raise InputError(f"The folder {str(folder)!r} holds no Parquet, CSV or other delimited file.")
    return sources, [f"Left out {name!r}, which is empty or not named like a table." for name in others]
