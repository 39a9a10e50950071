"""The products of many terms with each other and with the outcome: one pass that serves every regression on them."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import chdtrc

from ..rules.weighted import Values
from ..runtime.shards import Shards
from ..runtime.threads import slices
from ..table.batch import Batch
from .regression import (
    LINES_AT_ONCE,
    LOG,
    CrossProducts,
    Fit,
    Lines,
    ModelFrame,
    Projection,
    Regression,
    add_up,
    whitener,
)
from .terms import Term

RIDGE = 1e-9  # terms may repeat each other


class LeastSquares:
    """Every regression of an outcome on some of the terms, from one matrix of their products."""

    def __init__(self, terms: Sequence[Term], products: np.ndarray, squares: np.ndarray, rows: float) -> None:
        """The outcome comes last. The controls are already taken out of `products`, but not of `squares`."""
        ends = np.cumsum([0, *(term.size for term in terms)])
        blocks = [slice(start, end) for start, end in itertools.pairwise(ends)]
        whiteners = [whitener(products[block, block], squares[block]) for block in blocks]
        self.degrees = {term: len(own) for term, own in zip(terms, whiteners, strict=True)}
        # Each term's variables become orthonormal. A last variable of zeros pads the terms to one size.
        count = sum(self.degrees.values())
        self._transform, self._places = np.zeros((count + 1, ends[-1])), {}
        first = 0
        for term, block, own in zip(terms, blocks, whiteners, strict=True):
            self._places[term] = slice(first, first + len(own))
            self._transform[first : first + len(own), block] = own
            first += len(own)
        self._all = np.arange(count)
        self._residuals: dict[frozenset[Term], float] = {}
        self._blocks = dict(zip(terms, blocks, strict=True))
        self._products = self._transform @ products[:-1, :-1] @ self._transform.T + RIDGE * np.eye(count + 1)
        self._with_outcome, self.total, self.rows = self._transform @ products[:-1, -1], products[-1, -1], rows

    def _positions(self, terms: Iterable[Term]) -> np.ndarray:
        return np.concatenate([np.empty(0, int), *(self._all[self._places[term]] for term in sorted(terms))])

    def _solve(self, inside: np.ndarray, right: np.ndarray) -> np.ndarray:
        return np.linalg.solve(self._products[np.ix_(inside, inside)], right[inside])

    def residual(self, terms: Iterable[Term]) -> float:
        """The residual sum of squares."""
        if (key := frozenset(terms)) not in self._residuals:
            inside = self._positions(key)
            explained = self._with_outcome[inside] @ self._solve(inside, self._with_outcome)
            self._residuals[key] = max(self.total - explained, 0.0)
        return self._residuals[key]

    def variance(self, terms: frozenset[Term]) -> float:
        """Of one row about the fit."""
        freedom = self.rows - sum(self.degrees[term] for term in terms)
        return max(self.residual(terms) / max(freedom, 1), 1e-6 * self.total / max(self.rows, 1), 1e-300)

    def slopes(self, terms: Iterable[Term]) -> dict[Term, np.ndarray]:
        inside = self._positions(terms)
        slopes = self._solve(inside, self._with_outcome) @ self._transform[inside]
        return {term: slopes[self._blocks[term]] for term in sorted(terms)}

    def gains(self, terms: Iterable[Term], others: Sequence[Term]) -> np.ndarray:
        """How far each of the others, added alone, lowers the residual. It is negative for a rule that lowers y."""
        inside, zeros = self._positions(terms), len(self._products) - 1
        shared = self._solve(inside, self._products)
        left, score = self._products - self._products[:, inside] @ shared, self._with_outcome
        score = score - score[inside] @ shared
        places = np.full((len(others), max(1, *(self.degrees[term] for term in others))), zeros)
        for row, term in zip(places, others, strict=True):
            row[: self.degrees[term]] = self._all[self._places[term]]
        blocks = left[places[:, :, None], places[:, None, :]] + 100 * RIDGE * np.eye(places.shape[1])
        slopes = np.linalg.solve(blocks, score[places][:, :, None])[:, :, 0]
        signs = [-1 if term.is_rule and slope < 0 else 1 for term, slope in zip(others, slopes[:, 0], strict=True)]
        return (slopes * score[places]).sum(axis=1) * signs

    def shared(self, one: Term, other: Term) -> float:
        """The sum of two terms' squared canonical correlations, given the controls."""
        return float((self._products[self._places[one], self._places[other]] ** 2).sum())

    def link(self, one: Term, other: Term) -> float:
        """The p-value of the hypothesis that they are unrelated."""
        degrees = self.degrees[one] * self.degrees[other]
        return float(chdtrc(degrees, self.rows * self.shared(one, other))) if degrees else 1.0


@dataclass(frozen=True)
class Products:
    regression: Regression  # of the outcome on the controls, which are taken out of everything
    terms: tuple[Term, ...]
    projection: Projection
    fits: LeastSquares
    dispersion: float  # of the fit whose expansion this is

    def parts(self, terms: Iterable[Term], *, residual_only: bool = False) -> Values:
        """What each of the terms, in their order, adds to a line's outcome, and then its residual; times its mass."""
        slopes, starts = self.fits.slopes(terms), np.cumsum([0, *(term.size for term in self.terms)])
        mixtures = np.zeros((len(slopes) + 1, starts[-1] + 1))
        for mixture, (term, own) in zip(mixtures, slopes.items(), strict=False):
            first = starts[self.terms.index(term)]
            mixture[first : first + term.size] = own
        mixtures[-1] = np.append(-mixtures.sum(axis=0)[:-1], 1)
        mixtures = mixtures[-1:] if residual_only else mixtures
        used = np.concatenate([*(np.full(term.size, term in slopes) for term in self.terms), [True]])
        of_controls = mixtures @ self.projection.slopes, mixtures @ self.projection.intercepts
        return partial(_mixed, self.regression, tuple(slopes), mixtures[:, used], *of_controls)


def products_of(batches: Shards, regression: Regression, terms: Iterable[Term], at: Fit | None = None) -> Products:
    """With `at`, they are those of the deviance's quadratic expansion at that fit."""
    ordered = tuple(sorted(terms))
    ((moments, rows, pearson),) = add_up(batches, [partial(_sums, regression, ordered, at)])
    size = len(moments.products) - 1 - sum(term.size for term in ordered)
    projection = Projection(moments, size)
    fits = LeastSquares(ordered, projection.left, np.diag(moments.products)[size:], rows - projection.rank)
    return Products(regression, ordered, projection, fits, pearson[0] / pearson[1])


def _sums(
    regression: Regression, terms: Sequence[Term], at: Fit | None, lines: Lines
) -> tuple[CrossProducts, float, np.ndarray]:
    frame = ModelFrame(regression, lines)
    response, weight, pearson = frame.response, frame.mass, np.ones(2)
    if at:
        link, score = at.regression.link, at.score(ModelFrame(at.regression, lines))
        mean = link.mean(score)
        variance = link.variance(mean)
        # A skewed outcome's variance grows faster than its mean, so the rows with a high mean count most.
        squares = (response - mean) ** 2 * mean if link.variance is LOG.variance else variance**2
        pearson = np.array([(weight * weight / frame.rows) @ squares, weight @ variance**2])
        response, weight = score + (response - mean) / variance, weight * variance
    variables = frame.stacked([*regression.variables, *terms], room=1)
    variables[-1] = response
    return CrossProducts.of(variables, weight, frame.group, regression.controls.groups.size), frame.rows.sum(), pearson


def _mixed(
    regression: Regression,
    terms: Sequence[Term],
    mixtures: np.ndarray,
    slopes: np.ndarray,
    intercepts: np.ndarray,
    batch: Batch,
) -> np.ndarray:
    """Mixtures of the terms and the outcome, less what the controls predict of them, times each line's mass."""
    parts = []
    for part in slices(len(batch), LINES_AT_ONCE):
        frame = ModelFrame(regression, Lines(batch.take(part)))
        mixed = mixtures @ frame.stacked([*terms, regression.response])
        parts.append(frame.spread((mixed - slopes @ frame.variables - intercepts[:, frame.group]) * frame.mass))
    return np.hstack(parts)
