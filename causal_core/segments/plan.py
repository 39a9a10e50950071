"""Which action each cell should get, and what that gains over giving everyone the same."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from ..result.effects import Effect
from .answer import Advice, Gain
from .cells import Cell


@dataclass(frozen=True)
class Stakes:
    actions: tuple[str, ...]  # the baseline first
    costs: tuple[float, ...]
    sign: int  # +1 if more of the outcome is wanted

    def net(self, effect: Effect, action: int, instead_of: int = 0) -> tuple[float, float, float]:
        """An effect and its limits, toward the goal and less what the action costs more."""
        lower, upper = sorted([self.sign * effect.lower, self.sign * effect.upper])
        cost = self.costs[action] - self.costs[instead_of]
        return self.sign * effect.effect - cost, lower - cost, upper - cost

    def values(self, effects: Sequence[Effect]) -> np.ndarray:
        """Of each action, against the baseline; NaN if it is untestable."""
        return np.array([0.0, *(self.net(one, at)[0] for at, one in enumerate(effects, 1))])

    def advise(self, cell: Cell, effects: Sequence[Effect], expected: Sequence[Effect], delta: float) -> Advice:
        """The action that is `expected` to do best, unless the cell's own `effects` show that it does not."""
        values = self.values(effects)
        untestable = tuple(action for action, value in zip(self.actions, values, strict=True) if np.isnan(value))
        if np.isnan(values[1:]).all():
            return Advice(cell, tuple(effects), None, (math.nan,) * 3, (), untestable)
        best, leader = int(np.nanargmax(self.values(expected))), int(np.nanargmax(values))
        best = leader if self._is_better(effects, leader, best, delta) else best
        rivals = [at for at in np.flatnonzero(~np.isnan(values)).tolist() if at != best]
        tied = tuple(self.actions[at] for at in rivals if not self._is_better(effects, best, at, delta))
        gain = self.net(effects[best - 1], best) if best else (0.0, 0.0, 0.0)
        return Advice(cell, tuple(effects), self.actions[best], gain, tied, untestable)

    def _is_better(self, effects: Sequence[Effect], one: int, other: int, delta: float) -> bool:
        if one == other:
            return False
        if 0 in (one, other):  # against the baseline, the verdict is that of the interval which is shown
            _, lower, upper = self.net(effects[one + other - 1], one + other)
            return lower > 0 if one else upper < 0
        # Two actions share the baseline's rows, so the error of their difference is somewhat less than this.
        values, error = self.values(effects), math.hypot(effects[one - 1].error, effects[other - 1].error)
        return values[one] - values[other] > -ndtri(delta / 2) * error

    def best_for_all(self, advice: Sequence[Advice]) -> int | None:
        """An action counts for nothing where it is untestable."""
        if all(one.action is None for one in advice):
            return None
        return int(np.argmax(sum(one.cell.share * np.nan_to_num(self.values(one.effects)) for one in advice)))


def pooled(effects: Sequence[Effect], kinds: Sequence[Hashable]) -> list[Effect]:
    """One action's effect in each cell, averaged over the cells of its kind: those that its segments do not tell apart.

    A small cell that was cut out for another action's sake says little about this one.
    """
    weights = np.array([one.testable and one.rows_with * (1 - one.rows_with / one.rows) for one in effects], float)
    sizes = np.nan_to_num([one.effect for one in effects])
    return [
        replace(one, effect=np.average(sizes, weights=weights * [other == kind for other in kinds]))
        if one.testable
        else one
        for one, kind in zip(effects, kinds, strict=True)
    ]


Compare = Callable[[int, Cell], Effect | None]  # an action against the single one, in a cell of the held-out rows


def held_out_gain(
    stakes: Stakes, advice: Sequence[Advice], single: int, compare: Compare, *, independent: bool
) -> np.ndarray:
    """The gain of following the advice rather than giving everyone one action, and its interval's reach on each side.

    Cells that share units are not `independent`. Their reaches are added up, which is enough however they are related.
    """
    parts = [np.zeros(3)]
    for one in advice:
        action = single if one.action is None else stakes.actions.index(one.action)
        if action != single and (effect := compare(action, one.cell)) and effect.testable:
            gain, lower, upper = stakes.net(effect, action, single)
            parts.append(one.cell.share * np.array([gain, gain - lower, upper - gain]))
    gains, reaches = np.split(np.array(parts), [1], axis=1)
    return np.append(gains.sum(), np.linalg.norm(reaches, 2 if independent else 1, axis=0))


def averaged(halves: Sequence[np.ndarray]) -> Gain | None:
    """Each half judged the other's advice, so the two are related, and the interval stays as wide as one half's."""
    gain, below, above = np.mean(halves, axis=0).tolist()
    return Gain(gain, gain - below, gain + above) if below or above or gain else None
