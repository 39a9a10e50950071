"""From a study to each lever's effects, and to the findings: the levers that matter, and the combinations that add.

Selection only proposes. Every finding passes a test of its own, at its share of δ.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from ..graphs import GraphControls
from ..result.effects import ALL_OTHER_ROWS, ITS_PARTS, Effect, Finding, Lever, Standing
from ..runtime.progress import stage
from ..settings import Settings
from .holding import Holding
from .levels import Contrast, Levels
from .selector import Candidates
from .study import Question, Study
from .terms import Condition, Term

ENTANGLED = 0.1  # with less of its precision left once the rest is held fixed, a lever cannot be told apart


class Claim(NamedTuple):
    """A finding, before it is described."""

    term: Term  # what it accounts for
    question: Question
    effect: Effect


@dataclass
class Inquiry:
    """One outcome, under one choice of the knobs."""

    study: Study
    settings: Settings
    graph: Mapping[Hashable, GraphControls]
    reported: np.ndarray  # the rules with enough support
    rule_tests: np.ndarray  # for each rule of the language, how many tests δ is shared among
    confirmed: np.ndarray | None = None  # if the family has a say, the rules that it calls significant
    levels: list[Levels] = field(init=False)

    def __post_init__(self) -> None:
        self.vocabulary, self.language = self.study.vocabulary, self.study.vocabulary.language
        profiles, given = self.study.table.profiles, self.settings.baseline
        self.levels = [
            Levels.of(at, one, profiles[one.name], given.get(one.name)) for at, one in enumerate(self.language.columns)
        ]
        # The levers together get the share of δ that the rules of one length get.
        lengths = len(np.unique(self.language.lengths[self.language.widths > 1])) + 1
        self._lever_tests = lengths * len(self.levels) * len(self.study.target.outcomes)

    def conclude(self) -> tuple[list[Lever], list[tuple[Term, Finding]]]:
        with stage("Selecting the findings"):
            holding = self._confirmed_combinations(self._select())
        with stage("Estimating the effects"):
            questions = [[holding.question(one) for one in levels.against_baseline()] for levels in self.levels]
            self.study.estimates([one for own in questions for one in own])
            effects = [self._effects(own) for own in questions]
            claims = {at: self._claims(holding, at, questions[at], effects[at]) for at in range(len(self.levels))}
            folded = {at for at in claims if self._is_folded(holding, at)}
            left = {self.vocabulary.levers[at] for term in holding.chosen for at in term.levers if at not in folded}
            holding = replace(holding, chosen=frozenset(term for term in holding.chosen if term.is_rule) | left)
            proposed = [claim for at, own in claims.items() if at not in folded for claim in own]
            proposed += self._combinations(holding)
            found = [claim for claim in proposed if self._is_confirmed(claim.term)]
            standings: dict[int, Standing] = {at: "unconfirmed" for at, own in claims.items() if own}
            standings |= {at: "folded" for claim in found for at in folded.intersection(claim.term.levers)}
            standings |= {claim.term.levers[0]: "finding" for claim in found if len(claim.term.levers) == 1}
            levers = self._levers(holding, questions, effects, standings)
            return levers, list(
                zip((claim.term for claim in found), self._describe(holding, found, effects), strict=True)
            )

    def _tests(self, contrast: Contrast) -> float:
        if len(contrast.group.codes) > 1:
            return self.rule_tests[self.language.find(contrast.rule)]
        return self._lever_tests * self.levels[contrast.group.codes[0][0]].tests

    def _effects(self, questions: Sequence[Question]) -> list[Effect]:
        return self.study.effects(questions, [self._tests(one.contrast) for one in questions], self.settings.delta)

    def _level(self, term: Term) -> float:
        if not term.is_rule:
            return self.settings.delta / self._lever_tests
        # Of rules that say the same beside their parts, the one with the fewest baseline levels is slightly cheaper.
        parts = Condition.of_rule(self.language, term.rule).codes
        idle = sum(self.levels[lever].baseline in codes for lever, codes in parts)
        return self.settings.delta / self.rule_tests[term.rule] * 0.98**idle

    def _select(self) -> Holding:
        rules = self.reported[self.language.widths[self.reported] > 1]
        tests, of_rule = np.unique(self.rule_tests[rules], return_inverse=True)
        candidates = Candidates(rules, self.vocabulary.sizes[rules], chdtri(1, self.settings.delta / tests)[of_rule])
        terms, selection = self.study.selector.choose(candidates, self._level)
        return Holding(self.study, selection, terms, self.settings.hold_others, self.graph)

    def _contrast(self, rule: Term, compared_with: str) -> Contrast:
        group, text = Condition.of_rule(self.language, rule.rule), self.language.texts[rule.rule].as_py()
        return Contrast(text, compared_with, group, self.vocabulary.present(rule.levers))

    def _beside_its_parts(self, holding: Holding, rule: Term) -> Question:
        question = holding.linear_question(self._contrast(rule, ITS_PARTS), self.vocabulary.parts([rule]))
        return replace(question, modifiers=True)

    def _confirmed_combinations(self, holding: Holding) -> Holding:
        """A combination stays only if its columns, acting separately, cannot explain it. The weakest go first."""
        while rules := sorted(term for term in holding.chosen if term.is_rule):
            effects = self._effects([self._beside_its_parts(holding, rule) for rule in rules])
            failed = sorted(
                (one.strength, rule) for one, rule in zip(effects, rules, strict=True) if not one.significant
            )
            if not failed:
                break
            weakest = [rule for _, rule in failed[: (len(failed) + 1) // 2]]
            penalties = {
                term: penalty
                for term, penalty in holding.selection.penalties.items()
                if not term.is_rule or (term in rules and term not in weakest)
            }
            selection = replace(holding.selection, penalties=penalties)
            chosen = selection.improved(holding.chosen | self.vocabulary.parts(weakest))
            holding = replace(holding, selection=selection, chosen=chosen)
        return holding

    def _combinations(self, holding: Holding) -> Iterator[Claim]:
        for rule in sorted(term for term in holding.chosen if term.is_rule):
            question = self._beside_its_parts(holding, rule)
            if not self.vocabulary.parts([rule]) & holding.chosen:
                alone = replace(holding.question(self._contrast(rule, ALL_OTHER_ROWS)), linear=True)
                question = alone if self._effects([alone])[0].significant else question
            effect, given_confounders = self._effects([question, question.adjusted])
            if effect.significant and given_confounders.testable:
                yield Claim(rule, question, replace(effect, overlap=given_confounders.overlap))

    def _claims(
        self, holding: Holding, at: int, questions: Sequence[Question], effects: Sequence[Effect]
    ) -> list[Claim]:
        """A finding for each name that stands out, but only one for a number or for a split."""
        levels, whole = self.levels[at], self.vocabulary.levers[at]
        pairs = _significant(questions, effects)
        if pairs or holding.matters(whole):
            for contrasts in ([levels.plain_split(effects)], [] if pairs else levels.beyond_the_baseline(effects)):
                others = [holding.question(one) for one in contrasts if one]
                if found := _significant(others, self._effects(others)):
                    pairs = [max(found, key=lambda pair: pair[1].strength)]
                    break
        if levels.coding.ordered:
            # A bin between two cuts is a rule only if rules may have two conditions.
            pairs.sort(key=lambda pair: (self.language.find(pair[1].rule) >= 0, pair[1].strength))
            return [Claim(whole, *pair) for pair in pairs[-1:]]
        return [Claim(self.vocabulary.rule(self.language.find(one.rule)), asked, one) for asked, one in pairs]

    def _is_folded(self, holding: Holding, at: int) -> bool:
        """Whether nothing is left of a lever beside the combinations that it is in."""
        if not (rules := [term for term in holding.chosen if term.is_rule and at in term.levers]):
            return False
        if not holding.has_more_to_say(self.vocabulary.levers[at]):
            return True
        present, levels = self.vocabulary.present({lever for rule in rules for lever in rule.levers}), self.levels[at]

        def effects_of(contrasts: Sequence[Contrast]) -> list[Effect]:
            questions = [holding.linear_question(one, rules) for one in contrasts]
            return self._effects([replace(one, only=(*one.only, present)) for one in questions])

        effects = effects_of(levels.against_baseline())
        return not any(one.significant for one in effects) and not any(
            one.significant for one in effects_of(levels.beyond_the_baseline(effects))
        )

    def _is_confirmed(self, term: Term) -> bool:
        if self.confirmed is None:
            return True
        if len(term.levers) > 1:
            return term.rule in self.confirmed
        alone = self.confirmed[self.language.widths[self.confirmed] == 1]
        return term.levers[0] in self.language.terms.column[self.language.rules[alone, -1]]

    def _levers(
        self,
        holding: Holding,
        questions: Sequence[Sequence[Question]],
        effects: Sequence[Sequence[Effect]],
        standings: Mapping[int, Standing],
    ) -> list[Lever]:
        everyone = [one for own in questions for one in own]
        estimates = dict(zip(everyone, self.study.estimates(everyone), strict=True))
        entangled = [one for one in everyone if estimates[one].precision < ENTANGLED and (one.terms or one.confounders)]
        blames = dict(zip(entangled, self.study.blames(entangled), strict=True))
        levers = []
        for at, (levels, asked) in enumerate(zip(self.levels, questions, strict=True)):
            own = [replace(effect, blame=blames.get(one, ())) for one, effect in zip(asked, effects[at], strict=True)]
            standing = standings.get(at, "entangled" if own and all(one.blame for one in own) else "unclear")
            blame = tuple(dict.fromkeys(name for one in own for name in one.blame)) if standing == "entangled" else ()
            linked = bool(blame) and any(one.significant for one in self._effects([one.unadjusted for one in asked]))
            held = holding.described(holding.question(levels.pair(levels.baseline, levels.baseline)))
            coding, value = levels.coding, self.study.target.values[self.study.value]
            texts = tuple(map(coding.describe, levels.codes))
            levers.append(
                Lever(
                    coding.name,
                    value,
                    texts,
                    texts[levels.baseline],
                    coding.ordered,
                    tuple(own),
                    held,
                    standing,
                    blame,
                    linked,
                )
            )
        return levers

    def _describe(
        self, holding: Holding, claims: Sequence[Claim], effects: Sequence[Sequence[Effect]]
    ) -> Iterable[Finding]:
        questions = [claim.question for claim in claims]
        unadjusted, adjusted = (
            self._effects([getattr(one, step) for one in questions]) for step in ("unadjusted", "adjusted")
        )
        # A linear comparison has no weights to show, so its portrait is that of the rule against all other rows.
        portraits = self.study.portraits([one.adjusted if one.linear else one for one in questions])
        for claim, crude, plain, portrait in zip(claims, unadjusted, adjusted, portraits, strict=True):
            is_combination = len(claim.term.levers) > 1
            if is_combination:
                crude, plain = (replace(one, compared_with=ALL_OTHER_ROWS) for one in (crude, plain))
            yield Finding(
                effect=claim.effect,
                levers=tuple(self.language.columns[lever].name for lever in claim.term.levers),
                length=int(self.language.lengths[claim.term.rule]) if is_combination else 1,
                target_value=self.study.target.values[self.study.value],
                held=(held := holding.described(claim.question)),
                unadjusted=crude,
                adjusted=plain,
                portrait=portrait,
                left_out=crude.rows - claim.effect.rows,
                sides=self._sides(holding, claim, effects) if claim.effect.compared_with == ITS_PARTS else {},
                omitted={} if held.by_graph else self.study.omitted(claim.question),
            )

    def _sides(self, holding: Holding, claim: Claim, effects: Sequence[Sequence[Effect]]) -> dict[str, Effect]:
        """The net effect of a combination's strongest lever, where its other conditions hold and elsewhere."""
        parts = dict(claim.question.contrast.group.codes)
        at = max(parts, key=lambda lever: max((one.strength for one in effects[lever]), default=0))
        levels, codes = self.levels[at], parts.pop(at)
        if levels.coding.ordered:
            contrast = levels.against_rest(levels.codes[codes[0] or codes[-1] + 1 :])
        elif codes[0] != levels.baseline:
            contrast = levels.pair(codes[0], levels.baseline)
        else:
            contrast = levels.against_baseline()[0] if levels.coding.size == 2 else levels.against_rest(codes)
        question, rest = holding.question(contrast), Condition(tuple(parts.items()))
        present = (*question.only, self.vocabulary.present(parts))
        sides = [replace(question, only=(*present, side)) for side in (rest, replace(rest, negated=True))]
        found = self.study.effects(sides, [claim.effect.tests] * 2, self.settings.delta)
        return dict(zip((f"where {rest.text(self.language)}", "elsewhere"), found, strict=True))


def _significant(questions: Sequence[Question], effects: Sequence[Effect]) -> list[tuple[Question, Effect]]:
    return [(question, effect) for question, effect in zip(questions, effects, strict=True) if effect.significant]
