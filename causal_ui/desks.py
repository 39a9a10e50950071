"""What each tab has open, kept in memory for a while after it closes so that a reload loses nothing.

Every tab has a desk of its own: turning a knob in one never changes what another shows. The desks of one browser
share a secret. A page that opens takes up the desk that was used or closed last: the desk itself if its tab has gone,
as after a reload, and otherwise a copy.
"""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from causal_core import InputError

if TYPE_CHECKING:
    from causal_core.report.saved import Analysis

    from .data.carry import Memo
    from .data.upload import Attempt
    from .state import Workspace

MAX_HELD_BYTES = 6 << 30
MAX_CLOSED_DESKS = 500
MAX_UPLOADS = 5  # on one desk


@dataclass
class Desk:
    secret: str | None  # None if the browser refuses cookies
    tables: dict[str, Workspace] = field(default_factory=dict)  # by title; the last is on screen
    memos: tuple[Memo, ...] = ()  # the choices of uploads that have left the desk
    attempt: Attempt | None = None  # a file that is about to be read, or could not be
    waiting: Analysis | None = None  # saved settings, until their file is uploaded
    lost_work: bool = False  # until the visitor has been told
    touched: float = field(default_factory=time.monotonic)  # by the last input, or the closing of its tab
    is_closed: bool = False
    is_gone: bool = False  # forgotten, expired or taken up by another tab

    def put_on_top(self, space: Workspace) -> None:
        self.release_results()
        tables = {title: other for title, other in self.tables.items() if title != space.dataset.title}
        tables[space.dataset.title] = space
        oldest = [title for title, other in tables.items() if other.upload][:-MAX_UPLOADS]
        self.tables = {title: other for title, other in tables.items() if title not in oldest}

    def release_results(self) -> None:
        for space in self.tables.values():
            space.last_result, space.remembered = None, {}

    def within_reach(self) -> dict[str, Workspace]:
        """Its own tables, and those that only the browser's other tabs have. The latest comes last."""
        others = [desk for desk in _of_browser(self.secret).values() if desk is not self]
        theirs = {title: space for desk in others for title, space in desk.tables.items() if title not in self.tables}
        return theirs | self.tables


_desks: dict[str, Desk] = {}  # by Streamlit's session
_newcomers: deque[str] = deque(maxlen=10_000)  # secrets that have no work to lose
_lock = threading.RLock()


def expect(secret: str) -> None:
    _newcomers.append(secret)


def arrive(session: str, secret: str | None, is_open: Callable[[str], bool]) -> Desk:
    """The desk for a page that has just opened."""
    with _lock:
        own = _of_browser(secret)
        _note_closings(own, is_open)
        if not own:
            desk = Desk(secret, lost_work=secret is not None and secret not in _newcomers)
            if secret is not None and secret in _newcomers:
                _newcomers.remove(secret)
        elif (last := own[latest := max(own, key=lambda other: own[other].touched)]).is_closed:
            desk = replace(last, is_closed=False, touched=time.monotonic())
            _drop(latest)
        else:
            tables = {title: space.copy() for title, space in last.tables.items()}
            desk = Desk(secret, tables, last.memos, waiting=last.waiting)
        _desks[session] = desk
        return desk


def forget(desk: Desk) -> None:
    """Drop everything that the desk's browser has here."""
    with _lock:
        for session, other in list(_desks.items()):
            if other is desk or (desk.secret and other.secret == desk.secret):
                _drop(session)
        if desk.secret:
            expect(desk.secret)


def sweep(is_open: Callable[[str], bool], keep_seconds: float) -> bool:
    """Drop the desks that have been closed for too long, and tell whether there were any."""
    with _lock:
        _note_closings(_desks, is_open)
        closed = _closed()
        expired = {session for session in closed if time.monotonic() - _desks[session].touched > keep_seconds}
        for session in expired.union(closed[:-MAX_CLOSED_DESKS]):
            _drop(session)
        return bool(expired)


def desk_of(session: str) -> Desk | None:
    return _desks.get(session)


def make_room(size: int) -> None:
    """Those who are here come before those who have left."""
    with _lock:
        closed = _closed()
        if _held(without=closed) + size > MAX_HELD_BYTES:
            raise InputError(
                f"With this table the dashboard would hold over {MAX_HELD_BYTES >> 30} GB of its visitors' data. "
                "Try again in a few minutes, or press “Forget my data” to clear your earlier tables."
            )
        while _held(without=[]) + size > MAX_HELD_BYTES:
            _drop(closed.pop(0))


def _held(without: list[str]) -> int:
    sizes: dict[int, int] = {}  # by identity, since two tabs share a table
    for desk in (desk for session, desk in _desks.items() if session not in without):
        sizes |= {id(space.dataset.frame): space.frame_bytes for space in desk.tables.values()}
        holders = filter(None, [desk.attempt, *desk.tables.values()])
        sizes |= {id(holder.upload.content): len(holder.upload.content) for holder in holders if holder.upload}
    return sum(sizes.values())


def _of_browser(secret: str | None) -> dict[str, Desk]:
    with _lock:
        return {session: desk for session, desk in _desks.items() if secret and desk.secret == secret}


def _closed() -> list[str]:
    """Those that closed first come first."""
    return sorted((session for session in _desks if _desks[session].is_closed), key=lambda one: _desks[one].touched)


def _note_closings(desks: dict[str, Desk], is_open: Callable[[str], bool]) -> None:
    for session, desk in desks.items():
        if desk.is_closed == is_open(session):
            desk.is_closed, desk.touched = not desk.is_closed, time.monotonic()


def _drop(session: str) -> None:
    desk = _desks.pop(session)
    desk.tables, desk.memos, desk.attempt, desk.waiting, desk.is_gone = {}, (), None, None, True
