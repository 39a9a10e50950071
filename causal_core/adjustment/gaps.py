"""Rows that lack a confounder. As a level of their own they stay as confounded as ever, so they are left out."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import chdtrc

from ..errors import Caution, InputError
from ..rules.strata import Strata
from ..table.batch import Batch
from ..table.covariates import Covariate
from ..table.encode import EncodedTable
from ..table.roles import Target
from ..wording import listing, plural
from .risk import fit_risks
from .tallies import Traits, tally

LEVEL = 0.01  # of the test for a link with the target, and of that for a link with any lever
COSTLY_SHARE = 0.1
BINS = 8
AS_LEVEL = 'keep missing confounders as a level (missing_confounders="level")'


@dataclass(frozen=True)
class Gaps:
    blanks: tuple[tuple[int, int], ...] = ()  # (row, code for missing) of each confounder that a line must have
    rows: int = 0  # that lack one
    notes: tuple[str, ...] = ()
    names: tuple[Hashable, ...] = ()

    def removed_from(self, table: EncodedTable) -> EncodedTable:
        if not self.blanks:
            return table
        return replace(table, batches=table.batches.map(self._complete), rows=table.rows - self.rows)

    def leave_out(self, strata: Strata) -> Strata:
        return replace(strata, assign=partial(self._assign, strata)) if self.blanks else strata

    def _lacking(self, batch: Batch) -> np.ndarray:
        return np.any([batch.covariates[row] == blank for row, blank in self.blanks], axis=0)

    def _count(self, batch: Batch) -> float:
        return batch.rows[self._lacking(batch)].sum()

    def _complete(self, _: int, batch: Batch) -> Batch:
        return batch.take(~self._lacking(batch))

    def _assign(self, strata: Strata, batch: Batch) -> np.ndarray:
        return np.where(self._lacking(batch), np.uint32(strata.size), strata.assign(batch))


def find_gaps(table: EncodedTable, target: Target, confounders: Sequence[Covariate], *, drop: bool) -> Gaps:
    gappy = [one for one in confounders if one.profile.missing]
    if not gappy:
        return Gaps()
    if not drop:
        note = f"Missing values count as a level of {_counted(gappy)}. That is sound only where a blank means "
        return Gaps(notes=(note + '"does not apply".',))
    needed = _that_matter(table, target, confounders)
    notes = []
    if idle := [one for one in gappy if all(one is not other for other in needed)]:
        notes.append(
            f"Missing values count as a level of {_counted(idle)}: "
            "the values that are there show no link with the target or with a lever."
        )
    if not needed:
        return Gaps(notes=tuple(notes))
    gaps = Gaps(tuple((one.row, one.coding.size) for one in needed), names=tuple(one.name for one in needed))
    rows = int(table.batches.total(gaps._count, light=True))
    worst = max(needed, key=lambda one: one.profile.missing).name
    ways_out = f'Remove {worst} from the confounders or, if a blank means "does not apply", {AS_LEVEL}.'
    if rows == table.rows:
        raise InputError(f"Every row lacks a confounder: {_counted(needed)}. {ways_out}")
    note = f"The adjusted answer leaves out {rows:,} of the {table.rows:,} rows, which lack {_counted(needed)}."
    return replace(
        gaps, rows=rows, notes=(Caution(f"{note} {ways_out}") if rows > COSTLY_SHARE * table.rows else note, *notes)
    )


def _counted(confounders: Sequence[Covariate]) -> str:
    ranked = sorted(confounders, key=lambda one: -one.profile.missing)
    return listing((f"{one.name} (missing in {plural(one.profile.missing, 'row')})" for one in ranked), most=12)


def _that_matter(table: EncodedTable, target: Target, confounders: Sequence[Covariate]) -> list[Covariate]:
    """The confounders with gaps that go with the target or a lever: by themselves, or together with another."""
    gappy = [one for one in confounders if one.profile.missing and one.profile.distinct > 1]
    traits = Traits.of(target, table.actionable)
    rows = {one.row for one in gappy if _is_linked(table, traits, one)}
    for difference, one in table.differences_of(confounders).items():
        if one.profile.missing and _is_linked(table, traits, one):
            rows |= {own.row for own in gappy if own.name in (difference.first, difference.second)}
    if len(rows) < len(gappy) and len(confounders) > 1:
        rows = rows.union(*(model.joint_rows for model in fit_risks(table, target, confounders).models.values()))
    return [one for one in gappy if one.row in rows]


def _is_linked(table: EncodedTable, traits: Traits, one: Covariate) -> bool:
    """By an analysis of variance among its values, and among the halves and the eighths of a number."""
    rows, sums, squares = tally(table.batches, traits, one)
    share = (rows.cumsum() - rows / 2) / rows.sum()
    groupings = [np.arange(len(rows)), *((share * bins).astype(int) for bins in (2, BINS) if one.is_curve)]
    tests = np.where(np.arange(len(sums)) < traits.of_target, traits.of_target, len(sums) - traits.of_target)
    for group in groupings:
        sizes = np.bincount(group, rows)
        between = np.array([np.bincount(group, own) ** 2 @ (1 / np.maximum(sizes, 1)) for own in sums])
        freedom = np.count_nonzero(sizes) - 1
        if freedom and (chdtrc(freedom, rows.sum() * between / np.maximum(squares, 1e-6)) * tests < LEVEL).any():
            return True
    return False
