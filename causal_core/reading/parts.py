"""What every format hands to the clean-up: named columns, in chunks."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from causal_core.errors import InputError
from causal_core.reading.options import ReadOptions
from causal_core.wording import listing

CHUNK_CELLS = 4_000_000


class NoRows(InputError):
    """A file or sheet without data, which is passed over where there are others."""


@dataclass(frozen=True)
class Chunk:
    """Some rows of the columns that were asked for."""

    columns: list[pa.Array]
    rows: int
    notes: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class OpenedFile:
    """One opened file. A table is one part, or a folder's parts end to end."""

    format: str
    names: list[str]  # as written: they may be blank or repeated
    types: list[pa.DataType | None]  # None: text whose type is to be worked out
    chunks: Callable[[Sequence[int]], Iterator[Chunk]]  # given the positions of the wanted columns
    options: ReadOptions
    notes: Sequence[str] = ()
    declared: Mapping[int, Sequence[str]] = field(default_factory=dict)  # by position: cells the file calls missing
    has_row_names: bool = False
    sheets: Sequence[str] = ()
    rows: int = 0  # rows and unpacked bytes count towards the limits, and are not measured for a stream
    size: int = 0


def quote(texts: Iterable[object], most: int = 3) -> str:
    """A short list of the user's texts, for a message."""
    return listing(texts, lambda text: repr(text if len(text) <= 60 else text[:59] + "…"), most)
