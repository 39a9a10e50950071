"""One outcome under one choice of the knobs: each lever's baseline, and each comparison's share of δ."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..result.effects import Effect
from ..settings import Settings
from .levels import Contrast, Levels
from .study import Question, Study
from .terms import Condition, Term


class Claim(NamedTuple):
    """A finding, before it is described."""

    term: Term  # what it accounts for
    question: Question
    effect: Effect


class Inquiry:
    def __init__(self, study: Study, settings: Settings, rule_tests: np.ndarray) -> None:
        """`rule_tests` says, for each rule of the language, how many tests δ is shared among."""
        self.study, self.settings, self.rule_tests = study, settings, rule_tests
        self.vocabulary, self.language = study.vocabulary, study.vocabulary.language
        self.levels = [
            Levels.of(at, one, study.table.profiles[one.name], settings.baseline.get(one.name))
            for at, one in enumerate(self.language.columns)
        ]
        # The levers together get the share of δ that the rules of one length get.
        lengths = len(np.unique(self.language.lengths[self.language.widths > 1])) + 1
        self._lever_tests = lengths * len(self.levels) * len(study.target.outcomes)

    def effects(self, questions: Sequence[Question]) -> list[Effect]:
        return self.study.effects(questions, [self._tests(one.contrast) for one in questions], self.settings.delta)

    def shows_any(self, questions: Sequence[Question]) -> bool:
        return any(one.significant for one in self.effects(questions))

    def level(self, term: Term) -> float:
        """What a term's p-value must be below, to be selected."""
        if not term.is_rule:
            return self.settings.delta / self._lever_tests
        # Of rules that say the same beside their parts, the one with the fewest baseline levels is slightly cheaper.
        parts = Condition.of_rule(self.language, term.rule).codes
        idle = sum(self.levels[lever].baseline in codes for lever, codes in parts)
        return self.settings.delta / self.rule_tests[term.rule] * 0.98**idle

    def _tests(self, contrast: Contrast) -> float:
        if len(contrast.group.codes) > 1:
            return self.rule_tests[self.language.find(contrast.rule)]
        return self._lever_tests * self.levels[contrast.group.codes[0][0]].tests
