"""One encoded table, with all that a turn of a knob can reuse. Its answers hold none of it."""

import functools
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..adjustment.choose import Adjustment, adjust
from ..effects.explanation import explain
from ..effects.findings import conclude
from ..effects.inquiry import Inquiry
from ..effects.study import Names, Study
from ..effects.terms import Term, Vocabulary
from ..families import FAMILIES
from ..graphs import GraphControls, controls_for
from ..result.answer import Answer
from ..result.effects import Finding, Lever
from ..result.rule_list import UNEXPLAINED, RuleList
from ..runtime.threads import single_threaded_blas
from ..settings import Settings
from ..table.codebook import Codebook
from ..table.encode import EncodedTable, encode
from ..wording import listing
from .screen import Screen, count_rules


@dataclass(frozen=True)
class Work:
    """What has been worked out for one view of the target and one length of rules."""

    screen: Screen
    adjustment: Adjustment
    studies: dict[int, Study]  # by the code of the tested target value


class Search:
    def __init__(self, codebook: Codebook, settings: Settings) -> None:
        """Only knobs may differ between the settings and the codebook's."""
        count_rules(codebook, settings.max_length, bool(codebook.confounders))
        self.graph = _graph_controls(codebook)
        called_for = dict.fromkeys(name for one in self.graph.values() for name in one.confounders)
        self.table: EncodedTable = encode(codebook, [name for name in called_for if name not in settings.columns])
        self._confounders = tuple(one.name for one in self.table.confounders)
        self._adjust = functools.cache(functools.partial(_adjust, self.table, settings))
        self._work: dict[bool, Work] = {}  # by whether the target is in its own units

    def family_name(self, settings: Settings) -> str:
        if settings.family != "auto":
            return settings.family
        return "exact" if self.table.has_plain_rows and not self.table.target.measured else "robust"

    def work(self, settings: Settings) -> Work:
        target = self.table.target.in_own_units() if self.family_name(settings) == "robust" else self.table.target
        found = self._work.get(target.numeric)
        if found is None or found.screen.max_length != settings.max_length:
            adjusted_for = functools.partial(self._adjust, target.numeric)
            adjustment = adjusted_for(self._confounders)
            screen = Screen(self.table, target, adjustment, settings.max_length)
            vocabulary = Vocabulary(self.table, screen.language, screen.sizes)
            studies = {
                outcome: Study(self.table, target, outcome, vocabulary, adjusted_for) for outcome in target.outcomes
            }
            found = self._work[target.numeric] = Work(screen, adjustment, studies)
        return found

    def rules_only(self, settings: Settings) -> Answer:
        """An answer with no effects and no findings."""
        work, family_name = self.work(settings), self.family_name(settings)
        screened = work.screen.run(FAMILIES[family_name], settings)
        return Answer(
            settings=settings,
            family_name=family_name,
            rows=self.table.rows,
            target=work.screen.target,
            units=self.table.units,
            confounders=self._confounders,
            strata=work.adjustment.kind,
            language=work.screen.language,
            lists=tuple(screened.lists),
            bounds=screened.bounds,
            levers=(),
            found=(),
            notes=[*self.table.notes, *work.screen.target.notes, *work.adjustment.notes, *screened.notes],
        )

    def answer(self, settings: Settings) -> Answer:
        answer, work = self.rules_only(settings), self.work(settings)
        family, reported = answer.family, work.screen.reported(settings.min_support)
        has_a_say = bool(family.functions) or not family.corrected
        deciding = {one.value: one for one in answer.lists}
        levers: list[Lever] = []
        found: list[tuple[Finding, Term, int]] = []
        with single_threaded_blas():
            for outcome, study in work.studies.items():
                confirmed = _significant(deciding[study.value]) if has_a_say else None
                own, concluded = conclude(Inquiry(study, settings, work.screen.tests), reported, self.graph, confirmed)
                levers += own
                found += [(finding, term, outcome) for term, finding in concluded.items()]
            found.sort(key=lambda entry: (-round(entry[0].effect.strength, 6), entry[1]))
            lists = [_explained(one, work, found) if one is deciding[one.value] else one for one in answer.lists]
        notes = [*answer.notes, *_graph_notes(self.graph, settings)]
        findings = tuple(finding for finding, _, _ in found)
        return replace(answer, lists=tuple(lists), levers=tuple(levers), found=findings, notes=notes)


def _adjust(table: EncodedTable, settings: Settings, numeric: bool, confounders: Names) -> Adjustment:
    target = table.target.in_own_units() if numeric else table.target
    return adjust(table, target, [table.covariates[name] for name in confounders], settings)


def _significant(rules: RuleList) -> np.ndarray:
    return rules.rules[rules.estimates.significant]


def _explained(rules: RuleList, work: Work, found: Sequence[tuple[Finding, Term, int]]) -> RuleList:
    outcome = work.screen.target.outcome_of(rules.value)
    own = [at for at, (_, _, of) in enumerate(found) if of == outcome]
    themselves = [work.screen.language.find(found[at][0].effect.rule) for at in own]
    places = np.flatnonzero(rules.estimates.significant & ~np.isin(rules.rules, themselves))
    owners = explain(work.studies[outcome], [found[at][1] for at in own], rules.rules[places])
    explained_by = rules.explained_by.copy()
    explained_by[places] = np.array([*own, UNEXPLAINED])[owners]
    return replace(rules, explained_by=explained_by)


def _graph_controls(codebook: Codebook) -> dict[Hashable, GraphControls]:
    settings = codebook.settings
    if settings.graph is None:
        return {}
    columns = [name for name in codebook.source.columns if name not in (settings.counts, settings.weights)]
    levers = [lever.name for lever in codebook.actionable]
    return controls_for(settings.graph, columns, settings.target, levers, settings.confounders)


def _graph_notes(graph: Mapping[Hashable, GraphControls], settings: Settings) -> list[str]:
    notes = [
        f"By the graph, the effect of {lever} is adjusted for {listing(own.confounders, most=8) or 'nothing'}."
        for lever, own in graph.items()
        if set(own.confounders).difference(settings.actionable) != set(settings.confounders)
    ]
    unmeasured = dict.fromkeys(name for own in graph.values() for name in own.unmeasured)
    return notes + [
        f"No column has their name, so the graph's {listing(unmeasured, most=8)} count as unmeasured."
    ] * bool(unmeasured)
