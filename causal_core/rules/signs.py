"""The Monte-Carlo Rademacher average over the whole language, without the rows × rules matrix (equation 2.36).

Every sample function is constant on the four corners of a rule's 2×2 table, so its sum against random signs follows
from the same table with each row's sign in place of its count.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ..limits import MAX_SIGN_SUMS, refuse_above
from ..runtime.progress import stage
from ..runtime.shards import Shards
from ..runtime.threads import in_parallel, slices
from ..table.batch import Batch, Response
from . import cells
from .boxes import Boxes, aligned, fill_cells
from .bundles import Passes, Slab, plan_slabs
from .cells import TRIALS
from .strata import Strata
from .tabulation import Tabulation, layers

SUMS_PER_BLOCK = 32_000
# By Hoeffding's inequality, this many signs overflow a 16-bit sum with a chance below 1e-55.
ROWS_FOR_16_BITS = 2**22


class SignTables(NamedTuple):
    """Sums of signs. The axes are the stratum, (other values, the target value), the rule or set, and the trial."""

    inside: np.ndarray  # for each rule, over the rows where it holds
    present: np.ndarray  # for each set of columns, over the rows that have them all
    set_of: np.ndarray  # each rule's set
    rules: np.ndarray  # positions in the language

    def by_stratum_and_pooled(self) -> list[SignTables]:
        """These tables and, if they have several strata, their sum as a single one."""
        if len(self.inside) == 1:
            return [self]
        inside, present = (sums.sum(axis=0, keepdims=True, dtype=sums.dtype) for sums in (self.inside, self.present))
        return [self, self._replace(inside=inside, present=present)]


BestFit = Callable[[SignTables], np.ndarray]  # function families × trials: the largest sum among these rules


@dataclass(frozen=True)
class MonteCarlo:
    """Trials run in rounds of 64 and are kept, so that asking for more runs only the new ones.

    The rules fall into tiers, each with its own suprema, so that asking for other tiers runs none.
    """

    tabulation: Tabulation
    best_fit: BestFit
    contrast: bool  # one layer, in which the signs of rows without the target value are reversed
    seed: int
    lines: tuple[int, ...]  # in each batch
    tier_of: np.ndarray  # each rule of the language
    _rounds: dict[int, np.ndarray] = field(default_factory=dict)

    @cached_property
    def _tier_sizes(self) -> np.ndarray:
        return np.bincount(self.tier_of)

    def _tiers(self, rules: np.ndarray) -> np.ndarray:
        return np.flatnonzero(np.bincount(self.tier_of[rules]))

    def keeps_apart(self, rules: np.ndarray) -> bool:
        """Whether these rules are whole tiers."""
        return self._tier_sizes[self._tiers(rules)].sum() == len(rules)

    def suprema(self, trials: int, rules: np.ndarray) -> np.ndarray:
        """Function families × trials: the supremum, over the tiers of these rules, of the mean of sign × function."""
        language, strata = self.tabulation.language, self.tabulation.strata
        advice = "Lower the Monte-Carlo trials (n_trials) or the rule length (max_length), or choose the exact family."
        refuse_above(
            MAX_SIGN_SUMS, language.size * strata.size * trials, "sums of signs (rules × strata × trials)", advice
        )
        rounds = range(-(-trials // TRIALS))
        if new := [number for number in rounds if number not in self._rounds]:
            slabs = plan_slabs(
                language, np.arange(language.size), max(self.lines), 1 if self.contrast else 2 * strata.size
            )
            tasks = [(number, slab) for number in new for slab in slabs]
            run = partial(self._run, self.tabulation.batches.map(partial(_by_layer, self.tabulation.response, strata)))
            with stage("Running Monte-Carlo trials"):
                is_tiny = max(self.lines) * language.size < 100_000  # threads would cost more than they save
                found = list(map(run, tasks)) if is_tiny else in_parallel(run, tasks)
            by_round = np.reshape(found, (len(new), len(slabs), *found[0].shape)).max(axis=1)
            self._rounds.update(zip(new, by_round, strict=True))
        by_tier = np.concatenate([self._rounds[number] for number in rounds], axis=-1)[self._tiers(rules), :, :trials]
        return by_tier.max(axis=0, initial=-np.inf) / self.tabulation.rows

    def _run(self, batches: Shards, task: tuple[int, Slab]) -> np.ndarray:
        (number, slab), tabulation = task, self.tabulation
        of_batch = partial(_cell_sums, slab.passes, self.contrast, round_key(self.seed, number))
        sums = batches.total(of_batch, _add_widened) if tabulation.rows > ROWS_FOR_16_BITS else batches.total(of_batch)

        boxes = Boxes(tabulation.language, slab, sums, TRIALS)

        def by_answer(found: np.ndarray) -> np.ndarray:
            return found.reshape(-1, 1 if self.contrast else 2, *found.shape[1:])

        present = by_answer(boxes.of_sets())
        tier_of, fits = self.tier_of[slab.rules], []
        for tier in np.flatnonzero(np.bincount(tier_of)):
            own = np.flatnonzero(tier_of == tier)
            for part in slices(len(own), max(16, SUMS_PER_BLOCK // len(sums))):
                rules, set_of = slab.rules[own[part]], slab.set_of[own[part]]
                inside = by_answer(boxes.of_rules(rules, set_of))
                fits.append((tier, self.best_fit(SignTables(inside, present, set_of, rules))))
        best = np.full((len(self._tier_sizes), *fits[0][1].shape), -np.inf)
        for tier, fit in fits:
            best[tier] = np.maximum(best[tier], fit)
        return best


def round_key(seed: int, number: int) -> np.uint64:
    return np.random.SeedSequence([seed, number]).generate_state(1, np.uint64)[0]


def line_signs(key: np.uint64, lines: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """Lines × 64 trials of signs, or of sums of signs where a line stands for several rows."""
    if weights is None:
        signs = aligned(len(lines), TRIALS, np.int8)
        cells.draw_signs(key, lines, signs)
        return signs if len(lines) <= ROWS_FOR_16_BITS else signs.astype(np.int32)
    signs = aligned(len(lines), TRIALS, np.int32)
    if len(lines):
        cells.draw_sums_of_signs(key, lines, weights, signs)
    return signs


class _Sorted(NamedTuple):
    """A batch with the lines of each layer together."""

    lines: np.ndarray  # their numbers in the whole table
    weights: np.ndarray | None
    codes: np.ndarray
    starts: np.ndarray

    @property
    def nbytes(self) -> int:
        return self.lines.nbytes + self.codes.nbytes


def _by_layer(response: Response, strata: Strata, _: int, batch: Batch) -> _Sorted:
    layer = layers(batch, response, strata)
    starts = np.append(0, np.cumsum(np.bincount(layer, minlength=2 * strata.size)[: 2 * strata.size]))
    order = np.argsort(layer, kind="stable")[: starts[-1]]  # without the lines that the strata leave out
    weights = None if batch.counts is None else batch.counts[order]
    return _Sorted(batch.start + order, weights, batch.actionable.take(order, axis=1), starts)


def _cell_sums(passes: Passes, contrast: bool, key: np.uint64, batch: _Sorted) -> np.ndarray:
    """Layers × (cells · trials)."""
    signs, starts = line_signs(key, batch.lines, batch.weights), batch.starts
    if contrast:
        for start, end in zip(starts[:-1:2], starts[1::2], strict=True):
            signs[start:end] *= -1
        starts = starts[[0, -1]]
    return fill_cells(passes, batch.codes, signs, starts, np.int16 if signs.dtype == np.int8 else np.int32)


def _add_widened(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.add(left, right, dtype=np.int32)
