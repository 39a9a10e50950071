"""The entry point for "for whom does it work?"."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from .graphs import as_graph_text
from .report import for_whom, for_whom_html
from .runtime.progress import Listener, reporting
from .segments.answer import SegmentAnswer
from .segments.choices import SHARED, SegmentChoices
from .segments.search import SegmentSearch
from .settings import Settings, as_tuple
from .table.sources import open_source


@dataclass(frozen=True, eq=False, repr=False)
class Segments(SegmentAnswer):
    """An answer that can show itself. It holds none of the table.

    `effects` has the overall effect of each action, `findings` the segments in which one differs, and `best` the
    action for each segment. `gain` is what acting by segment adds to `single_action`.
    """

    @staticmethod
    def of(search: SegmentSearch, choices: SegmentChoices) -> Segments:
        answer = search.answer(choices)
        return Segments(**{one.name: getattr(answer, one.name) for one in fields(SegmentAnswer)})

    def to_html(self) -> str:
        """A report in one file, which opens offline."""
        return for_whom_html.report(self)

    def __repr__(self) -> str:
        return for_whom.summary(self)

    def _repr_html_(self) -> str:
        return for_whom_html.summary_html(self)


def find_segments(
    data: Any,
    target: Hashable,
    treatment: Hashable,
    segments: Iterable[Hashable] | None = None,
    confounders: Iterable[Hashable] = (),
    *,
    costs: Mapping[Any, float] | None = None,
    goal: str | None = None,
    target_value: Any = None,
    baseline: Any = None,
    counts: Hashable | None = None,
    cuts: Mapping[Any, Iterable[Any]] | None = None,
    nominal: Iterable[Hashable] = (),
    orders: Mapping[Any, Iterable[Any]] | None = None,
    strata: str = "auto",
    missing_confounders: str = "drop",
    cluster: Hashable | None = None,
    weights: Hashable | None = None,
    graph: Any = None,
    randomized: bool = False,
    delta: float = 0.05,
    min_support: float = 0.01,
    max_length: int = 2,
    seed: int = 0,
    progress: Listener | None = None,
) -> Segments:
    """Find the segments in which an action works better or worse, and the best action for each.

    If each action's effect is the same for everyone, the chance that any segment is reported is at most about δ.
    Arguments that are not listed here are those of `discover`.

    Args:
        treatment: The column whose levels are the actions.
        segments: The traits that segments are built from; by default, the confounders. Each must be known before
            the action is taken. They are adjusted for too.
        costs: What each action costs for one row, in the target's units: {"voucher": 2.5}, or 0.02 for 2 points.
        goal: Whether "more" or "less" of the target is wanted. By default less, if its name reads as a harm.
        baseline: The action that the others are compared with.
        min_support: The least share of the rows in a segment, and outside it.
        max_length: The most conditions in a segment.
        seed: Fixes the halves on which the gain of acting by segment is judged.

    A voucher that works only on the young:

    >>> import numpy as np, pandas as pd
    >>> random = np.random.default_rng(0)
    >>> shop = pd.DataFrame({"young": random.integers(0, 2, 2000), "voucher": random.integers(0, 2, 2000)})
    >>> shop["spend"] = random.normal(20, 5, 2000) + 6 * shop.young * shop.voucher
    >>> find_segments(shop, "spend", "voucher", ["young"], costs={1: 2}).best[["segment", "action"]].values.tolist()
    [['young = 1', 'voucher = 1'], ['young = 0', 'voucher = 0']]
    """
    shared = {name: value for name, value in locals().items() if name in SHARED}
    shared["confounders"] = as_tuple("confounders", confounders)
    traits = shared["confounders"] if segments is None else as_tuple("segments", segments)
    choices = SegmentChoices(treatment, traits, {} if costs is None else costs, goal)
    shared["graph"] = None if graph is None else as_graph_text(graph)
    shared["baseline"] = baseline if isinstance(baseline, Mapping | None) else {treatment: baseline}
    settings = Settings(target=target, actionable=(treatment,), **shared)
    with reporting(progress):
        return Segments.of(SegmentSearch(open_source(data), settings, choices), choices)
