"""The tables of some rules for one target value and one set of strata, counted when they are needed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from ..runtime.progress import each
from ..runtime.shards import Shards
from ..runtime.threads import in_parallel, slices
from ..table.batch import Batch, Response, has_value, own_value
from ..table.profile import Histogram
from .bitsets import count_rows
from .language import Language, Terms
from .strata import Strata
from .tables import Sums, Tables, sums

TABLES_PER_PASS = 8_000_000
LIGHT_TABLES = 1_000_000  # so few may be counted in several batches at once
TABLES_PER_BLOCK = 24_000  # so that NumPy's temporaries stay in the processor's cache


def layers(batch: Batch, response: Response, strata: Strata) -> np.ndarray:
    """Two groups to a stratum: first its lines that answer no, then those that answer yes. The others come last."""
    dtype = np.min_scalar_type(4 * strata.size + 2)
    stratum, answer = strata.assign(batch).astype(dtype), response(batch).astype(dtype)
    return 2 * stratum + answer + (answer >> 1) * (2 * strata.size)


@dataclass(frozen=True, eq=False)
class Tabulation:
    batches: Shards
    rows: int
    language: Language
    outcome: int
    strata: Strata
    rules: np.ndarray  # positions in the language; `which`, below, picks among these
    measured: Histogram | None = None  # of a target in its own units, which only the robust family reads
    values: Response = own_value  # of such a target
    kinds_of_unit: int = 0  # that the rows repeat
    _remembered: dict[Any, Any] = field(default_factory=dict, init=False)

    @property
    def response(self) -> Response:
        return partial(has_value, self.outcome)

    def remember[T](self, function: Callable[[Tabulation], T]) -> T:
        if function not in self._remembered:
            self._remembered[function] = function(self)
        return self._remembered[function]

    @property
    def sums(self) -> Sums:
        return self.remember(_sums)

    def evaluate[T](self, function: Callable[..., T], which: np.ndarray | None = None, *, effort: float = 1) -> T:
        """A function from Tables to an array, or a NamedTuple of arrays, with an entry for each rule."""

        def one_pass(part: slice) -> T:
            tables = self.tables(part if which is None else which[part])
            return self.in_pieces(lambda some: function(tables.take(some)), len(tables.inside), effort)

        passes = self.passes(len(self.rules if which is None else which))
        return _join(list(each(one_pass, passes, len(passes))))

    def in_pieces[T](self, function: Callable[[slice], T], rules: int, effort: float) -> T:
        """Share so many rules among the threads. The more `effort` a table takes, the smaller the pieces."""
        return _join(in_parallel(function, slices(rules, max(32, int(TABLES_PER_BLOCK / self.strata.size / effort)))))

    def passes(self, rules: int) -> list[slice]:
        """Parts of so many rules, each with as many tables as may be held at once."""
        return slices(rules, TABLES_PER_PASS // self.strata.size)

    def tables(self, which: Any) -> Tables:
        if len(self.rules) * self.strata.size <= TABLES_PER_PASS:
            return self.remember(_all_tables).take(which)
        return self._count(self.rules[which])

    def _count(self, rules: np.ndarray) -> Tables:
        margins, margin_of = self.language.margins(rules)
        everyone = np.zeros((1, margins.shape[1]), margins.dtype)
        term_rows = np.concatenate([self.language.rules.take(rules, axis=0), margins, everyone])
        dtype = np.int32 if self.rows < 2**31 else np.int64
        count = partial(_count_batch, self.response, self.strata, self.language.terms, term_rows, dtype)
        light = len(term_rows) * self.strata.size <= LIGHT_TABLES
        counts = self.batches.total(count, light=light).reshape(len(term_rows), self.strata.size, 2)
        return Tables(counts[: len(rules)], counts[len(rules) : -1], margin_of, counts[-1].sum(axis=1, keepdims=True))


def _all_tables(tabulation: Tabulation) -> Tables:
    return tabulation._count(tabulation.rules)


def _sums(tabulation: Tabulation) -> Sums:
    return tabulation.evaluate(sums)


def _count_batch(
    response: Response, strata: Strata, terms: Terms, rules: np.ndarray, dtype: type, batch: Batch
) -> np.ndarray:
    group = layers(batch, response, strata)
    return count_rows(batch.actionable, batch.counts, group, 2 * strata.size, terms, rules, dtype)


def _join(parts: Sequence[Any]) -> Any:
    if len(parts) == 1:
        return parts[0]
    if isinstance(parts[0], tuple):
        return type(parts[0])(*map(np.concatenate, zip(*parts, strict=True)))
    return np.concatenate(parts)
