"""The phrases that sentences share. `quote` marks up the user's own words for wherever they will be shown."""

from typing import Any

from ..result.answer import Subject
from ..result.effects import ALL_OTHER_LEVELS, ALL_OTHER_ROWS, Effect, HeldFixed
from ..table.units import Units
from ..table.values import label
from ..wording import Quote, listing, plural
from .scale import Scale


def outcome(result: Subject, value: Any) -> str:
    if result.target.numeric:
        return str(result.settings.target)
    return f"{result.settings.target}{' ' if result.target.coding.ordered else ' = '}{label(value)}"


def measure(result: Subject) -> str:
    return "mean" if result.target.numeric else "chance"


def adjustment(result: Subject, quote: Quote) -> str:
    return f"after adjusting for {listing(result.confounders, quote)}" if result.adjusted else "with no adjustment"


def confidence(result: Subject) -> str:
    return f"{100 * (1 - result.settings.delta):.10g}%"


def estimate(result: Subject, effect: Effect) -> str:
    """Such as "+3.6 points (95% interval −1.1 to +8.3)"."""
    scale = Scale.of(result, effect.error)
    return f"{scale.gap(effect.effect)} ({confidence(result)} interval {scale.limits(effect.lower, effect.upper)})"


def other_side(effect: Effect, quote: Quote) -> str:
    others = effect.compared_with
    return others if others in (ALL_OTHER_LEVELS, ALL_OTHER_ROWS) else quote(others)


def both_sides(result: Subject, effect: Effect, quote: Quote) -> str:
    """Such as "15.1% against 10.6% for treatment = none"."""
    scale = Scale.of(result, effect.error)
    rates = f"{scale.outcome(effect.outcome_with)} against {scale.outcome(effect.outcome_without)}"
    return f"{rates} for {other_side(effect, quote)}"


def units(result: Subject, quote: Quote) -> str:
    """Such as "537 units in id"."""
    assert result.units
    return " and ".join(_one_kind(kind, quote) for kind in result.units.kinds)


def _one_kind(units: Units, quote: Quote) -> str:
    if units.kind == "copies":
        return plural(units.size, "distinct row")
    counted = f"{plural(units.size, 'block')} of" if units.kind == "time" else f"{plural(units.size, 'unit')} in"
    return f"{counted} {quote(str(units.name))}"


def is_causal(result: Subject, held: HeldFixed) -> bool:
    """Whether the user has said anything that lets a difference be called an effect. A graph overrules the roles."""
    return result.settings.randomized or held.by_graph or (bool(held.confounders) and not held.confounded)


def change(result: Subject, difference: float, value: Any, quote: Quote, *, causal: bool) -> str:
    """Such as "raises the chance of y = 1 by", which a size completes."""
    what = f"{measure(result)} of {quote(outcome(result, value))}"
    if causal:
        return f"{'raises' if difference > 0 else 'lowers'} the {what} by"
    return f"goes with a {'higher' if difference > 0 else 'lower'} {what}, by"


def level(rule: str, name: object) -> str:
    """A level without its lever's name: "web", or "25 to 60"."""
    if rule.startswith(f"{name} > ") and f" & {name} <= " in rule:
        return rule.removeprefix(f"{name} > ").replace(f" & {name} <= ", " to ")
    return rule.removeprefix(f"{name} = ") if rule.startswith(f"{name} = ") else rule.removeprefix(f"{name} ")
