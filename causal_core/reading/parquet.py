"""Parquet files, read a few rows and columns at a time."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
import pyarrow as pa

from causal_core.errors import InputError
from causal_core.reading import limits
from causal_core.reading.files import DataFile, failing_as
from causal_core.reading.options import ReadOptions
from causal_core.reading.parts import CHUNK_CELLS, Chunk, OpenedFile, quote
from causal_core.reading.typed import is_text, usable_type

_LARGEST_DICTIONARY = 2**23  # bytes


def open_parquet(source: DataFile) -> OpenedFile:
    with failing_as("Parquet", source), source.open() as file:
        parquet = _parquet_file(file)
        metadata, schema = parquet.metadata, parquet.schema_arrow
        limits.check_columns(len(schema))
        if len(set(schema.names)) < len(schema):
            raise InputError(f"{source.name!r} has several columns of one name. Rename all but one.")
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        pieces = [group.column(position) for group in groups for position in range(group.num_columns)]
        types = _types(schema)
    nested = [name for name, kind in types.items() if kind is None]
    names = [name for name, kind in types.items() if kind is not None]

    # Texts are read faster as codes, but a row group's dictionary is held whole, so large ones are read plainly.
    large = {piece.path_in_schema for piece in pieces if piece.total_uncompressed_size > _LARGEST_DICTIONARY}
    texts = [name for name in names if is_text(types[name]) and not pa.types.is_time(schema.field(name).type)]
    coded = [name for name in texts if name not in large]

    def chunks(positions: Sequence[int]) -> Iterator[Chunk]:
        wanted = [names[position] for position in positions]
        with failing_as("Parquet", source), source.open() as file:
            reader = _parquet_file(file, read_dictionary=coded, buffer_size=2**16, pre_buffer=False)
            for batch in reader.iter_batches(CHUNK_CELLS // max(len(wanted), 16), columns=wanted, use_threads=False):
                batch.validate(full=True)
                yield Chunk([_plain(batch.column(name), types[name]) for name in wanted], batch.num_rows)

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


def _parquet_file(file: Any, **options: Any) -> Any:
    import pandas.core.arrays.arrow.extension_types  # noqa: F401 (it teaches Arrow pandas's periods and intervals)
    import pyarrow.parquet as pq

    # Spark's timestamps would overflow nanoseconds at dates such as 9999-12-31.
    return pq.ParquetFile(file, coerce_int96_timestamp_unit="us", **options)


def _types(schema: pa.Schema) -> dict[str, pa.DataType | None]:
    types = {field.name: usable_type(field.type) for field in schema if not field.name.startswith("__index_level_")}
    # Parquet has no type for numbers that are categories, but pandas notes which columns were such.
    for column in (schema.pandas_metadata or {}).get("columns", ()):
        if column["pandas_type"] == "categorical" and (kind := types.get(column["name"])) in (pa.int64(), pa.float64()):
            types[column["name"]] = pa.dictionary(pa.int32(), kind, bool(column["metadata"]["ordered"]))
    return types


def _plain(values: pa.Array, kind: pa.DataType) -> pa.Array:
    """A stored column in a form that the tallies take."""
    if is_text(kind) and not pa.types.is_dictionary(values.type):
        return values.cast(kind)
    match getattr(values.type, "extension_name", None):
        case "pandas.period":
            return pa.array(pd.PeriodIndex(values.to_pandas()).to_timestamp().as_unit("us"))
        case "pandas.interval":
            intervals = pd.Categorical(values.to_pandas())
            return pa.array(intervals.rename_categories(str)).cast(kind)
    return values
