"""The test of every rule against all other rows, with everything counted so far."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..adjustment.choose import Adjustment
from ..families.base import Case, Estimates, Family, SampleFunctions
from ..families.bounds import Bound, deviation_bound
from ..limits import MAX_EFFECTS, MAX_RESULT_ROWS, MAX_RULE_STRATA, refuse_above
from ..result.rule_list import UNEXPLAINED, RuleList
from ..rules.language import SMALLER_SEARCH, Language, check_size
from ..rules.signs import MonteCarlo
from ..rules.strata import NO_STRATA
from ..rules.tabulation import Tabulation
from ..runtime.progress import stage
from ..settings import SUPPORTS, Settings
from ..table.codebook import Codebook
from ..table.encode import EncodedTable
from ..table.roles import Target

Key = tuple[int, bool]  # the code of the tested target value, and whether the rules are adjusted


def count_rules(table: Codebook | EncodedTable, max_length: int, adjusted: bool) -> int:
    """The size of the language, refused if it is past the limits."""
    size = check_size(table.actionable, max_length)
    rows = size * len(table.target.in_use) * (1 + adjusted)
    refuse_above(MAX_RESULT_ROWS, rows, "rows of results", f"Choose one target value. {SMALLER_SEARCH}")
    effects = sum(lever.size - 1 for lever in table.actionable) * len(table.target.outcomes)
    refuse_above(MAX_EFFECTS, effects, "effects", "Choose one target value, or fewer actionable columns.")
    return size


@dataclass(frozen=True)
class Screened:
    lists: list[RuleList]  # by target value, the unadjusted one first
    bounds: tuple[Bound, ...]
    notes: list[str]


class Screen:
    def __init__(self, table: EncodedTable, target: Target, adjustment: Adjustment, max_length: int) -> None:
        self.table, self.target, self.max_length, self.adjusted = table, target, max_length, bool(adjustment.strata)
        size, strata = count_rules(table, max_length, self.adjusted), adjustment.strata
        tables = size * sum(one.size for one in strata.values())
        refuse_above(MAX_RULE_STRATA, tables, "tables (rules × strata)", SMALLER_SEARCH)
        self.language = Language(table.actionable, max_length)
        self.tests = self.language.tests_per_rule() * len(target.outcomes)  # each list has a δ of its own
        plain = Tabulation(
            adjustment.batches,
            table.rows,
            self.language,
            target.outcomes[0],
            NO_STRATA,
            np.arange(size),
            measured=target.measured if target.numeric else None,
            kinds_of_unit=len(table.unit_counts),
        )
        self.tabulations = {(outcome, False): replace(plain, outcome=outcome) for outcome in target.outcomes}
        self.tabulations |= {
            (outcome, True): replace(plain, outcome=outcome, strata=own, values=adjustment.values)
            for outcome, own in strata.items()
        }
        self._monte_carlo: dict[tuple[str, Key], MonteCarlo] = {}
        self._same_rows = not adjustment.required
        with stage(f"Counting {size:,} rules"):
            totals = self.tabulations[target.outcomes[0], False].sums
        self.sizes, self._smaller_arm = totals.weight, np.minimum(totals.n1, totals.n0)

    def reported(self, min_support: float) -> np.ndarray:
        return np.flatnonzero(self._smaller_arm >= self._least_rows(min_support))

    def run(self, family: Family, settings: Settings) -> Screened:
        reported = self.reported(settings.min_support)
        cases = {
            key: Case(one, reported, settings.delta, self.tests[reported]) for key, one in self.tabulations.items()
        }
        bounds, notes = self._bounds(family.functions, cases, settings) if family.functions else ((), [])
        lists = []
        for (outcome, adjusted), case in cases.items():
            with stage(f"Testing {len(reported):,} rules"):
                lists += judge(family, replace(case, bounds=bounds), self.target.values_of(outcome), adjusted)
        lists.sort(key=lambda one: (one.value, one.adjusted))
        return Screened(lists, bounds, [*_coverage_notes(lists[-1]), *notes])

    def _least_rows(self, support: float) -> float:
        return max(1, support * self.table.rows * (1 - 1e-12))

    def _suprema(self, functions: SampleFunctions, own: Key, case: Case, settings: Settings) -> np.ndarray:
        key, tabulation = (settings.family, own), case.tabulation
        rules, found = case.which if functions.depend_on_support else tabulation.rules, self._monte_carlo.get(key)
        if found is None or found.seed != settings.seed or not found.keeps_apart(rules):
            supports = sorted({*SUPPORTS, settings.min_support}) if functions.depend_on_support else []
            tier_of = np.searchsorted([*map(self._least_rows, supports)], self._smaller_arm, side="right")
            found = self._monte_carlo[key] = MonteCarlo(
                tabulation, functions.best_fit(case), functions.contrast, settings.seed, self.table.lines, tier_of
            )
        return found.suprema(settings.n_trials, rules)

    def _bounds(
        self, functions: SampleFunctions, cases: dict[Key, Case], settings: Settings
    ) -> tuple[tuple[Bound, ...], list[str]]:
        per_stratum = functions.per_stratum and self.adjusted
        # On the same rows, one list's sample functions include the other's.
        needed = [key for key in cases if key[1] == per_stratum or not self._same_rows]
        suprema = [self._suprema(functions, key, cases[key], settings) for key in needed]
        values = functions.range(list(cases.values()), settings.min_support)
        delta, rows, trials = settings.delta / len(functions.names), self.table.rows, settings.n_trials
        bounds = tuple(
            deviation_bound(mcera, values, rows=rows, trials=trials, delta=delta, bound=settings.bound)
            for mcera in np.max(suprema, axis=0).mean(axis=1).tolist()
        )
        return bounds, [values.note] if values.note else []


def judge(family: Family, case: Case, values: Sequence[int], adjusted: bool) -> list[RuleList]:
    """A list for each of the values: the tabulation's own, or the other value of a two-valued target."""
    sums, own, rows = case.sums, family.judge(case), case.tabulation.rows
    untestable, present = sums.weight == 0, sums.n1 + sums.n0
    widest = np.ptp(case.tabulation.measured.values) if case.tabulation.measured else 1
    lists = []
    for value in values:
        estimates = own
        if value != case.tabulation.outcome:
            estimates = family.judge_other_value(case) if family.judge_other_value else own.mirrored()
        lists.append(
            RuleList(
                value=value,
                adjusted=adjusted,
                rules=case.tabulation.rules[case.which],
                tests=case.divisor,
                rows=present.astype(np.int64),
                support=sums.n1 / rows,
                overlap=sums.overlap,
                estimates=_knowing_nothing(estimates, untestable, widest) if untestable.any() else estimates,
                to_effect=np.broadcast_to(family.to_effect(sums.weight, rows), present.shape),
                error=family.error(case),
                explained_by=np.full(len(present), UNEXPLAINED, np.int32),
            )
        )
    return lists


def _knowing_nothing(estimates: Estimates, where: np.ndarray, widest: float) -> Estimates:
    """With no overlap there is no estimate, and the interval holds every possible value."""
    blanks = {"statistic": np.nan, "lower": -widest, "upper": widest, "significant": False}
    return estimates._replace(
        **{name: np.where(where, blank, getattr(estimates, name)) for name, blank in blanks.items()}
    )


def _coverage_notes(deciding: RuleList) -> list[str]:
    if not len(deciding.overlap):
        return ["No rule has enough rows on both sides. Lower the minimum support."]
    if not deciding.adjusted:
        return []
    untestable = np.count_nonzero(deciding.overlap == 0)
    note = f"Overlap: on average {deciding.overlap.mean():.0%} of a rule's rows have a comparison in their stratum."
    return [note + (f" {untestable:,} of the rules have none and are untestable." if untestable else "")]
