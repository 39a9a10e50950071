"""What is kept for visitors stays within its bounds."""

from collections import deque

import pandas as pd
import pytest

from causal_core import InputError
from causal_core.examples import Dataset
from causal_ui import desks
from causal_ui.data.upload import Upload
from causal_ui.state import Workspace


@pytest.fixture(autouse=True)
def empty_server(monkeypatch):
    monkeypatch.setattr(desks, "_desks", {})
    monkeypatch.setattr(desks, "_newcomers", deque())
    monkeypatch.setattr(desks, "MAX_HELD_BYTES", 35_000)


def upload(desk, name="a.csv"):
    desk.put_on_top(Workspace(Dataset(name, pd.DataFrame({"x": [1]})), {}, upload=Upload(name, bytes(10_000))))
    return desk


def arrive(name):
    return desks.arrive(name, f"secret of {name}", lambda _: True)


def test_those_who_left_first_make_room_and_are_told():
    first, second, here = (upload(arrive(name)) for name in ("first", "second", "here"))
    with pytest.raises(InputError, match="would hold over"):
        desks.make_room(10_000)
    desks.sweep(lambda session: session != "first", 3600)
    desks.sweep(lambda session: session == "here", 3600)
    with pytest.raises(InputError):
        desks.make_room(30_000)
    assert first.tables, "nobody is dropped for a table that would not fit anyway"
    desks.make_room(10_000)
    assert not first.tables and second.tables and here.tables
    assert arrive("first").lost_work


def test_two_tabs_hold_one_table_and_reach_each_others():
    one = upload(arrive("one"))
    tabs = [desks.arrive(f"tab {number}", one.secret, lambda _: True) for number in range(5)]
    desks.make_room(20_000)
    upload(tabs[0], "b.csv")
    assert list(one.tables) == ["a.csv"] and set(one.within_reach()) == {"a.csv", "b.csv"}


def test_browsers_without_cookies_share_nothing():
    upload(desks.arrive("one", None, lambda _: True))
    other = desks.arrive("other", None, lambda _: False)
    assert not other.within_reach() and not other.lost_work


def test_uploads_and_closed_tabs_are_limited_in_number(monkeypatch):
    monkeypatch.setattr(desks, "MAX_CLOSED_DESKS", 2)
    everyone = [upload(arrive(name)) for name in "abc"]
    for number in range(7):
        upload(everyone[-1], str(number))
    desks.sweep(lambda _: False, 3600)
    assert [list(desk.tables) for desk in everyone] == [[], ["a.csv"], ["2", "3", "4", "5", "6"]]
