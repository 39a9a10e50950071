"""Parquet files, read a few rows and columns at a time."""

from collections.abc import Iterator, Sequence

import pyarrow as pa

from causal_core.errors import InputError
from causal_core.reading import limits
from causal_core.reading.files import DataFile, failing_as
from causal_core.reading.options import ReadOptions
from causal_core.reading.parts import CHUNK_CELLS, Chunk, OpenedFile, quote
from causal_core.reading.typed import is_text, usable_type

_LARGEST_DICTIONARY = 2**23  # bytes


def open_parquet(source: DataFile) -> OpenedFile:
    import pyarrow.parquet as pq

    with failing_as("Parquet", source), source.open() as file:
        parquet = pq.ParquetFile(file)
        metadata = parquet.metadata
        stored = {field.name: field.type for field in parquet.schema_arrow}
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        pieces = [group.column(position) for group in groups for position in range(group.num_columns)]
    limits.check_columns(len(stored))
    if len(stored) < len(parquet.schema_arrow):
        raise InputError(f"{source.name!r} has several columns of one name. Rename all but one.")
    types = {name: usable_type(kind) for name, kind in stored.items() if not name.startswith("__index_level_")}
    # Parquet has no type for whole numbers that are names, but pandas notes which columns were its categories.
    for column in (parquet.schema_arrow.pandas_metadata or {}).get("columns", ()):
        is_unordered = column["pandas_type"] == "categorical" and not column["metadata"]["ordered"]
        if is_unordered and types.get(column["name"]) == pa.int64():
            types[column["name"]] = pa.dictionary(pa.int32(), pa.int64())
    nested = [name for name, kind in types.items() if kind is None]
    names = [name for name, kind in types.items() if kind is not None]

    texts = [name for name in names if is_text(types[name])]
    # Texts are read faster as codes, but a row group's dictionary is held whole, so large ones are read plainly.
    large = {piece.path_in_schema for piece in pieces if piece.total_uncompressed_size > _LARGEST_DICTIONARY}
    coded = [name for name in texts if name not in large and not pa.types.is_time(stored[name])]

    def chunks(positions: Sequence[int]) -> Iterator[Chunk]:
        wanted = [names[position] for position in positions]
        with failing_as("Parquet", source), source.open() as file:
            reader = pq.ParquetFile(file, read_dictionary=coded, buffer_size=2**16, pre_buffer=False)
            for batch in reader.iter_batches(CHUNK_CELLS // max(len(wanted), 16), columns=wanted, use_threads=False):
                batch.validate(full=True)
                columns = {name: batch.column(name) for name in wanted}
                for name in columns.keys() & texts:
                    if not pa.types.is_dictionary(columns[name].type):
                        columns[name] = columns[name].cast(pa.string())
                yield Chunk(list(columns.values()), batch.num_rows)

    return OpenedFile(
        format="parquet",
        names=names,
        types=[types[name] for name in names],
        chunks=chunks,
        options=ReadOptions(),
        notes=[f"Left out columns that hold lists, records or bytes: {quote(nested)}."] if nested else [],
        rows=metadata.num_rows,
        size=sum(piece.total_uncompressed_size for piece in pieces),
    )
