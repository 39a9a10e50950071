"""Columns that come with a type, from Parquet or a statistics package, and keep it."""

from collections import Counter
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from causal_core.reading import cells
from causal_core.reading.columns import Conversion
from causal_core.reading.missing import Extremes, MissingRule, spell

_PANDAS_TYPES = {"pandas.period": pa.timestamp("us"), "pandas.interval": pa.dictionary(pa.int32(), pa.string(), True)}


def is_text(kind: pa.DataType) -> bool:
    return kind == pa.string()


def usable_type(kind: pa.DataType) -> pa.DataType | None:
    """The type that a stored one is read as. None for lists, maps, bytes and the like."""
    types = pa.types
    if isinstance(kind, pa.BaseExtensionType):
        return _PANDAS_TYPES.get(kind.extension_name)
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
        return pa.float64() if kind.scale else kind
    if types.is_date(kind):
        return pa.timestamp("us")
    keeps = types.is_boolean(kind) or types.is_timestamp(kind) or types.is_duration(kind) or types.is_null(kind)
    return kind if keeps else None


class TypedTally:
    """Finds what must not vary between batches: the missing values, the levels, and whether integers are codes."""

    def __init__(self, kind: pa.DataType, rule: MissingRule) -> None:
        self.kind = kind
        self.is_whole = pa.types.is_integer(kind) or pa.types.is_decimal(kind)
        self.is_number = self.is_whole or pa.types.is_floating(kind)
        self.plain = kind.value_type if pa.types.is_dictionary(kind) else kind
        self.has_nulls = False
        self.extremes = Extremes(rule)
        self.levels: dict[str | int, None] = {}
        self.listed: dict[str, pa.Scalar] = {}  # those cells of the rule that a value of this type can be
        for cell in rule.listed:
            with suppress(pa.ArrowException):
                self.listed[cell] = pa.scalar(cell).cast(self.plain)
        self.found: Counter[str] = Counter()

    @property
    def is_needed(self) -> bool:
        return bool(self.listed) or not pa.types.is_temporal(self.kind)

    def add(self, values: pa.Array) -> None:
        self.has_nulls = self.has_nulls or values.null_count > 0
        if pa.types.is_dictionary(self.kind):
            levels = values.dictionary if pa.types.is_dictionary(values.type) else values.drop_null().unique()
            self.levels.update(dict.fromkeys(levels.to_pylist()))
        for cell, value in self.listed.items():
            same = cells.flags(pc.equal(_cast(values, self.plain), value))
            self.found[cell] += int(same.sum())
            values = values.filter(~same)
        if self.is_number:
            values, counts = values.drop_null(), np.broadcast_to(1, len(values) - values.null_count)
            if pa.types.is_integer(values.type):  # they repeat a lot, and hashing beats sorting
                values, counts = pc.value_counts(values).flatten()
            self.extremes.add(_cast(values, pa.float64()).to_numpy(), np.asarray(counts))

    def settle(self) -> Conversion:
        # Past 2^53, whole numbers that differ can be the same float. They are codes, as they are in a text file.
        holds_codes = self.is_whole and bool((np.abs(self.extremes.values) >= 2**53).any())
        codes = {} if holds_codes else self.extremes.missing()
        missing = +self.found + Counter({spell(code): count for code, count in codes.items()})
        listed = pa.array([value.as_py() for value in self.listed.values()], self.plain)
        absent = pa.concat_arrays([listed, pa.array(list(codes)).cast(self.plain, safe=False)])

        def present(values: pa.Array) -> pa.Array:
            values = _cast(values, self.plain)
            return pc.if_else(pc.is_in(values, absent), None, values) if missing else values

        if pa.types.is_dictionary(self.kind):
            is_text = self.plain == pa.string()  # only texts are stored with their order
            levels = present(pa.array(list(self.levels) if is_text else sorted(self.levels), self.plain)).drop_null()
            return Conversion(
                lambda values: pa.DictionaryArray.from_arrays(
                    pc.index_in(values.cast(self.plain), levels), levels, ordered=self.kind.ordered
                ),
                missing=missing,
            )
        has_gaps = self.has_nulls or bool(missing)
        kind = pa.float64() if pa.types.is_null(self.kind) else self.kind
        if self.is_whole:
            kind = pa.string() if holds_codes else pa.float64() if has_gaps else pa.int64()
        dtype = "boolean" if pa.types.is_boolean(kind) and has_gaps else None
        return Conversion(lambda values: _cast(present(values), kind), missing=missing, dtype=dtype)


def _cast(values: pa.Array, kind: pa.DataType) -> pa.Array:
    if pa.types.is_decimal(values.type) and values.type != kind:  # by way of its digits, it lands on the nearest float
        values = values.cast(pa.string())
    return values.cast(kind, safe=False)
