"""Which action each cell should get, and what that gains over giving everyone the same."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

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

    def advise(self, cell: Cell, effects: Sequence[Effect], delta: float) -> Advice:
        values = self.values(effects)
        if np.isnan(values[1:]).all():
            return Advice(cell, tuple(effects), None, (math.nan,) * 3)
        best, errors = int(np.nanargmax(values)), np.array([0.0, *(one.error for one in effects)])
        # Two actions share the baseline's rows, so the error of their difference is somewhat less than this.
        is_worse = values[best] - values > -ndtri(delta / 2) * np.hypot(errors, errors[best])
        # Against the baseline, the verdict must be that of the interval which is shown.
        for at in range(1, len(values)):
            _, lower, upper = self.net(effects[at - 1], at)
            if best in (0, at):
                is_worse[at - best] = lower > 0 if best else upper < 0
        tied = tuple(action for at, action in enumerate(self.actions) if at != best and not is_worse[at])
        gain = self.net(effects[best - 1], best) if best else (0.0, 0.0, 0.0)
        return Advice(cell, tuple(effects), self.actions[best], gain, tied)

    def best_for_all(self, advice: Sequence[Advice]) -> int | None:
        """An action counts for nothing where it is untestable."""
        if all(one.action is None for one in advice):
            return None
        return int(np.argmax(sum(one.cell.share * np.nan_to_num(self.values(one.effects)) for one in advice)))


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
