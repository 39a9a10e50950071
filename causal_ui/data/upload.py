"""An uploaded file, and the limit on how much all visitors' uploads may hold together."""

import threading
import weakref
from contextlib import nullcontext
from dataclasses import dataclass, field

import pandas as pd
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from causal_core import InputError
from causal_core.reading import Reading, ReadOptions, read_file

MAX_HELD_BYTES = 6 << 30
LARGE_FILE_BYTES = 8 << 20
_one_at_a_time = threading.Lock()  # reading needs several times a file's size for a moment
_held: dict[object, int] = {}


@dataclass
class Upload:
    """Kept in memory, to be read again with other options."""

    name: str
    content: bytes
    options: ReadOptions = field(default_factory=ReadOptions)
    error: str = ""
    is_read: bool = False

    @staticmethod
    def taken_from(file: UploadedFile) -> "Upload":
        """Streamlit would keep every file of a visit, also those that were replaced."""
        if context := get_script_run_ctx():
            context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)  # type: ignore[attr-defined]
        return Upload(file.name, file.getvalue())

    def read(self) -> Reading:
        with _one_at_a_time if len(self.content) > LARGE_FILE_BYTES else nullcontext():
            _check_room(len(self.content))
            reading = read_file(self.content, name=self.name, options=self.options)
            hold(reading.frame, len(self.content))
        return reading


def hold(frame: pd.DataFrame, more_bytes: int = 0) -> None:
    """Count a table against the limit for as long as it lives."""
    size, token = int(frame.memory_usage().sum()) + more_bytes, object()
    _check_room(size)
    _held[token] = size
    weakref.finalize(frame, _held.pop, token)


def _check_room(size: int) -> None:
    if sum(list(_held.values())) + size > MAX_HELD_BYTES:
        raise InputError(
            f"With this table the dashboard would hold over {MAX_HELD_BYTES >> 30} GB of its visitors' data. "
            "Try again in a few minutes, or use `causal-rules analyze`, which streams a file of any size."
        )
