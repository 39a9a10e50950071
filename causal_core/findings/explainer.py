"""Select the findings of one target value, name the finding behind every other rule, and check each finding again."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..adjustment.crossing import by_rules
from ..families.base import Case, Family
from ..panels import NOT_FOLDED, Panel, judge
from ..rules.strata import Strata
from ..rules.tabulation import Tabulation
from ..runtime.progress import each, stage
from ..table.batch import Response
from .selection import Folded, fold
from .strengths import Strengths

RULES_REMEMBERED = 200_000  # over all the foldings that are kept


class Finding(NamedTuple):
    shortfall: float  # minus the z-scores by which it clears its level, so that the strongest sorts first
    place: int  # among the reported rules
    value: int


class Explained(NamedTuple):
    panels: list[Panel]
    findings: list[Finding]
    notes: list[str]


class Explainer:
    """It remembers what it has counted and fitted, so that a new δ or family reuses it."""

    def __init__(
        self, tabulation: Tabulation, divisor: np.ndarray, own_strata: Callable[[int, Response], Strata] | None
    ) -> None:
        self._evidence, self._divisor, self._own_strata = tabulation, divisor, own_strata
        self._strengths = Strengths(tabulation)
        self._folded: dict[tuple[bytes, ...], Folded] = {}
        self._own_evidence: dict[int, Tabulation] = {}

    def explain(self, family: Family, panels: list[Panel]) -> Explained:
        """`panels` are the deciding ones: one, or one for each value of a two-valued target."""
        significant = np.array([panel.estimates.significant for panel in panels])
        if not len(places := np.flatnonzero(significant.any(axis=0))):
            return Explained(panels, [], [])
        case = panels[0].case
        rules = case.which[places]
        raises = np.array([(panel.estimates.lower > panel.estimates.null)[places] for panel in panels])
        shown_in = np.argmax(significant[:, places].astype(int) + raises, axis=0)  # the value that it raises, if it can
        level = case.level[places] if family.corrected else np.full(len(places), case.delta)
        folded = self._fold(rules, level, np.logical_or.reduce(raises))

        owner = np.full(len(case.which), NOT_FOLDED)
        owner[places] = rules[folded.owner]
        explained_by = np.where(significant, owner, NOT_FOLDED)
        explained_by[shown_in[folded.findings], places[folded.findings]] = NOT_FOLDED
        panels = [replace(panel, explained_by=row) for panel, row in zip(panels, explained_by, strict=True)]
        findings = [
            Finding(-round(float(folded.margin[one]), 6), int(places[one]), panels[shown_in[one]].value)
            for one in folded.findings
        ]
        cut_short = f"The findings stop at the {len(findings)} strongest; other rules are folded under them."
        explained = Explained(panels, findings, [cut_short] * folded.cut_short)
        return self._checked_again(family, explained, owner) if self._own_strata else explained

    def _fold(self, rules: np.ndarray, level: np.ndarray, raises: np.ndarray) -> Folded:
        """Most moves of the support or the trials leave the same rules significant, and sliders often move back."""
        key = rules.tobytes(), level.tobytes(), raises.tobytes()
        if (folded := self._folded.get(key)) is None:
            if self._strengths.is_large:
                self._strengths = Strengths(self._evidence)
            if sum(len(one.owner) for one in list(self._folded.values())) > RULES_REMEMBERED:
                self._folded = {}
            with stage("Folding rules into findings"):
                folded = self._folded[key] = fold(self._strengths, rules, level, raises)
        return folded

    def _checked_again(self, family: Family, first: Explained, owner: np.ndarray) -> Explained:
        panels, findings, notes = first.panels, [], list(first.notes)
        case = panels[0].case
        with stage("Estimating findings again with their own propensity"):
            rules = [int(case.which[finding.place]) for finding in first.findings]
            seconds = list(each(lambda rule: self.own_case(rule, case), rules, len(rules)))
        for finding, rule, second in zip(first.findings, rules, seconds, strict=True):
            panels = with_second_estimate(family, panels, second)
            estimates = next(panel.estimates for panel in panels if panel.value == finding.value)
            if estimates.significant[finding.place]:
                findings.append(finding)
                continue
            p_adjusted = min(estimates.p_value[finding.place] * case.divisor[finding.place], 1)
            panels = [panel.demoted(owner == rule, p_adjusted) for panel in panels]
            notes.append(
                f"{self._evidence.language.texts[rule]} passed the risk-score screen but not the second estimate, "
                "with its own propensity. It and the rules folded under it do not count as significant."
            )
        return Explained(panels, findings, notes)

    def own_case(self, rule: int, like: Case) -> Case:
        """Under a risk score: a rule and its complement, in strata made for them, on the terms of the whole search."""
        assert self._own_strata is not None
        language = self._evidence.language
        rules = language.with_complement(rule)
        if (first := int(rules[0])) not in self._own_evidence:
            strata = self._own_strata(self._evidence.outcome, by_rules(language, [first]).assign)
            self._own_evidence[first] = replace(self._evidence, strata=strata, rules=rules)
        return replace(
            like, tabulation=self._own_evidence[first], which=np.arange(len(rules)), divisor=self._divisor[rules]
        )


def with_second_estimate(family: Family, panels: Sequence[Panel], second: Case) -> list[Panel]:
    places = np.searchsorted(panels[0].rules, second.tabulation.rules)
    seconds = judge(family, second, [panel.value for panel in panels], adjusted=True)
    return [panel.with_estimates_of(other, places) for panel, other in zip(panels, seconds, strict=True)]
