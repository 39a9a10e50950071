"""Each lever's effects, and the findings: the levers that matter, and the combinations that add something."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..graphs import GraphControls
from ..result.effects import ALL_OTHER_ROWS, ITS_PARTS, Effect, Finding, Lever, Standing
from ..rules.language import Language
from ..runtime.progress import stage
from .combinations import combination_claims, is_folded, select, sides
from .holding import Holding
from .inquiry import Claim, Inquiry
from .levels import Contrast, Levels
from .study import Question
from .terms import Term

ENTANGLED = 0.1  # with less of its precision left once the rest is held fixed, a lever cannot be told apart


def conclude(
    inquiry: Inquiry, reported: np.ndarray, graph: Mapping[Hashable, GraphControls], confirmed: np.ndarray | None
) -> tuple[list[Lever], dict[Term, Finding]]:
    """`reported` are the rules with enough support. If the family has a say, `confirmed` are its significant ones."""
    with stage("Selecting the findings"):
        holding = select(inquiry, reported, graph)
    with stage("Estimating the effects"):
        questions = [[holding.question(one) for one in levels.against_baseline()] for levels in inquiry.levels]
        inquiry.study.estimates([one for own in questions for one in own])  # all in the same passes
        effects = [inquiry.effects(own) for own in questions]
        folded = {lever for lever in range(len(questions)) if is_folded(inquiry, holding, lever)}
        found = [
            claim
            for claim in combination_claims(inquiry, holding, folded)
            if _is_confirmed(inquiry.language, claim.term, confirmed)
        ]
        folded &= {lever for claim in found for lever in claim.term.levers}
        levers = []
        for levels, asked, own in zip(inquiry.levels, questions, effects, strict=True):
            standing: Standing = "folded" if levels.lever in folded else "unclear"
            if standing == "unclear" and (claims := _lever_claims(inquiry, holding, levels, asked, own)):
                standing = "finding" if _is_confirmed(inquiry.language, claims[0].term, confirmed) else "unconfirmed"
                found += claims if standing == "finding" else []
            levers.append(_lever(inquiry, holding, levels, asked, own, standing))
        return levers, dict(_described(inquiry, holding, found, effects))


def _lever_claims(
    inquiry: Inquiry, holding: Holding, levels: Levels, questions: Sequence[Question], effects: Sequence[Effect]
) -> list[Claim]:
    """A finding for each name that stands out, but only one for a number or for a split."""
    whole, language = inquiry.vocabulary.levers[levels.lever], inquiry.language

    def strongest(pairs: Sequence[tuple[Question, Effect]]) -> list[tuple[Question, Effect]]:
        # A bin between two cuts is a rule, and so has a detail, only if rules may have two conditions.
        significant = [pair for pair in pairs if pair[1].significant]
        return sorted(significant, key=lambda pair: (language.find(pair[1].rule) >= 0, pair[1].strength))[-1:]

    def tried(contrasts: Sequence[Contrast | None]) -> list[tuple[Question, Effect]]:
        others = [holding.question(one) for one in contrasts if one]
        return strongest(list(zip(others, inquiry.effects(others), strict=True)))

    pairs = [pair for pair in zip(questions, effects, strict=True) if pair[1].significant]
    if pairs or holding.matters(whole):
        pairs = tried([levels.plain_split(effects)]) or pairs or tried(levels.beyond_the_baseline(effects))
    if levels.coding.ordered:
        return [Claim(whole, *pair) for pair in strongest(pairs)]
    return [Claim(inquiry.vocabulary.rule(language.find(effect.rule)), question, effect) for question, effect in pairs]


def _is_confirmed(language: Language, term: Term, confirmed: np.ndarray | None) -> bool:
    if confirmed is None:
        return True
    if len(term.levers) > 1:
        return term.rule in confirmed
    alone = confirmed[language.widths[confirmed] == 1]
    return term.levers[0] in language.terms.column[language.rules[alone, -1]]


def _lever(
    inquiry: Inquiry,
    holding: Holding,
    levels: Levels,
    questions: Sequence[Question],
    effects: Sequence[Effect],
    standing: Standing,
) -> Lever:
    study, texts = inquiry.study, tuple(map(levels.coding.describe, levels.codes))
    blurred = [
        question
        for question, estimate in zip(questions, study.estimates(questions), strict=True)
        if estimate.precision < ENTANGLED and (question.terms or question.confounders)
    ]
    blames = dict(zip(blurred, study.blames(blurred), strict=True))
    effects = [replace(effect, blame=blames.get(one, ())) for one, effect in zip(questions, effects, strict=True)]
    is_entangled = standing == "unclear" and bool(effects) and all(one.blame for one in effects)
    return Lever(
        name=levels.coding.name,
        target_value=study.target.values[study.value],
        levels=texts,
        baseline=texts[levels.baseline],
        ordered=levels.coding.ordered,
        effects=tuple(effects),
        held=holding.described(holding.question(levels.pair(levels.baseline, levels.baseline))),
        standing="entangled" if is_entangled else standing,
        blame=tuple(dict.fromkeys(name for one in effects for name in one.blame)) if is_entangled else (),
        linked=is_entangled and inquiry.shows_any([one.unadjusted for one in questions]),
    )


def _described(
    inquiry: Inquiry, holding: Holding, claims: Sequence[Claim], effects: Sequence[Sequence[Effect]]
) -> Iterator[tuple[Term, Finding]]:
    study, language, questions = inquiry.study, inquiry.language, [claim.question for claim in claims]
    unadjusted = inquiry.effects([one.unadjusted for one in questions])
    adjusted = inquiry.effects([one.adjusted for one in questions])
    # A linear comparison has no weights to show, so its portrait is that of the rule against all other rows.
    portraits = study.portraits([one.adjusted if one.linear else one for one in questions])
    for claim, crude, plain, portrait in zip(claims, unadjusted, adjusted, portraits, strict=True):
        is_combination, held = len(claim.term.levers) > 1, holding.described(claim.question)
        if is_combination:
            crude, plain = (replace(one, compared_with=ALL_OTHER_ROWS) for one in (crude, plain))
        finding = Finding(
            effect=claim.effect,
            levers=tuple(language.columns[lever].name for lever in claim.term.levers),
            length=int(language.lengths[claim.term.rule]) if is_combination else 1,
            target_value=study.target.values[study.value],
            held=held,
            unadjusted=crude,
            adjusted=plain,
            portrait=portrait,
            left_out=crude.rows - claim.effect.rows,
            sides=sides(inquiry, holding, claim, effects) if claim.effect.compared_with == ITS_PARTS else {},
            omitted={} if held.by_graph else study.omitted(claim.question),
        )
        yield claim.term, finding
