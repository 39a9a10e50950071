"""How large a table may be. A streamed file is bound by MAX_COLUMNS and MAX_LINE_LENGTH alone."""

from causal_core.errors import InputError

MAX_FILE_BYTES = 2**30  # an upload, which is held in memory as it came
MAX_UNPACKED_BYTES = 2**31  # a file on disk, or what a gzip, xlsx or Parquet file unpacks to
MAX_ROWS = 20_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 250_000_000
MAX_LINE_LENGTH = 2**22

_STREAM_IT = "Keep fewer rows or columns, or stream it as CSV or Parquet with `causal-rules analyze`."


def check_upload(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"The file is larger than the limit of {MAX_FILE_BYTES / 2**20:,.0f} MiB. {_STREAM_IT}")


def check_unpacked(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise InputError(
            f"Unpacked, the file is larger than the limit of {MAX_UNPACKED_BYTES / 2**20:,.0f} MiB. {_STREAM_IT}"
        )


def check_columns(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"The table has {columns:,} columns; the limit is {MAX_COLUMNS:,}. Keep only the columns that you need."
        )


def check_shape(rows: int, columns: int) -> None:
    check_columns(columns)
    if rows > MAX_ROWS:
        raise InputError(f"The table has more than the limit of {MAX_ROWS:,} rows. {_STREAM_IT}")
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"At {columns:,} columns and {rows:,} rows or more, the table is past the limit of {MAX_CELLS:,} cells. "
            + _STREAM_IT
        )
