"""Answers as CSV and JSON, written some rows at a time. No cell of text can become a formula in a spreadsheet."""

import codecs
import io
import json
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any

import numpy as np
import pandas as pd

from ..result.answer import Answer
from ..runtime.progress import each
from ..runtime.threads import slices
from ..segments.answer import SegmentAnswer
from ..table.values import label

ROWS_AT_ONCE = 20_000


def rules_in_parts(result: Answer) -> Iterator[pd.DataFrame]:
    """`result.rules`, without ever holding all of it."""
    parts = slices(result.size, ROWS_AT_ONCE)
    return each(lambda part: result.rows_at(np.arange(part.start, part.stop)), parts, len(parts))


def in_memory(write: Callable[..., None], *arguments: Any) -> bytes:
    """What one of the writers would put in a file."""
    write(file := io.BytesIO(), *arguments)
    return file.getvalue()


def write_csv(file: IO[bytes], parts: Iterable[pd.DataFrame], *, marked: bool = True) -> None:
    """Text that starts like a formula gets a leading apostrophe. Excel reads accents only in a `marked` file."""
    file.write(codecs.BOM_UTF8 * marked)
    for at, rows in enumerate(parts):
        safe = rows.rename(columns=lambda name: _as_text(pd.Series([name]))[0])
        for place, (_, cells) in enumerate(rows.items()):
            if cells.dtype.kind not in "biufmM":
                safe.isetitem(place, _as_text(cells))
        file.write(safe.to_csv(index=False, header=not at, lineterminator="\n").encode())


def _as_text(cells: pd.Series) -> pd.Series:
    return cells.astype("str").str.replace(r"^(\s*[=+\-@])", r"'\1", regex=True)


def with_segments(found: SegmentAnswer, parts: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """Each row of a table, followed by its segment and its best action."""
    for rows in parts:
        added = found.assign(rows).rename(columns={"action": "best_action"})
        while not rows.columns.intersection(added.columns).empty:
            added = added.add_prefix("new_")
        yield pd.concat([rows, added], axis="columns")


def write_json(file: IO[bytes], result: Answer | None = None, found: SegmentAnswer | None = None) -> None:
    """Of rules, of segments, or of both. pandas's own JSON writer would round tiny p-values away."""
    if result is None:
        assert found
        file.write(f"{_dumped(_plain_segments(found))}\n".encode())
        return
    first = {"notes": result.notes, "findings": _records(result.findings), "effects": _records(result.effects)}
    first |= {"segments": _plain_segments(found)} if found else {}
    file.write(f'{_dumped(first)[:-1]}, "rules": ['.encode())
    for at, rows in enumerate(rules_in_parts(result)):
        file.write((", " * bool(at) + _dumped(_records(rows))[1:-1]).encode())
    file.write(b"]}\n")


def _plain_segments(found: SegmentAnswer) -> Any:
    frames = {name: _records(getattr(found, name)) for name in ("effects", "findings", "untestable", "best")}
    gain = found.gain and _records(pd.DataFrame([found.gain]))[0]
    return {"notes": found.notes, **frames, "goal": found.goal, "single_action": found.single_action, "gain": gain}


def _records(rows: pd.DataFrame) -> list[Any]:
    """JSON has no word for an infinite limit, so that is null too."""
    known = (cells.notna() if cells.dtype.kind != "f" else np.isfinite(cells) for _, cells in rows.items())
    columns = [
        cells.astype(object).where(own, None).tolist() for (_, cells), own in zip(rows.items(), known, strict=True)
    ]
    names = list(rows.columns)
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _dumped(value: Any) -> str:
    return json.dumps(value, default=label)
