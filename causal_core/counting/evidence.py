"""The tables of a language's rules for one target value and one set of strata, counted when they are needed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np

from ..language import Language, Terms
from ..progress import each, in_parallel, slices
from ..table.encode import Batch
from ..table.shards import Shards
from .bitsets import count_rows
from .tables import Tables

Measures = TypeVar("Measures", bound=tuple)  # a NamedTuple of arrays, each with an entry for each rule
TABLES_PER_PASS = 8_000_000
TABLES_PER_BLOCK = 24_000  # so that NumPy's temporaries stay in the processor's cache


@dataclass(frozen=True)
class Strata:
    size: int
    assign: Callable[[Batch], np.ndarray]  # each line's stratum; `size` leaves the line out


def _all_together(batch: Batch) -> np.ndarray:
    return np.zeros(len(batch.target), np.uint8)


NO_STRATA = Strata(1, _all_together)


def layers(batch: Batch, outcome: int, strata: Strata) -> np.ndarray:
    """Two groups to a stratum: first its lines without the target value, then those with it."""
    stratum = strata.assign(batch).astype(np.min_scalar_type(2 * strata.size + 1))
    return 2 * stratum + ((batch.target == outcome) & (stratum < strata.size))


@dataclass(frozen=True)
class _Counts:
    inside: np.ndarray  # rules × layers
    present: np.ndarray  # margins × layers
    margin_of: np.ndarray
    everyone: np.ndarray

    def tables(self, rules: Any) -> Tables:
        inside = self.inside[rules]
        outside = self.present[self.margin_of[rules]] - inside
        b, a, d, c = (side[:, layer::2].T.astype(float, order="C") for side in (inside, outside) for layer in (0, 1))
        return Tables(a, a + b, c, c + d, (self.everyone[::2] + self.everyone[1::2])[:, None].astype(float))


@dataclass(frozen=True, eq=False)
class Evidence:
    batches: Shards
    rows: int
    language: Language
    outcome: int
    strata: Strata
    rules: np.ndarray  # positions in the language

    def measure(self, function: Callable[[Tables], Measures], which: np.ndarray | None = None) -> Measures:
        """A function of the tables, worked out once for all the rules; `which` picks among its entries."""
        if function not in self._measured:
            self._measured[function] = self.evaluate(function, np.arange(len(self.rules)))
        found = self._measured[function]
        return (
            found if which is None or len(which) == len(self.rules) else type(found)(*(part[which] for part in found))
        )

    def evaluate(self, function: Callable[[Tables], Measures], which: np.ndarray, block: int | None = None) -> Measures:
        """A function of the tables of some of the rules, not remembered."""
        block = block or max(32, TABLES_PER_BLOCK // self.strata.size)

        def one_pass(part: slice) -> Measures:
            if len(self.rules) * self.strata.size <= TABLES_PER_PASS:
                counts, positions = self._all_counts, which[part]
            else:
                counts, positions = self._count(self.rules[which[part]]), np.arange(part.stop - part.start)
            return _join(
                in_parallel(lambda some: function(counts.tables(positions[some])), slices(len(positions), block))
            )

        passes = slices(len(which), TABLES_PER_PASS // self.strata.size)
        return _join(list(each(one_pass, passes, len(passes))))

    def tables(self, which: np.ndarray) -> Tables:
        return self._count(self.rules[which]).tables(slice(None))

    @cached_property
    def _measured(self) -> dict[Any, Any]:
        return {}

    @property
    def _all_counts(self) -> _Counts:
        if _Counts not in self._measured:
            self._measured[_Counts] = self._count(self.rules)
        return self._measured[_Counts]

    def _count(self, rules: np.ndarray) -> _Counts:
        margins, margin_of = self.language.margins(rules)
        term_rows = np.concatenate(
            [self.language.rules[rules], margins, np.zeros_like(margins, shape=(1, margins.shape[1]))]
        )
        dtype = np.int32 if self.rows < 2**31 else np.int64
        counts = self.batches.total(
            partial(_count_batch, self.outcome, self.strata, self.language.terms, term_rows, dtype)
        )
        return _Counts(counts[: len(rules)], counts[len(rules) : -1], margin_of, counts[-1])


def _count_batch(
    outcome: int, strata: Strata, terms: Terms, rules: np.ndarray, dtype: type, batch: Batch
) -> np.ndarray:
    group = layers(batch, outcome, strata)
    return count_rows(batch.actionable, batch.weights, group, 2 * strata.size, terms, rules, dtype)


def _join(parts: Sequence[Any]) -> Any:
    return parts[0] if len(parts) == 1 else type(parts[0])(*map(np.concatenate, zip(*parts, strict=True)))
