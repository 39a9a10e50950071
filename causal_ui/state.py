"""One visitor's data, choices and result. Nothing here is shared among visitors."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

import streamlit as st

from causal_core import InputError, Result
from causal_core.discovery import run
from causal_core.examples import EXAMPLES, Dataset
from causal_core.settings import KNOBS, Settings

from .feedback import progress_bar

T = TypeVar("T")
_DEFAULTS = vars(Settings(target="y", actionable=("x",))) | {"target": None, "actionable": ()}


@dataclass
class Workspace:
    dataset: Dataset
    choices: dict[str, Any]  # the fields of Settings, kept even while they are invalid
    graph: str = ""  # as the user typed it
    last_result: Result | None = None
    remembered: dict[str, tuple[Any, Any]] = field(default_factory=dict)

    def settings(self) -> Settings:
        if self.choices["target"] is None:
            raise InputError("Choose a target on the Data page.")
        return Settings(**self.choices)

    def result(self) -> Result:
        """The result for the current choices, redoing only what changed since the last one."""
        settings, last = self.settings(), self.last_result
        changed = {
            one.name
            for one in fields(Settings)
            if not last or getattr(settings, one.name) != getattr(last.settings, one.name)
        }
        with progress_bar():
            if last is None or not changed <= set(KNOBS):
                self.last_result = last = None  # free it before its successor is built
                last = run(self.dataset.frame, settings)
            elif changed:
                last = last.retune(**{name: getattr(settings, name) for name in changed})
        self.last_result = last
        return last

    def remember(self, name: str, key: Any, compute: Callable[[], T]) -> T:
        """The last value computed under this name, for as long as the key and the data stay the same."""
        if name not in self.remembered or self.remembered[name][0] != key:
            self.remembered[name] = key, compute()
        return self.remembered[name][1]


def workspace() -> Workspace:
    if "workspace" not in st.session_state:
        load(next(iter(EXAMPLES.values()))())
    return st.session_state["workspace"]


def load(dataset: Dataset) -> None:
    """Switch to other data, with the roles and the graph that come with it."""
    st.session_state["workspace"] = Workspace(dataset, _DEFAULTS | dataset.choices, dataset.graph)


def bound_to(name: str) -> dict[str, Any]:
    """Widget arguments that tie it to one of the choices, on whichever page it is shown."""
    key, choices = f"choice_{name}", workspace().choices
    value = list(choices[name]) if isinstance(choices[name], tuple) else choices[name]
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return {"key": key, "on_change": lambda: workspace().choices.update({name: st.session_state[key]})}
