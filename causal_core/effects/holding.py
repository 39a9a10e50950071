"""What to hold fixed while a lever, or a combination of levers, is compared."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import chdtrc

from ..graphs import GraphControls
from ..result.effects import HeldFixed
from .levels import Contrast
from .selection import Selection, Terms
from .study import Names, Question, Study
from .terms import Condition, Term

FEW_LEVERS = 12  # up to here, all the others are held fixed, whether they matter or not
RELATED, RELATED_WITH_GAPS, MATTERS = 0.001, 0.01, 0.05  # p-values
CLOSELY = 0.1  # the squared correlation from which a lever can hide its own effect behind another's


@dataclass(frozen=True)
class Holding:
    study: Study
    selection: Selection
    chosen: Terms
    hold_others: bool
    graph: Mapping[Hashable, GraphControls]  # by lever; empty with no graph

    @property
    def rules(self) -> list[Term]:
        return sorted(term for term in self.chosen if term.is_rule)

    def question(self, contrast: Contrast) -> Question:
        """Of many levers, causes unrelated to this one only add noise, which their sum takes out much sooner."""
        question, own = self._in_full(contrast, ()), [lever for lever, _ in contrast.group.codes]
        apart = [
            term for term in question.terms if term in self._slopes and not self._related(own, term, RELATED_WITH_GAPS)
        ]
        if len(self.study.vocabulary.levers) <= FEW_LEVERS or sum(term.size for term in apart) <= FEW_LEVERS:
            return question
        others = (term for term in question.terms if term not in apart)
        return replace(question, terms=(*others, Term.score({term: self._slopes[term] for term in apart})))

    @cached_property
    def _slopes(self) -> dict[Term, np.ndarray]:
        return self.selection.fits.slopes(self.chosen & self.selection.fits.degrees.keys())

    def _in_full(self, contrast: Contrast, own_terms: Iterable[Term]) -> Question:
        """`own_terms` are made of the contrast's own levers, and are held fixed too."""
        vocabulary, own = self.study.vocabulary, [lever for lever, _ in contrast.group.codes]
        required, allowed = self._other_levers(own)
        everything = (
            len(vocabulary.levers) <= FEW_LEVERS and set(vocabulary.levers) <= self.selection.fits.degrees.keys()
        )
        # Leaving out a lever that bears on neither side moves the estimate by next to nothing (double selection).
        causes = vocabulary.parts(self.chosen)
        levers = [
            term
            for at, term in enumerate(vocabulary.levers)
            if at in required or (at in allowed and (everything or term in causes or self._could_bias(own, term)))
        ]
        reach = {*allowed, *required, *(own if len(own) > 1 else ())}
        rules = [
            term
            for term in self.chosen
            if term.is_rule
            and reach.issuperset(term.levers)
            and Condition.of_rule(vocabulary.language, term.rule) != contrast.group
        ]
        terms = tuple(sorted({*levers, *rules, *own_terms}))
        lacking = [
            lever
            for lever in vocabulary.with_gaps(terms)
            if lever not in own and (lever in required or self._confounds(own, vocabulary.levers[lever]))
        ]
        only = (vocabulary.present(lacking),) if lacking else ()
        return Question(contrast, self._confounders(own), terms, only)

    def linear_question(self, contrast: Contrast, own_terms: Collection[Term]) -> Question:
        """Beside the selected terms only: together, the other levers can mimic the rules among those."""
        question = self._in_full(contrast, own_terms)
        terms = tuple(term for term in question.terms if term in self.chosen or term in own_terms)
        return replace(question, terms=terms, linear=True)

    def described(self, question: Question) -> HeldFixed:
        own = [lever for lever, _ in question.contrast.group.codes]
        levers = sorted({lever for term in question.terms for lever in term.levers}.difference(own))
        lacking = self.study.required(question) + self._names(at for one in question.only for at, _ in one.codes)
        by_graph = bool(self.graph) and all(self.graph[name].valid for name in self._names(own))
        confounded = bool(self.graph) and any(self.graph[name].confounded for name in self._names(own))
        return HeldFixed(question.confounders, self._names(levers), lacking, by_graph, confounded)

    def _names(self, levers: Iterable[int]) -> Names:
        return tuple(self.study.vocabulary.language.columns[lever].name for lever in levers)

    def _called_for(self, own: Sequence[int]) -> Names:
        return tuple(dict.fromkeys(other for name in self._names(own) for other in self.graph[name].confounders))

    def _confounders(self, own: Sequence[int]) -> Names:
        if not self.graph:
            return self.study.confounders
        levers, called_for = self._names(range(len(self.study.vocabulary.levers))), self._called_for(own)
        return tuple(name for name in self.study.table.covariates if name in called_for and name not in levers)

    def _other_levers(self, own: Sequence[int]) -> tuple[set[int], set[int]]:
        """Those that confound these levers by the graph, and those that may be held fixed besides."""
        others = {at: one.name for at, one in enumerate(self.study.vocabulary.language.columns) if at not in own}
        if not self.graph:
            return set(), set(others) if self.hold_others else set()
        called_for, by_lever = self._called_for(own), [self.graph[name] for name in self._names(own)]
        allowed = {
            at for at, name in others.items() if self.hold_others and all(name in one.levers for one in by_lever)
        }
        return {at for at, name in others.items() if name in called_for}, allowed

    def _related(self, own: Sequence[int], other: Term, level: float, least: float = 0) -> bool:
        fits, levers = self.selection.fits, self.study.vocabulary.levers
        known = [levers[lever] for lever in own if levers[lever] in fits.degrees]
        return other in fits.degrees and any(
            fits.link(one, other) < level and fits.shared(one, other) > least for one in known
        )

    def _could_bias(self, own: Sequence[int], other: Term) -> bool:
        return self._related(own, other, RELATED, CLOSELY) or (
            self._related(own, other, RELATED) and self.matters(other)
        )

    def _confounds(self, own: Sequence[int], other: Term) -> bool:
        """Whether the rows that lack another lever would bring its effect into the comparison."""
        return self._related(own, other, RELATED_WITH_GAPS) and self.matters(other)

    def matters(self, lever: Term) -> bool:
        """Whether there is any sign that it bears on the outcome."""
        return lever in self.study.vocabulary.parts(self.chosen) or self._adds(
            lever, self.chosen if self.hold_others else ()
        )

    def has_more_to_say(self, lever: Term) -> bool:
        """Whether there is any sign of that beside the other selected terms."""
        return lever in self.chosen or self._adds(lever, self.chosen)

    def _adds(self, lever: Term, to: Iterable[Term]) -> bool:
        fits = self.selection.fits
        if not fits.degrees.get(lever):
            return False
        return chdtrc(fits.degrees[lever], fits.gains(to, [lever])[0] / self.selection.dispersion) < MATTERS
