"""Stata files, with their value labels as categories."""

from collections.abc import Iterator, Sequence

import pandas as pd
import pyarrow as pa

from causal_core.reading import limits
from causal_core.reading.files import DataFile, failing_as
from causal_core.reading.options import ReadOptions
from causal_core.reading.parts import Chunk, OpenedFile, quote
from causal_core.reading.typed import usable_type


def open_stata(source: DataFile) -> OpenedFile:
    from pandas.io.stata import StataReader

    limits.check_unpacked(source.size)
    with failing_as("Stata", source), source.open() as file, StataReader(file) as reader:
        width = len(reader.variable_labels())
        # pandas offers no public way to the number of rows, nor to the set of labels that a variable uses.
        limits.check_shape(reader._nobs, width)
        frame = reader.read(convert_categoricals=False)
        label_sets = reader.value_labels()
        labels = {name: label_sets.get(key, {}) for name, key in zip(frame.columns, reader._lbllist, strict=False)}
        columns, notes = [], []
        for name in frame.columns:
            values, note = _apply_labels(frame[name], labels[name])
            column = pa.array(values, from_pandas=True)
            columns.append(column.cast(pa.string()) if pa.types.is_large_string(column.type) else column)
            notes += [f"Column {name!r} {note}"] if note else []

    def chunks(positions: Sequence[int]) -> Iterator[Chunk]:
        yield Chunk([columns[position] for position in positions], len(frame))

    types = [usable_type(column.type) for column in columns]
    return OpenedFile(format="stata", names=list(frame), types=types, chunks=chunks, options=ReadOptions(), notes=notes)


def _apply_labels(values: pd.Series, labels: dict[int, str]) -> tuple[pd.Series, str | None]:
    """Labels replace codes. Where only some values have one, such as 99 for "refused", nothing may hide that."""
    present = values.dropna().unique().tolist()
    labelled = [labels[value] for value in present if value in labels]
    if not labelled:
        return values, None
    texts = values.map({value: labels.get(value, f"{value:.15g}") for value in present}).astype("str")
    if len(labelled) == len(present):
        return texts, None
    return texts, f"is read as text, because some of its values have a label ({quote(labelled)}) and some have none."
