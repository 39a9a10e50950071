"""The 2×2 table of a stratum with its margins held fixed, in which the count A is hypergeometric."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from ...rules.tables import Tables
from ...runtime.threads import slices

CHANCES_AT_ONCE = 16_000  # so that they stay in the processor's cache


class Cells(NamedTuple):
    """Many tables: the rule's rows with and without the target value, then the other rows with and without it."""

    a: np.ndarray
    b: np.ndarray
    c: np.ndarray
    d: np.ndarray

    def take(self, which: np.ndarray) -> Cells:
        return Cells(*(cell[..., which] for cell in self))

    @property
    def varies(self) -> np.ndarray:
        return self.a * self.d + self.b * self.c > 0

    @property
    def null_variance(self) -> np.ndarray:
        a, b, c, d = self
        n = np.maximum(a + b + c + d, 2)
        return (a + b) * (c + d) * (a + c) * (b + d) / (n * n * (n - 1))

    @property
    def fitted_variance(self) -> np.ndarray:
        """A's variance in large samples, if these are its expected cells: 1 / (1/a + 1/b + 1/c + 1/d)."""
        a, b, c, d = self
        ad, bc = a * d, b * c
        return ad * bc / np.maximum(ad * (b + c) + bc * (a + d), 1e-300)

    def moved(self, by: np.ndarray) -> Cells:
        """With so many more rows in A, and the same margins."""
        return Cells(self.a + by, self.b - by, self.c - by, self.d + by)

    def fitted(self, odds: np.ndarray | float) -> Cells:
        """The cells with the same margins and this odds ratio, from a root of (a + x)(d + x) = odds (b − x)(c − x)."""
        a, b, c, d = self
        root = np.sqrt((a - d) ** 2 + odds * (2 * (a + d) * (b + c) + 4 * (a * d + b * c) + odds * (b - c) ** 2))
        return self.moved(2 * (odds * b * c - a * d) / np.maximum(a + d + odds * (b + c) + root, 1e-300))

    def log_chance(self) -> np.ndarray:
        """Of these very cells, with no link."""
        a, b, c, d = self
        margins = sum(gammaln(margin + 1) for margin in (a + b, c + d, a + c, b + d))
        return margins - gammaln(a + b + c + d + 1) - sum(gammaln(cell + 1) for cell in self)


def raised_cells(tables: Tables) -> Cells:
    """Strata × rules, for the target value that each rule raises, so that ΣA is at least its mean."""
    a, b, c, d = tables.a, tables.n1 - tables.a, tables.c, tables.n0 - tables.c
    raises = ((a * d - b * c) / np.maximum(tables.n, 1)).sum(axis=0) >= 0
    return Cells(*(np.where(raises, own, other) for own, other in ((a, b), (b, a), (c, d), (d, c))))


class Tilted:
    """Strata × rules distributions of A, with each chance multiplied by exp(tilt · A) and then rescaled."""

    def __init__(self, cells: Cells, tilt: np.ndarray) -> None:
        fitted = cells.fitted(np.exp(tilt))
        self._odds = np.broadcast_to(np.exp(tilt), cells.a.shape).ravel()
        self.centre = cells.moved(np.rint(fitted.a - cells.a))  # a table at or beside the mode
        # By Bernstein's inequality, what lies further from the centre has a chance of about 1e-14.
        reach = 12 + np.sqrt(121 + 66 * fitted.fitted_variance)
        a, b, c, d = self.centre
        reach = np.minimum(reach, np.maximum(np.minimum(b, c), np.minimum(a, d)))
        self._reach = np.ceil(1.5 ** np.ceil(np.log(np.maximum(reach, 1)) / np.log(1.5))).ravel()  # a few sizes only

    def sums(self, functions: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Strata × rules × functions: the sum over A of f(A − centre) · chance(A) / chance(centre).

        `functions` turns a column of distances from the centre into a column for each f.
        """
        centre, longest = Cells(*(cell.ravel() for cell in self.centre)), int(self._reach.max())
        values = functions(np.arange(-longest, longest + 1.0)[:, None])
        found = np.empty((len(self._reach), values.shape[1]))
        for reach in np.unique(self._reach).astype(int):
            alike = np.flatnonzero(self._reach == reach)
            for which in (alike[part] for part in slices(len(alike), CHANCES_AT_ONCE // reach)):
                (a, b, c, d), odds = centre.take(which), self._odds[which]
                above, below = _outwards(a, b, c, d, odds, reach), _outwards(b, a, d, c, 1 / odds, reach)
                chances = np.concatenate([below[::-1], np.ones((1, len(which))), above])
                found[which] = chances.T @ values[longest - reach : longest + reach + 1]
        return found.reshape(*self.centre.a.shape, -1)


def _outwards(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray, odds: np.ndarray, reach: int) -> np.ndarray:
    """The chances of a + 1, a + 2, … over that of a. They turn 0 where b or c runs out."""
    step = np.arange(reach, dtype=float)[:, None]
    return np.cumprod(odds * (b - step) * (c - step) / ((a + 1 + step) * (d + 1 + step)), axis=0)
