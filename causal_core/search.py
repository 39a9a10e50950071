"""One encoded table and one language, with everything counted so far. Turning a knob redoes only what it must."""

from dataclasses import dataclass, replace

import numpy as np

from .adjustment.choose import Adjustment, adjust
from .families import FAMILIES
from .families.base import Case, SampleFunctions
from .families.bounds import Bound, deviation_bound
from .findings.explainer import Explainer
from .limits import MAX_RESULT_ROWS, MAX_RULE_STRATA, refuse_above
from .panels import Panel, judge
from .rules.language import SMALLER_SEARCH, Language, check_size
from .rules.signs import MonteCarlo
from .rules.strata import NO_STRATA
from .rules.tabulation import Tabulation
from .runtime.progress import stage
from .settings import SUPPORTS, Settings
from .table.codebook import Codebook
from .table.coding import Coding
from .table.encode import encode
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
    def of(codebook: Codebook) -> "Prepared":
        table = encode(codebook)
        adjustment = adjust(table, table.target, table.confounders, codebook.settings)
        notes = (*table.notes, *adjustment.notes)
        return Prepared(table.rows, table.lines, table.target, table.actionable, adjustment, notes)


def count_rules(table: Codebook | Prepared, max_length: int, adjusted: bool) -> int:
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
        adjustment, outcomes = table.adjustment, table.target.outcomes
        plain = Tabulation(adjustment.batches, table.rows, self.language, outcomes[0], NO_STRATA, np.arange(size))
        self.tabulation = {(outcome, False): replace(plain, outcome=outcome) for outcome in outcomes}
        self.tabulation |= {
            (outcome, True): replace(plain, outcome=outcome, strata=own) for outcome, own in strata.items()
        }
        self.explainers = {
            outcome: Explainer(self.tabulation[outcome, self.adjusted], self.divisor, adjustment.own_strata)
            for outcome in outcomes
        }
        self._monte_carlo: dict[tuple[str, int], MonteCarlo] = {}
        with stage(f"Counting {size:,} rules"):
            totals = self.tabulation[outcomes[0], False].sums
        self._smaller_arm = np.minimum(totals.n1, totals.n0)

    def run(self, settings: Settings) -> Verdicts:
        family, target = FAMILIES[settings.family.replace("auto", "exact")], self.table.target
        reported = np.flatnonzero(self._smaller_arm >= self._least_rows(settings.min_support))
        divisor = self.divisor[reported]
        cases = {
            key: Case(tabulation, reported, settings.delta, divisor) for key, tabulation in self.tabulation.items()
        }
        bounds, notes = self._bounds(family.functions, cases, settings) if family.functions else ((), [])

        panels, findings = [], []
        for (outcome, adjusted), case in cases.items():
            values = target.in_use if len(target.values) == 2 else [outcome]
            with stage(f"Testing {len(reported):,} rules"):
                judged = judge(family, replace(case, bounds=bounds), values, adjusted)
            if adjusted == self.adjusted:
                judged, found, said = self.explainers[outcome].explain(family, judged)
                findings += found
                notes += said
            panels += judged
        panels.sort(key=lambda panel: (panel.value, panel.adjusted))
        deciding = {panel.value: index for index, panel in enumerate(panels)}
        places = [(finding.place, deciding[finding.value]) for finding in sorted(findings)]
        return Verdicts(panels, places, bounds, list(dict.fromkeys(notes)))

    def _least_rows(self, support: float) -> float:
        return max(1, support * self.table.rows * (1 - 1e-12))

    def _suprema(self, functions: SampleFunctions, case: Case, settings: Settings) -> np.ndarray:
        key, tabulation = (settings.family, case.tabulation.outcome), case.tabulation
        rules, found = case.which if functions.depend_on_support else tabulation.rules, self._monte_carlo.get(key)
        if found is None or found.seed != settings.seed or not found.keeps_apart(rules):
            supports = sorted({*SUPPORTS, settings.min_support}) if functions.depend_on_support else []
            tier_of = np.searchsorted([*map(self._least_rows, supports)], self._smaller_arm, side="right")
            found = self._monte_carlo[key] = MonteCarlo(
                tabulation, functions.best_fit(case), functions.contrast, settings.seed, self.table.lines, tier_of
            )
        return found.suprema(settings.n_trials, rules)

    def _bounds(
        self, functions: SampleFunctions, cases: dict[tuple[int, bool], Case], settings: Settings
    ) -> tuple[tuple[Bound, ...], list[str]]:
        per_stratum = functions.per_stratum and self.adjusted
        suprema = [
            self._suprema(functions, case, settings) for (_, adjusted), case in cases.items() if adjusted == per_stratum
        ]
        values = functions.range(list(cases.values()), settings.min_support)
        delta, rows, trials = settings.delta / len(functions.names), self.table.rows, settings.n_trials
        bounds = tuple(
            deviation_bound(mcera, values, rows=rows, trials=trials, delta=delta, bound=settings.bound)
            for mcera in np.max(suprema, axis=0).mean(axis=1).tolist()
        )
        return bounds, [values.note] if values.note else []
