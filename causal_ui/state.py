"""One visitor's data, choices and result. Nothing here is shared among visitors."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st

from causal_core import InputError, Result
from causal_core.discovery import run
from causal_core.examples import Dataset, whickham
from causal_core.reading import Reading, ReadOptions
from causal_core.report.saved import Analysis
from causal_core.search import count_rules
from causal_core.settings import KNOBS, Settings
from causal_core.table.codebook import Codebook, make_codebook

from .feedback import progress_bar

T = TypeVar("T")
_DEFAULTS = vars(Settings(target="y", actionable=("x",))) | {"target": None, "actionable": ()}
_KEPT_FOR_NEW_DATA = ("family", "bound", "delta", "n_trials", "min_support")


@dataclass
class Workspace:
    dataset: Dataset
    choices: dict[str, Any]  # the fields of Settings, kept even while they are invalid
    graph: str = ""  # as the user typed it
    previous_graph: str | None = None
    reading: Reading | None = None  # of an upload
    read_options: ReadOptions = field(default_factory=ReadOptions)  # the user's overrides
    roles_are_a_guess: bool = False
    last_result: Result | None = None
    remembered: dict[str, tuple[Any, Any]] = field(default_factory=dict)

    def settings(self) -> Settings:
        if self.choices["target"] is None:
            raise InputError("No column is the target yet. Choose one under Data.")
        return Settings(**self.choices)

    def analysis(self) -> Analysis:
        return Analysis(self.settings(), self.read_options, self.graph)

    @property
    def file_name(self) -> str:
        return self.dataset.title if self.reading else "data.csv"

    @property
    def variables(self) -> list[Any]:
        """The table's columns, but for the counts."""
        return [name for name in self.dataset.frame.columns if name != self.choices["counts"]]

    def codebook(self) -> Codebook:
        settings = self.settings()
        return self.remember("codebook", _roles(settings), lambda: make_codebook(self.dataset.frame, settings))

    def count_rules(self) -> int:
        found = self.codebook()
        return count_rules(found, self.choices["max_length"], bool(found.confounders))

    def result(self) -> Result:
        """The result for the current choices, redoing only what changed since the last one."""
        settings, last = self.settings(), self.last_result
        with progress_bar():
            if last is None or _roles(last.settings) != _roles(settings):
                self.last_result = last = None  # free it before its successor is built
                last = run(self.codebook(), settings)
            elif last.settings != settings:
                last = last.retune(**{name: getattr(settings, name) for name in KNOBS})
        self.last_result = last
        return last

    def remember(self, name: str, key: Any, compute: Callable[[], T]) -> T:
        """The last value computed under this name, for as long as the key and the data stay the same."""
        found = self.remembered.get(name)
        with progress_bar():  # also when there is nothing to do, so that what follows keeps its place on the page
            if found is None or found[0] != key:
                found = self.remembered[name] = key, compute()
        return found[1]


def _roles(settings: Settings) -> dict[str, Any]:
    return {name: value for name, value in vars(settings).items() if name not in KNOBS}


def workspace() -> Workspace:
    if "workspace" not in st.session_state:
        load(whickham())
    return st.session_state["workspace"]


def load(dataset: Dataset) -> Workspace:
    """Switch to other data, with the roles and the graph that come with it."""
    old = st.session_state.get("workspace")
    st.session_state.update(search="", significant=False)  # they would hide the new data's rules
    kept = {name: old.choices[name] for name in _KEPT_FOR_NEW_DATA} if old else {}
    st.session_state["workspace"] = new = Workspace(dataset, _DEFAULTS | kept | dataset.choices, dataset.graph)
    return new


def showing(name: str, value: Any, on_change: Callable[[Any], object]) -> dict[str, Any]:
    """Widget arguments that make it show a value which lives elsewhere, and report each change.

    When the value has changed elsewhere, the widget gets a new key. Otherwise a quick second input would bring the
    browser's stale value along, and it would pass for the user's.
    """
    value, versions = (
        list(value) if isinstance(value, tuple) else value,
        st.session_state.setdefault("versions", Counter()),
    )
    if st.session_state.get(f"{name}_{versions[name]}", value) != value:
        versions[name] += 1
    key = f"{name}_{versions[name]}"
    st.session_state.setdefault(key, value)
    return {"key": key, "on_change": lambda: on_change(st.session_state[key])}


def bound_to(name: str, then: Callable[[], None] = lambda: None) -> dict[str, Any]:
    """Widget arguments that tie it to one of the choices, on whichever page it is shown."""

    def choose(value: Any) -> None:
        workspace().choices[name] = value
        then()

    return showing(f"choice_{name}", workspace().choices[name], choose)
