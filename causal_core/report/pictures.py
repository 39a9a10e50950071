"""A finding's pictures, as plain HTML: they draw at once, fit any width, take the page's colours and print well."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape

import pandas as pd

from ..result.answer import Answer, Subject
from ..result.detail import Detail
from ..result.effects import ITS_PARTS, Effect, Finding, Lever
from ..wording import listing
from . import phrases
from .cards import Card, is_blank, steps
from .scale import Scale
from .style import BLUE, GREY, ORANGE

SAME_BASELINE = 0.02  # of the longest bar
MOST_CONTROLS = 15
TOWERING = 8  # times the next tallest bar
_NO_DIFFERENCE = "The upright line is no difference."
STYLE = f"""
.pictures {{ display: flex; flex-wrap: wrap; gap: 0.8rem 2.2rem; font-size: 0.85rem; line-height: 1.25; }}
.pictures * {{ print-color-adjust: exact; -webkit-print-color-adjust: exact; }}
.pictures figure {{ flex: 1 1 19rem; min-width: 0; max-width: 40rem; margin: 0; break-inside: avoid; }}
.pictures figcaption {{ font-weight: 600; margin-bottom: 0.4rem; overflow-wrap: anywhere; }}
.pictures small {{ display: block; font-size: 0.92em; opacity: 0.8; overflow-wrap: anywhere; }}
.pictures .lines {{ display: grid; grid-template-columns: fit-content(36%) minmax(22%, 1fr) auto; gap: 0 0.6rem; }}
.pictures .lines > span {{ align-self: center; padding: 0.2rem 0; overflow-wrap: anywhere; unicode-bidi: isolate; }}
.pictures .track {{ position: relative; min-height: 1.7rem; }}
.pictures .plot {{ position: relative; height: 6.5rem; margin: 0.4rem 0; }}
.pictures i {{ position: absolute; box-sizing: border-box; color: {BLUE}; background: currentColor; }}
.pictures .track i {{ top: 50%; transform: translateY(-50%); }}
.pictures .other {{ color: {GREY}; }} .pictures .crude {{ color: {ORANGE}; }}
.pictures .bar {{ height: 1rem; }}
.pictures .track .under {{ height: 0.35rem; margin-top: 0.75rem; }}
.pictures .span {{ height: 3px; }} .pictures .whisker {{ width: 3px; margin-left: -1.5px; }}
.pictures .unsure:is(.span, .whisker) {{ opacity: 0.45; }}
.pictures .dot {{ width: 11px; height: 11px; margin-left: -5.5px; border: 2px solid; border-radius: 50%; }}
.pictures .plot .dot {{ margin-top: -5.5px; }} .pictures .dot.unsure {{ background: none; }}
.pictures .track .zero {{ height: 100%; width: 2px; }} .pictures .plot .zero {{ width: 100%; height: 1px; }}
.pictures .dashed {{ background: repeating-linear-gradient(currentColor 0 4px, transparent 4px 7px); }}
.pictures .curve {{ inset: 0; opacity: 0.6; }}
.pictures .ticks {{ display: flex; text-align: center; }}
.pictures .ticks > span {{ flex: 1 1 0; min-width: 0; overflow-wrap: anywhere; }}
.pictures .ends {{ display: flex; justify-content: space-between; }}
.glance figure {{ max-width: none; }}
.glance .lines {{ grid-template-columns: fit-content(55%) minmax(18%, 1fr) auto; }}
.glance .doubt {{ border-left: 3px solid {ORANGE}; padding-left: 0.4em; }}
"""

Place = Callable[[float], float]  # from a value to its position, in per cent


def pictures(result: Answer, card: Card) -> str:
    """The groups side by side, and how the strongest finding's number moves as more is held fixed."""
    first, lever = card.findings[0], card.lever
    moves = _steps(result, first)
    if lever is None:
        groups = _groups(result, first)
    elif card.has_curve:
        groups = _curve(result, lever)
    elif first.effect.compared_with == lever.baseline:
        groups = _bars(result, first, lever.effects)
    elif lever.ordered or all(map(is_blank, lever.effects)):
        groups = _groups(result, first)
    else:  # a finding against all other levels is none of the lever's effects
        groups = ("" if moves else _groups(result, first)) + _against_baseline(result, lever)
    return _row([groups, moves, _distribution(result, first)])


def _groups(result: Answer, finding: Finding) -> str:
    return _sides(result, finding) if finding.sides else _bars(result, finding, [finding.effect])


def _row(figures: Iterable[str]) -> str:
    return f'<div class="pictures">{"".join(figures)}</div>'


def _figure(title: str, body: str, key: str = "") -> str:
    return f"<figure><figcaption>{escape(title)}</figcaption>{body}<small>{escape(key)}</small></figure>"


def _lines(lines: Iterable[tuple[str, str, str]]) -> str:
    """Each line is a name, then its marks and its numbers as HTML."""
    return _grid((escape(name), marks, text) for name, marks, text in lines)


def _grid(lines: Iterable[tuple[str, str, str]]) -> str:
    cells = (f'<span>{name}</span><div class="track">{marks}</div><span>{text}</span>' for name, marks, text in lines)
    return f'<div class="lines">{"".join(cells)}</div>'


def _mark(kinds: str, **box: float) -> str:
    return f'<i class="{kinds}" style="{";".join(f"{side}:{value:.2f}%" for side, value in box.items())}"></i>'


def _axis(values: Iterable[float]) -> Place:
    everything = [0.0, *values]
    low, high = min(everything), max(everything)
    return lambda value: 100 * (value - low) / (high - low or 1)


def _stretch(kinds: str, place: Place, start: float, end: float) -> str:
    return _mark(kinds, left=place(min(start, end)), width=abs(place(end) - place(start)))


def _bars(result: Answer, finding: Finding, effects: Sequence[Effect]) -> str:
    """Each level is compared on rows of its own, so the baseline gets one bar only where those rows agree."""
    shown, name = [one for one in effects if not is_blank(one)], finding.levers[0]
    scale = Scale.of(result, finding.effect.error)
    place = _axis(value for one in shown for value in (one.outcome_with, one.outcome_without))
    baselines = [place(one.outcome_without) for one in shown]
    is_shared = max(baselines) - min(baselines) <= 100 * SAME_BASELINE

    def named(rule: str) -> str:
        return phrases.level(rule, name) if len(finding.levers) == 1 and len(effects) > 1 else rule

    lines = []
    if is_shared:
        first = finding.effect
        bar = _stretch("bar other", place, 0, first.outcome_without)
        lines.append((named(first.compared_with), bar, scale.outcome(first.outcome_without)))
    for one in effects:
        if is_blank(one):
            lines.append((named(one.rule), "", "<small>cannot be compared</small>"))
            continue
        marks, text = _stretch("bar", place, 0, one.outcome_with), scale.outcome(one.outcome_with)
        text = f"<b>{text}</b>" if one.significant else text
        if not is_shared:
            marks += _stretch("under other", place, 0, one.outcome_without)
            text += f" against {scale.outcome(one.outcome_without)}"
        lines.append((named(one.rule), marks, text + "<small>no clear difference</small>" * (not one.significant)))
    held = ", among comparable rows" * bool(finding.held.confounders or finding.held.levers)
    title = f"{phrases.measure(result).capitalize()} of {phrases.outcome(result, finding.target_value)}{held}"
    key = "" if is_shared else f"The thin grey bars are comparable rows with {finding.effect.compared_with}."
    return _figure(title, _lines(lines), key)


def _intervals(
    result: Subject, title: str, effects: Mapping[str, Effect], crude: str = "", overall: Effect | None = None
) -> str:
    """`crude` names the line that is drawn in the colour of unadjusted numbers."""
    key = "The solid line is no difference, and the dashed one the overall gap." if overall else _NO_DIFFERENCE
    return _figure(title, _lines(_on_one_axis(result, list(effects.items()), crude, overall)), key)


def _on_one_axis(
    result: Subject, effects: Sequence[tuple[str, Effect]], crude: str = "", overall: Effect | None = None
) -> list[tuple[str, str, str]]:
    shown = [one for _, one in effects if not is_blank(one)]
    place = _axis(limit for one in shown for limit in (one.lower, one.upper))
    scale, lines = Scale.of(result, max((one.error for one in shown), default=0)), []
    for name, one in effects:
        marks, text = _mark("zero other", left=place(0)), "<small>cannot be compared</small>"
        marks += _mark("zero dashed", left=place(overall.effect)) if overall else ""
        if not is_blank(one):
            kinds = " crude" * (name == crude) + " unsure" * (not one.significant)
            marks += _stretch(f"span{kinds}", place, one.lower, one.upper) + _mark(
                f"dot{kinds}", left=place(one.effect)
            )
            text = f"<b>{scale.number(one.effect)}</b><small>{scale.limits(one.lower, one.upper)}</small>"
        lines.append((name, marks, text))
    return lines


def at_a_glance(result: Answer, findings: Sequence[Finding]) -> str:
    """Several findings on one axis, each with what it is compared with."""
    values = {one.target_value for one in findings}
    named = [(_in_brief(result, one, name_outcome=len(values) > 1), one.effect) for one in findings]
    target = phrases.outcome(result, *values) if len(values) == 1 else "each outcome"
    title = f"The gap in the {phrases.measure(result)} of {target}{', in points' * (not result.target.numeric)}"
    key = f"Each bar is a {phrases.confidence(result)} interval: the sizes that fit the data. {_NO_DIFFERENCE}"
    return f'<div class="pictures glance">{_figure(title, _grid(_on_one_axis(result, named)), key)}</div>'


def _in_brief(result: Answer, finding: Finding, *, name_outcome: bool) -> str:
    effect, outcome = finding.effect, f"{phrases.outcome(result, finding.target_value)}: " * name_outcome
    is_combination = effect.compared_with == ITS_PARTS
    sides = "together, beyond what its parts add up to" if is_combination else phrases.both_sides(result, effect, str)
    doubt = f'<small class="doubt">Sensitive to {escape(listing(finding.omitted, most=2))}, not adjusted for</small>'
    return f"<b>{escape(effect.rule)}</b><small>{escape(outcome + sides)}</small>{doubt * bool(finding.omitted)}"


def of_actions(subject: Subject, effects: Sequence[Effect]) -> str:
    """The overall effects of several actions, which share a baseline."""
    title = f"Each action against {effects[0].compared_with}, {_in_units(subject)}"
    return _row([_intervals(subject, title, {one.rule: one for one in effects})])


def against_overall(subject: Subject, effects: Mapping[str, Effect]) -> str:
    """One action's effect in some segments. The overall one comes first."""
    overall = next(iter(effects.values()))
    title = f"{overall.rule} against {overall.compared_with}, {_in_units(subject)}"
    return _row([_intervals(subject, title, effects, overall=overall)])


def _in_units(result: Subject) -> str:
    return f"in {result.settings.target}" if result.target.numeric else "in points"


def _against_baseline(result: Answer, lever: Lever) -> str:
    effects = {phrases.level(one.rule, lever.name): one for one in lever.effects}
    return _intervals(result, f"Each level against {lever.baseline}, {_in_units(result)}", effects)


def _sides(result: Answer, finding: Finding) -> str:
    first = next(iter(finding.sides.values()))
    return _intervals(result, f"{first.rule} against {first.compared_with}, {_in_units(result)}", finding.sides)


def _steps(result: Answer, finding: Finding) -> str:
    if len(found := steps(finding)) < 2:
        return ""
    return _intervals(result, f"The gap for {finding.effect.rule}, {_in_units(result)}", found, next(iter(found)))


def _curve(result: Answer, lever: Lever) -> str:
    by_rule = {one.rule: one for one in lever.effects if not is_blank(one)}
    place = _axis(-limit for one in by_rule.values() for limit in (one.lower, one.upper))  # from the top down
    scale = Scale.of(result, min((one.error for one in by_rule.values()), default=0))
    marks, points, ticks = [_mark("zero other", top=place(0))], [], []
    for at, level in enumerate(lever.levels):
        left, text = 100 * (at + 0.5) / len(lever.levels), "<small>cannot be compared</small>"
        if level == lever.baseline:
            points.append((left, place(0)))
            marks.append(_mark("dot other", left=left, top=place(0)))
            text = "<small>baseline</small>"
        elif one := by_rule.get(level):
            unsure, top = " unsure" * (not one.significant), place(-one.upper)
            points.append((left, place(-one.effect)))
            marks.append(_mark(f"whisker{unsure}", left=left, top=top, height=place(-one.lower) - top))
            marks.append(_mark(f"dot{unsure}", left=left, top=place(-one.effect)))
            text = f"<br><b>{scale.number(one.effect)}</b>"
        ticks.append(f"<span>{escape(phrases.level(level, lever.name))}{text}</span>")
    edges = [f"{x:.2f}% calc({y:.2f}% {sign} 1px)" for sign, way in (("-", 1), ("+", -1)) for x, y in points[::way]]
    line = f'<i class="curve" style="clip-path:polygon({",".join(edges)})"></i>'
    body = f'<div class="plot">{line}{"".join(marks)}</div><div class="ticks">{"".join(ticks)}</div>'
    target = f"{phrases.measure(result)} of {phrases.outcome(result, lever.target_value)}"
    return _figure(f"Change in the {target} as {lever.name} grows{', in points' * (not scale.numeric)}", body)


def _mirrored(title: str, shares: pd.DataFrame, effect: Effect, ends: Sequence[str]) -> str:
    """Two histograms back to back: the rule's rows upward, and the others downward."""
    heights, width = shares[["with", "without"]].to_numpy(), 100 / len(shares)
    *_, second, tallest = [0.0, *sorted(heights.max(axis=1))]
    key = f"Upward: {effect.rule}. Downward: {effect.compared_with}."
    if 0 < TOWERING * second < tallest:  # as the zeros of an amount spent do
        own, other = heights[heights.max(axis=1).argmax()]
        key += f" The tallest bars are cut short: they hold {own:.1%} and {other:.1%} of their groups."
        tallest = 1.5 * second
    marks = [_mark("zero other", top=50)]
    for at, (own, other) in enumerate(50 * (heights / tallest).clip(max=1)):
        marks.append(_mark("", left=at * width, width=0.9 * width, bottom=50, height=own))
        marks.append(_mark("other", left=at * width, width=0.9 * width, top=50, height=other))
    ticks = "".join(f"<span>{escape(end)}</span>" for end in ends)
    body = f'<div class="plot">{"".join(marks)}</div><div class="ends">{ticks}</div>'
    return _figure(title, body, key)


def _spread(result: Answer, shares: pd.DataFrame | None, effect: Effect) -> str:
    if shares is None:
        return ""
    low, high = shares["low"].iloc[0], shares["high"].iloc[-1]
    ends = map(Scale.of(result, (high - low) / 5).outcome, (low, (low + high) / 2, high))
    return _mirrored(f"How {result.settings.target} is spread in both groups", shares, effect, list(ends))


def _distribution(result: Answer, finding: Finding) -> str:
    return _spread(result, finding.portrait.distribution, finding.adjusted if finding.sides else finding.effect)


def comparability(finding: Finding) -> str:
    """The balance of what is held fixed, and the overlap of the two groups. Empty with nothing held fixed."""
    balance = finding.portrait.balance.sort_values("before", ascending=False).head(MOST_CONTROLS)
    if balance.empty:
        return ""
    place = _axis([*balance["before"], *balance["after"], 0.2])
    lines = [
        (
            str(name),
            _mark("zero other", left=place(0.1))
            + _mark("dot crude unsure", left=place(before))
            + _mark("dot", left=place(after)),
            f"{before:.2f} → <b>{after:.2f}</b>",
        )
        for name, before, after in balance.itertuples(index=False)
    ]
    key = "The gap between the groups, in standard deviations. Left of the line, at 0.1, it is small."
    title = "Overlap: each row's chance of being in the first group"
    return _row(
        [
            _figure("Balance before (hollow) and after weighting (filled)", _lines(lines), key),
            _mirrored(title, finding.portrait.propensity, finding.adjusted, ("0%", "50%", "100%")),
        ]
    )


def close_up(result: Answer, finding: Finding) -> str:
    """The pictures of one finding alone."""
    return _row([_groups(result, finding), _steps(result, finding), _distribution(result, finding)])


def of_rule(result: Answer, found: Detail) -> str:
    """A numeric target, with and without a rule."""
    return _row([_spread(result, found.portrait.distribution, found.weighted)])
