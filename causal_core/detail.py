"""Everything about one rule: its tables, its exact test, its interval's parts and its E-value."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from .errors import InputError
from .families import Family
from .families.base import Case
from .families.bounds import Bound
from .families.exact.tail import null_distribution, p_values
from .findings.explainer import with_second_estimate
from .panels import Panel, judge, rescaled, to_frame
from .result import Result
from .rules.language import Language
from .rules.tables import Tables, sums
from .table.coding import matching


@dataclass(frozen=True)
class Detail:
    rule: str
    target_value: Any
    rows: pd.DataFrame  # like `Result.rules`: unadjusted, then adjusted
    points: pd.DataFrame  # the same on the scale of the effect
    counts: pd.DataFrame  # the 2×2 table of all rows
    strata: pd.DataFrame
    null_distribution: pd.DataFrame  # of the risk difference, given every stratum's margins
    observed: float
    p_value: float  # exact, in every family
    tests: int  # that δ is shared among
    width: dict[str, float]  # the parts of the interval's half-width, on the scale of the effect
    risk_ratio: float
    e_value: float
    e_value_of_limit: float
    estimated_again: bool
    demoted: bool  # significant in the table of rules, but not once estimated again

    @property
    def reverses(self) -> bool:
        return bool(self.points["statistic"].iloc[0] * self.points["statistic"].iloc[-1] < 0)


def detail(result: Result, rule: str | Sequence[str], target_value: Any) -> Detail:
    search, values = result.search, result.search.table.target.values
    number, value = _find(search.language, rule), _value_code(result, target_value)
    shown = [panel for panel in result.verdicts.panels if panel.value == value]
    listed = np.flatnonzero(shown[0].rules == number)
    if not len(listed) and result.family.functions and result.family.functions.depend_on_support:
        raise InputError(
            f"{result.family.title} covers only rules with the minimum support. Lower it, or choose another family."
        )

    rules = search.language.with_complement(number)
    place = int(np.searchsorted(rules, number))
    panels = []
    for panel in shown:
        tabulation = replace(panel.case.tabulation, rules=rules)
        case = replace(panel.case, tabulation=tabulation, which=np.arange(len(rules)), divisor=search.divisor[rules])
        panels += judge(result.family, case, [value], panel.adjusted)
    last, estimated_again = panels[-1], search.table.adjustment.own_strata is not None
    case = last.case
    if estimated_again:
        case = search.explainers[case.tabulation.outcome].own_case(number, case)
        (last,) = with_second_estimate(result.family, [last], case)
        if len(listed) and not shown[-1].estimates.significant[listed[0]]:
            last = last.demoted(
                np.ones(len(rules), bool), min(shown[-1].estimates.p_value[listed[0]] * case.divisor[0], 1)
            )
    owner = shown[-1].explained_by[listed[0]] if len(listed) else last.explained_by[0]
    panels[-1] = last = replace(last, explained_by=np.full(len(rules), owner))

    rows = to_frame(panels, search.language, values, mark_screened=False).iloc[place * len(panels) :][: len(panels)]
    scale = np.array([result.family.to_effect(panel.weight[place], result.rows) for panel in panels], float)
    points = rescaled(rows, scale)
    tables = case.tabulation.tables(np.array([place]))
    tables = tables if value == case.tabulation.outcome else tables.for_other_value()
    rates, verdict = sums(tables), points.iloc[-1]
    rate1, rate0 = float(rates.rate1[0]), float(rates.rate0[0])
    nearest_limit = float(np.clip(0, verdict["lower"], verdict["upper"]))
    return Detail(
        rule=rows["rule"].iloc[0],
        target_value=values[value],
        rows=rows.reset_index(drop=True),
        points=points.reset_index(drop=True),
        counts=_counts(tables),
        strata=_strata(tables, case.tabulation.strata.describe),
        null_distribution=_null_distribution(tables),
        observed=rate1 - rate0,
        p_value=float(p_values(tables)[0]),
        tests=int(case.divisor[place]),
        width={name: part * scale[-1] for name, part in _width(result.family, case, last, place).items()},
        risk_ratio=_ratio(rate1, rate0),
        e_value=e_value(_ratio(rate1, rate0)),
        # Raising the smaller rate to meet the limit gives the more cautious ratio.
        e_value_of_limit=e_value(_ratio(max(rate1, rate0), max(rate1, rate0) - abs(nearest_limit))),
        estimated_again=estimated_again,
        demoted=bool(shown[-1].estimates.significant[listed].any() and not verdict["significant"]),
    )


def e_value(risk_ratio: float) -> float:
    """The least risk ratio that a hidden confounder needs with both rule and target (VanderWeele and Ding, 2017)."""
    ratio = risk_ratio if risk_ratio >= 1 else _ratio(1, risk_ratio)
    return ratio + math.sqrt(ratio * (ratio - 1))


def _ratio(top: float, bottom: float) -> float:
    return top / bottom if not bottom <= 0 else math.inf if top else 1.0


def _find(language: Language, rule: str | Sequence[str]) -> int:
    if not isinstance(rule, Iterable):
        raise InputError(f"rule must be a rule's text or a list of conditions; it is {rule!r}.")
    if not isinstance(rule, str):
        order = {condition: position for position, condition in enumerate(language.conditions)}
        rule = " & ".join(sorted(set(map(str, rule)), key=lambda condition: order.get(condition, -1)))
    if (number := pc.index(language.texts, rule).as_py()) < 0:
        raise InputError(
            f"The search did not try {rule!r}. "
            f"A rule has at most {language.lengths.max()} conditions (the rule length), "
            "at the search's own cut points, and none that repeats or contradicts another."
        )
    return number


def _value_code(result: Result, wanted: Any) -> int:
    target = result.search.table.target
    searched = target.searched
    if not (found := searched[-1:] if wanted is None else matching(wanted, searched)):
        raise InputError(f"The search did not include the target value {wanted!r}.")
    return target.values.index(found[0])


def _counts(t: Tables) -> pd.DataFrame:
    cells = np.array([[t.a.sum(), (t.n1 - t.a).sum()], [t.c.sum(), (t.n0 - t.c).sum()]], np.int64)
    return pd.DataFrame(cells, index=["rule holds", "rule fails"], columns=["target value", "other values"])


def _strata(t: Tables, describe: Callable[[int], str]) -> pd.DataFrame:
    counts = pd.DataFrame({"a": t.a[:, 0], "n1": t.n1[:, 0], "c": t.c[:, 0], "n0": t.n0[:, 0]})[t.n[:, 0] > 0]
    a, n1, c, n0 = (counts[name] for name in counts)
    weight = n1 * n0 / (n1 + n0)
    return pd.DataFrame(
        {
            "stratum": counts.index.map(describe),
            "rows_with_rule": n1.astype(int),
            "rate_with_rule": a / n1,
            "rows_without": n0.astype(int),
            "rate_without": c / n0,
            "effect": a / n1 - c / n0,
            "weight": weight / (weight.sum() or 1),
        }
    )


def _null_distribution(tables: Tables) -> pd.DataFrame:
    (values, chances), totals = null_distribution(tables), sums(tables)
    difference = (values - (totals.a - totals.score)) / np.maximum(totals.weight, 1e-300)
    likely = chances > 1e-5 * chances.max()
    return pd.DataFrame({"difference": difference[likely], "chance": chances[likely]})


def _width(family: Family, case: Case, panel: Panel, place: int) -> dict[str, float]:
    def half_width(case: Case) -> float:
        estimates = judge(family, case, [panel.value], panel.adjusted)[0].estimates
        return float(estimates.upper[place] - estimates.lower[place]) / 2

    whole = float(panel.estimates.upper[place] - panel.estimates.lower[place]) / 2
    if not case.bounds:
        alone = min(half_width(replace(case, divisor=np.ones_like(case.divisor))), whole)
        return {"Sampling error of one test": alone} | (
            {"Allowance for the other rules": whole - alone} if family.corrected else {}
        )
    if half_width(replace(case, bounds=(Bound(0, {}),) * len(case.bounds))) >= 0.999 * half_width(case):
        return {"Hoeffding's floor for thin arms": whole}
    total = sum(bound.epsilon for bound in case.bounds)
    return {name: whole * sum(bound.terms[name] for bound in case.bounds) / total for name in case.bounds[0].terms}
