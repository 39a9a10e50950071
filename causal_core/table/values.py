"""One view of a column, whatever pandas type it came in: numbers, dates or names."""

import datetime
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types

Kind = Literal["number", "date", "name"]
LONG_CODE = 2**53
_EPOCH = pd.Timestamp(0)


def typed(column: pd.Series) -> pd.Series:
    """Give a column of Python objects, or of a rare type, the plain type of what it holds."""
    dtype = column.dtype
    if isinstance(dtype, pd.SparseDtype):
        return typed(column.sparse.to_dense())
    if isinstance(dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    if isinstance(dtype, pd.ArrowDtype) and pa.types.is_dictionary(dtype.pyarrow_dtype):
        return pa.chunked_array(column.array.__arrow_array__()).to_pandas()
    if isinstance(dtype, pd.ArrowDtype) and pa.types.is_nested(dtype.pyarrow_dtype):
        return typed(column.astype(object))
    if holds_long_codes(column):
        return as_digits(column)
    if not types.is_object_dtype(dtype):
        return column
    held = types.infer_dtype(column.dropna())
    if held in ("integer", "floating", "mixed-integer-float", "decimal"):
        return pd.to_numeric(column.where(column.notna(), np.nan))
    if held in ("date", "datetime", "datetime64"):
        return pd.to_datetime(column, utc=True).dt.tz_localize(None)
    return column if held in ("string", "boolean") else column.map(label, na_action="ignore")


def may_hold_long_codes(dtype: Any) -> bool:
    if isinstance(dtype, pd.ArrowDtype) and pa.types.is_decimal(dtype.pyarrow_dtype):
        return bool(dtype.pyarrow_dtype.scale == 0)
    return types.is_object_dtype(dtype) or (dtype.kind in "iu" and dtype.itemsize == 8)


def holds_long_codes(column: pd.Series) -> bool:
    """Whole numbers past 2^53 can differ and yet be the same float, so a column that has one holds names."""
    if not may_hold_long_codes(column.dtype):
        return False
    is_objects = types.is_object_dtype(column)
    present = column.dropna() if is_objects else column
    if not present.count() or (is_objects and types.infer_dtype(present) not in ("integer", "decimal")):
        return False
    return LONG_CODE <= max(float(present.max()), -float(present.min())) < np.inf and not (
        is_objects and any(value != int(value) for value in present)
    )


def as_digits(column: pd.Series) -> pd.Series:
    if types.is_object_dtype(column):
        return column.map(lambda value: str(int(value)), na_action="ignore").astype("str")
    return pd.Series(pa.array(column).cast(pa.large_string()), column.index, "str", column.name)


def kind_of(column: pd.Series) -> Kind:
    """It follows from the type alone, so that every batch of a column agrees."""
    if column.dtype.kind == "M":
        return "date"
    is_number = column.dtype.kind in "iufm" or (types.is_numeric_dtype(column) and column.dtype.kind not in "bc")
    return "number" if is_number else "name"


def as_numbers(column: pd.Series) -> np.ndarray:
    """Floats, with NaN where a value is missing. Dates and durations are seconds; dates count from 1970."""
    if column.dtype.kind == "M":
        moments = pd.DatetimeIndex(column).tz_localize(None).as_unit("us")
        return np.asarray(moments.to_numpy() - np.datetime64(0, "us")) / np.timedelta64(1, "s")
    if column.dtype.kind == "m":
        return pd.TimedeltaIndex(column).total_seconds().to_numpy()
    numbers = column.to_numpy(dtype=np.float64, na_value=np.nan)
    return _as_typed(numbers) if column.dtype.kind == "f" and column.dtype.itemsize == 4 else numbers


def _as_typed(numbers: np.ndarray) -> np.ndarray:
    """A single-precision 0.1 is a little above 0.1, and would fall on the wrong side of a cut there."""
    with np.errstate(all="ignore"):
        scale = 10.0 ** (6 - np.floor(np.log10(np.abs(numbers))))
        short = np.rint(numbers * scale) / scale
        return np.where(short.astype(np.float32) == numbers, short, numbers)


def as_names(column: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """Each row's position in a list of values, or −1 where it is missing."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.array.codes, column.array.categories.tolist()
    positions, values = pd.factorize(column)
    names = values.tolist()
    # Arrow keeps NaN apart from its own missing value.
    absent = [position for position, name in enumerate(names) if name != name]
    return np.where(np.isin(positions, absent), -1, positions) if absent else positions, names


def to_seconds(moment: Any) -> float:
    return (pd.Timestamp(moment).tz_localize(None) - _EPOCH.as_unit("s")).total_seconds()


def to_moment(seconds: float) -> pd.Timestamp:
    return pd.Timestamp(np.datetime64(round(seconds * 1e6), "us"))


def label(value: Any) -> str:
    """A value as a rule shows it: 1.0 reads 1, and a date at midnight has no time."""
    if isinstance(value, float | np.floating):
        return str(int(value)) if float(value).is_integer() and abs(float(value)) < 1e16 else str(value)
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value).encode(errors="backslashreplace").decode()  # half a surrogate pair cannot be stored
