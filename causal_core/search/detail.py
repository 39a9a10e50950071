"""Everything about one rule: its tables, its exact test, its interval's parts and its E-value."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..effects.levels import Contrast
from ..effects.study import Question
from ..effects.terms import Condition
from ..errors import InputError
from ..families import Family
from ..families.base import Case
from ..families.bounds import Bound
from ..families.exact.tail import null_distribution, p_values
from ..result.answer import Answer
from ..result.detail import Detail, sensitivity
from ..result.effects import ALL_OTHER_ROWS
from ..result.rule_list import RuleList, rescaled, to_frame
from ..rules.language import Language
from ..rules.strata import NO_STRATA
from ..rules.tables import Tables, sums
from ..rules.tabulation import Tabulation
from ..rules.weighted import sum_by_stratum
from ..table.batch import Batch, Response, own_value
from ..table.coding import matching
from .screen import judge
from .search import Work


def detail(answer: Answer, work: Work, rule: str | Sequence[str], target_value: Any) -> Detail:
    screen, family, delta = work.screen, answer.family, answer.settings.delta
    number, value = _find(answer.language, rule), _value_code(answer, target_value)
    shown, outcome = [one for one in answer.lists if one.value == value], answer.target.outcome_of(value)
    listed = np.flatnonzero(shown[0].rules == number)
    if not len(listed) and family.functions and family.functions.depend_on_support:
        raise InputError(
            f"{family.title} covers only rules with the minimum support. Lower it, or choose another family."
        )

    lists = []
    for one in shown:
        tabulation = replace(screen.tabulations[outcome, one.adjusted], rules=np.array([number]))
        case = Case(tabulation, np.arange(1), delta, screen.tests[[number]], answer.bounds)
        lists += judge(family, case, [value], one.adjusted)
    if len(listed):
        lists[-1] = replace(lists[-1], explained_by=shown[-1].explained_by[listed])
    findings = [one.effect.rule for one in answer.found]
    rows = to_frame(lists, answer.language, answer.target.values, findings, screened=False)
    scale = np.concatenate([one.to_effect for one in lists])
    points = rescaled(rows, scale)
    tables = case.tabulation.tables(np.arange(1))
    tables = tables if value == outcome else tables.for_other_value()
    strata = _strata(
        case.tabulation, case.tabulation.values if answer.target.numeric else answer.target.response(value)
    )
    compared = strata[strata["weight"] > 0]
    rate1, rate0 = (
        float(compared["weight"] @ compared[name]) if len(compared) else np.nan
        for name in ("rate_with_rule", "rate_without")
    )
    is_robust = answer.family_name == "robust"

    study, group = work.studies[outcome], Condition.of_rule(answer.language, number)
    present = study.vocabulary.present(lever for lever, _ in group.codes)
    question = Question(Contrast(rows["rule"].iloc[0], ALL_OTHER_ROWS, group, present), answer.confounders)
    (weighted,) = study.effects([question], case.divisor.tolist(), delta)
    weighted = weighted if value == study.value else weighted.of_other_value()
    if answer.target.numeric:
        ratios = np.nan, np.nan, np.nan
    elif answer.strata == "score":
        ratios = sensitivity(weighted.outcome_with, weighted.outcome_without, weighted.lower, weighted.upper)
    else:
        ratios = sensitivity(rate1, rate0, *points[["lower", "upper"]].iloc[-1])
    return Detail(
        rule=weighted.rule,
        target_value=answer.target.values[value],
        rows=rows,
        points=points,
        counts=_means(replace(case.tabulation, strata=NO_STRATA)) if answer.target.numeric else _counts(tables),
        strata=strata,
        null_distribution=_bell_curve(lists[-1].error[0]) if is_robust else _null_distribution(tables),
        observed=rate1 - rate0,
        p_value=float((lists[-1].estimates.p_value if is_robust else p_values(tables))[0]),
        tests=int(case.divisor[0]),
        width={name: part * scale[-1] for name, part in _width(family, case, lists[-1]).items()},
        risk_ratio=ratios[0],
        e_value=ratios[1],
        e_value_of_limit=ratios[2],
        weighted=weighted,
        portrait=study.portraits([question])[0],
    )


def _find(language: Language, rule: str | Sequence[str]) -> int:
    if not isinstance(rule, Iterable):
        raise InputError(f"rule must be a rule's text or a list of conditions; it is {rule!r}.")
    if not isinstance(rule, str):
        order = {condition: position for position, condition in enumerate(language.conditions)}
        rule = " & ".join(sorted(set(map(str, rule)), key=lambda condition: order.get(condition, -1)))
    if (number := language.find(rule)) < 0:
        raise InputError(
            f"The search did not try {rule!r}. "
            f"A rule has at most {language.lengths.max()} conditions (the rule length), "
            "at the search's own cut points, and none that repeats or contradicts another."
        )
    return number


def _value_code(answer: Answer, wanted: Any) -> int:
    target = answer.target
    if wanted is None:
        return target.value_for_effects(target.outcomes[-1])
    if not (found := matching(wanted, target.searched)):
        raise InputError(f"The search did not include the target value {wanted!r}.")
    return target.values.index(found[0])


def _counts(t: Tables) -> pd.DataFrame:
    cells = np.array([[t.a.sum(), (t.n1 - t.a).sum()], [t.c.sum(), (t.n0 - t.c).sum()]], np.int64)
    return pd.DataFrame(cells, index=["rule holds", "rule fails"], columns=["target value", "other values"])


def _means(tabulation: Tabulation) -> pd.DataFrame:
    arms = _strata(tabulation, own_value).iloc[0]
    columns = {"rows": arms[["rows_with_rule", "rows_without"]], "mean": arms[["rate_with_rule", "rate_without"]]}
    return pd.DataFrame({name: list(own) for name, own in columns.items()}, index=["rule holds", "rule fails"])


def _strata(tabulation: Tabulation, response: Response) -> pd.DataFrame:
    """A rate is a weighted mean of the response."""
    totals = partial(_totals, response)
    found = sum_by_stratum(tabulation.batches, tabulation.language, tabulation.rules, totals, tabulation.strata)
    inside, outside = (
        pd.DataFrame(own[..., 0].T, columns=["rows", "mass", "total"])[found.present[0, :, 0] > 0]
        for own in (found.inside, found.present - found.inside)
    )
    rate1, rate0 = ((arm["total"] / arm["mass"]).where(arm["rows"] > 0) for arm in (inside, outside))
    weight = (inside["mass"] * outside["mass"] / (inside["mass"] + outside["mass"])).where(outside["rows"] > 0, 0)
    return pd.DataFrame(
        {
            "stratum": inside.index.map(tabulation.strata.describe),
            "rows_with_rule": inside["rows"].astype(int),
            "rate_with_rule": rate1,
            "rows_without": outside["rows"].astype(int),
            "rate_without": rate0,
            "effect": rate1 - rate0,
            "weight": weight / (weight.sum() or 1),
        }
    )


def _totals(response: Response, batch: Batch) -> np.ndarray:
    return np.array([batch.rows, batch.mass, batch.mass * response(batch)])


def _bell_curve(error: float) -> pd.DataFrame:
    steps = np.linspace(-4.5, 4.5, 91) if error > 0 else np.zeros(1)
    heights = np.exp(-(steps**2) / 2)
    return pd.DataFrame({"difference": steps * np.nan_to_num(error), "chance": heights / heights.sum()})


def _null_distribution(tables: Tables) -> pd.DataFrame:
    (values, chances), totals = null_distribution(tables), sums(tables)
    difference = (values - (totals.a - totals.score)) / np.maximum(totals.weight, 1e-300)
    likely = chances > 1e-5 * chances.max()
    return pd.DataFrame({"difference": difference[likely], "chance": chances[likely]})


def _width(family: Family, case: Case, judged: RuleList) -> dict[str, float]:
    def half_width(case: Case) -> float:
        estimates = judge(family, case, [judged.value], judged.adjusted)[0].estimates
        return float(estimates.upper[0] - estimates.lower[0]) / 2

    whole = half_width(case)
    if not case.bounds:
        alone = min(half_width(replace(case, divisor=np.ones_like(case.divisor))), whole)
        return {"Sampling error of one test": alone} | (
            {"Allowance for the other rules": whole - alone} if family.corrected else {}
        )
    if half_width(replace(case, bounds=(Bound(0, {}),) * len(case.bounds))) >= 0.999 * whole:
        return {"Hoeffding's floor for thin arms": whole}
    total = sum(bound.epsilon for bound in case.bounds)
    return {name: whole * sum(bound.terms[name] for bound in case.bounds) / total for name in case.bounds[0].terms}
