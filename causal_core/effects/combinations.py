"""Rules on several levers. Selection only proposes them: each must show that its levers cannot explain it."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import chdtri

from ..graphs import GraphControls
from ..result.effects import ALL_OTHER_ROWS, ITS_PARTS, Effect
from .holding import Holding
from .inquiry import Claim, Inquiry
from .levels import Contrast
from .selector import Candidates
from .study import Question
from .terms import Condition, Term


def select(inquiry: Inquiry, reported: np.ndarray, graph: Mapping[Hashable, GraphControls]) -> Holding:
    """The levers that seem to matter, and those combinations among the `reported` rules that pass their test."""
    rules = reported[inquiry.language.widths[reported] > 1]
    tests, of_rule = np.unique(inquiry.rule_tests[rules], return_inverse=True)
    needed = chdtri(1, inquiry.settings.delta / tests)[of_rule]
    terms, selection = inquiry.study.selector.choose(
        Candidates(rules, inquiry.vocabulary.sizes[rules], needed), inquiry.level
    )
    holding = Holding(inquiry.study, selection, terms, inquiry.settings.hold_others, graph)
    while failed := _failed(inquiry, holding):
        weakest = failed[: (len(failed) + 1) // 2]  # the others may pass once these are gone
        allowed = {
            term: penalty
            for term, penalty in selection.penalties.items()
            if not term.is_rule or (term in holding.chosen and term not in weakest)
        }
        chosen = replace(selection, penalties=allowed).improved(holding.chosen | inquiry.vocabulary.parts(weakest))
        holding = replace(holding, chosen=chosen)
    return holding


def _failed(inquiry: Inquiry, holding: Holding) -> list[Term]:
    """The weakest first."""
    effects = inquiry.effects([_beside_its_parts(inquiry, holding, rule) for rule in holding.rules])
    ranked = sorted(zip(effects, holding.rules, strict=True), key=lambda pair: pair[0].strength)
    return [rule for effect, rule in ranked if not effect.significant]


def _contrast(inquiry: Inquiry, rule: Term, compared_with: str) -> Contrast:
    group, text = Condition.of_rule(inquiry.language, rule.rule), inquiry.language.texts[rule.rule].as_py()
    return Contrast(text, compared_with, group, inquiry.vocabulary.present(rule.levers))


def _beside_its_parts(inquiry: Inquiry, holding: Holding, rule: Term) -> Question:
    question = holding.linear_question(_contrast(inquiry, rule, ITS_PARTS), inquiry.vocabulary.parts([rule]))
    return replace(question, modifiers=True)


def is_folded(inquiry: Inquiry, holding: Holding, lever: int) -> bool:
    """Whether nothing is left of a lever beside the combinations that it is in."""
    if not (rules := [rule for rule in holding.rules if lever in rule.levers]):
        return False
    if _acts_everywhere(inquiry, lever, rules):
        return False
    if not holding.has_more_to_say(inquiry.vocabulary.levers[lever]):
        return True
    present, levels = inquiry.vocabulary.present({at for rule in rules for at in rule.levers}), inquiry.levels[lever]

    def beside_them(contrasts: Sequence[Contrast]) -> list[Question]:
        questions = [holding.linear_question(one, rules) for one in contrasts]
        return [replace(one, only=(*one.only, present)) for one in questions]

    questions = beside_them(levels.against_baseline())
    others = levels.beyond_the_baseline(inquiry.effects(questions))
    return not (inquiry.shows_any(questions) or inquiry.shows_any(beside_them(others)))


def _acts_everywhere(inquiry: Inquiry, lever: int, rules: Sequence[Term]) -> bool:
    """Whether a lever's pairs cover every level of some partner, so that no row lies outside them."""
    covered = defaultdict[int, set[int]](set)
    for rule in rules:
        partners = [part for part in Condition.of_rule(inquiry.language, rule.rule).codes if part[0] != lever]
        if len(partners) == 1:
            covered[partners[0][0]].update(partners[0][1])
    return any(len(codes) == inquiry.language.columns[partner].size for partner, codes in covered.items())


def combination_claims(inquiry: Inquiry, holding: Holding, folded: set[int]) -> Iterator[Claim]:
    """Against all other rows if all its levers are folded under it, and otherwise against its parts."""
    unfolded = [term for term in inquiry.vocabulary.parts(holding.chosen) if term.levers[0] not in folded]
    holding = replace(holding, chosen=frozenset([*holding.rules, *unfolded]))
    for rule in holding.rules:
        question = _beside_its_parts(inquiry, holding, rule)
        if folded.issuperset(rule.levers):
            alone = replace(holding.question(_contrast(inquiry, rule, ALL_OTHER_ROWS)), linear=True)
            question = alone if inquiry.shows_any([alone]) else question
        effect, given_confounders = inquiry.effects([question, question.adjusted])
        if effect.significant and given_confounders.testable:
            yield Claim(rule, question, replace(effect, overlap=given_confounders.overlap))


def sides(inquiry: Inquiry, holding: Holding, claim: Claim, effects: Sequence[Sequence[Effect]]) -> dict[str, Effect]:
    """The net effect of a combination's strongest lever, where its other conditions hold and elsewhere."""
    parts = dict(claim.question.contrast.group.codes)
    strongest = max(parts, key=lambda lever: max((one.strength for one in effects[lever]), default=0))
    levels, codes = inquiry.levels[strongest], parts.pop(strongest)
    if levels.coding.ordered:
        contrast = levels.against_rest(levels.codes[codes[0] or codes[-1] + 1 :])
    elif codes[0] != levels.baseline:
        contrast = levels.pair(codes[0], levels.baseline)
    else:
        contrast = levels.against_baseline()[0] if levels.coding.size == 2 else levels.against_rest(codes)
    question, rest = holding.question(contrast), Condition(tuple(parts.items()))
    present = (*question.only, inquiry.vocabulary.present(parts))
    both = [replace(question, only=(*present, side)) for side in (rest, replace(rest, negated=True))]
    found = inquiry.study.effects(both, [claim.effect.tests] * 2, inquiry.settings.delta)
    return dict(zip((f"where {rest.text(inquiry.language)}", "elsewhere"), found, strict=True))
