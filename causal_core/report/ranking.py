"""The rules of one target value, strongest first."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..result.answer import Answer
from ..result.rule_list import UNEXPLAINED, RuleList
from .query import search


@dataclass(frozen=True)
class Ranking:
    result: Answer
    value: Any
    lists: list[int]  # unadjusted, then adjusted
    places: np.ndarray
    strength: np.ndarray  # of each rule of the lists. Only as many are sorted as a page needs.

    @staticmethod
    def of(result: Answer, value: Any = None) -> Ranking:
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
        target = result.target
        return (
            result.found[0].target_value
            if result.found
            else target.values[target.value_for_effects(target.outcomes[-1])]
        )

    def __len__(self) -> int:
        return len(self.places)

    def where(self, *, words: str = "", significant: bool = False, explained_by: Sequence[int] = ()) -> Ranking:
        """The very rule that the words spell comes first. `explained_by` are positions among the findings."""
        rules, places, strength = self.result.lists[self.lists[-1]], self.places, self.strength
        if significant:
            places = places[rules.estimates.significant[places]]
        if explained_by:
            places = places[np.isin(rules.explained_by[places], explained_by)]
        if words.strip():
            matches = search(self.result.language, words)
            places = places[matches.found[rules.rules[places]]]
            strength = np.where(matches.exact[rules.rules], np.inf, strength)
        return replace(self, places=places, strength=strength)

    def unexplained(self) -> Ranking:
        return replace(
            self, places=self.places[_unexplained(self.result, self.result.lists[self.lists[-1]])[self.places]]
        )

    def sorted_by(self, column: str, *, descending: bool) -> Ranking:
        places, strength = self._strongest(len(self)), np.zeros_like(self.strength)
        values = self.result.rules[column].iloc[self._positions(places)[:, -1]].set_axis(places)
        strength[values.sort_values(ascending=not descending, kind="stable").index] = -np.arange(len(places))
        return replace(self, strength=strength)

    def rows(self, part: slice) -> pd.DataFrame:
        """The rows of `Result.rules` for some of the ranked rules."""
        return self.result.rows_at(self._positions(self._strongest(part.indices(len(self))[1])[part.start :]).ravel())

    def rows_of(self, rules: Sequence[int]) -> pd.DataFrame:
        """The same for some rules of the language, leaving out those without enough support."""
        places = pd.Index(self.result.lists[0].rules).get_indexer(rules)
        return self.result.rows_at(self._positions(places[places >= 0]).ravel())

    def _strongest(self, count: int) -> np.ndarray:
        if not count:
            return self.places[:0]
        strength = self.strength[self.places]
        near = np.flatnonzero(strength >= np.partition(strength, -count)[-count])
        return self.places[near[np.argsort(-strength[near], kind="stable")[:count]]]

    def _positions(self, places: np.ndarray) -> np.ndarray:
        return places[:, None] * len(self.result.lists) + self.lists


def count_significant(result: Answer, *, adjusted: bool) -> int:
    """Rules, however many target values each is significant for."""
    found = [rules.estimates.significant for rules in result.lists if rules.adjusted == adjusted]
    return int(np.any(found, axis=0).sum())


def count_unexplained(result: Answer) -> int:
    found = [_unexplained(result, rules) for rules in result.lists if rules.adjusted == result.adjusted]
    return int(np.any(found, axis=0).sum())


def unexplained_by_lever(result: Answer) -> dict[Hashable, str]:
    """Of the unexplained rules on a single lever, each lever's strongest."""
    ranking, language = Ranking.of(result).unexplained(), result.language
    rules = result.lists[0].rules[ranking.places[np.argsort(ranking.strength[ranking.places], kind="stable")]]
    return {
        language.columns[language.terms.column[language.rules[rule, -1]]].name: language.texts[rule].as_py()
        for rule in rules[language.widths[rules] == 1]
    }


def _unexplained(result: Answer, rules: RuleList) -> np.ndarray:
    """Which rules are significant, are no finding, and are explained by none."""
    themselves = [result.language.find(one.effect.rule) for one in result.found]
    return rules.estimates.significant & (rules.explained_by == UNEXPLAINED) & ~np.isin(rules.rules, themselves)
