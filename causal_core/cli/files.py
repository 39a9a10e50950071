"""Outputs that destroy nothing: each is checked before the work starts, and replaced in one step after it."""

import itertools
import os
import secrets
import shutil
import stat
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from ..errors import InputError
from ..reading.files import find_files


def check_outputs(given: Mapping[str, Any]) -> None:
    """Saved settings may be saved again under their own name. No other input may be written to."""
    outputs = {name: given[name] for name in ("output", "rows", "save_settings") if name in given}
    if not outputs:
        return
    data = given["file"].expanduser()
    parts = [one.content for one in find_files(data, None)[0]] if data.is_dir() else []
    inputs = [(data, "the data file"), *((part, "one of the data files") for part in parts)]
    for name, path in outputs.items():
        others = [
            (given.get("graph"), "the graph"),
            (name != "save_settings" and given.get("settings"), "the settings"),
        ]
        for other, what in [*inputs, *others]:
            if isinstance(other, Path) and _same(path, other):
                raise InputError(f"{path} is {what}. Choose another name for the output.")
        _check_writable(path)
    for first, second in itertools.combinations(outputs.values(), 2):
        if _same(first, second) and not _is_device(first):
            raise InputError(f"Two outputs would go to {first}. Give each a name of its own.")


def _same(one: Path, other: Path) -> bool:
    return one.samefile(other) if one.exists() and other.exists() else os.path.realpath(one) == os.path.realpath(other)


def _is_device(path: Path) -> bool:
    """Such as /dev/null or a pipe, which is written to but must never be replaced."""
    return path.exists() and not path.is_file()


def _beside(path: Path) -> Path:
    """Its name hides it from a reader of the folder."""
    return Path(os.path.realpath(path)).with_name(f".causal-rules-{secrets.token_hex(6)}")


def _check_writable(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file for the output.")
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"{path} is read-only. Choose another name for the output.")
    if not _is_device(path):
        try:
            (trial := _beside(path)).touch(exist_ok=False)
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}. Choose another folder.") from None
        trial.unlink()


@contextmanager
def writing(path: Path | None) -> Iterator[IO[bytes]]:
    """Standard output, or a file that takes the place of `path` only once it is whole."""
    if path is None:
        yield sys.stdout.buffer
    elif _is_device(path):
        with path.open("wb") as file:
            yield file
    else:
        draft = _beside(path)
        try:
            with draft.open("xb") as file:
                if path.exists():
                    shutil.copymode(path, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(os.path.realpath(path))
        finally:
            draft.unlink(missing_ok=True)


def is_on_disk(file: IO[bytes]) -> bool:
    """Rather than a terminal, or a pipe to another program."""
    try:
        return stat.S_ISREG(os.fstat(file.fileno()).st_mode)
    except OSError:  # a stream in memory
        return False
