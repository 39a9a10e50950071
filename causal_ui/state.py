"""A table with the choices that belong to it, and its result. Nothing here is shared among visitors."""

from collections import Counter
from collections.abc import Callable, Hashable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import streamlit as st

from causal_core import InputError, Result
from causal_core.discovery import run
from causal_core.errors import Caution
from causal_core.examples import Dataset, whickham
from causal_core.explore.overview import unfit_baselines
from causal_core.graphs.matching import match_graph
from causal_core.reading import Reading, ReadOptions
from causal_core.report.saved import Analysis
from causal_core.search.screen import count_rules
from causal_core.segments.choices import SegmentChoices
from causal_core.settings import KNOBS, Settings
from causal_core.table.codebook import Codebook, make_codebook

from .data.upload import Upload
from .desks import make_room
from .feedback import progress_bar
from .server import desk
from .text import code

_KEPT_FOR_NEW_DATA = ("delta", "n_trials", "min_support")  # how sure to be; the method has to suit the table


def choices_of(settings: Settings) -> dict[str, Any]:
    """The graph is not among them: it has a field of its own."""
    return {name: deepcopy(value) for name, value in vars(settings).items() if name != "graph"}


def _blank() -> dict[str, Any]:
    return choices_of(Settings(target="y", actionable=("x",))) | {"target": None, "actionable": ()}


@dataclass
class Workspace:
    dataset: Dataset
    choices: dict[str, Any]  # the fields of Settings, kept even while they are invalid
    graph: str = ""  # as the user typed it
    follow_graph: bool = True  # whether it decides what each lever is adjusted for
    graph_history: list[Any] = field(default_factory=list)  # the graphs and confounders that Undo brings back
    graph_questions: dict[str, Any] = field(default_factory=dict)  # the choices under Ask the data
    segments: dict[str, Any] = field(default_factory=dict)  # the choices of the For whom page
    upload: Upload | None = None
    reading: Reading | None = None  # of the upload
    roles_are_a_guess: bool = False
    remark: str = ""  # on where the choices came from
    drafts: dict[tuple[str, Hashable], Any] = field(default_factory=dict)  # cuts and orders that cannot be used yet
    last_result: Result | None = None
    remembered: dict[str, tuple[Any, Any]] = field(default_factory=dict)

    def copy(self) -> Workspace:
        """The same table, with choices that can change apart from these."""
        own: dict[str, Any] = {name: value for name, value in vars(self).items() if isinstance(value, dict | list)}
        own["remembered"] = {}
        return replace(self, **deepcopy(own), last_result=None)

    def settings(self, **knobs: Any) -> Settings:
        if self.choices["target"] is None:
            raise InputError("No column is the target yet. Choose one on the Data page.")
        # A column's baseline waits while it has another role.
        baseline = {
            name: level for name, level in self.choices["baseline"].items() if name in self.choices["actionable"]
        }
        graph = self.graph if self.follow_graph and self.graph.strip() else None
        chosen: dict[str, Any] = self.choices | {"baseline": baseline, "graph": graph}
        return Settings(**chosen | knobs)

    def analysis(self) -> Analysis:
        """It has segments once they have been asked for."""
        reading, segments = self.upload.options if self.upload else ReadOptions(), self.segment_choices()
        return Analysis(self.settings(), reading, self.graph, segments if self.segments else None)

    def treatment(self) -> Hashable | None:
        """Until one is chosen, the lever of the strongest finding, since the first may have no effect to divide."""
        levers, found = self.choices["actionable"], self.last_result.found if self.last_result else ()
        preferred = [self.segments.get("treatment"), *(one.levers[0] for one in found), *levers]
        return next((name for name in preferred if name in levers), None)

    @property
    def outcome(self) -> tuple[Any, ...]:
        """What the goal and the costs of the For whom page are stated in. They mean nothing for another."""
        target = self.choices["target"]
        return target, self.choices["target_value"], *self.choices["cuts"].get(target, ())

    def possible_traits(self) -> list[Any]:
        return [name for name in self.variables if name not in (self.choices["target"], self.treatment())]

    def traits(self) -> list[Any]:
        chosen = self.segments.get("segments", self.dataset.traits or self.choices["confounders"])
        possible = self.possible_traits()
        return [name for name in chosen if name in possible]

    def segment_choices(self) -> SegmentChoices | None:
        if (treatment := self.treatment()) is None or not (traits := self.traits()):
            return None
        stakes = self.segments if self.segments.get("outcome") == self.outcome else {}
        costs = stakes.get("costs", {}) if stakes.get("treatment") == treatment else {}
        return SegmentChoices(treatment, tuple(traits), costs, stakes.get("goal"))

    @cached_property
    def frame_bytes(self) -> int:
        return int(self.dataset.frame.memory_usage().sum())

    @property
    def file_name(self) -> str:
        return self.dataset.title if self.reading else "data.csv"

    @property
    def remarks_for_report(self) -> list[str]:
        guess = Caution("The roles of the columns are only a guess, which nobody has confirmed.")
        read = self.reading.notes if self.reading else ()
        return [*[guess] * self.roles_are_a_guess, *filter(None, [self.dataset.about]), *read]

    @property
    def variables(self) -> list[Any]:
        """The table's columns, but for the counts and the weights."""
        return [
            name for name in self.dataset.frame.columns if name not in (self.choices["counts"], self.choices["weights"])
        ]

    def codebook(self, **knobs: Any) -> Codebook:
        settings = self.settings(**knobs)
        return self.remember("codebook", _roles(settings), lambda: make_codebook(self.dataset.frame, settings))

    def count_rules(self) -> int:
        found = self.codebook()
        return count_rules(found, self.choices["max_length"], bool(found.confounders))

    def result(self, **knobs: Any) -> Result:
        """The result for the current choices, or with these knobs, redoing only what changed since the last one."""
        self.check_graph()
        self.drop_unfit_baselines(**knobs)
        settings, last = self.settings(**knobs), self.last_result
        with progress_bar():
            if last is None or _roles(last.settings) != _roles(settings):
                self.last_result = last = None  # free it before its successor is built
                last = run(self.codebook(**knobs), settings)
            elif last.settings != settings:
                last = last.retune(**{name: getattr(settings, name) for name in KNOBS})
        self.last_result = last
        return last

    def drop_unfit_baselines(self, **knobs: Any) -> None:
        """New data can move a lever's levels. An error would be a dead end, as only an answer has the control."""
        baseline = self.choices["baseline"]
        with st.container():
            for name in unfit_baselines(self.codebook(**knobs), baseline) if baseline else ():
                level = code(baseline.pop(name))
                st.warning(f"Your baseline {level} is no longer a level of {code(name)}, so the usual one is used.")

    def check_graph(self) -> None:
        """The graph decides what is adjusted for, so there is no answer while it cannot be read as it was meant."""
        try:
            if self.graph.strip():
                match_graph(self.graph, self.variables)
        except InputError as error:
            raise InputError(
                f"Your causal graph cannot be used. {error} Mend it, or clear it, on the Causal graph page."
            ) from error

    def remember[T](self, name: str, key: Any, compute: Callable[[], T]) -> T:
        """The last value computed under this name, for as long as the key and the data stay the same."""
        found = self.remembered.get(name)
        with progress_bar():  # also when there is nothing to do, so that what follows keeps its place on the page
            if found is None or found[0] != key:
                found = self.remembered[name] = key, compute()
        return found[1]


def _roles(settings: Settings) -> dict[str, Any]:
    return {name: value for name, value in vars(settings).items() if name not in KNOBS}


def workspace() -> Workspace:
    """The table on screen."""
    if "workspace" not in st.session_state:
        if not desk().tables:
            desk().put_on_top(Workspace(first := whickham(), _blank() | first.choices, first.graph))
        st.session_state["workspace"] = list(desk().tables.values())[-1]
    return st.session_state["workspace"]


def fresh(dataset: Dataset) -> Workspace:
    """Other data, with the roles and the graph that come with it."""
    kept = {name: workspace().choices[name] for name in _KEPT_FOR_NEW_DATA}
    return Workspace(dataset, _blank() | kept | deepcopy(dataset.choices), dataset.graph, dataset.follow_graph)


def load(dataset: Dataset) -> Workspace:
    """Switch to other data. The table that was on screen stays on the desk, with its choices."""
    make_room((space := fresh(dataset)).frame_bytes)
    return switch_to(space)


def switch_to(space: Workspace) -> Workspace:
    desk().put_on_top(space)
    desk().lost_work = False
    st.session_state.update(workspace=space, search="", significant=False, ticked=[], callbacks={})
    return space


def showing(name: str, value: Any, on_change: Callable[[Any], object]) -> dict[str, Any]:
    """Widget arguments that make it show a value which lives elsewhere, and report each change.

    When the value has changed elsewhere, the widget gets a new key. Otherwise a quick second input would bring the
    browser's stale value along, and it would pass for the user's. So it does on each page, where a key that
    is already in use would leave the widget showing its first option.
    """
    name = f"{name}_{hash(st.context.url)}"
    value, versions = (
        list(value) if isinstance(value, tuple) else value,
        st.session_state.setdefault("versions", Counter()),
    )
    if st.session_state.get(f"{name}_{versions[name]}", value) != value:
        versions[name] += 1
    key = f"{name}_{versions[name]}"
    st.session_state.setdefault(key, value)
    # Streamlit keeps every widget's callback until the tab closes, and would keep the tables that they refer to.
    st.session_state.setdefault("callbacks", {})[name] = key, on_change
    return {"key": key, "on_change": partial(_report_change, name, key)}


def _report_change(name: str, key: str) -> None:
    latest, on_change = st.session_state["callbacks"].get(name, (None, None))
    if key == latest:
        on_change(st.session_state[key])


def bound_to(name: str, then: Callable[[], None] = lambda: None) -> dict[str, Any]:
    """Widget arguments that tie it to one of the choices, on whichever page it is shown."""

    def choose(value: Any) -> None:
        workspace().choices[name] = value
        then()

    return showing(f"choice_{name}", workspace().choices[name], choose)
