"""The levers as a regression sees them: conditions that pick lines, and terms that are held fixed or selected."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from ..adjustment.design import design_for
from ..rules.language import ALWAYS, Language
from ..table.batch import Batch
from ..table.encode import EncodedTable

WHOLE_COLUMN = -1
ROWS_PER_TERM = 40  # fewer rows get simpler curves


@dataclass(frozen=True)
class Condition:
    """True of the lines whose levers all have one of the listed codes."""

    codes: tuple[tuple[int, tuple[int, ...]], ...]  # (lever, its codes)
    negated: bool = False

    @staticmethod
    def on(lever: int, codes: Iterable[int]) -> Condition:
        return Condition(((lever, tuple(sorted(codes))),))

    @staticmethod
    def of_rule(language: Language, rule: int) -> Condition:
        stretches = [language.stretches[term].tolist() for term in language.rules[rule] if term != ALWAYS]
        return Condition(tuple((lever, tuple(range(low, high + 1))) for lever, low, high, _ in stretches))

    def text(self, language: Language) -> str:
        """Of a condition that is a rule."""
        parts = [(language.columns[lever], codes) for lever, codes in self.codes]
        return " & ".join(
            one.between(codes[0], codes[-1]) if one.ordered else one.describe(codes[0]) for one, codes in parts
        )

    @cached_property
    def _tables(self) -> list[np.ndarray]:
        return [np.bincount(codes, minlength=256) > 0 for _, codes in self.codes]

    def __call__(self, batch: Batch) -> np.ndarray:
        holds = np.ones(len(batch), bool)
        for (lever, _), table in zip(self.codes, self._tables, strict=True):
            holds &= table.take(batch.actionable[lever])
        return ~holds if self.negated else holds


@dataclass(frozen=True, order=True)
class Term:
    """A whole lever, or one rule. Called with a batch, it gives a row for each of its `size` variables."""

    rule: int  # its position in the language
    levers: tuple[int, ...]
    size: int = field(compare=False)
    variables: Callable[[Batch], np.ndarray] = field(compare=False, repr=False)
    slopes: tuple[float, ...] = field(default=(), kw_only=True)  # tell a score from another on the same levers

    @staticmethod
    def score(slopes: Mapping[Term, np.ndarray]) -> Term:
        """Several terms as one variable: what they add up to."""
        levers, all_slopes = (
            sorted({lever for term in slopes for lever in term.levers}),
            np.concatenate([*slopes.values()]),
        )
        return Term(WHOLE_COLUMN, tuple(levers), 1, partial(_added_up, slopes), slopes=tuple(all_slopes.tolist()))

    @property
    def is_rule(self) -> bool:
        return self.rule != WHOLE_COLUMN

    def __call__(self, batch: Batch) -> np.ndarray:
        return self.variables(batch)


class Vocabulary:
    """The terms and conditions that a language's levers allow."""

    def __init__(self, table: EncodedTable, language: Language, sizes: np.ndarray) -> None:
        """`sizes` holds n₁n₀/n of each rule, to which the variance of its score is about proportional."""
        self.language, self.sizes, self.rows, rows = language, sizes, table.rows, table.rows
        self._present = [table.profiles[column.name].present / rows for column in language.columns]
        doses = {
            at: table.covariates[one.name] for at, one in enumerate(language.columns) if one.name in table.covariates
        }
        curves = {one.row: design_for([one], rows / 4 / len(doses)).main[0][1] for one in doses.values()}
        with_steps = rows >= ROWS_PER_TERM * sum(column.size for column in language.columns)
        self.levers: list[Term] = []
        for lever, column in enumerate(language.columns):
            steps = (
                np.eye(column.size + 1)[1:-1] if with_steps or lever not in doses else np.empty((0, column.size + 1))
            )
            row, curve = (doses[lever].row, curves[doses[lever].row]) if lever in doses else (0, np.empty((0, 0)))
            curve = curve * (np.arange(curve.shape[1]) < curve.shape[1] - 1)  # a gap has a variable of its own
            variables = partial(_lever_variables, lever, steps, row, curve)
            self.levers.append(Term(WHOLE_COLUMN, (lever,), len(steps) + len(curve), variables))

    def rule(self, rule: int) -> Term:
        condition = Condition.of_rule(self.language, rule)
        return Term(int(rule), tuple(lever for lever, _ in condition.codes), 1, partial(_indicator, condition))

    def parts(self, terms: Iterable[Term]) -> frozenset[Term]:
        """The whole levers that the terms are made of."""
        return frozenset(self.levers[lever] for term in terms for lever in term.levers)

    def with_gaps(self, terms: Iterable[Term]) -> list[int]:
        return sorted({lever for term in terms for lever in term.levers if self.language.columns[lever].has_missing})

    def present(self, levers: Iterable[int]) -> Condition:
        return Condition(tuple((lever, tuple(range(self.language.columns[lever].size))) for lever in sorted(levers)))

    def share_present(self, levers: Iterable[int]) -> float:
        """About how many of the rows have all these levers."""
        return math.prod(self._present[lever] for lever in levers)

    def gaps(self, terms: Iterable[Term]) -> tuple[Condition, ...]:
        """For each lever of the terms that has missing values, the lines that lack it."""
        return tuple(Condition.on(lever, [self.language.columns[lever].size]) for lever in self.with_gaps(terms))


def _lever_variables(lever: int, steps: np.ndarray, row: int, curve: np.ndarray, batch: Batch) -> np.ndarray:
    """An indicator for each level but the first. A number also gets a smooth curve, which its bins cannot follow."""
    levels = steps.take(batch.actionable[lever], axis=1)
    return np.concatenate([levels, curve.take(batch.covariates[row], axis=1)]) if len(curve) else levels


def _indicator(condition: Condition, batch: Batch) -> np.ndarray:
    return condition(batch)[None].astype(float)


def _added_up(slopes: Mapping[Term, np.ndarray], batch: Batch) -> np.ndarray:
    return np.sum([own @ term(batch) for term, own in slopes.items()], axis=0, keepdims=True)
