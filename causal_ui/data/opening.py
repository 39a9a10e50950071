"""From an uploaded file, and perhaps saved settings, to the table on screen."""

from contextlib import suppress
from copy import deepcopy
from dataclasses import replace

from causal_core import InputError
from causal_core.examples import Dataset
from causal_core.explore.guess import guess_roles
from causal_core.explore.overview import profile_columns
from causal_core.reading import Reading, ReadOptions
from causal_core.report.saved import Analysis
from causal_core.runtime.progress import stage

from ..desks import make_room
from ..feedback import progress_bar
from ..server import desk
from ..state import Workspace, choices_of, fresh, switch_to, workspace
from .carry import Memo, best_match, carry_over, respelled, with_latest
from .upload import Attempt, Upload


def open_attempt() -> None:
    """A file that cannot be read leaves the table on screen, and its choices, as they are."""
    own = desk()
    with progress_bar():
        if own.attempt is None or own.attempt.error:
            return
        upload = own.attempt.upload
        try:
            with stage("Reading the file"):
                if not _open_as_saved(upload):
                    space = _open_like_last_version(upload) or _open(upload, upload.read())
                    if own.waiting and not lacking(own.waiting, space.dataset):  # thanks to the user's overrides
                        _apply(own.waiting, space)
        except InputError as error:
            own.attempt = Attempt(upload, str(error))
        else:
            own.attempt = None


def receive_settings(saved: Analysis) -> None:
    """They wait for their file. An example that they fit takes them too, but may not be what they were meant for."""
    desk().waiting, space = saved, workspace()
    if (attempt := desk().attempt) and _open_as_saved(attempt.upload):
        desk().attempt = None  # the settings said how to read it
        return
    if space.upload and space.upload.options != saved.reading and _open_as_saved(space.upload):
        return
    if not lacking(saved, space.dataset):
        _apply(saved, space)


def lacking(saved: Analysis, table: Dataset | Reading) -> list[str]:
    """The columns that the settings name and the table does not have."""
    settings = saved.settings
    unit = () if settings.cluster is None or settings.cluster is False else (settings.cluster,)
    named = (*settings.named_columns, *unit, *(saved.segments.segments if saved.segments else ()))
    return [str(name) for name in dict.fromkeys(named) if name not in table.frame.columns]


def _open_as_saved(upload: Upload) -> bool:
    """Open the file with the waiting settings, if they are its own."""
    if saved := desk().waiting:
        with suppress(InputError):  # it was read with another file's options
            again = replace(upload, options=saved.reading)
            if not lacking(saved, reading := again.read()):
                _apply(saved, _open(again, reading))
                return True
    return False


def _open_like_last_version(upload: Upload) -> Workspace | None:
    """A new version of a file keeps its sheet and its missing values. How it was saved may be just what has changed."""
    last = space.upload if (space := desk().tables.get(upload.name)) else None
    if last and last.content is not upload.content and upload.options == ReadOptions():
        kept = ReadOptions(sheet=last.options.sheet, missing_values=last.options.missing_values)
        if kept != upload.options:
            with suppress(InputError):  # the sheet or a column is gone
                return _open(again := replace(upload, options=kept), again.read())
    return None


def _apply(saved: Analysis, space: Workspace) -> None:
    space.choices = choices_of(saved.settings)
    space.graph, space.roles_are_a_guess, space.drafts = saved.settings.graph or saved.graph, False, {}
    space.follow_graph = bool(saved.settings.graph) or not saved.graph
    space.segments = deepcopy(vars(saved.segments)) | {"outcome": space.outcome} if saved.segments else {}
    space.remark = "The saved settings are loaded."
    if space.upload:
        desk().waiting = None


def _open(upload: Upload, reading: Reading) -> Workspace:
    frame, profiles = reading.frame, profile_columns(reading.frame)
    space = fresh(Dataset(upload.name, frame, guess_roles(frame, profiles)))
    make_room(space.frame_bytes)
    space.upload, space.reading, space.roles_are_a_guess = upload, reading, True
    space.remembered["profiles"] = None, profiles
    memos = with_latest(desk().memos, desk().within_reach().values())
    if memo := _reread(upload, reading) or best_match(memos, upload.name, frame.columns):
        carry_over(memo, space, profiles)
    desk().memos = memos
    return switch_to(space)


def _reread(upload: Upload, reading: Reading) -> Memo | None:
    """The choices on screen, if this is their file again with its columns in the same places."""
    old = workspace()
    if not (old.upload and old.reading and old.upload.content is upload.content):
        return None
    if old.reading.options.sheet != reading.options.sheet or old.reading.frame.shape[1] != reading.frame.shape[1]:
        return None
    return respelled(Memo.of(old), old.reading.frame, reading.frame)
