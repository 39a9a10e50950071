"""Questions about one outcome of one table, each answered once however often a knob asks it again."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import ndtri

from ..adjustment.choose import Adjustment
from ..families import exact, score_test
from ..families.base import Case
from ..result.effects import Effect, Portrait
from ..rules.strata import NO_STRATA
from ..rules.tabulation import Tabulation
from ..runtime.shards import Shards
from ..table.batch import Batch, Response
from ..table.encode import EncodedTable
from ..table.roles import Target
from .comparison import Comparison, Estimate, compare
from .levels import Contrast
from .merging import Merger
from .omitted import omitted
from .portrait import Control, Tallies, blame, portrait, tally
from .regression import IDENTITY, LOG, LOGIT, ROUNDING, Fitted, Lines, ModelFrame, Regression, add_up, fit_all
from .selector import Selector
from .terms import Condition, Term, Vocabulary

Names = tuple[Hashable, ...]


@dataclass(frozen=True)
class Question:
    """How does the outcome differ between a contrast's groups, with these things held fixed?"""

    contrast: Contrast
    confounders: Names = ()
    terms: tuple[Term, ...] = ()
    only: tuple[Condition, ...] = ()
    linear: bool = False  # beside its own parts a rule has no overlap, so it is measured against their sum
    modifiers: bool = False  # also allow a rule's conditions to act differently as the confounders vary

    @property
    def levers(self) -> frozenset[int]:
        conditions = (self.contrast.group, self.contrast.among, *self.only)
        in_terms = (lever for term in self.terms for lever in term.levers)
        return frozenset([*in_terms, *(lever for one in conditions for lever, _ in one.codes)])

    @property
    def unadjusted(self) -> Question:
        return Question(self.contrast)

    @property
    def adjusted(self) -> Question:
        return Question(self.contrast, self.confounders)


class Study:
    def __init__(
        self,
        table: EncodedTable,
        target: Target,
        outcome: int,
        vocabulary: Vocabulary,
        adjusted_for: Callable[[Names], Adjustment],
    ) -> None:
        """`outcome` is the code of the target value that the adjustments were made for."""
        self.table, self.target, self.vocabulary = table, target, vocabulary
        self.outcome, self._adjusted_for = outcome, adjusted_for
        self.value = target.value_for_effects(outcome)
        self.response = target.response(self.value)
        self.measured = target.measured if target.numeric else None
        self.confounders = tuple(one.name for one in table.confounders)
        # Effects that multiply rather than add are no interaction.
        other_scale = LOGIT if self.measured is None else LOG if self.measured.values[0] >= 0 else None
        self._mergers: dict[Names, Merger] = {}
        controls, merger = adjusted_for(self.confounders).controls[outcome], self._merger(self.confounders)
        self.selector = Selector(merger.table, controls, self.response, vocabulary, other_scale)
        self._estimates: dict[Question, Estimate] = {}
        self._omitted: dict[Question, dict[Hashable, float]] = {}
        self._tallies: dict[Question, Tallies] = {}

    def effects(self, questions: Sequence[Question], tests: Sequence[float], delta: float) -> list[Effect]:
        """Each at the level δ / its number of tests."""
        estimates = self.estimates(questions)
        return [self._effect(*parts, delta) for parts in zip(questions, estimates, tests, strict=True)]

    def estimates(self, questions: Sequence[Question]) -> list[Estimate]:
        for adjustment, new in self._unanswered(questions, self._estimates):
            tables = self._merger(new[0].confounders).tables([one.levers for one in new])
            for batches in {id(one): one for one in tables}.values():
                own = [one for one, table in zip(new, tables, strict=True) if table is batches]
                comparisons = [Comparison(self._propensity(one, adjustment, batches), self.response) for one in own]
                self._estimates.update(zip(own, compare(batches, comparisons, self.table.unit_counts), strict=True))
        return [self._estimates[one] for one in questions]

    def required(self, question: Question) -> Names:
        """The confounders whose missing values cost their rows."""
        return self._adjusted_for(question.confounders).required

    def _merger(self, confounders: Names) -> Merger:
        if confounders not in self._mergers:
            adjustment = self._adjusted_for(confounders)
            controls, numeric = adjustment.controls[self.outcome], self.target.numeric
            self._mergers[confounders] = Merger(self.table, adjustment.batches, controls, numeric=numeric)
        return self._mergers[confounders]

    def portraits(self, questions: Sequence[Question]) -> list[Portrait]:
        return [
            portrait(self._estimates[one], self._controls(one), self.measured, tallies)
            for one, tallies in zip(questions, self._tally(questions), strict=True)
        ]

    def omitted(self, question: Question) -> dict[Hashable, float]:
        if question not in self._omitted:
            batches, (estimate,) = self._adjusted_for(question.confounders).batches, self.estimates([question])
            self._omitted[question] = omitted(batches, estimate, self.response, self.table.spare)
        return self._omitted[question]

    def blames(self, questions: Sequence[Question]) -> list[Names]:
        return list(map(blame, map(self._controls, questions), self._tally(questions), strict=True))

    def _tally(self, questions: Sequence[Question]) -> list[Tallies]:
        self.estimates(questions)
        for adjustment, new in self._unanswered(questions, self._tallies):
            sums = [
                partial(tally, self._estimates[one], self.response, self._controls(one), self.measured) for one in new
            ]
            self._tallies.update(zip(new, add_up(adjustment.batches, sums), strict=True))
        return [self._tallies[one] for one in questions]

    def _unanswered(self, questions: Sequence[Question], known: dict) -> list[tuple[Adjustment, list[Question]]]:
        """Grouped by their confounders, since each group can share its passes over the table."""
        groups = defaultdict(list)
        for one in dict.fromkeys(questions):
            if one not in known:
                groups[one.confounders].append(one)
        return [(self._adjusted_for(names), new) for names, new in groups.items()]

    def _propensity(self, question: Question, adjustment: Adjustment, batches: Shards) -> Regression:
        controls, group = adjustment.controls[self.outcome], question.contrast.group
        terms: tuple[Response, ...] = (*question.terms, *self.vocabulary.gaps(question.terms))
        only = (question.contrast.among, *question.only)
        if question.modifiers and question.confounders:
            conditions = [Regression(controls, (), Condition((part,)), only=only) for part in group.codes]
            rests = [Condition(tuple(other for other in group.codes if other != part)) for part in group.codes]
            terms += tuple(map(partial(partial, _modifier), fit_all(batches, conditions), rests, strict=True))
        return Regression(controls, terms, group, IDENTITY if question.linear else LOGIT, only)

    def _controls(self, question: Question) -> list[Control]:
        columns, covariates = self.vocabulary.language.columns, self.table.covariates
        own = {lever for lever, _ in question.contrast.group.codes}
        levers = sorted({lever for term in question.terms for lever in term.levers} - own)
        fine = [
            covariates[name]
            for name in (*question.confounders, *(columns[at].name for at in levers))
            if name in covariates
        ]
        coarse = [Control(columns[at], at) for at in levers if columns[at].name not in covariates]
        return [*(Control(one.coding, one.row, one) for one in fine), *coarse]

    def _effect(self, question: Question, estimate: Estimate, tests: float, delta: float) -> Effect:
        contrast = question.contrast
        known = Effect(contrast.rule, contrast.compared_with, estimate.rows, estimate.rows_with, tests)
        if not estimate.testable:
            return known
        effect, score = estimate.effect, estimate.effect * estimate.information
        widest = 1.0 if self.measured is None else float(np.ptp(self.measured.values))
        if by_table := self._by_exact_test(question, tests, delta):
            p_value, lower, upper = by_table
        elif max(abs(effect), estimate.error) < ROUNDING * widest:
            # The compared rows all have one outcome. Wilson's limit says how many with another could have been missed.
            squared = ndtri(delta / tests / 2) ** 2
            reach = widest * squared / (estimate.smaller_group + squared)
            effect, p_value, lower, upper = 0.0, 1.0, -reach, reach
        else:
            at_most = estimate.largest_variance if self.measured is None else np.inf
            p_value = float(score_test.p_value(score, estimate.variances, at_most))
            variances = (*estimate.variances, estimate.moved_variance)
            lower, upper = map(float, score_test.limits(score, estimate.information, variances, delta / tests, at_most))
        significant = min(p_value * tests, 1) <= delta
        lower, upper = map(float, score_test.agreeing(effect, lower, upper, significant and not by_table, widest))
        return replace(
            known,
            overlap=float(estimate.overlap),
            outcome_with=float(estimate.mean_with),
            outcome_without=float(estimate.mean_without),
            effect=float(effect),
            lower=lower,
            upper=upper,
            error=estimate.error,
            p_value=p_value,
            significant=significant,
            exact=bool(by_table),
        )

    def _by_exact_test(self, question: Question, tests: float, delta: float) -> tuple[float, float, float] | None:
        """A lone two-valued lever in exact strata is its own rule, whose weights are the same."""
        language, adjustment = self.vocabulary.language, self._adjusted_for(question.confounders)
        is_lone = len(language.columns) == 1 and language.columns[0].size == 2
        if not is_lone or adjustment.kind not in ("none", "exact") or self.measured or not self.table.has_plain_rows:
            return None
        strata, rules = (
            adjustment.strata.get(self.outcome, NO_STRATA),
            np.array([language.find(question.contrast.rule)]),
        )
        tabulation = Tabulation(adjustment.batches, self.table.rows, language, self.value, strata, rules)
        found = exact.FAMILY.judge(Case(tabulation, np.arange(1), delta, np.array([tests])))
        return float(found.p_value[0]), float(found.lower[0]), float(found.upper[0])


def _modifier(condition: Fitted, rest: Condition, batch: Batch) -> np.ndarray:
    """Where the rest of a rule holds: how much likelier than usual the confounders make one of its conditions."""
    frame = ModelFrame(condition.fit.regression, Lines(batch))
    usual = np.average(condition.fit.intercepts, weights=condition.step.group_weight + 1e-300)
    return frame.spread(condition.fit.moved(condition.step, 1).score(frame) - usual) * rest(batch)
