"""The levers as yes-or-no responses: one for each of their cuts or levels."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from ..rules.strata import Strata
from ..table.batch import Batch
from ..table.coding import Coding


@dataclass(frozen=True)
class Conditions:
    MISSING: ClassVar = 0.5
    levers: Sequence[Coding]
    tables: tuple[tuple[int, np.ndarray], ...]  # (lever, 0 or 1 for each of its codes)

    @staticmethod
    def on(levers: Sequence[Coding], without: Collection[Hashable] = ()) -> Conditions:
        wanted = [(at, lever) for at, lever in enumerate(levers) if lever.name not in without]
        return Conditions(levers, tuple((at, table) for at, lever in wanted for table in conditions_on(lever)))

    def __len__(self) -> int:
        return len(self.tables)

    def __call__(self, batch: Batch) -> np.ndarray:
        """Conditions × lines."""
        values = [table.take(batch.actionable[lever]) for lever, table in self.tables]
        return np.reshape(values, (len(self), len(batch)))

    def take(self, places: Sequence[int]) -> Conditions:
        return Conditions(self.levers, tuple(self.tables[place] for place in places))

    @property
    def texts(self) -> list[str]:
        """A lever's name if all its conditions are here, and else those that are."""
        texts = []
        for at, table in self.tables:
            lever, holds = self.levers[at], np.flatnonzero(table == 1).tolist()
            if sum(other == at for other, _ in self.tables) == len(conditions_on(lever)):
                texts.append(str(lever.name))
            else:
                texts.append(lever.between(holds[0], holds[-1]) if lever.ordered else lever.describe(holds[0]))
        return list(dict.fromkeys(texts))

    def as_strata(self) -> list[Strata]:
        """For each lever, its codes merged where no condition tells them apart."""
        strata = []
        for lever in dict.fromkeys(lever for lever, _ in self.tables):
            own = [table for other, table in self.tables if other == lever]
            merged = np.unique(own, axis=1, return_inverse=True)[1]
            describe = partial(_describe, self.levers[lever], merged)
            strata.append(Strata(int(merged.max()) + 1, partial(_merged, lever, merged), describe))
        return strata


def conditions_on(lever: Coding) -> np.ndarray:
    """Conditions × codes: each cut or level, once."""
    codes = np.arange(lever.size)
    holds = codes > codes[:-1, None] if lever.ordered or lever.size == 2 else codes == codes[:, None]
    return np.pad(1.0 * holds, ((0, 0), (0, 1)), constant_values=Conditions.MISSING)


def _merged(lever: int, merged: np.ndarray, batch: Batch) -> np.ndarray:
    return merged.take(batch.actionable[lever])


def _describe(lever: Coding, merged: np.ndarray, stratum: int) -> str:
    first, *others = np.flatnonzero(merged == stratum).tolist()
    if not others:
        return lever.describe(first)
    return lever.between(first, others[-1]) if lever.ordered else f"{lever.name} is another"
