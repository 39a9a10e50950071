"""What `discover` returns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .errors import InputError
from .families import FAMILIES, Family
from .families.bounds import Bound
from .panels import Panel, interleaved, rescaled, to_frame
from .runtime.progress import Listener, reporting
from .search import Search, Verdicts
from .settings import KNOBS, Settings

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from .detail import Detail


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """`rules` has a row for each rule, target value and adjustment; `findings` are the rows that stand on their own."""

    notes: list[str]
    settings: Settings
    search: Search
    verdicts: Verdicts

    @staticmethod
    def of(search: Search, settings: Settings) -> "Result":
        verdicts = search.run(settings)
        return Result([*search.table.notes, *_coverage_notes(verdicts), *verdicts.notes], settings, search, verdicts)

    @cached_property
    def rules(self) -> pd.DataFrame:
        """It is listed on first use: the dashboard shows a few rows at a time, and takes them from `rows_at`."""
        return self._frame(self.verdicts.panels)

    @cached_property
    def findings(self) -> pd.DataFrame:
        return self.rows_at([place * len(self.verdicts.panels) + index for place, index in self.verdicts.findings])

    @property
    def size(self) -> int:
        """The number of rows of `rules`."""
        return sum(len(panel.effect) for panel in self.verdicts.panels)

    def rows_at(self, positions: ArrayLike) -> pd.DataFrame:
        """The same as `rules.iloc[positions]`."""
        panels, wanted = self.verdicts.panels, np.asarray(positions, np.int64)
        places, nth = np.unique(wanted // len(panels), return_inverse=True)
        listed = self._frame([panel.take(places) for panel in panels])
        return listed.take(nth * len(panels) + wanted % len(panels)).set_axis(wanted)

    def _frame(self, panels: Sequence[Panel]) -> pd.DataFrame:
        table = self.search.table
        return to_frame(
            panels, self.search.language, table.target.values, mark_screened=table.adjustment.kind == "score"
        )

    def retune(self, *, progress: Listener | None = None, **knobs: Any) -> "Result":
        """What a fresh call with these knobs would return, redoing only the work that the change needs."""
        if unknown := [name for name in knobs if name not in KNOBS]:
            raise InputError(f"retune can change {', '.join(KNOBS)}. To change {unknown[0]}, call discover again.")
        settings = replace(self.settings, **knobs)
        same_language = settings.max_length == self.settings.max_length
        with reporting(progress):
            return Result.of(self.search if same_language else Search(self.search.table, settings.max_length), settings)

    @property
    def family(self) -> Family:
        return FAMILIES[self.settings.family.replace("auto", "exact")]

    @property
    def bounds(self) -> tuple[Bound, ...]:
        """For a Rademacher family, each bound's `mcera`, `epsilon` and `terms`."""
        return self.verdicts.bounds

    @property
    def adjusted(self) -> bool:
        return self.search.adjusted

    @property
    def rows(self) -> int:
        return self.search.table.rows

    @cached_property
    def to_effect(self) -> np.ndarray:
        """For each row of `rules`, what turns statistic − null into a difference of rates."""
        weight = interleaved([panel.weight for panel in self.verdicts.panels])
        return np.broadcast_to(self.family.to_effect(weight, self.rows), weight.shape)

    def on_effect_scale(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Some rows of `rules`, with statistic, null and interval as differences of rates in every family."""
        return rescaled(rows, self.to_effect[rows.index])

    def detail(
        self, rule: str | Sequence[str], target_value: Any = None, *, progress: Listener | None = None
    ) -> "Detail":
        """Everything about one rule of the searched language, given as its text or as a list of conditions."""
        from .detail import detail

        with reporting(progress):
            return detail(self, rule, target_value)

    def plot(self, top: int = 15) -> "Figure":
        """The strongest rules' intervals against their null expectations."""
        from .report.charts import interval_chart
        from .report.ranking import Ranking

        return interval_chart(self, Ranking.of(self).rows(slice(top)))

    def to_html(self) -> str:
        """A report in one file, which opens offline."""
        from .report.report import report

        return report(self)

    def __repr__(self) -> str:
        from .report.sentences import summary

        return summary(self)

    def _repr_html_(self) -> str:
        from .report.report import summary_html

        return summary_html(self)


def _coverage_notes(verdicts: Verdicts) -> list[str]:
    panel = verdicts.panels[-1]
    if not len(panel.overlap):
        return ["No rule has enough rows on both sides. Lower the minimum support."]
    if not panel.adjusted:
        return []
    untestable = np.count_nonzero(panel.overlap == 0)
    note = f"Overlap: on average {panel.overlap.mean():.0%} of a rule's rows have a comparison in their stratum."
    return [note + (f" {untestable:,} of the rules have none and are untestable." if untestable else "")]
