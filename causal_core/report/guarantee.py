"""What an answer promises, where that is exact and where approximate, and what it assumes."""

from ..result.answer import Answer
from ..wording import Quote, plural
from . import phrases


def is_void(result: Answer) -> bool:
    """Whether the rules come with no promise against flukes."""
    return not result.family.corrected or _ignores_units(result)


def _ignores_units(result: Answer) -> bool:
    return result.units is not None and result.family_name != "robust"


def guarantee(result: Answer, quote: Quote = str) -> list[str]:
    """The first sentence is the promise for the rules, or says why there is none."""
    return [*_for_rules(result, quote), *_for_findings(result), _about_rows(result, quote), _about_causes(result)]


def _for_rules(result: Answer, quote: Quote) -> list[str]:
    size, title = plural(result.language.size, "rule"), result.family.title
    if not result.family.corrected:
        return [
            f"The {title.lower()} guarantees nothing: among {size}, some can look significant by chance. "
            "With many strata its intervals also grow very wide."
        ]
    if _ignores_units(result):
        return [
            f"The {title} family needs independent rows, and these come from {phrases.units(result, quote)}, so "
            'its rules have no guarantee against flukes. The automatic family allows for that (family="auto").'
        ]
    promise = (
        f"With {phrases.confidence(result)} confidence, none of the {size} tried is called significant by a fluke."
    )
    summary = {"bins": "bins", "score": "risk score"}.get(result.strata)
    if result.family_name == "robust":
        how = "That is approximate: it is proved for large samples, and checked by simulation on small ones"
    else:
        how = f"That {'bound holds' if result.family.functions else 'is exact'} at any sample size"
    if not summary:
        return [promise, f"{how}."]
    if result.family_name != "robust":
        return [promise, f"{how} within the strata, but those are only as good as the confounders' {summary}."]
    return [promise, f"{how}.", f"The adjustment is as good as the confounders' {summary}."]


def _for_findings(result: Answer) -> list[str]:
    effects = [one for lever in result.levers for one in lever.effects if one.testable]
    if not effects:
        return []
    if all(one.exact for one in effects):
        return []  # a lone lever's effect is its rule's
    shared = ", and their intervals are widened so that all hold together" * (max(one.tests for one in effects) > 1)
    level = phrases.confidence(result)
    return [f"The effects and findings have their own {level} confidence, which is approximate{shared}."]


def _about_rows(result: Answer, quote: Quote) -> str:
    weights = result.settings.weights
    weighted = "" if weights is None else f" Rows are weighted by {quote(str(weights))}."
    if result.units is None:
        return f"The rows are taken to be independent.{weighted}"
    who = "The effects" if _ignores_units(result) else "All tests"
    return f"{who} allow for {phrases.units(result, quote)}, which are taken to be independent.{weighted}"


def _about_causes(result: Answer) -> str:
    if result.settings.randomized:
        return "A finding is a cause if the levers were indeed assigned at random."
    if result.settings.graph and all(one.held.by_graph for one in result.levers):
        blocks = "the causal graph is right"
    elif result.adjusted:
        blocks = "the confounders cover all its common causes with the target, and none is a result of it"
    else:
        blocks = "nothing confounds it"
    return f"What is found is dependence: a lever causes its change only if {blocks}."
