"""The rules of one target value, strongest first."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from ..result.answer import Answer


@dataclass(frozen=True)
class Ranking:
    result: Answer
    value: Any
    lists: list[int]  # unadjusted, then adjusted
    places: np.ndarray
    strength: np.ndarray  # of each rule of the lists. Only as many are sorted as a page needs.

    @staticmethod
    def of(result: Answer, value: Any = None) -> "Ranking":
        """Findings lead. Then rules rank by how many of their own half-widths they lie from the null expectation."""
        values, lists = result.target.values, result.lists
        code = values.index(Ranking.leading_value(result) if value is None else value)
        own = [index for index, rules in enumerate(lists) if rules.value == code]
        estimates = lists[own[-1]].estimates
        gap = estimates.statistic - estimates.null
        reach = np.where(gap > 0, estimates.statistic - estimates.lower, estimates.upper - estimates.statistic)
        # Of a rule and its mirror image, the one that raises the value comes first.
        strength = np.nan_to_num(np.abs(gap) / np.maximum(reach, 1e-300) * (1 + 1e-6 * (gap > 0)), nan=-1)
        found = [
            one
            for one in result.found
            if result.target.outcome_of(values.index(one.target_value)) == result.target.outcome_of(code)
        ]
        leading = [
            at for one in found for at in np.flatnonzero(lists[own[-1]].rules == result.language.find(one.effect.rule))
        ]
        strength[leading] = strength.max(initial=0) + np.arange(len(leading), 0, -1)
        return Ranking(result, values[code], own, np.arange(len(strength)), strength)

    @staticmethod
    def leading_value(result: Answer) -> Any:
        return result.found[0].target_value if result.found else result.levers[-1].target_value

    def __len__(self) -> int:
        return len(self.places)

    def where(self, *, words: str = "", significant: bool = False) -> "Ranking":
        rules, places = self.result.lists[self.lists[-1]], self.places
        if significant:
            places = places[rules.estimates.significant[places]]
        for word in re.findall(r"[<>]=?|[^\s&<>=]+", words):
            matches = pc.match_substring(self.result.language.texts, word, ignore_case=True)
            places = places[matches.to_numpy(zero_copy_only=False)[rules.rules[places]]]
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
        return places[:, None] * len(self.result.lists) + self.lists


def explained(result: Answer, finding: int, most: int) -> tuple[int, pd.DataFrame]:
    """How many rules the finding at this position explains, for its target value, and the strongest of them."""
    value = result.target.values.index(result.found[finding].target_value)
    index = max(at for at, one in enumerate(result.lists) if one.value == value)
    rules = result.lists[index]
    places = np.flatnonzero(rules.explained_by == finding)
    strongest = places[np.argsort(-np.abs(rules.effect / rules.error)[places])[:most]]
    return len(places), result.rows_at(strongest * len(result.lists) + index)


def count_significant(result: Answer, *, adjusted: bool) -> int:
    """Rules, however many target values each is significant for."""
    found = [rules.estimates.significant for rules in result.lists if rules.adjusted == adjusted]
    return int(np.any(found, axis=0).sum())
