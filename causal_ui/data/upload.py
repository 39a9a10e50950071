"""An uploaded file."""

import threading
from contextlib import nullcontext
from dataclasses import dataclass, field

from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from causal_core.reading import Reading, ReadOptions, read_file

from ..desks import make_room

LARGE_FILE_BYTES = 8 << 20
_one_at_a_time = threading.Lock()  # reading needs several times a file's size for a moment


@dataclass(frozen=True)
class Upload:
    """Kept in memory, to be read again with other options."""

    name: str
    content: bytes
    options: ReadOptions = field(default_factory=ReadOptions)  # the user's overrides

    @staticmethod
    def taken_from(file: UploadedFile) -> Upload:
        """Streamlit would keep every file of a visit, also those that were replaced."""
        if context := get_script_run_ctx():
            context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)  # type: ignore[attr-defined]
        return Upload(file.name, file.getvalue())

    def read(self) -> Reading:
        with _one_at_a_time if len(self.content) > LARGE_FILE_BYTES else nullcontext():
            make_room(len(self.content))
            return read_file(self.content, name=self.name, options=self.options)


@dataclass(frozen=True)
class Attempt:
    """A file that is about to be read or, if there is an error, could not be."""

    upload: Upload
    error: str = ""
