"""From the choices on the page to segments, searching again only when the question has changed."""

from collections.abc import Callable
from dataclasses import replace

from causal_core import InputError, Segments
from causal_core.segments.choices import SegmentChoices
from causal_core.segments.search import SegmentSearch
from causal_core.table.sources import open_source

from ..state import Workspace


def find(space: Workspace, choices: SegmentChoices) -> Segments:
    space.check_graph()
    space.drop_unfit_baselines()
    settings = choices.narrow(space.settings())
    question = settings, choices.segments
    search = space.remember(
        "segment_search", question, lambda: SegmentSearch(open_source(space.dataset.frame), settings, choices)
    )
    # The costs of levels that are gone, as after other cut points, go too.
    costs = {action: cost for level, cost in choices.costs.items() if (action := search.action_named(level))}
    space.segments |= {"treatment": choices.treatment, "costs": costs, "goal": choices.goal, "outcome": space.outcome}
    choices = replace(choices, costs=costs)
    return space.remember("segments", (question, choices), lambda: Segments.of(search, choices))


def find_later(space: Workspace) -> Callable[[], Segments | None]:
    """For the Rules page's downloads, which hold segments once some have been asked for."""
    analysis, frame = space.analysis(), space.dataset.frame

    def found() -> Segments | None:
        if not (choices := analysis.segments):
            return None
        try:
            return Segments.of(SegmentSearch(open_source(frame), analysis.settings, choices), choices)
        except InputError:  # the For whom page says why there are none
            return None

    return found
