"""Sentences for a closer look at one rule or one finding."""

import math

import numpy as np
import pandas as pd

from ..result.answer import Answer
from ..result.detail import Detail, e_value, sensitivity
from ..result.effects import ITS_PARTS, Effect, Finding
from ..wording import Quote, plural
from . import phrases
from .scale import Scale


def about_rule(result: Answer, found: Detail, quote: Quote = str) -> list[str]:
    """Against all other rows, and with no other lever held fixed, a rule is only said to go with the target."""
    row, scaled, rule = found.rows.iloc[-1], found.points.iloc[-1], quote(found.rule)
    if row["overlap"] == 0:
        return [f"{rule} is untestable: no stratum holds rows both with and without it."]
    scale, adjustment = Scale.of(result, found.weighted.error), phrases.adjustment(result, quote)
    limits = (scale.sizes if row["significant"] else scale.limits)(scaled["lower"], scaled["upper"])
    interval = f"interval {limits}" if result.family.in_points else _on_own_scale(result, row)
    if row["significant"]:
        change = phrases.change(result, scaled["statistic"], found.target_value, quote, causal=False)
        said = [
            f"{rule} {change} {scale.size(scaled['statistic'])} ({interval}), against all other rows, {adjustment}."
        ]
    else:
        what = f"{phrases.measure(result)} of {quote(phrases.outcome(result, found.target_value))}"
        said = [
            f"{rule} is not significant {adjustment}: against all other rows, the gap in the {what} is "
            f"{scale.gap(scaled['statistic'])} ({interval})."
        ]
    if result.adjusted:
        doubt = "" if found.rows["significant"].all() else ", though chance alone could do that here"
        turn = f" Adjusting reverses the sign{doubt}." if found.reverses else ""
        said.append(f"Unadjusted, the gap is {scale.gap(found.points['statistic'].iloc[0])}.{turn}")
    return said


def _on_own_scale(result: Answer, row: pd.Series) -> str:
    numbers = f"{row['statistic']:.3g}, interval {row['lower']:.3g} to {row['upper']:.3g}, against {row['null']:.3g}"
    return f"{result.family.title} is {numbers} with no link".replace(" -", " −")


def about_p_value(result: Answer, found: Detail) -> str:
    """A family without p-values has a verdict that the exact test need not share."""
    level, row = result.settings.delta / found.tests, found.rows.iloc[-1]
    share = f"δ is shared among all the rules, and this one gets 1/{found.tests:,} of it: {level:.2g}."
    if result.family_name == "robust":
        return f"The p-value is {_chance(found.p_value)}. {share}"
    if result.family_name == "exact":
        return f"The exact p-value is {_chance(found.p_value)}. {share}"
    passes = found.p_value <= level
    said = f"{result.family.title} has no p-value, and judges by its interval alone. The exact family "
    if passes == row["significant"]:
        return f"{said}agrees with it here: its p-value is {_chance(found.p_value)}."
    why = "needs fewer rows" if passes else "allows for the number of rules"
    verdict = "would call" if passes else "would not call"
    return f"{said}{why}, and {verdict} this rule significant: its p-value is {_chance(found.p_value)}."


def _chance(p_value: float) -> str:
    return f"{p_value:.2g}" if p_value else "below 1e-300"


def about_level(result: Answer, effect: Effect) -> str:
    kind, delta = "exact " * effect.exact, result.settings.delta
    said = f"The {kind}p-value is {_chance(effect.p_value)}."
    if effect.tests == 1:
        return f"{said} This is the only comparison, so it has all of δ."
    decimals = max(math.ceil(-math.log10(100 * delta / effect.tests)) + 1, 0)
    return (
        f"{said} δ is shared among the comparisons, and this one gets 1/{effect.tests:,.0f} of it: "
        f"taken alone, its interval is a {100 * (1 - delta / effect.tests):.{min(decimals, 12)}f}% one."
    )


def about_overlap(effect: Effect, quote: Quote = str) -> str:
    return (
        f"{effect.overlap:.0%} of the {plural(effect.rows_with, 'row')} with {quote(effect.rule)} "
        "have comparable rows on the other side."
    )


def sensitivity_of_rule(result: Answer, found: Detail) -> str:
    if result.target.numeric:
        return _for_means(result, found.weighted)
    return _for_rates(found.risk_ratio, found.e_value, found.e_value_of_limit, found.rows["significant"].iloc[-1])


def sensitivity_of_finding(result: Answer, finding: Finding) -> str:
    """Empty where hidden confounders are ruled out, or where the finding is no ratio of two groups."""
    effect = finding.effect
    if result.settings.randomized or effect.compared_with == ITS_PARTS:
        return ""
    if result.target.numeric:
        return _for_means(result, effect)
    own, other = np.clip([effect.outcome_with, effect.outcome_without], 0, 1).round(6).tolist()
    return _for_rates(*sensitivity(own, other, effect.lower, effect.upper), effect.significant)


def _for_rates(ratio: float, whole: float, of_limit: float, significant: bool) -> str:
    if not math.isfinite(whole):
        return "One group never has the target value, so there is no finite risk ratio and no E-value."
    limit = f", and {of_limit:.2f} times to bring the interval to no effect" if significant else ""
    return (
        f"To explain away the risk ratio of {ratio:.2f}, a hidden confounder would have to be {whole:.2f} "
        f"times as common in one group, and to change the chance of the target as many times (the E-value){limit}."
    )


def _for_means(result: Answer, effect: Effect) -> str:
    """VanderWeele and Ding (2017) take exp(0.91 · the effect in standard deviations) as the risk ratio."""
    values = result.target.measured
    assert values
    if not effect.testable:
        return "Too few rows are comparable for an E-value."
    mean = np.average(values.values, weights=values.counts)
    spread = math.sqrt(np.average((values.values - mean) ** 2, weights=values.counts))
    size, least = abs(effect.effect) / spread, abs(min(max(0, effect.lower), effect.upper)) / spread
    whole, of_limit = (e_value(math.exp(min(0.91 * one, 50))) for one in (size, least))
    limit = f", and about {of_limit:.2f} times to bring the interval to no effect" if effect.significant else ""
    return (
        f"The gap is {size:.2f} standard deviations of the target. To explain it away, a hidden confounder would have "
        f"to be about {whole:.2f} times as common in one group, and to make a high value as many times likelier "
        f"(the E-value){limit}."
    )


def agreement(result: Answer, rows: pd.DataFrame, quote: Quote = str) -> str:
    """How the methods of a comparison judge one rule."""
    rows = rows[rows["adjusted"] == result.adjusted]
    count = f"{rows['significant'].sum() or 'None'} of the {plural(len(rows), 'method')}"
    verb = "calls" if rows["significant"].sum() < 2 else "call"
    if len(rows) == 1:
        count, verb = "The only method that applies", "calls" if rows["significant"].any() else "does not call"
    return f"{count} {verb} {quote(rows['rule'].iloc[0])} significant, {phrases.adjustment(result, quote)}."


def about_methods(result: Answer, quote: Quote = str) -> str:
    """Why the robust family stands apart from the others on these data, if it does."""
    settings = result.settings
    if settings.weights is not None or (settings.cluster is not False and settings.cluster is not None):
        return "Only the robust family can use the repeated units or the sampling weights that were named."
    said = []
    if result.target.numeric:
        said.append(
            f"Only the robust family takes {quote(str(settings.target))} in its own units; the others split it."
        )
    if result.units:
        said.append(
            f"The rows come from {phrases.units(result, quote)}. Only the robust family allows for that, "
            "so the others can call a fluke significant."
        )
    return " ".join(said)
