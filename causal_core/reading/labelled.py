"""Stata, SPSS and SAS files, with their value labels and the missing values that they declare."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
import pyarrow as pa

from causal_core.reading import limits
from causal_core.reading.files import DataFile, failing_as
from causal_core.reading.missing import looks_like_code, spell
from causal_core.reading.options import ReadOptions
from causal_core.reading.parts import Chunk, OpenedFile, quote
from causal_core.reading.typed import usable_type

_NO_ANSWER = re.compile(
    r"\b(refus|declin|missing|unknown|skip|inapplicable|no (answer|response|data)|(don.?t|do not) know|(dk|na|n/a)\b"
    r"|not (applicable|answered|ascertained|asked|available|known|recorded|reported|stated|in universe))",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class _Variable:
    name: str
    values: pd.Series
    labels: Mapping[Any, str]
    missing_ranges: Sequence[Mapping[str, Any]] = ()
    is_ordinal: bool = False


def open_labelled(source: DataFile, form: str, options: ReadOptions) -> OpenedFile:
    limits.check_unpacked(source.size)
    names, columns, declared, notes = [], [], {}, []
    with failing_as({"stata": "Stata", "spss": "SPSS"}.get(form, "SAS"), source), source.open() as file:
        for position, variable in enumerate(_stata(file) if form == "stata" else _spss_or_sas(file, options)):
            column, declared[position], unused = _apply_labels(variable)
            names.append(variable.name)
            columns.append(column)
            if unused:
                notes.append(f"Column {variable.name!r} is read as numbers, without its labels {quote(unused)}.")

    def chunks(positions: Sequence[int]) -> Iterator[Chunk]:
        yield Chunk([columns[position] for position in positions], len(columns[0]) if columns else 0)

    types = [usable_type(column.type) for column in columns]
    return OpenedFile(
        format=form, names=names, types=types, chunks=chunks, options=ReadOptions(), notes=notes, declared=declared
    )


def _stata(file: Any) -> list[_Variable]:
    from pandas.io.stata import StataReader

    with StataReader(file) as reader:
        width = len(reader.variable_labels())
        # pandas offers no public way to the number of rows, nor to the set of labels that a variable uses.
        limits.check_shape(reader._nobs, width)
        frame = reader.read(convert_categoricals=False)
        label_sets = reader.value_labels()
        keys = zip(frame.columns, reader._lbllist, strict=False)
        return [_Variable(name, frame[name], label_sets.get(key, {})) for name, key in keys]


def _spss_or_sas(file: Any, options: ReadOptions) -> list[_Variable]:
    import pyreadstat

    readers: dict[bytes, Any] = {b"$": pyreadstat.read_sav, b"H": pyreadstat.read_xport}
    read = readers.get(file.read(1), pyreadstat.read_sas7bdat)
    if read is pyreadstat.read_xport and file.seek(0, os.SEEK_END) % 80:  # else its last rows would just be lost
        raise EOFError("its last record is not whole")
    file.seek(0)
    _, about = read(file, metadataonly=True, encoding=options.encoding)
    limits.check_shape(about.number_rows or 0, about.number_columns)
    file.seek(0)
    # SPSS's missing values are kept for now, so that the user can overrule them.
    keep = {"user_missing": True} if read is pyreadstat.read_sav else {}
    frame, about = read(file, encoding=options.encoding, **keep)
    limits.check_shape(*frame.shape)  # a transport file does not state its length
    return [
        _Variable(
            name,
            frame[name],
            about.variable_value_labels.get(name, {}),
            about.missing_ranges.get(name, ()),
            about.variable_measure.get(name) == "ordinal",
        )
        for name in frame.columns
    ]


def _apply_labels(variable: _Variable) -> tuple[pa.Array, list[str], list[str]]:
    """The column, its cells that mean "missing", and any labels left unused because it holds numbers."""
    values, labels = variable.values, variable.labels
    present = sorted(values.dropna().unique().tolist()) if labels or variable.missing_ranges else []
    text = {value: value if isinstance(value, str) else spell(value) for value in present}
    absent = [value for value in present if any(span["lo"] <= value <= span["hi"] for span in variable.missing_ranges)]
    labelled = [value for value in present if value in labels and value not in absent]
    bare = [value for value in present if value not in labels and value not in absent]
    is_number = pd.api.types.is_numeric_dtype(values)
    if is_number:
        absent += [value for value in labelled if _is_no_answer(value, labels, bare)]
        labelled = [value for value in labelled if value not in absent]
    if not labelled or (is_number and len(bare) > len(labelled)):
        return _as_arrow(values), [text[value] for value in absent], [labels[value] for value in labelled]
    text |= {value: labels[value].strip() for value in present if labels.get(value, "").strip()}
    if variable.is_ordinal:
        values = values.map(text).astype(pd.CategoricalDtype(list(dict.fromkeys(text.values())), ordered=True))
    return _as_arrow(values if variable.is_ordinal else values.map(text)), [text[value] for value in absent], []


def _is_no_answer(value: float, labels: Mapping[Any, str], bare: Sequence[float]) -> bool:
    """The label or the code may give it away. Among categories, where "don't know" can be an answer, both must."""
    says_so = _NO_ANSWER.search(labels[value]) is not None
    if len(bare) < 2:
        return says_so and (value < 0 or (value >= 7 and looks_like_code(value)) or (value == 8 and 9 in labels))
    below = value < 0 <= bare[0] and -value not in labels  # but a scale may run from -2 to 2
    above = value > bare[-1] + 1 and value > 9 and looks_like_code(value) and not re.search(r"\d", labels[value])
    return says_so or below or above


def _as_arrow(values: pd.Series) -> pa.Array:
    column = pa.array(values, from_pandas=True)
    column = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    return column.cast(pa.string()) if usable_type(column.type) == pa.string() else column
