"""From a table to its segments, the advice for each, and what following it gains."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import ndtri

from ..adjustment.choose import adjust
from ..effects.levels import Levels
from ..effects.study import Question, Study
from ..effects.terms import Condition, Term, Vocabulary
from ..errors import InputError
from ..limits import MAX_ACTIONS, refuse_above
from ..result.effects import Effect
from ..rules.language import Language
from ..runtime.progress import each, stage
from ..runtime.threads import single_threaded_blas
from ..settings import Settings
from ..table.coding import matching
from ..table.sources import Source
from ..table.values import label
from ..wording import listing
from .answer import Advice, Detectable, Gain, Segment, SegmentAnswer, Untestable
from .cells import Cell, cut
from .choices import SegmentChoices, usual_goal
from .halves import Half
from .modifiers import Modifier, Modifiers
from .plan import Stakes, averaged, held_out_gain, pooled
from .table import encode_with_traits

POWER = 0.8
DELTA_OF_A_HALF = 0.5  # a half has less to go on, and needs no guarantee: the other half judges what it finds
Arms = Sequence[Modifiers | None]  # for each action but the baseline; None if it is untestable


class SegmentSearch:
    """One encoded table. Other costs, or another goal, reuse its fits."""

    def __init__(self, source: Source, settings: Settings, choices: SegmentChoices) -> None:
        self.settings = settings = choices.narrow(settings)
        self.table, adjusting = encode_with_traits(source, settings, choices)
        table, (treatment, *traits) = self.table, self.table.actionable
        self.target = table.target.in_own_units()
        if len(self.target.outcomes) > 1:
            values = listing(map(label, self.target.values), repr, 12)
            raise InputError(f"The target {settings.target!r} has the values {values}. Choose one (target_value).")
        self.levels = Levels.of(0, treatment, table.profiles[treatment.name], settings.baseline.get(treatment.name))
        refuse_above(MAX_ACTIONS, len(self.levels.codes), "actions", f"Group the values of {treatment.name!r}.")
        self.codes = sorted(self.levels.codes, key=lambda code: code != self.levels.baseline)
        self.actions = tuple(map(treatment.describe, self.codes))  # the baseline first
        if len(self.codes) < 2:
            raise InputError(f"Only one value of {treatment.name!r} is common, so there are no actions to compare.")
        # The treatment keeps its place among the columns, as rare names, which make no rules.
        mute = replace(treatment, size=max(treatment.size, 3), labels=(), ordered=False)
        self.language = Language([mute, *traits], settings.max_length)
        self.tests = self.language.tests_per_rule() * (len(self.codes) - 1)
        self.adjustment = adjust(replace(table, actionable=(treatment,)), self.target, table.confounders, adjusting)
        self.vocabulary, alone = (
            Vocabulary(table, one, np.empty(0)) for one in (self.language, Language([treatment], 1))
        )
        self.study = Study(table, self.target, self.target.outcomes[0], alone, lambda _: self.adjustment)
        self._arms: dict[tuple[int, int, Half | None], Modifiers | None] = {}
        self._found: dict[Half | None, list[list[Modifier]]] = {}

    def answer(self, choices: SegmentChoices) -> SegmentAnswer:
        """Only the costs and the goal may differ from the search's own choices."""
        settings, value = self.settings, self.target.values[self.study.value]
        goal = choices.goal or usual_goal(settings.target, "" if value is None else label(value))
        actions = self.actions
        stakes = Stakes(actions, self._costs(choices), 1 if goal == "more" else -1)
        with single_threaded_blas():
            with stage("Estimating the effects"):
                questions = [Question(one, self.study.confounders) for one in self.levels.against_baseline()]
                overall = self.study.effects(questions, [self.levels.tests] * len(questions), settings.delta)
                if not any(one.testable for one in overall):
                    blames = zip(overall, self.study.blames(questions), strict=True)
                    overall = [replace(one, blame=blame) for one, blame in blames]
            with stage(f"Searching {self.language.size:,} segments"):
                found, arms = self._modifiers(None), self._against_baseline(None)
                blind = [arm.untestable(settings.min_support) if arm else [] for arm in arms]
                advice = self._advice(stakes, None, blind, overall)
                segments = [self._segment(arm, one) for arm, own in zip(arms, found, strict=True) if arm for one in own]
            single = stakes.best_for_all(advice)
            varies = single is not None and any(one.departs_from(actions[single]) for one in advice)
            with stage("Judging the plan on rows that did not choose it"):
                gain = self._gain(stakes, single, blind) if varies and single is not None else None
        return SegmentAnswer(
            settings=settings,
            choices=choices,
            rows=self.table.rows,
            target=self.target,
            target_value=value,
            units=self.table.units,
            columns=self.table.actionable,
            confounders=self.study.confounders,
            rules_tried=self.language.size,
            goal=goal,
            baseline=actions[0],
            costs=dict(zip(actions, stakes.costs, strict=True)),
            overall=tuple(overall),
            detectable=tuple(map(self._detectable, overall)),
            found=tuple(sorted(segments, key=lambda one: -round(one.difference.strength, 6))),
            blind=tuple(
                Untestable(action, self._text(rule), self._support(rule))
                for action, own in zip(actions[1:], blind, strict=True)
                for rule in own
            ),
            advice=tuple(advice),
            single_action=None if single is None else actions[single],
            gain=gain,
            notes=[*self.table.notes, *self.target.notes, *self.adjustment.notes],
        )

    def action_named(self, level: Any) -> str | None:
        """A level is named by its value, or by its text as a rule."""
        coding = self.levels.coding
        by_value = {} if coding.ordered else {coding.labels[code]: coding.describe(code) for code in self.codes}
        actions = by_value | {action: action for action in self.actions}
        return next((actions[name] for name in matching(level, list(actions))), None)

    def _costs(self, choices: SegmentChoices) -> tuple[float, ...]:
        costs = dict.fromkeys(self.actions, 0.0)
        for level, cost in choices.costs.items():
            if not (action := self.action_named(level)):
                name, known = self.levels.coding.name, listing(self.actions, repr, MAX_ACTIONS)
                raise InputError(f"The action {name!r} has no level {level!r} to cost. Its levels are {known}.")
            costs[action] = float(cost)
        return tuple(costs.values())

    def _arm(self, action: int, instead_of: int, half: Half | None) -> Modifiers | None:
        key = (action, instead_of, half)
        if key not in self._arms:
            if half:
                whole = self._arm(action, instead_of, None)
                self._arms[key] = whole and whole.on(half)
            else:
                contrast = self.levels.pair(self.codes[action], self.codes[instead_of])
                self._arms[key] = Modifiers.of(self.study, self.vocabulary, self.adjustment, contrast)
        return self._arms[key]

    def _against_baseline(self, half: Half | None) -> Arms:
        return [self._arm(action, 0, half) for action in range(1, len(self.codes))]

    def _modifiers(self, half: Half | None) -> list[list[Modifier]]:
        if half not in self._found:
            delta = max(DELTA_OF_A_HALF if half else 0, self.settings.delta)

            def find(action: int) -> list[Modifier]:
                arm = self._arm(action, 0, half)
                return arm.find(self.tests, delta, self.settings.min_support) if arm else []

            self._found[half] = list(each(find, range(1, len(self.codes)), len(self.codes) - 1))
        return self._found[half]

    def _advice(
        self, stakes: Stakes, half: Half | None, blind: Sequence[Sequence[Term]], overall: Sequence[Effect] = ()
    ) -> list[Advice]:
        """`blind` holds each action's untestable segments."""
        found, delta = self._modifiers(half), self.settings.delta
        strongest = sorted((one for own in found for one in own), key=lambda one: -one.difference.strength)
        rules = [*(rule for own in blind for rule in own), *(one.rule for one in strongest)]
        cells = cut(self.table.batches, self.table.actionable, [*map(self._where, rules)], self.settings.min_support)
        if overall and len(cells) == 1:
            return [stakes.advise(cells[0], overall, overall, delta)]
        tests, effects, expected = max((self.tests[rule.rule] for rule in rules), default=1), [], []
        for at, arm in enumerate(self._against_baseline(half)):
            unknown = Effect(self.actions[at + 1], self.actions[0], 0, 0, tests)
            seen = [one for one in cells if one.within.isdisjoint(map(self._where, blind[at]))]
            known = (
                dict(zip(seen, arm.within([one.conditions for one in seen], tests, delta), strict=True)) if arm else {}
            )
            effects.append([known.get(one, unknown) for one in cells])
            own = {self._where(one.rule) for one in found[at]}
            expected.append(pooled(effects[-1], [one.within & own for one in cells]))
        return [
            stakes.advise(cell, [own[at] for own in effects], [own[at] for own in expected], delta)
            for at, cell in enumerate(cells)
        ]

    def _gain(self, stakes: Stakes, single: int, blind: Sequence[Sequence[Term]]) -> Gain | None:
        """Each half finds segments and actions of its own, and the other half says what they are worth.

        The single action was chosen on all rows, which can only flatter it.
        """

        def judged(half: Half) -> np.ndarray:
            advice, compare = self._advice(stakes, half, blind), partial(self._compare, half.other, single)
            return held_out_gain(stakes, advice, single, compare, independent=self.table.units is None)

        return averaged(list(each(judged, [Half(self.settings.seed, first) for first in (True, False)], 2)))

    def _compare(self, half: Half, instead_of: int, action: int, cell: Cell) -> Effect | None:
        arm = self._arm(max(action, instead_of), min(action, instead_of), half)
        if not arm:
            return None
        (effect,) = arm.within([cell.conditions], 1, self.settings.delta)
        return effect if action > instead_of else effect.of_other_value()

    def _segment(self, arm: Modifiers, found: Modifier) -> Segment:
        where = self._where(found.rule)
        sides = [(where,), (replace(where, negated=True),)]
        inside, elsewhere = arm.within(sides, self.tests[found.rule.rule], self.settings.delta)
        text, support = self._text(found.rule), self._support(found.rule)
        return Segment(arm.contrast.rule, text, support, inside, elsewhere, found.difference)

    def _detectable(self, overall: Effect) -> Detectable:
        reach = (ndtri(POWER) - ndtri(self.settings.delta / self.tests[0] / 2)) * overall.error
        return Detectable(*(float(reach / math.sqrt(share * (1 - share))) for share in (0.5, 0.1)))

    def _where(self, rule: Term) -> Condition:
        return Condition.of_rule(self.language, rule.rule)

    def _text(self, rule: Term) -> str:
        return self.language.texts[rule.rule].as_py()

    def _support(self, rule: Term) -> float:
        return cut(self.table.batches, self.table.actionable, [self._where(rule)], 0)[0].rows / self.table.rows
