"""The variances of each rule's score when the rows of one unit may be alike.

They are made of squares of each unit's sums, which do not add up over batches. So the lines are gathered by unit.
A visit is the lines of one unit in one stratum.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from ...rules.strata import Strata
from ...rules.tabulation import Tabulation
from ...rules.weighted import SMALL, where_rules_hold
from ...runtime.progress import each
from ...runtime.threads import in_parallel, slices
from ...table.batch import Batch
from ..score_test import ByUnits
from .rows import ByRows, Moments, Scale, share
from .unit_sums import ABREAST, Visits, by_bits, by_masks

LINES_AT_ONCE = 1_000_000
STEPS_PER_TASK = 50_000_000  # rules × lines


class _Lines(NamedTuple):
    unit: np.ndarray
    stratum: np.ndarray
    mass: np.ndarray
    target: np.ndarray
    codes: np.ndarray

    def take(self, lines: np.ndarray) -> _Lines:
        return _Lines(*(part.take(lines, axis=-1) for part in self))


def by_units(
    tabulation: Tabulation, kind: int, rules: np.ndarray, inside: Moments, margins: Moments, rows: ByRows
) -> ByUnits:
    """`rows` holds the sums for independent rows."""
    margin_of = tabulation.language.margins(rules)[1]
    shares, pieces = share(inside, margins.take(margin_of)), -(-tabulation.batches.total(len) // LINES_AT_ONCE)
    of_piece = partial(_squares, tabulation, kind, rules, shares, margins, pieces)
    sandwich, totals, (contrasts, masses) = np.split(sum(each(of_piece, range(pieces), pieces)), [3, 6])
    # What two rows of one unit have in common, times how far the rule's arms follow the units.
    own = margins.by_square[0].sum(axis=0)[margin_of]
    pairs = np.where(masses > (1 + 1e-9) * own, masses - own, np.inf)
    covariance = (totals - rows.by_square.T) / pairs
    a_squared = rows.arms[..., 0].sum(axis=1)
    pooled = rows.plain_pooled.T + covariance * (contrasts - a_squared)
    pooled[0] = np.maximum(pooled[0], 1e-9 * rows.pooled[:, 0])
    return ByUnits(pooled.T, sandwich.T, contrasts / np.maximum(a_squared, 1e-300))


def _squares(
    tabulation: Tabulation, kind: int, rules: np.ndarray, shares: np.ndarray, margins: Moments, pieces: int, piece: int
) -> np.ndarray:
    """The sums of `unit_sums.products` over the units of one piece, then of their squared masses."""
    language, found = tabulation.language, np.zeros((8, len(rules)))
    parts = tabulation.batches.total(partial(_gather, Scale.of(tabulation), tabulation.strata, kind, pieces, piece))
    lines = _Lines(*(np.concatenate(own, axis=-1) for own in zip(*parts, strict=True)))
    lines = lines.take(np.lexsort([lines.stratum, lines.unit]))
    present, margin_of = language.margins(rules)
    squares = by_masks if len(rules) * len(lines.unit) <= SMALL else by_bits

    def of_margin(margin: int) -> None:
        own = lines.take(np.flatnonzero(where_rules_hold(language.terms, present[[margin]], lines.codes)))
        if not len(own.unit):
            return
        visits, chosen = _visits(own, margins.take(margin)), np.flatnonzero(margin_of == margin)
        found[7, chosen] = (np.add.reduceat(visits.mass, visits.of_units[:-1]) ** 2).sum()

        def of_rules(part: slice) -> None:
            some = chosen[part]
            found[:7, some] = squares(visits, own.codes, language.terms, language.rules[rules[some]], shares[:, some])

        steps = SMALL // 50 if squares is by_masks else STEPS_PER_TASK
        in_parallel(of_rules, slices(len(chosen), max(ABREAST, steps // len(own.unit))))

    for _ in each(of_margin, range(len(present)), len(present)):
        pass
    return found


def _gather(scale: Scale, strata: Strata, kind: int, pieces: int, piece: int, batch: Batch) -> list[_Lines]:
    assert batch.units is not None
    lines = _Lines(batch.units[kind], strata.assign(batch), batch.mass, scale(batch), batch.actionable)
    return [lines.take(np.flatnonzero((lines.unit % pieces == piece) & (lines.stratum < strata.size)))]


def _visits(lines: _Lines, present: Moments) -> Visits:
    new_unit = np.append(True, np.diff(lines.unit) != 0)
    starts = np.flatnonzero(new_unit | np.append(True, np.diff(lines.stratum) != 0))
    residual = lines.mass * (lines.target - present.mean[lines.stratum])
    stratum, mass = lines.stratum[starts].astype(np.intp), np.add.reduceat(lines.mass, starts)
    # A visit pulls its stratum's mean towards itself. Bell and McCaffrey's correction restores what that hides.
    others = 1 - mass / present.by_weight[0][stratum]
    return Visits(
        line_mass=lines.mass,
        line_residual=residual,
        starts=np.append(starts, len(residual)),
        of_units=np.append(np.flatnonzero(new_unit[starts]), len(starts)),
        stratum=stratum,
        mass=mass,
        residual=np.add.reduceat(residual, starts),
        inflation=np.where(others > 1e-9, others, 1) ** -0.5,
    )
