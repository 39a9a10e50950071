"""Whatever holds the table, seen as a series of pandas frames."""

import operator
import os
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from ..errors import InputError
from ..reading import Stream, open_stream
from ..runtime.shards import BATCH_ROWS, DaskShards, LocalShards, Shards
from ..runtime.threads import slices
from .values import LONG_CODE, as_digits, holds_long_codes, may_hold_long_codes, typed


@dataclass(frozen=True)
class Source:
    columns: Sequence[Hashable]
    frames: Callable[[list[Any]], Shards]  # of the given columns
    head: Callable[[list[Any], int], Any]  # one frame: the first so many rows of the given columns
    notes: Sequence[str] = ()  # what the reader of a file has to say
    in_index: Sequence[Hashable] = ()  # of the columns, those that come from a frame's index

    @property
    def own_columns(self) -> list[Hashable]:
        return [name for name in self.columns if name not in self.in_index]


def open_source(data: Any) -> Source:
    library = type(data).__module__.partition(".")[0]
    if isinstance(data, Source):
        return data
    if isinstance(data, pd.DataFrame):
        data, index = _with_index(data)
        return Source(list(data.columns), partial(_from_pandas, data), partial(_head_of_pandas, data), in_index=index)
    if isinstance(data, str | os.PathLike):
        return open_source(open_stream(data))
    if isinstance(data, Stream):
        return Source(data.columns, partial(_of_stream, data), partial(_head_of_stream, data), data.notes)
    if library == "polars" and hasattr(data, "collect_schema"):
        return Source(
            data.collect_schema().names(),
            lambda names: _from_polars(data.lazy().select(names)),
            partial(_head_of_polars, data),
        )
    if library.startswith("dask") and hasattr(data, "columns"):
        data, index = _with_index(data)
        return Source(list(data.columns), _from_dask(data), partial(_head_of_dask, data), in_index=index)
    raise InputError(
        f"data must be a pandas, Polars or Dask frame, or the path of a file or folder; it is a {type(data).__name__}."
    )


def _with_index(frame: Any) -> tuple[Any, list[Hashable]]:
    """Series keep their dates in the index, and panels their units. Unless it only numbers the rows, it is data."""
    names = list(getattr(frame.index, "names", [frame.index.name]))
    is_dated = frame.index.dtype.kind == "M" or isinstance(frame.index.dtype, pd.PeriodDtype)
    if names != [None] or is_dated:
        with suppress(ValueError):  # a column has that name already
            whole = frame.reset_index()
            return whole, list(whole.columns[: len(names)])
    return frame, []


def _from_pandas(frame: pd.DataFrame, names: list[Any]) -> Shards:
    # Types are settled on whole columns, so that every batch agrees; names are looked up by position, whatever they
    # are.
    positions = {name: position for position, name in enumerate(frame.columns)}
    columns = {name: typed(frame.iloc[:, positions[name]]) for name in names}
    parts = slices(len(frame), BATCH_ROWS)
    return LocalShards(
        lambda: ({name: column.iloc[part] for name, column in columns.items()} for part in parts), len(parts)
    )


def _of_stream(stream: Stream, names: list[Any]) -> Shards:
    return LocalShards(partial(_from_stream, stream, names), None)


def _from_stream(stream: Stream, names: list[Any]) -> Iterator[pd.DataFrame]:
    empty = True
    for frame in stream.batches(names, rows=BATCH_ROWS):
        empty = False
        yield frame
    if empty:
        yield pd.DataFrame(columns=names)


def _from_polars(query: Any) -> Shards:
    import polars as pl

    frame = query.with_columns(pl.col(pl.Time).cast(pl.String)).collect()  # pandas has no such type
    # A batch with a gap would turn into floats, so whole numbers are settled first, on whole columns.
    for column in frame.get_columns():
        if column.dtype.is_integer() or (column.dtype.is_decimal() and not column.dtype.scale):
            is_long = max(column.max() or 0, -(column.min() or 0)) >= LONG_CODE
            frame = frame.with_columns(column.cast(pl.String if is_long else pl.Int64))
    parts = slices(len(frame), BATCH_ROWS)
    return LocalShards(lambda: (frame[part].to_pandas() for part in parts), len(parts))


def _from_dask(data: Any) -> Callable[[list[Any]], Shards]:
    is_long: dict[Any, bool] = {}

    def frames(names: list[Any]) -> Shards:
        # No partition can tell by itself whether its whole numbers are codes, so this takes a pass over them.
        if unseen := [name for name in names if name not in is_long and may_hold_long_codes(data[name].dtype)]:
            found = DaskShards(tuple(data[unseen].to_delayed())).total(_long_columns, operator.or_)
            is_long.update({name: name in found for name in unseen})
        frame = data[names]
        for name in filter(is_long.get, names):
            frame[name] = frame[name].map_partitions(as_digits, meta=(name, "str"))
        return DaskShards(tuple(frame.to_delayed()))

    return frames


def _long_columns(frame: pd.DataFrame) -> set[Any]:
    return {name for name, column in frame.items() if holds_long_codes(column)}


def _head_of_pandas(frame: pd.DataFrame, names: list[Any], rows: int) -> dict[Any, pd.Series]:
    first, wanted = frame.iloc[:rows], set(names)
    return {name: first.iloc[:, position] for position, name in enumerate(frame.columns) if name in wanted}


def _head_of_stream(stream: Stream, names: list[Any], rows: int) -> pd.DataFrame:
    return next(stream.batches(names, rows=rows))


def _head_of_polars(data: Any, names: list[Any], rows: int) -> pd.DataFrame:
    return pd.concat(_from_polars(data.lazy().select(names).head(rows)).total(lambda part: [part]))


def _head_of_dask(data: Any, names: list[Any], rows: int) -> pd.DataFrame:
    parts = []
    for part in data[names].to_delayed():
        parts.append(part.head(rows).compute())
        rows -= len(parts[-1])
        if not rows:
            break
    return pd.concat([part for part in parts if len(part)] or parts)
