"""The findings in words: a card for each lever that matters, and one for each combination."""

import math
from collections.abc import Hashable
from dataclasses import dataclass

from ..result.answer import Answer
from ..result.effects import ITS_PARTS, Effect, Finding, HeldFixed, Lever
from ..wording import Quote, listing, plural
from . import phrases
from .scale import Scale

IN_FULL = 3  # findings of one card. Any others share a sentence.
MUCH = 0.25  # of an effect
CARRIED = 1 / 3  # of an effect, by its extreme rows
VAGUE = 1.5  # the width of a side's interval, against that of its combination


@dataclass(frozen=True)
class Card:
    title: str
    positions: tuple[int, ...]  # among the result's findings
    findings: tuple[Finding, ...]  # strongest first
    lever: Lever | None  # None for a combination

    @property
    def has_curve(self) -> bool:
        """Not if most of it would be blank, as when only a split of a number can be tested."""
        if not (self.lever and self.lever.ordered and len(self.lever.levels) > 2):
            return False
        return 2 * sum(map(is_blank, self.lever.effects)) <= len(self.lever.effects)


def cards(result: Answer) -> list[Card]:
    levers = {(one.name, one.target_value): one for one in result.levers}
    groups: dict[Hashable, list[int]] = {}
    for at, one in enumerate(result.found):
        groups.setdefault((one.levers[0], one.target_value) if len(one.levers) == 1 else at, []).append(at)
    found = []
    for key, positions in groups.items():
        own = tuple(result.found[at] for at in positions)
        title = " with ".join(map(str, own[0].levers))
        title += f", for {phrases.outcome(result, own[0].target_value)}" * (len(result.target.outcomes) > 1)
        found.append(Card(title, tuple(positions), own, levers[key] if isinstance(key, tuple) else None))
    return found


def paragraphs(result: Answer, card: Card, quote: Quote = str) -> list[tuple[str, str]]:
    """Each claim, with the remarks that qualify it."""
    said = [(claim(result, one, quote), " ".join(remarks(result, one, quote))) for one in card.findings[:IN_FULL]]
    if rest := [one.effect for one in card.findings[IN_FULL:]]:
        gaps = "; ".join(f"{quote(one.rule)}, {phrases.estimate(result, one)}" for one in rest)
        said.append((f"Also against {phrases.other_side(rest[0], quote)}: {gaps}.", ""))
    return said


def footing(result: Answer, card: Card, quote: Quote = str) -> str:
    """What all of a card's claims rest on, and the levels that it must leave out."""
    left_out = untestable_levels(card.lever, quote) if card.lever else []
    return " ".join([basis(result, card.findings[0].held, quote), *left_out])


def claim(result: Answer, finding: Finding, quote: Quote = str) -> str:
    effect, causal = finding.effect, phrases.is_causal(result, finding.held)
    scale, value = Scale.of(result, effect.error), finding.target_value
    interval = f"({phrases.confidence(result)} interval {scale.sizes(effect.lower, effect.upper)})"
    rows = plural(effect.rows, "row") + (
        f" from {phrases.units(result, quote)}" if _has_all_units(result, effect) else ""
    )
    if effect.compared_with != ITS_PARTS:
        change = phrases.change(result, effect.effect, value, quote, causal=causal)
        sides = phrases.both_sides(result, effect, quote)
        return f"{quote(effect.rule)} {change} {scale.size(effect.effect)} {interval}: {sides}, among {rows}."
    # No verb of cause here: a combination that falls short of its parts can still raise the target.
    return " ".join(
        [
            f"With {quote(effect.rule)} together, the {phrases.measure(result)} of "
            f"{quote(phrases.outcome(result, value))} is {scale.size(effect.effect)} "
            f"{'above' if effect.effect > 0 else 'below'} what its parts add up to {interval}, among {rows}.",
            *_net_effects(result, finding, quote),
        ]
    )


def _has_all_units(result: Answer, effect: Effect) -> bool:
    return result.units is not None and effect.rows == result.rows


def _net_effects(result: Answer, finding: Finding, quote: Quote) -> list[str]:
    width = finding.effect.upper - finding.effect.lower

    def net(place: str, effect: Effect) -> str:
        where = place if place == "elsewhere" else f"where {quote(place.removeprefix('where '))}"
        if not effect.testable:
            return f"cannot be measured {where}"
        scale = Scale.of(result, effect.error)
        rates = f"{scale.outcome(effect.outcome_with)} against {scale.outcome(effect.outcome_without)}"
        if not effect.significant and effect.upper - effect.lower > VAGUE * width:
            rates += ", but few rows there are comparable"
        return f"is {scale.gap(effect.effect)} {where} ({rates})"

    return [
        f"In all, the gap between {quote(one.rule)} and {phrases.other_side(one, quote)} "
        f"{', and '.join(net(*side) for side in finding.sides.items())}."
        for one in list(finding.sides.values())[:1]
    ]


def basis(result: Answer, held: HeldFixed, quote: Quote = str) -> str:
    """What was held fixed, and what it takes for the difference to be an effect."""
    done = [f"after adjusting for {listing(held.confounders, quote)}"] * bool(held.confounders)
    done += ["with the other levers held fixed"] * bool(held.levers)
    how = f"Measured {', '.join(done) or 'with no adjustment'}"
    if result.settings.randomized:
        return f"{how}. It assumes that the levers were assigned at random."
    if held.by_graph:
        return f"{how}. It assumes that the causal graph is right."
    if held.confounded:
        return f"{how}. By the causal graph, no adjustment is enough, so this link need not be a cause."
    if held.confounders:
        return f"{how}. It assumes that nothing else drives both the lever and the target."
    return f"{how}. No confounder was named, so this link need not be a cause."


def remarks(result: Answer, finding: Finding, quote: Quote = str) -> list[str]:
    effect, portrait, scale = finding.effect, finding.portrait, Scale.of(result, finding.effect.error)
    said = _other_numbers(finding, scale, result.settings.delta) if effect.compared_with != ITS_PARTS else []
    if portrait.about:
        said.append(f"It is mostly about rows with {quote(portrait.about)}, where the two groups are comparable.")
    if portrait.extreme_rows and portrait.extreme_share >= CARRIED and effect.compared_with != ITS_PARTS:
        said.append(
            f"Extreme values of {quote(str(result.settings.target))} carry much of it: without those "
            f"{plural(portrait.extreme_rows, 'row')}, the gap is about "
            f"{scale.gap(effect.effect * (1 - portrait.extreme_share))}."
        )
    if finding.left_out > 0:
        lacking = listing(finding.held.lacking, quote)
        said.append(f"It leaves out {plural(finding.left_out, 'row')} with gaps in {lacking}.")
    return [*_omitted(finding, scale, quote), *said]


def _other_numbers(finding: Finding, scale: Scale, delta: float) -> list[str]:
    effect, crude, alone = finding.effect, finding.unadjusted, finding.adjusted
    said = []
    # A reversal is two claims, so the unadjusted one must hold with room to spare.
    if reverses := crude.p_adjusted <= delta / 2 and crude.effect * effect.effect < 0:
        said.append(f"That is a reversal: unadjusted, the gap is {scale.gap(crude.effect)}.")
    differs = abs(alone.effect - effect.effect) > max(MUCH * abs(effect.effect), effect.error)
    if finding.held.levers and differs and (finding.held.confounders or not reverses):
        said.append(f"Without the other levers held fixed, the gap is {scale.gap(alone.effect)}.")
    return said


def _omitted(finding: Finding, scale: Scale, quote: Quote) -> list[str]:
    changed = {name: effect for name, effect in finding.omitted.items() if not math.isnan(effect)}
    said = [
        f"Adjusting for {quote(str(name))}, which has no role, would make the gap about {scale.gap(effect)}."
        for name, effect in changed.items()
    ]
    if names := [name for name in finding.omitted if name not in changed]:
        verb = "has" if len(names) == 1 else "have"
        said.append(f"It cannot be told apart from {listing(names, quote)}, which {verb} no role.")
    return said + ["Adjust only for what came first, never for a consequence."] * bool(said)


def curve(result: Answer, card: Card) -> list[str]:
    """A number's dose-response curve, for where there is no picture."""
    if not (card.lever and card.has_curve):
        return []
    shown = [one for one in card.lever.effects if not is_blank(one)]
    gaps = "; ".join(f"{one.rule}, {Scale.of(result, one.error).gap(one.effect)}" for one in shown)
    return [f"The whole curve, against {card.lever.baseline}: {gaps}."] * bool(shown)


def is_blank(effect: Effect) -> bool:
    """Whether the data cannot tell, so that no number may be shown."""
    return not effect.testable or (bool(effect.blame) and not effect.significant)


def untestable_levels(lever: Lever, quote: Quote = str) -> list[str]:
    if not (blank := [one for one in lever.effects if is_blank(one)]):
        return []
    levels = listing((one.rule for one in blank), quote)
    if lever.ordered and len(blank) > 1:  # a list of ranges is hard to read
        levels = f"{len(blank)} of its levels"
    if blame := listing(dict.fromkeys(name for one in blank for name in one.blame), quote):
        return [f"The gap from {quote(lever.baseline)} to {levels} cannot be told apart from {blame}."]
    return [f"Too few rows are alike to compare {levels} with {quote(lever.baseline)}."]


def steps(finding: Finding) -> dict[str, Effect]:
    """How the number moves as more is held fixed."""
    held = finding.held
    if finding.sides:  # only the last of these is measured against the combination's parts
        adjusted = {"The same, adjusted": finding.adjusted} if held.confounders else {}
        return {"Against all other rows": finding.unadjusted, **adjusted, "Beyond its parts": finding.effect}
    found = {"Unadjusted": finding.unadjusted}
    if held.confounders:
        found["Adjusted"] = finding.adjusted if held.levers else finding.effect
    return found | ({"Other levers held fixed": finding.effect} if held.levers else {})
