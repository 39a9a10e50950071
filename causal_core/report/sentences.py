"""A whole answer in plain sentences: the headline, the levers that are no findings, and what to do about nothing."""

import math
import sys
import textwrap

import numpy as np
from scipy.special import ndtri

from ..errors import Caution
from ..result.answer import Answer
from ..result.effects import Effect, Lever, Standing
from ..wording import Quote, listing, plural
from . import phrases
from .cards import cards, claim, curve, footing, is_blank, paragraphs, untestable_levels
from .guarantee import guarantee
from .ranking import Ranking, count_significant, count_unexplained, unexplained_by_lever
from .scale import Scale, widest_effect

Z_FOR_80_PERCENT_POWER = 0.8416
LEVERS_WITH_NUMBERS = 6
_STANDINGS: tuple[Standing, ...] = ("finding", "folded", "unconfirmed", "entangled", "unclear")
_ASCII = str.maketrans({"−": "-", "₄": "4"})


def headline(result: Answer, quote: Quote = str) -> str:
    """With a single finding, it is that finding's own claim."""
    said = [_verdict(result, quote)]
    if result.target.coding.ordered and not result.target.numeric:
        cuts = listing(result.target.coding.labels)
        said.append(f"{quote(str(result.settings.target))} is split at {cuts}.")
    if result.units and len(result.found) != 1 and not has_too_few_units(result):
        said.append(f"The rows come from {phrases.units(result, quote)}.")
    if unexplained := count_unexplained(result):
        total = plural(count_significant(result, adjusted=result.adjusted), "significant rule")
        said.append(f"Of {total}, {unexplained:,} {'stays' if unexplained == 1 else 'stay'} unexplained.")
    return " ".join(said)


def _verdict(result: Answer, quote: Quote) -> str:
    levers, adjustment = _by_standing(result), phrases.adjustment(result, quote)
    if any(lever.held.confounders != result.confounders for lever in result.levers):
        adjustment = "adjusted as the causal graph calls for"
    values = {one.target_value for one in result.found or result.levers}
    target = quote(phrases.outcome(result, *values) if len(values) == 1 else str(result.settings.target))
    if len(result.found) == 1:
        return claim(result, result.found[0], quote)
    if result.found:
        return f"{len(result.found)} findings stand out for {target}, {adjustment}."
    if has_too_few_units(result):
        return f"Nothing can be concluded from only {phrases.units(result, quote)}: they are too few."
    if linked := _the_whole_answer(result):
        return _entangled(linked, quote, f" on {target}")
    if not result.size:
        return "No rule has enough rows on both sides to be tested. Lower the minimum support."
    count = len(result.lists[0].rules)
    tested = plural(count, "rule") + " with enough support" * (count < result.language.size)
    none = "" if count_unexplained(result) else f" None of the {tested} is significant."
    if levers["unconfirmed"]:
        return f"The {result.family.title} family confirms no finding for {target}, {adjustment}.{none}"
    lone = result.language.columns[0].name if len(result.language.columns) == 1 else None
    who = "No lever has a" if lone is None else f"{quote(str(lone))} has no"
    return f"{who} clear effect on {target}, {adjustment}.{none}"


def has_too_few_units(result: Answer) -> bool:
    """However well the units agree, their statistic is at most the root of their number."""
    tests = min((one.tests for lever in result.levers for one in lever.effects), default=1)
    return result.units is not None and result.units.size <= ndtri(result.settings.delta / tests / 2) ** 2 + 1


def _by_standing(result: Answer) -> dict[Standing, list[Lever]]:
    """Each lever once, by the most that can be said of it for any target value."""
    best = {one.name: one for one in sorted(result.levers, key=lambda one: -_STANDINGS.index(one.standing))}
    ordered = [best[name] for name in dict.fromkeys(one.name for one in result.levers)]
    return {standing: [one for one in ordered if one.standing == standing] for standing in _STANDINGS}


def _the_whole_answer(result: Answer) -> list[Lever]:
    """The entangled levers, if there is no more to say than that."""
    levers = _by_standing(result)
    if result.found or levers["unconfirmed"]:
        return []
    return [one for one in levers["entangled"] if one.linked or not levers["unclear"]]


def _entangled(levers: list[Lever], quote: Quote, target: str = "") -> str:
    names = [one.name for one in levers]
    blame = [name for name in dict.fromkeys(name for one in levers for name in one.blame) if name not in names]
    others = [*map(quote, map(str, blame))] + ["each other"] * any(set(one.blame) & set(names) for one in levers)
    effects = "effect" if len(levers) == 1 else "effects"
    return (
        f"The {effects} of {listing(names, quote)}{target} cannot be told apart from {listing(others) or 'the rest'}."
    )


def other_levers(result: Answer, quote: Quote = str) -> list[str]:
    """The levers that have no card, briefly."""
    levers, said = _by_standing(result), []

    def names(some: list[Lever]) -> str:
        return listing((one.name for one in some), quote, 12)

    if some := levers["folded"]:
        said.append(f"Folded into a combination, with no clear effect outside it: {names(some)}.")
    if some := levers["unconfirmed"]:
        said.append(f"Significant against the baseline, but in no rule that this family confirms: {names(some)}.")
    in_headline = _the_whole_answer(result)
    if some := [one for one in levers["entangled"] if one not in in_headline]:
        groups = [[one] for one in some] if len(some) <= LEVERS_WITH_NUMBERS else [some]
        said += [_entangled(group, quote) for group in groups]
    rules = unexplained_by_lever(result) if len(result.target.outcomes) == 1 else {}
    unsettled = [one for one in levers["unclear"] if one.name in rules and not all(map(is_blank, one.effects))]
    if len(unsettled) > LEVERS_WITH_NUMBERS:
        said.append(f"Unsettled, with a significant rule but no clear comparison of their levels: {names(unsettled)}.")
    else:
        said += [_unsettled(result, one, rules[one.name], quote) for one in unsettled]
    unclear = [one for one in levers["unclear"] if one not in unsettled]
    if len(unclear) > LEVERS_WITH_NUMBERS or len(result.target.outcomes) > 1 or has_too_few_units(result):
        return said + [f"No clear effect: {names(unclear)}."] * bool(unclear)
    for lever in unclear:
        said.append(" ".join([*_unclear(result, lever, quote), *untestable_levels(lever, quote)]))
    return list(filter(None, said))


def _unsettled(result: Answer, lever: Lever, rule: str, quote: Quote) -> str:
    best = min((one for one in lever.effects if not is_blank(one)), key=lambda one: one.p_value)
    return (
        f"The effect of {quote(str(lever.name))} is unsettled. The rule {quote(rule)} is significant, and no finding "
        f"explains it, yet no comparison of its levels is clear. The strongest is {quote(best.rule)}: "
        f"{phrases.estimate(result, best)}, {phrases.both_sides(result, best, quote)}."
    )


def _unclear(result: Answer, lever: Lever, quote: Quote) -> list[str]:
    shown = [one for one in lever.effects if not is_blank(one)]
    if len(shown) == 1:
        return [
            f"No clear effect of {quote(shown[0].rule)}: {phrases.estimate(result, shown[0])}, "
            f"{phrases.both_sides(result, shown[0], quote)}."
        ]
    if not shown:
        return []
    scale = Scale.of(result, min(one.error for one in shown))
    span = scale.limits(min(one.lower for one in shown), max(one.upper for one in shown))
    return [
        f"No clear effect of {quote(str(lever.name))}: against {quote(lever.baseline)}, "
        f"its levels' intervals span {span}{scale.unit}."
    ]


def why_nothing(result: Answer, quote: Quote = str) -> list[str]:
    """For a result with no finding: what adjusting changed, what could have been detected, and what to try."""
    if result.found:
        return []
    if has_too_few_units(result):
        return ["It takes more units, not more rows of the same ones."]
    effects = [one for lever in result.levers for one in lever.effects if not is_blank(one)]
    if not effects:
        return ["Too few rows are alike in all but the lever, so nothing can be tested with these data."]
    if _the_whole_answer(result):
        return ["Telling two columns apart takes rows in which they do not go together."]
    is_split = result.target.measured is not None and not result.target.numeric
    tries = ["the automatic family"] * (result.family_name not in ("exact", "robust") or is_split)
    tries += ["shorter rules"] * bool(result.language.lengths.max() > 1)
    tries += ["fewer actionable columns"] * (len(result.language.columns) > 1)
    more = "units" if result.units else "rows"
    advice = f"To see smaller effects, try {', '.join([*tries, 'a larger error rate'])} or more {more}."
    return [*_before_adjusting(result, quote), _detectable(result, effects), advice]


def _before_adjusting(result: Answer, quote: Quote) -> list[str]:
    """Only for a lever of two levels is its rule against all other rows the same comparison as its effect."""
    ranking = Ranking.of(result)
    crude = result.lists[ranking.lists[0]]
    if not (result.adjusted and (linked := np.flatnonzero(crude.estimates.significant)).size):
        return []
    place_of = dict(zip(crude.rules[linked].tolist(), linked.tolist(), strict=True))
    for lever in result.levers:
        if lever.target_value == ranking.value and lever.standing == "unclear" and len(lever.effects) == 1:
            effect = lever.effects[0]
            if not is_blank(effect) and (place := place_of.get(result.language.find(effect.rule))) is not None:
                scale = Scale.of(result, effect.error)
                return [
                    f"Unadjusted, {quote(effect.rule)} goes with {scale.gap(crude.effect[place])} of "
                    f"{quote(phrases.outcome(result, ranking.value))}, which is significant. "
                    f"Once adjusted, the gap is {scale.gap(effect.effect)}."
                ]
    return [f"Unadjusted, {plural(len(linked), 'rule')} would be significant."]


def _detectable(result: Answer, effects: list[Effect]) -> str:
    sizes = np.array([(one.upper - one.lower) / 2 + Z_FOR_80_PERCENT_POWER * one.error for one in effects])
    rules = result.lists[-1]
    has_a_say = result.family.functions or not result.family.corrected  # a finding must pass this family too
    if has_a_say and (testable := rules.overlap > 0).any():
        half_width = (rules.estimates.upper - rules.estimates.lower) / 2 * rules.to_effect
        sizes = np.maximum(sizes, (half_width + Z_FOR_80_PERCENT_POWER * rules.error)[testable].min())
    best, typical, widest = sizes.min(), np.median(sizes), widest_effect(result)
    if best >= widest:
        return "With these rows and this family, no effect of any size could have been detected."
    scale = Scale.of(result)

    def about(size: float) -> str:
        shown = scale.factor * min(size, widest)
        decimals = 1 - math.floor(math.log10(shown or 1))
        return f"{round(shown, decimals):,.{max(decimals, 0)}f}"

    others = f" for the best-placed comparison, and {about(typical)} for a typical one" * bool(typical > 1.2 * best)
    return (
        f"An effect of about {about(best)}{scale.unit} would have been detected four times in five{others}; "
        "a smaller one may well exist."
    )


def summary(result: Answer) -> str:
    """Plain text that standard output can take, even where it is redirected to a file on Windows."""
    lines = [headline(result), *(f"Caution: {note}" for note in result.notes if isinstance(note, Caution))]
    for card in cards(result):
        said = [part for pair in paragraphs(result, card) for part in pair if part][len(result.found) == 1 :]
        lines += ["", card.title] * (len(result.found) > 1)
        lines += [textwrap.indent(line, "  ") for line in [*said, *curve(result, card), footing(result, card)]]
    if rest := [*other_levers(result), *why_nothing(result)]:
        lines += ["", *(f"  - {sentence}" for sentence in rest)]
    lines += ["", " ".join(guarantee(result))]
    if notes := [f"  - {note}" for note in result.notes if not isinstance(note, Caution)]:
        lines += ["", "Notes:", *notes]
    return printable("\n".join(lines))


def printable(text: str) -> str:
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.translate(_ASCII).encode(encoding, "backslashreplace").decode(encoding)
