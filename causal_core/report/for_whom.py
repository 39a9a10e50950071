"""Segments in sentences and in tables for reading."""

from collections.abc import Iterator

import pandas as pd

from ..errors import Caution
from ..result.effects import Effect
from ..segments.answer import Advice, Segment, SegmentAnswer
from ..wording import Quote, listing, plural
from . import phrases
from .scale import Scale
from .sentences import printable

UNTESTABLE = "cannot be compared"


def is_causal(found: SegmentAnswer) -> bool:
    return bool(found.settings.randomized or found.settings.confounders or found.settings.graph)


def target(found: SegmentAnswer) -> str:
    return phrases.outcome(found, found.target_value)


def segments_of(found: SegmentAnswer, action: Effect) -> list[Segment]:
    return [one for one in found.found if one.action == action.rule]


def in_order(found: SegmentAnswer) -> list[int]:
    """The positions of the actions, as the headline names them: that of the strongest segment first."""
    actions, testable = [one.rule for one in found.overall], [one.rule for one in found.overall if one.testable]
    return [actions.index(name) for name in dict.fromkeys([*(one.action for one in found.found), *testable, *actions])]


def scale_of(found: SegmentAnswer) -> Scale:
    """One for the whole answer, so that its numbers can be compared at a glance."""
    return Scale.of(found, max((one.error for one in found.overall if one.testable), default=0))


def headline(found: SegmentAnswer, quote: Quote = str) -> str:
    testable = [one for one in found.overall if one.testable]
    works, work = ("works", "work") if is_causal(found) else ("seems to work", "seem to work")
    if not testable:
        blame = dict.fromkeys(name for one in found.overall for name in one.blame) or found.confounders
        return (
            f"The values of {quote(str(found.choices.treatment))} cannot be compared: "
            f"which one a row has is all but decided by {listing(blame, quote)}."
        )
    if not found.found:
        who = quote(testable[0].rule) if len(testable) == 1 else f"Each action in {quote(str(found.choices.treatment))}"
        if not any(one.significant for one in testable):
            what = quote(testable[0].rule if len(found.overall) == 1 else str(found.choices.treatment))
            return f"No segment stands out from chance, and {what} has no clear effect overall either."
        among = " among whom it can be tested" * bool(found.blind)
        is_sharp = not any(
            seen.half > abs(one.effect) for one, seen in zip(found.overall, found.detectable, strict=True)
        )
        doubt = ", as far as these rows can tell" * (not is_sharp)
        return f"{who} {works} about the same for everyone{among}{doubt}: no segment stands out from chance."
    actions: dict[str, list[str]] = {}  # by what is said of them
    for action in dict.fromkeys(one.action for one in found.found):
        places: dict[str, list[str]] = {}
        for one in found.found:
            if one.action == action:
                is_better = (one.difference.effect > 0) == (found.goal == "more")
                places.setdefault("better" if is_better else "worse", []).append(f"where {quote(one.rule)}")
        said = ", and ".join(f"{how} {listing(own)}" for how, own in places.items())
        actions.setdefault(said, []).append(action)
    return " ".join(
        f"{listing(names, quote)} {works if len(names) == 1 else work} {said}." for said, names in actions.items()
    )


def about_action(found: SegmentAnswer, at: int, quote: Quote = str) -> list[str]:
    """The overall effect of the action at this position, then its segments or what could have been seen."""
    overall, scale, name = found.overall[at], scale_of(found), quote(found.overall[at].rule)
    if not overall.testable:
        return [f"{name} is untestable: no rows like its own have {quote(found.baseline)}."]
    what = f"{phrases.measure(found)} of {quote(target(found))}"
    change = phrases.change(found, overall.effect, found.target_value, quote, causal=is_causal(found))
    claim = (
        f"{change} {scale.size(overall.effect)} {_interval(found, scale.sizes(overall.lower, overall.upper))}"
        if overall.significant
        else f"has no clear effect on the {what}, with a gap of {_estimate(found, overall)}"
    )
    said = [f"Overall, {name} {claim}: {_sides(found, overall)} for {quote(found.baseline)}."]
    own = segments_of(found, overall)
    for one in own:
        inside = f"{_estimate(found, one.inside)}: {_sides(found, one.inside)}" if one.inside.testable else "unknown"
        elsewhere = scale.gap(one.elsewhere.effect) if one.elsewhere.testable else "unknown"
        beside = f" Its other segments aside, this one adds {scale.gap(one.difference.effect)}." * (len(own) > 1)
        said.append(
            f"Where {quote(one.rule)} ({_share(one.support)} of the rows), the gap is {inside}. "
            f"Elsewhere it is {elsewhere}.{beside}"
        )
    if not own:
        half, tenth = found.detectable[at]
        said.append(
            f"No segment differs. A difference of about {scale.size(half)} between two halves of the rows would "
            f"likely have been seen, or of {scale.size(tenth)} for a tenth of them. A smaller one may well exist."
        )
    return said + [
        f"Where {quote(one.rule)} ({_share(one.support)} of the rows) it is untestable: hardly any rows there have "
        f"it, or hardly any like them have {quote(found.baseline)}."
        for one in found.blind
        if one.action == overall.rule
    ]


def plan(found: SegmentAnswer, quote: Quote = str) -> str:
    """What to do, and what acting by segment is worth."""
    if found.single_action is None:
        return ""
    scale, single = scale_of(found), quote(found.single_action)
    aim = f"To {'raise' if found.goal == 'more' else 'lower'} the {phrases.measure(found)} of {quote(target(found))}"
    aim += ", net of costs" * any(found.costs.values())
    if not any(one.departs_from(found.single_action) for one in found.advice):
        advice = [one for one in found.advice if one.action == found.single_action]
        where = " wherever it can be tested" if len(advice) < len(found.advice) else " in every segment"
        where *= len(found.advice) > 1
        tied = [name for name in found.costs if all(name in one.tied_with for one in advice)]
        if tied:
            return f"{aim}, {single} comes out best{where}, but cannot be told apart from {listing(tied, quote)}."
        return f"{aim}, {single} comes out best{where}."
    start = f"{aim}, the best action to give everyone is {single}."
    if found.gain is None:
        return f"{start} Whether acting by segment gains more cannot be told: half the rows are too few to plan on."
    is_nil = abs(found.gain.gain) * scale.factor < 0.5 * 10.0**-scale.decimals
    size = "about 0" if is_nil else scale.gap(found.gain.gain)
    size += f" on average {_interval(found, scale.limits(found.gain.lower, found.gain.upper))}"
    verdict = "gains more:" if found.gain.lower > 0 else "shows no clear gain over that:"
    return f"{start} Acting by segment {verdict} {size}, judged on rows that did not choose the segments."


def guarantee(found: SegmentAnswer, quote: Quote = str) -> list[str]:
    settings = found.settings
    has_more = not set(found.traits) <= set(settings.confounders)
    if settings.randomized:
        cause = "The gaps are effects if the actions were indeed assigned at random."
    elif settings.graph:
        cause = "The gaps are effects only if the causal graph is right, and its confounders are in the table."
    elif settings.confounders:
        cause = "The gaps are effects only if nothing else drives both the action and the target."
    else:
        cause = "No confounder was named, so the gaps are effects only if the actions were assigned at random."
    return [
        f"If each action does the same for everyone, the chance that any of the {plural(found.rules_tried, 'segment')} "
        f"tried is reported is at most about {100 * settings.delta:.10g}%. A segment's interval is widened for having "
        "been picked from among them.",
        f"Like is compared with like: rows that are similar in {listing(found.confounders, quote, 12)}."
        + " That includes the traits, which can move the overall gap." * has_more,
        cause,
        "Each trait must be known before the action is taken.",
        *([f"All tests allow for {phrases.units(found, quote)}."] if found.units else []),
    ]


def best_table(found: SegmentAnswer) -> pd.DataFrame:
    """`best`, as text."""
    scale, gain = scale_of(found), "gain" if found.target.numeric else "gain, points"

    def cells(one: Advice) -> Iterator[str]:
        yield from (one.cell.text, f"{one.cell.rows:,} ({_share(one.cell.rows / found.rows)})")
        yield level(found, one.action) if one.action else UNTESTABLE
        is_change = one.action not in (None, found.baseline)
        yield from (scale.number(one.gain[0]), scale.limits(*one.gain[1:])) if is_change else ("", "")
        yield "; ".join(level(found, name) for name in one.tied_with)
        yield "; ".join(level(found, name) for name in one.untestable if one.action)

    titles = [
        "segment",
        "rows",
        "best action",
        gain,
        f"{phrases.confidence(found)} interval",
        "not clearly worse",
        "untestable",
    ]
    table = pd.DataFrame([list(cells(one)) for one in found.advice], columns=titles)
    return table.loc[:, (table != "").any()]


def has_gains(found: SegmentAnswer) -> bool:
    return any(one.action not in (None, found.baseline) for one in found.advice)


def how_to_read_best(found: SegmentAnswer, quote: Quote = str) -> str:
    change = f"{'rise' if found.goal == 'more' else 'fall'} in the {phrases.measure(found)} of {quote(target(found))}"
    scale = scale_of(found)
    costs = [f"{cost * scale.factor:g}{scale.unit} for {quote(name)}" for name, cost in found.costs.items() if cost]
    net = f", net of costs: {listing(costs, most=len(costs))}" if costs else ""
    return f"The gain is the {change} against {quote(found.baseline)}{net}."


def level(found: SegmentAnswer, action: str) -> str:
    """An action without its column's name, unless it needs it to make sense."""
    short = action.removeprefix(f"{found.choices.treatment} = ")
    return action if len(found.costs) == 2 or not any(map(str.isalpha, short)) else short


def summary(found: SegmentAnswer) -> str:
    lines = [headline(found), *(f"Caution: {note}" for note in found.notes if isinstance(note, Caution))]
    for at in in_order(found):
        first, *rest = about_action(found, at)
        lines += ["", first, *(f"  - {sentence}" for sentence in rest)]
    lines += ["", plan(found)] * bool(found.single_action)
    if len(found.advice) > 1:
        lines += ["", best_table(found).to_string(index=False), *[how_to_read_best(found)] * has_gains(found)]
    lines += ["", " ".join(guarantee(found))]
    if notes := [f"  - {note}" for note in found.notes if not isinstance(note, Caution)]:
        lines += ["", "Notes:", *notes]
    return printable("\n".join(lines))


def _interval(found: SegmentAnswer, limits: str) -> str:
    return f"({phrases.confidence(found)} interval {limits})"


def _estimate(found: SegmentAnswer, effect: Effect) -> str:
    scale = scale_of(found)
    return f"{scale.gap(effect.effect)} {_interval(found, scale.limits(effect.lower, effect.upper))}"


def _sides(found: SegmentAnswer, effect: Effect) -> str:
    scale = scale_of(found)
    return f"{scale.outcome(effect.outcome_with)} against {scale.outcome(effect.outcome_without)}"


def _share(share: float) -> str:
    return f"{share:.0%}" if 0.095 <= share < 0.99 or share == 1 else f"{share:.1%}"
