"""Parquet files, read a few rows and columns at a time."""

from collections.abc import Iterator, Sequence

import pyarrow as pa

from causal_core.errors import InputError
from causal_core.reading import limits
from causal_core.reading.options import ReadOptions
from causal_core.reading.parts import CHUNK_CELLS, Chunk, Part, quote
from causal_core.reading.source import Source, failing_as
from causal_core.reading.typed import is_text, usable_type


def open_parquet(source: Source) -> Part:
    import pyarrow.parquet as pq

    with failing_as("Parquet", source), source.open() as file:
        parquet = pq.ParquetFile(file)
        metadata = parquet.metadata
        stored = {field.name: field.type for field in parquet.schema_arrow}
        size = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
    limits.check_columns(len(stored))
    if len(stored) < len(parquet.schema_arrow):
        raise InputError(f"{source.name!r} has several columns of one name. Rename all but one.")
    types = {name: usable_type(kind) for name, kind in stored.items() if not name.startswith("__index_level_")}
    nested = [name for name, kind in types.items() if kind is None]
    names = [name for name, kind in types.items() if kind is not None]

    def chunks(positions: Sequence[int]) -> Iterator[Chunk]:
        wanted = [names[position] for position in positions]
        texts = [name for name in wanted if is_text(types[name]) and not pa.types.is_time(stored[name])]
        with failing_as("Parquet", source), source.open() as file:
            reader = pq.ParquetFile(file, read_dictionary=texts, buffer_size=2**16, pre_buffer=False)
            for batch in reader.iter_batches(CHUNK_CELLS // max(len(wanted), 16), columns=wanted, use_threads=False):
                batch.validate(full=True)
                columns = [batch.column(name) for name in wanted]
                yield Chunk([c.cast(pa.string()) if pa.types.is_time(c.type) else c for c in columns], batch.num_rows)

    return Part(
        format="parquet",
        names=names,
        types=[types[name] for name in names],
        chunks=chunks,
        options=ReadOptions(),
        notes=[f"Left out columns that hold lists, records or bytes: {quote(nested)}."] if nested else [],
        rows=metadata.num_rows,
        size=size,
    )
