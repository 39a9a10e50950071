"""Whatever holds the table, seen as a series of pandas frames."""

import os
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..errors import InputError
from ..reading import Stream, open_stream
from ..runtime.shards import BATCH_ROWS, DaskShards, LocalShards, Shards
from ..runtime.threads import slices
from .values import typed


@dataclass(frozen=True)
class Source:
    columns: Sequence[Hashable]
    frames: Callable[[list[Any]], Shards]  # of the given columns
    notes: Sequence[str] = ()  # what the reader of a file has to say


def open_source(data: Any) -> Source:
    library = type(data).__module__.partition(".")[0]
    if isinstance(data, Source):
        return data
    if isinstance(data, pd.DataFrame):
        return Source(list(data.columns), lambda names: _from_pandas(data, names))
    if isinstance(data, str | os.PathLike):
        return open_source(open_stream(data))
    if isinstance(data, Stream):
        return Source(data.columns, lambda names: LocalShards(lambda: _from_stream(data, names), None), data.notes)
    if library == "polars" and hasattr(data, "collect_schema"):
        return Source(data.collect_schema().names(), lambda names: _from_polars(data.lazy().select(names)))
    if library.startswith("dask") and hasattr(data, "columns"):
        return Source(list(data.columns), lambda names: DaskShards(tuple(data[names].to_delayed())))
    raise InputError(
        f"data must be a pandas, Polars or Dask frame, or the path of a file or folder; it is a {type(data).__name__}."
    )


def _from_pandas(frame: pd.DataFrame, names: list[Any]) -> Shards:
    # Types are settled on whole columns, so that every batch agrees; names are looked up by position, whatever they
    # are.
    positions = {name: position for position, name in enumerate(frame.columns)}
    columns = {name: typed(frame.iloc[:, positions[name]]) for name in names}
    parts = slices(len(frame), BATCH_ROWS)
    return LocalShards(
        lambda: ({name: column.iloc[part] for name, column in columns.items()} for part in parts), len(parts)
    )


def _from_stream(stream: Stream, names: list[Any]) -> Iterator[pd.DataFrame]:
    empty = True
    for frame in stream.batches(names, rows=BATCH_ROWS):
        empty = False
        yield frame
    if empty:
        yield pd.DataFrame(columns=names)


def _from_polars(query: Any) -> Shards:
    import polars as pl

    frame = query.with_columns(pl.col(pl.Time, pl.Int128).cast(pl.String)).collect()  # pandas has no such types
    parts = slices(len(frame), BATCH_ROWS)
    return LocalShards(lambda: (frame[part].to_pandas() for part in parts), len(parts))
