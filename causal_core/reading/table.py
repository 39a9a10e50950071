"""One table out of one file or many: its columns by name, and their raw values in chunks."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa

from causal_core.errors import InputError
from causal_core.reading import limits
from causal_core.reading.delimited import open_delimited
from causal_core.reading.excel import open_excel
from causal_core.reading.files import DataFile, FileLike, find_files
from causal_core.reading.labelled import open_labelled
from causal_core.reading.options import ReadOptions
from causal_core.reading.parquet import open_parquet
from causal_core.reading.parts import Chunk, NoRows, OpenedFile, quote

_OLD_INDEX = re.compile(r"Unnamed: 0(\.\d+)*")  # pandas adds one with each round of saving and reading
# pandas and Dask make categories of what subfolders are named after, numbers included.
_PARTITION_TYPES = {int: pa.dictionary(pa.int32(), pa.int64()), str: pa.string(), type(None): pa.null()}


@dataclass(frozen=True)
class RawTable:
    parts: list[tuple[DataFile, OpenedFile]]
    types: dict[str, pa.DataType | None]  # by final name, in order
    unnamed: set[str]
    notes: list[str]

    @property
    def first(self) -> OpenedFile:
        return self.parts[0][1]

    def declared(self, name: str) -> Sequence[str]:
        """The cells of a column that the file itself calls missing."""
        return (
            self.first.declared[self.first.names.index(name)]
            if self.first.declared and name in self.first.names
            else ()
        )

    def row_labels(self) -> list[str]:
        """The columns in which R and pandas would have written the labels of the rows."""
        first = self.first.names[:1] if self.first.options.header else []
        return [name for name in self.types if _OLD_INDEX.fullmatch(name) or (name in first and name in self.unnamed)]

    def chunks(self, names: Sequence[str]) -> Iterator[Chunk]:
        for source, part in self.parts:
            place = {name: position for position, name in enumerate(part.names)}
            stored = [name for name in names if name in place]
            try:
                for chunk in part.chunks([place[name] for name in stored]):
                    values = dict(zip(stored, chunk.columns, strict=True))
                    values |= {key: pa.repeat(source.partition[key], chunk.rows) for key in set(names) - set(place)}
                    columns = [self._typed(name, values[name]) for name in names]
                    yield Chunk(columns, chunk.rows, [self._locate(note, source) for note in chunk.notes])
            except InputError as error:
                raise InputError(self._locate(str(error), source)) from error.__cause__

    def _typed(self, name: str, values: pa.Array) -> pa.Array:
        """A part that has no value in a column takes the type of the others."""
        return pa.nulls(len(values), self.types[name] or pa.string()) if values.null_count == len(values) else values

    def _locate(self, message: str, source: DataFile) -> str:
        return f"In {source.name!r}: {message}" if len(self.parts) > 1 else message


def open_table(file: FileLike, name: str | None, options: ReadOptions, *, limited: bool) -> RawTable:
    sources, notes = find_files(file, name)
    parts, unnamed = [], set()
    rows = size = 0
    for source in sources:
        try:
            part = _open_part(source, options, limited)
        except InputError as error:
            if len(sources) == 1:
                raise
            if not isinstance(error, NoRows):
                raise InputError(f"In {source.name!r}: {error}") from error
            notes.append(f"Left out {source.name!r}, which has no rows.")
            continue
        rows, size = rows + part.rows, size + part.size
        if limited:
            limits.check_unpacked(size)
            limits.check_shape(rows, len(part.names))
        names, renamed = _unique_names(part.names)
        unnamed |= {new for new, old in zip(names, part.names, strict=True) if not old.strip()}
        notes += [*part.notes, *renamed]
        parts.append((source, replace(part, names=names)))
    if not parts:
        raise InputError("No file in the folder has rows of data.")
    return RawTable(parts, _common_types(parts), unnamed, notes)


def _open_part(source: DataFile, options: ReadOptions, limited: bool) -> OpenedFile:
    match source.format():
        case "parquet":
            return open_parquet(source)
        case "excel":
            return open_excel(source, options)
        case "delimited":
            return open_delimited(source, options, limited=limited)
        case form:
            return open_labelled(source, form, options)


def _unique_names(written: Sequence[str]) -> tuple[list[str], list[str]]:
    """Number the blank names and the repeated ones, never taking a name that another column has."""
    tidy = [" ".join(unicodedata.normalize("NFC", name).split()) for name in written]
    reserved = set(tidy)
    names: dict[str, None] = {}
    copies: dict[str, int] = {}
    renamed = []
    for position, own in enumerate(tidy, 1):
        name = base = own or f"column {position}"
        while name in names or (name != own and name in reserved):
            copies[base] = copies.get(base, 1) + 1
            name = f"{base} ({copies[base]})"
        names[name] = None
        if own and name != own:
            renamed.append(name)
    return list(names), [f"Renamed columns that repeat a name: {quote(renamed, 10)}."] if renamed else []


def _common_types(parts: list[tuple[DataFile, OpenedFile]]) -> dict[str, pa.DataType | None]:
    stored = [
        dict(zip(part.names, part.types, strict=True))
        | {key: _PARTITION_TYPES[type(value)] for key, value in source.partition.items() if key not in part.names}
        for source, part in parts
    ]
    for (source, _), own in zip(parts, stored, strict=True):
        if odd := own.keys() ^ stored[0].keys():
            raise InputError(
                f"{source.name!r} and {parts[0][0].name!r} differ in their columns: {quote(sorted(odd))}. "
                "Keep only the parts of one table in the folder."
            )
    return {name: _common_type(name, parts, [own[name] for own in stored]) for name in stored[0]}


def _common_type(
    name: str, parts: list[tuple[DataFile, OpenedFile]], kinds: list[pa.DataType | None]
) -> pa.DataType | None:
    if len(set(kinds)) == 1:
        return kinds[0]
    # A column without a value has whatever type its writer guessed, so it has no say.
    files = {kind: source.name for (source, part), kind in zip(parts, kinds, strict=True) if not _is_empty(part, name)}
    if len(files) < 2:
        return next(iter(files), pa.null())
    try:
        return pa.unify_schemas([pa.schema({name: kind}) for kind in files], promote_options="permissive").types[0]
    except (TypeError, pa.ArrowException) as error:
        raise InputError(
            f"Column {name!r} is stored differently in {quote(files.values())}. "
            "Save every part in one format, with the same types."
        ) from error


def _is_empty(part: OpenedFile, name: str) -> bool:
    return name in part.names and all(
        chunk.columns[0].null_count == chunk.rows for chunk in part.chunks([part.names.index(name)])
    )
