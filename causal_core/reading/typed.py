"""Columns that come with a type, from Parquet or Stata, and keep it."""

import pyarrow as pa
import pyarrow.compute as pc

from causal_core.reading.columns import Column


def is_text(kind: pa.DataType) -> bool:
    return kind == pa.string()


def usable_type(kind: pa.DataType) -> pa.DataType | None:
    """The type that a stored one is read as. None for lists, maps, bytes and the like."""
    types = pa.types
    if types.is_dictionary(kind):
        inner = usable_type(kind.value_type)
        return pa.dictionary(pa.int32(), inner, ordered=True) if kind.ordered and inner == pa.string() else inner
    if types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind) or types.is_time(kind):
        return pa.string()
    if types.is_integer(kind):
        return kind if kind == pa.uint64() else pa.int64()
    if types.is_floating(kind):
        # Widening would turn a stored 0.1 into 0.10000000149, and move it across a cut at 0.1.
        return kind if kind == pa.float64() else pa.float32()
    if types.is_decimal(kind):
        return pa.float64()
    if types.is_date(kind):
        return pa.timestamp("us")
    keeps = types.is_boolean(kind) or types.is_timestamp(kind) or types.is_duration(kind) or types.is_null(kind)
    return kind if keeps else None


class TypedSurvey:
    """Finds what must not vary between batches: whether values are missing, and the levels of a categorical column."""

    def __init__(self, kind: pa.DataType) -> None:
        self.kind = kind
        self.has_missing = False
        self.levels: dict[str | int, None] = {}

    @property
    def is_needed(self) -> bool:
        return any(test(self.kind) for test in (pa.types.is_integer, pa.types.is_boolean, pa.types.is_dictionary))

    def add(self, values: pa.Array) -> None:
        self.has_missing = self.has_missing or values.null_count > 0
        if pa.types.is_dictionary(self.kind) and pa.types.is_dictionary(values.type):
            self.levels.update(dict.fromkeys(values.dictionary.to_pylist()))
        elif pa.types.is_dictionary(self.kind):
            self.levels.update(dict.fromkeys(values.drop_null().unique().to_pylist()))

    def settle(self) -> Column:
        if pa.types.is_dictionary(self.kind):
            levels = pa.array(list(self.levels), self.kind.value_type)
            return Column(
                lambda values: pa.DictionaryArray.from_arrays(
                    pc.index_in(values.cast(levels.type), levels), levels, ordered=self.kind.ordered
                )
            )
        if pa.types.is_boolean(self.kind) and self.has_missing:
            return Column(lambda values: values.cast(pa.bool_()), dtype="boolean")
        kind = pa.float64() if self.has_missing or pa.types.is_null(self.kind) else self.kind
        return Column(lambda values: _cast(values, kind))


def _cast(values: pa.Array, kind: pa.DataType) -> pa.Array:
    if pa.types.is_decimal(values.type):  # by way of its digits, a decimal lands on the nearest float
        values = values.cast(pa.string())
    return values.cast(kind, safe=False)
