"""A result in plain sentences. `quote` marks up the user's own words for wherever the sentence will be shown."""

from typing import Any

import numpy as np
import pandas as pd

from ..result.answer import Answer
from ..result.detail import Detail
from ..table.values import label
from ..wording import Quote, listing, plural
from .ranking import Ranking, count_significant

Z_FOR_80_PERCENT_POWER = 0.8416


def points(difference: float, sign: str = "+") -> str:
    """A difference of rates in percentage points. A limit that is not 0 never reads as 0."""
    size = abs(difference) * 100
    if 0 < size <= 0.01 and sign:
        return "just above 0" if difference > 0 else "just below 0"
    return f"{difference * 100:{sign}.{2 if size < 0.1 else 1}f}".replace("-", "−") if size else "0"


def outcome(result: Answer, value: Any) -> str:
    sign = " " if result.target.coding.ordered else " = "
    return f"{result.settings.target}{sign}{label(value)}"


def adjustment(result: Answer, quote: Quote) -> str:
    return f"after adjusting for {listing(result.confounders, quote)}" if result.adjusted else "with no adjustment"


def _interval(result: Answer, row: pd.Series, scaled: pd.Series) -> str:
    if result.family.in_points:
        return f"interval {points(scaled['lower'])} to {points(scaled['upper'])}"
    numbers = f"{row['statistic']:.3g}, interval {row['lower']:.3g} to {row['upper']:.3g}, against {row['null']:.3g}"
    return f"{result.family.title} is {numbers} with no link".replace(" -", " −")


def _claim(result: Answer, row: pd.Series, scaled: pd.Series, quote: Quote) -> str:
    """Of a significant rule. The verb gives the direction, so the size and its limits carry no sign."""
    limits = sorted([abs(scaled["lower"]), abs(scaled["upper"])])
    interval = f"interval {points(limits[0])} to {points(limits[1])}".replace("+", "")
    interval = interval if result.family.in_points else _interval(result, row, scaled)
    verb, about = "raises" if scaled["statistic"] > 0 else "lowers", "" if result.family.in_points else "about "
    target, size = quote(outcome(result, row["target_value"])), points(abs(scaled["statistic"]), "")
    if not result.adjusted:
        verb = "goes with a higher" if scaled["statistic"] > 0 else "goes with a lower"
        return f"{quote(row['rule'])} {verb} chance of {target}, by {about}{size} points ({interval})"
    return f"{quote(row['rule'])} {verb} the chance of {target} by {about}{size} points ({interval})"


def findings(result: Answer, quote: Quote = str) -> list[str]:
    """A sentence for each finding, and a second where adjusting reverses it."""
    sentences = []
    for one in result.found:
        effect, crude = one.effect, one.unadjusted
        verb = ("raises" if effect.effect > 0 else "lowers") if one.held.confounders else "goes with a change in"
        sentence = (
            f"{quote(effect.rule)} {verb} the chance of {quote(outcome(result, one.target_value))} by "
            f"{points(abs(effect.effect), '')} points (interval {points(effect.lower)} to {points(effect.upper)}), "
            f"against {quote(effect.compared_with)}, {adjustment(result, quote)}."
        )
        if crude.significant and crude.effect * effect.effect < 0:
            sentence += f" That is a reversal: unadjusted, the gap is {points(crude.effect)} points."
        sentences.append(sentence)
    return sentences


def headline(result: Answer, quote: Quote = str) -> str:
    if not result.size:
        return "No rule has enough rows on both sides to be tested. Lower the minimum support."
    count = len(result.lists[0].rules)
    tested = plural(count, "rule") + " with enough support" * (count < result.language.size)
    if result.findings.empty:
        return f"None of the {tested} is significant {adjustment(result, quote)}."
    if len(result.findings) == 1:
        return findings(result, quote)[0]
    significant = count_significant(result, adjusted=result.adjusted)
    return (
        f"{len(result.findings)} findings stand out {adjustment(result, quote)}. "
        f"They account for the {significant:,} significant ones among {tested}."
    )


def why_nothing(result: Answer, quote: Quote = str) -> list[str]:
    """For a result with no finding: what adjusting changed, what could have been detected, and what to try."""
    ranking = Ranking.of(result)
    crude, panel = (result.lists[ranking.lists[end]] for end in (0, -1))
    if not (testable := panel.overlap > 0).any():
        return [
            "No stratum holds rows both with and without a rule, so nothing can be tested. Try fewer confounders."
        ] * len(testable[:1])
    sentences = []
    if result.adjusted and (linked := np.flatnonzero(crude.estimates.significant & testable)).size:
        place = linked[np.argmax((crude.effect / crude.error)[linked] ** 2 * (1 + 1e-9 * (crude.effect[linked] > 0)))]
        rows = result.rows_at([place * len(result.lists) + ranking.lists[-1]])
        row, scaled = rows.iloc[0], result.on_effect_scale(rows).iloc[0]
        sentences.append(
            f"Unadjusted, {quote(row['rule'])} goes with {points(crude.effect[place])} "
            f"points of {quote(outcome(result, ranking.value))}, "
            "which is significant. Once adjusted, "
            f"the gap is {points(scaled['statistic'])} points ({_interval(result, row, scaled)})."
        )
    half_width = (panel.estimates.upper - panel.estimates.lower) / 2 * panel.to_effect
    detectable = (half_width + Z_FOR_80_PERCENT_POWER * panel.error)[testable]
    best, typical = detectable.min(), np.median(detectable)
    if best >= 1:
        sentences.append("With these rows and this family, no effect of any size could have been detected.")
    else:
        others = (
            f" for the best-placed rule, and {min(100 * typical, 100):.2g} for a typical one"
            if typical > 1.2 * best
            else ""
        )
        sentences.append(
            f"An effect of about {100 * best:.2g} points would have been detected four times in five{others}; "
            "a smaller one may well exist."
        )
    tries = ["the exact family"] * (result.settings.family not in ("auto", "exact")) + ["shorter rules"] * (
        result.language.lengths.max() > 1
    ).item()
    tries += ["fewer actionable columns"] * (len(result.language.columns) > 1) + [
        "a larger error rate δ",
        "more rows",
    ]
    return [*sentences, f"To see smaller effects, try {', '.join(tries[:-1])} or {tries[-1]}."]


def guarantee(result: Answer, quote: Quote = str) -> list[str]:
    settings, size = result.settings, plural(result.language.size, "rule")
    promise = (
        f"With {100 * (1 - settings.delta):.10g}% confidence, "
        f"none of the {size} tried is called significant by a fluke."
    )
    if not result.family.corrected:
        promise = (
            f"The {result.family.title.lower()} guarantees nothing: among {size}, "
            "some can look significant by chance. With many strata its intervals also grow very wide."
        )
    summary = {"bins": "bins", "score": "risk score"}.get(result.strata)
    assumes = "This assumes independent rows" + (f", and is as good as the confounders' {summary}." if summary else ".")
    blocks = (
        "the confounders cover all its common causes with the target, and none is a result of it"
        if result.adjusted
        else "nothing confounds it"
    )
    return [promise, assumes, f"What is found is dependence: a rule causes its change only if {blocks}."]


def about_rule(result: Answer, found: Detail, quote: Quote = str) -> list[str]:
    row, scaled, target = found.rows.iloc[-1], found.points.iloc[-1], quote(outcome(result, found.target_value))
    if row["overlap"] == 0:
        return [f"{quote(found.rule)} is untestable: no stratum holds rows both with and without it."]
    sentences = [f"{_claim(result, row, scaled, quote)}, {adjustment(result, quote)}."]
    if not row["significant"]:
        estimate = f"{points(scaled['statistic'])} points ({_interval(result, row, scaled)})"
        sentences = [
            f"{quote(found.rule)} is not significant {adjustment(result, quote)}: it goes with {estimate} of {target}."
        ]
    if result.adjusted:
        doubt = "" if found.rows["significant"].all() else ", though chance alone could do that here"
        turn = f" Adjusting reverses the sign{doubt}." if found.reverses else ""
        sentences.append(f"Unadjusted, the gap is {points(found.points['statistic'].iloc[0])} points.{turn}")
    return sentences


def agreement(result: Answer, rows: pd.DataFrame, quote: Quote = str) -> str:
    """How the methods of a comparison judge one rule."""
    rows = rows[rows["adjusted"] == result.adjusted]
    count = f"{rows['significant'].sum() or 'None'} of the {len(rows)} methods"
    verb = "calls" if rows["significant"].sum() < 2 else "call"
    return f"{count} {verb} {quote(rows['rule'].iloc[0])} significant, {adjustment(result, quote)}."


def hidden_confounder(found: Detail) -> str:
    if not np.isfinite(found.e_value):
        return "One arm never has the target value, so there is no finite risk ratio and no E-value."
    limit = (
        f", and {found.e_value_of_limit:.2f} times to bring the interval to no effect"
        if found.rows["significant"].iloc[-1]
        else ""
    )
    return (
        f"To explain away the risk ratio of {found.risk_ratio:.2f}, "
        f"a hidden confounder would have to be {found.e_value:.2f} "
        f"times as common with the rule, and to change the chance of the target as many times (the E-value){limit}."
    )


def story(result: Answer, quote: Quote = str) -> list[str]:
    """What follows the headline."""
    return why_nothing(result, quote) if result.findings.empty else findings(result, quote) * (len(result.findings) > 1)


def summary(result: Answer) -> str:
    lines = [headline(result), *(f"  - {sentence}" for sentence in story(result)), "", " ".join(guarantee(result))]
    return "\n".join([*lines, *(["", "Notes:"] if result.notes else []), *(f"  - {note}" for note in result.notes)])
