"""One encoded table and one language, with everything counted so far. Turning a knob redoes only what it must."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .counting.evidence import NO_STRATA, Evidence
from .counting.signs import MonteCarlo
from .errors import Caution
from .families import FAMILIES
from .families.base import Case, SampleFunctions
from .families.bounds import Bound, deviation_bound
from .findings import MAX_FINDINGS, Strengths, fold
from .language import SMALLER_SEARCH, Language, check_size
from .limits import MAX_RESULT_ROWS, MAX_RULE_STRATA, refuse_above
from .panels import NOT_FOLDED, Panel, judge
from .progress import stage
from .settings import Settings
from .strata.choose import Adjustment, adjust
from .strata.crossing import by_rule
from .table.coding import Coding
from .table.copies import near_copies
from .table.encode import Survey
from .table.roles import Target


@dataclass(frozen=True)
class Prepared:
    """What no knob changes. It holds codes only, so the user's table can be freed or edited."""

    rows: int
    lines: tuple[int, ...]  # in each batch
    target: Target
    actionable: tuple[Coding, ...]
    adjustment: Adjustment
    notes: tuple[str, ...]

    @staticmethod
    def of(survey: Survey) -> "Prepared":
        adjustment = adjust(survey)
        copies = near_copies(adjustment.batches, survey.target.coding, survey.actionable)
        warning = "{} all but copies the target. If it is recorded after the outcome, leave it out."
        notes = (*survey.notes, *(Caution(warning.format(name)) for name in copies), *adjustment.notes)
        return Prepared(survey.rows, tuple(survey.lines), survey.target, survey.actionable, adjustment, notes)


def count_rules(table: Survey | Prepared, max_length: int, adjusted: bool) -> int:
    """The size of the language, refused if it is past the limits."""
    size = check_size(table.actionable, max_length)
    rows = size * len(table.target.in_use) * (1 + adjusted)
    refuse_above(MAX_RESULT_ROWS, rows, "rows of results", f"Choose one target value. {SMALLER_SEARCH}")
    return size


@dataclass(frozen=True)
class Verdicts:
    panels: list[Panel]
    findings: list[tuple[int, int]]  # (position in its panel, panel), strongest first
    bounds: tuple[Bound, ...]
    notes: list[str]


class Search:
    def __init__(self, table: Prepared, max_length: int) -> None:
        self.table, strata = table, table.adjustment.strata
        self.adjusted = bool(strata)
        size = count_rules(table, max_length, self.adjusted)
        refuse_above(
            MAX_RULE_STRATA, size * sum(one.size for one in strata.values()), "tables (rules × strata)", SMALLER_SEARCH
        )
        self.language = Language(table.actionable, max_length)
        values = 1 if len(table.target.values) == 2 else len(table.target.in_use)
        self.divisor = self.language.tests_per_rule() * values * (1 + self.adjusted)
        everything = np.arange(size)
        self.evidence = {
            (outcome, adjusted): Evidence(
                table.adjustment.batches,
                table.rows,
                self.language,
                outcome,
                strata[outcome] if adjusted else NO_STRATA,
                everything,
            )
            for outcome in table.target.outcomes
            for adjusted in ([False, True] if self.adjusted else [False])
        }
        self._monte_carlo: dict[tuple[str, int], tuple[Any, MonteCarlo]] = {}
        self._strengths: dict[int, Strengths] = {}
        self._own_evidence: dict[tuple[int, int], Evidence] = {}

    def values_of(self, outcome: int) -> Sequence[int]:
        target = self.table.target
        return target.in_use if len(target.values) == 2 else [outcome]

    def run(self, settings: Settings) -> Verdicts:
        family = FAMILIES[settings.family]
        with stage(f"Counting {self.language.size:,} rules"):
            totals = next(iter(self.evidence.values())).sums
            least = max(1, settings.min_support * self.table.rows * (1 - 1e-12))
            reported = np.flatnonzero(np.minimum(totals.n1, totals.n0) >= least)
            cases = {
                key: Case(one, reported, settings.delta, self.divisor[reported]) for key, one in self.evidence.items()
            }
        bounds, notes = self._bounds(family.functions, cases, settings) if family.functions else ((), [])
        panels = []
        with stage(f"Testing {len(reported):,} rules"):
            for (outcome, adjusted), case in cases.items():
                panels += judge(family, replace(case, bounds=bounds), self.values_of(outcome), adjusted)
        panels.sort(key=lambda panel: (panel.value, panel.adjusted))

        ranked: list[tuple[float, int, int]] = []
        for outcome in self.table.target.outcomes:
            deciding = [
                index
                for index, panel in enumerate(panels)
                if panel.case.evidence.outcome == outcome and panel.adjusted == self.adjusted
            ]
            folded, found, said = self._fold([panels[index] for index in deciding], settings)
            for index, panel in zip(deciding, folded, strict=True):
                panels[index] = panel
            ranked += [(-margin, place, deciding[index]) for margin, place, index in found]
            notes += said
        return Verdicts(
            panels, [(place, index) for _, place, index in sorted(ranked)], bounds, list(dict.fromkeys(notes))
        )

    def monte_carlo(self, settings: Settings, case: Case) -> MonteCarlo:
        functions, key = FAMILIES[settings.family].functions, (settings.family, case.evidence.outcome)
        assert functions is not None
        depends_on = (settings.seed, len(case.which) if functions.depend_on_support else None)
        found = self._monte_carlo.get(key)
        if found is None or found[0] != depends_on:
            trials = MonteCarlo(
                case.evidence, functions.best_fit(case), functions.contrast, settings.seed, self.table.lines
            )
            found = self._monte_carlo[key] = depends_on, trials
        return found[1]

    def _bounds(
        self, functions: SampleFunctions, cases: dict[tuple[int, bool], Case], settings: Settings
    ) -> tuple[tuple[Bound, ...], list[str]]:
        per_stratum = functions.per_stratum and self.adjusted
        suprema = [
            self.monte_carlo(settings, case).suprema(settings.n_trials)
            for (_, adjusted), case in cases.items()
            if adjusted == per_stratum
        ]
        values = functions.range(list(cases.values()), settings.min_support)
        delta, rows = settings.delta / len(functions.names), self.table.rows
        bounds = tuple(
            deviation_bound(
                float(mcera), values, rows=rows, trials=settings.n_trials, delta=delta, bound=settings.bound
            )
            for mcera in np.max(suprema, axis=0).mean(axis=1)
        )
        return bounds, [values.note] if values.note else []

    def _fold(
        self, panels: list[Panel], settings: Settings
    ) -> tuple[list[Panel], list[tuple[float, int, int]], list[str]]:
        """The panels of one outcome with `explained_by` filled in; (margin, place, panel) of each finding; notes."""
        significant = np.array([panel.estimates.significant for panel in panels])
        if not len(places := np.flatnonzero(significant.any(axis=0))):
            return panels, [], []
        case, family = panels[0].case, FAMILIES[settings.family]
        raises = np.array([(panel.estimates.lower > panel.estimates.null)[places] for panel in panels])
        shown_in = np.argmax(significant[:, places].astype(int) + raises, axis=0)  # the value that it raises, if it can
        strengths = self._strengths.get(case.evidence.outcome)
        if strengths is None or strengths.is_large:
            strengths = self._strengths[case.evidence.outcome] = Strengths(case.evidence)
        rules = case.which[places]
        level = case.level[places] if family.corrected else np.full(len(places), settings.delta)
        with stage("Folding rules into findings"):
            folded = fold(strengths, rules, level, raises.any(axis=0))

        owner = np.full(len(case.which), NOT_FOLDED)
        owner[places] = rules[folded.owner]
        explained_by = np.where(significant, owner, NOT_FOLDED)
        explained_by[shown_in[folded.findings], places[folded.findings]] = NOT_FOLDED
        panels = [replace(panel, explained_by=row) for panel, row in zip(panels, explained_by, strict=True)]
        notes = (
            []
            if folded.complete
            else [f"The findings stop at the {MAX_FINDINGS} strongest; other rules are folded under them."]
        )
        findings = []
        for position in folded.findings:
            place, index = int(places[position]), int(shown_in[position])
            if self.table.adjustment.own_strata:
                panels = self._estimate_again(panels, int(rules[position]), settings)
            if panels[index].estimates.significant[place]:
                findings.append((round(float(folded.margin[position]), 6), place, index))
                continue
            p_adjusted = panels[index].estimates.p_value[place] * case.divisor[place]
            panels = [panel.demoted(owner == rules[position], min(p_adjusted, 1)) for panel in panels]
            notes.append(
                f"{self.language.texts[rules[position]]} passed the risk-score screen but not the second estimate, with "
                "its own propensity. It and the rules folded under it do not count as significant."
            )
        return panels, findings, notes

    def own_evidence(self, outcome: int, rule: int) -> Evidence:
        """The evidence on a rule and its complement in the strata made for them, under a risk score."""
        rules, own_strata = self.language.with_complement(rule), self.table.adjustment.own_strata
        if (key := (outcome, int(rules[0]))) not in self._own_evidence:
            assert own_strata is not None
            with stage("Estimating findings again with their own propensity"):
                strata = own_strata(outcome, by_rule(self.language.stretches(rules[0])).assign)
            self._own_evidence[key] = replace(self.evidence[outcome, True], strata=strata, rules=rules)
        return self._own_evidence[key]

    def case_for(self, evidence: Evidence, like: Case) -> Case:
        """All of the evidence's rules, on the terms of the whole search."""
        return Case(evidence, np.arange(len(evidence.rules)), like.delta, self.divisor[evidence.rules], like.bounds)

    def _estimate_again(self, panels: list[Panel], rule: int, settings: Settings) -> list[Panel]:
        case = panels[0].case
        again = self.case_for(self.own_evidence(case.evidence.outcome, rule), case)
        seconds = judge(FAMILIES[settings.family], again, [panel.value for panel in panels], adjusted=True)
        places = np.searchsorted(case.which, again.evidence.rules)
        return [panel.with_estimates_of(second, places) for panel, second in zip(panels, seconds, strict=True)]
