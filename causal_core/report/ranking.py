"""The rules of one target value, strongest first."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from ..result import Result


@dataclass(frozen=True)
class Ranking:
    result: Result
    value: Any
    panels: list[int]  # unadjusted, then adjusted
    places: np.ndarray
    strength: np.ndarray  # of each rule of the panels. Only as many are sorted as a page needs.

    @staticmethod
    def of(result: Result, value: Any = None) -> "Ranking":
        """Findings lead. Then rules rank by how many of their own half-widths they lie from the null expectation."""
        values, panels, findings = result.search.table.target.values, result.verdicts.panels, result.verdicts.findings
        code = values.index(Ranking.leading_value(result) if value is None else value)
        own = [index for index, panel in enumerate(panels) if panel.value == code]
        estimates = panels[own[-1]].estimates
        gap = estimates.statistic - estimates.null
        reach = np.where(gap > 0, estimates.statistic - estimates.lower, estimates.upper - estimates.statistic)
        # Of a rule and its mirror image, the one that raises the value comes first.
        strength = np.nan_to_num(np.abs(gap) / np.maximum(reach, 1e-300) * (1 + 1e-6 * (gap > 0)), nan=-1)
        outcome = panels[own[-1]].case.tabulation.outcome
        leading = [place for place, index in findings if panels[index].case.tabulation.outcome == outcome]
        strength[leading] = strength.max(initial=0) + np.arange(len(leading), 0, -1)
        return Ranking(result, values[code], own, np.arange(len(strength)), strength)

    @staticmethod
    def leading_value(result: Result) -> Any:
        panels, findings = result.verdicts.panels, result.verdicts.findings
        return result.search.table.target.values[panels[findings[0][1] if findings else -1].value]

    def __len__(self) -> int:
        return len(self.places)

    def where(self, *, words: str = "", significant: bool = False) -> "Ranking":
        panel, places = self.result.verdicts.panels[self.panels[-1]], self.places
        if significant:
            places = places[panel.estimates.significant[places]]
        for word in re.findall(r"[<>]=?|[^\s&<>=]+", words):
            matches = pc.match_substring(self.result.search.language.texts, word, ignore_case=True)
            places = places[matches.to_numpy(zero_copy_only=False)[panel.rules[places]]]
        return replace(self, places=places)

    def sorted_by(self, column: str, *, descending: bool) -> "Ranking":
        places, strength = self._strongest(len(self)), np.zeros_like(self.strength)
        values = self.result.rules[column].iloc[self._positions(places)[:, -1]].set_axis(places)
        strength[values.sort_values(ascending=not descending, kind="stable").index] = -np.arange(len(places))
        return replace(self, strength=strength)

    def rows(self, part: slice) -> pd.DataFrame:
        """The rows of `Result.rules` for some of the ranked rules."""
        return self.result.rows_at(self._positions(self._strongest(part.indices(len(self))[1])[part.start :]).ravel())

    def _strongest(self, count: int) -> np.ndarray:
        if not count:
            return self.places[:0]
        strength = self.strength[self.places]
        near = np.flatnonzero(strength >= np.partition(strength, -count)[-count])
        return self.places[near[np.argsort(-strength[near], kind="stable")[:count]]]

    def _positions(self, places: np.ndarray) -> np.ndarray:
        return places[:, None] * len(self.result.verdicts.panels) + self.panels


def explained(result: Result, finding: int, most: int) -> tuple[int, pd.DataFrame]:
    """How many rules fold under the finding with this index, for its target value, and the strongest of them."""
    panels = result.verdicts.panels
    place, index = divmod(finding, len(panels))
    panel = panels[index]
    places = np.flatnonzero(panel.explained_by == panel.rules[place])
    gap = (
        np.abs(panel.estimates.statistic - panel.estimates.null)[places]
        * result.to_effect[places * len(panels) + index]
    )
    strongest = places[np.argsort(-gap * np.sqrt(panel.weight[places]))[:most]]
    return len(places), result.rows_at(strongest * len(panels) + index)


def count_significant(result: Result, *, adjusted: bool) -> int:
    """Rules, however many target values each is significant for."""
    found = [panel.estimates.significant for panel in result.verdicts.panels if panel.adjusted == adjusted]
    return int(np.any(found, axis=0).sum())
