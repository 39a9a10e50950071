"""Regressions with an intercept for each group of the controls, from sums that add up over batches.

There is no penalty: a penalty would leave a little doubt about rows that the controls place with certainty, and that
doubt would pass for overlap. Variables that repeat each other are harmless, since only fitted values are used.
"""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse, special
from scipy.linalg import lapack

from ..adjustment.controls import Controls
from ..runtime.shards import Shards
from ..runtime.threads import CORES, in_parallel, single_threaded_blas, slices
from ..table.batch import Batch, Response

LINES_FOR_A_THREAD, LINES_AT_ONCE = 4_000, 8_192
SUMS_AT_ONCE = 64  # in one pass over the table
MOST_STEPS = 40
# A Newton step ends the fit if it lowers the deviance by less than this, or moves the score by less, in mean square.
SETTLED, SLIGHT = 0.05, 0.001
LARGEST_SCORE = 30.0
ROUNDING = 1e-10


class Lines:
    """Part of a batch. Whatever is derived from it is worked out once, however many regressions ask."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.of: Callable[[Any], np.ndarray] = functools.cache(lambda derive: derive(batch))


def add_up(batches: Shards, sums: Sequence[Callable[[Lines], Any]]) -> list[Any]:
    """The total of each function over all lines. Each gives numbers and arrays, or tuples of them."""
    passes = [sums[part] for part in slices(len(sums), SUMS_AT_ONCE)] if sums else []
    return [total for some in passes for total in batches.total(partial(_over_batch, some), _add)]


def _over_batch(sums: Sequence[Callable[[Lines], Any]], batch: Batch) -> tuple[Any, ...]:
    parts = slices(len(batch), min(max(len(batch) // CORES + 1, LINES_FOR_A_THREAD), LINES_AT_ONCE))

    def share(first: int) -> tuple[Any, ...]:
        own = (Lines(batch.take(part)) for part in parts[first::CORES])
        return functools.reduce(_add, (tuple(one(lines) for one in sums) for lines in own))

    with single_threaded_blas():
        return functools.reduce(_add, in_parallel(share, range(min(CORES, len(parts)))))


def _add(left: Any, right: Any) -> Any:
    if not isinstance(left, tuple):
        return left + right
    added = map(_add, left, right, strict=True)
    return type(left)(*added) if hasattr(left, "_fields") else tuple(added)


def _group_sums(values: np.ndarray, group: np.ndarray, groups: int) -> np.ndarray:
    return values.sum(keepdims=True) if groups == 1 else np.bincount(group, values, groups).astype(float)


def by_group(variables: np.ndarray, weight: np.ndarray, group: np.ndarray, groups: int) -> np.ndarray:
    """Groups × variables: the weighted sums."""
    if groups == 1:
        return (variables @ weight)[None]
    return sparse.csc_array((weight, group, np.arange(len(group) + 1)), (groups, len(group))) @ variables.T


class CrossProducts(NamedTuple):
    """Weighted sums of some variables, and of their products."""

    weight: np.ndarray  # of each group
    sums: np.ndarray  # groups × variables
    products: np.ndarray

    @staticmethod
    def of(variables: np.ndarray, weight: np.ndarray, group: np.ndarray, groups: int) -> CrossProducts:
        """It overwrites the variables."""
        sums = by_group(variables, weight, group, groups)
        variables *= np.sqrt(weight)
        return CrossProducts(_group_sums(weight, group, groups), sums, variables @ variables.T)


class Projection:
    """Weighted least squares of the last variables on the groups and the first `size` variables."""

    def __init__(self, moments: CrossProducts, size: int) -> None:
        self.group_weight = moments.weight
        self.means = moments.sums / np.maximum(moments.weight, 1e-300)[:, None]
        within = moments.products - moments.sums.T @ self.means
        self.whitener = whitener(within[:size, :size], np.diag(moments.products)[:size])
        explained = self.whitener @ within[:size, size:]
        self.slopes = explained.T @ self.whitener  # a row for each of the last variables
        self.intercepts = self.means[:, size:].T - self.slopes @ self.means[:, :size].T
        self.left = within[size:, size:] - explained.T @ explained  # the products of the residuals
        self.fitted_squares = (moments.sums * self.means).sum(axis=0)[size:] + (explained**2).sum(axis=0)
        self.rank = len(self.whitener) + np.count_nonzero(moments.weight)

    def fitted(self, variables: np.ndarray, group: np.ndarray) -> np.ndarray:
        return self.slopes @ variables + self.intercepts.take(group, axis=1)

    def whitened(self, variables: np.ndarray, group: np.ndarray) -> np.ndarray:
        """The first variables, centred in their groups and made orthonormal."""
        return self.whitener @ (variables - self.means[:, : len(variables)].T.take(group, axis=1))


def whitener(products: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """A matrix that turns the variables into orthonormal ones. Beside their raw `squares`, tiny parts are rounding."""
    scale = 1 / np.sqrt(np.where(squares > 0, squares, np.inf))
    scaled = products * scale * scale[:, None]
    if not np.diag(scaled).max(initial=0) > ROUNDING:
        return np.empty((0, len(scale)))
    # Cholesky's method with pivots stops at the variables that repeat the others.
    factor, order, rank, _ = lapack.dpstrf(scaled, tol=ROUNDING, lower=True)
    found = np.zeros((rank, len(scale)))
    found[:, order[:rank] - 1] = lapack.dtrtri(np.tril(factor[:rank, :rank]), lower=True)[0]
    return found * scale


class Link(NamedTuple):
    """A canonical link. The log-likelihood of y at the linear score η is y·η − cumulant(η)."""

    score: Callable[[Any], Any]  # of a mean
    mean: Callable[[Any], Any]  # of a score
    variance: Callable[[Any], Any]  # of a mean
    cumulant: Callable[[Any, Any], Any]  # of a score and its mean


def _half_square(score: np.ndarray, _: np.ndarray) -> np.ndarray:
    return score**2 / 2


def _logit(mean: np.ndarray) -> np.ndarray:
    return np.clip(special.logit(np.clip(mean, 0, 1)), -LARGEST_SCORE, LARGEST_SCORE)


def _expit(score: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.clip(score, -LARGEST_SCORE, LARGEST_SCORE)))


def _bernoulli_variance(mean: np.ndarray) -> np.ndarray:
    return mean * (1 - mean)


def _bernoulli_cumulant(score: np.ndarray, mean: np.ndarray) -> np.ndarray:
    return np.maximum(score, 0) - np.log(np.maximum(mean, 1 - mean))


def _log(mean: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(mean, 1e-100))


def _exp(score: np.ndarray) -> np.ndarray:
    return np.exp(np.clip(score, -230, 230))


def _the_mean(_: np.ndarray, mean: np.ndarray) -> np.ndarray:
    return mean


IDENTITY = Link(np.positive, np.positive, np.ones_like, _half_square)
LOGIT = Link(_logit, _expit, _bernoulli_variance, _bernoulli_cumulant)
LOG = Link(_log, _exp, np.positive, _the_mean)


def _mass(batch: Batch) -> np.ndarray:
    return batch.mass


@dataclass(frozen=True)
class Regression:
    controls: Controls
    terms: tuple[Response, ...]  # each gives one variable or several
    response: Response
    link: Link = IDENTITY
    only: tuple[Response, ...] = ()  # conditions that a line must meet

    @property
    def variables(self) -> tuple[Response, ...]:
        return (self.controls.terms, *self.terms)


class ModelFrame:
    """The lines that enter a regression."""

    def __init__(self, regression: Regression, lines: Lines) -> None:
        self._regression, self._lines = regression, lines
        groups = regression.controls.groups
        keep = lines.of(groups.assign) < groups.size
        for condition in regression.only:
            keep &= lines.of(condition)
        self._kept = None if keep.all() else np.flatnonzero(keep)
        self.group = self.of(groups.assign).astype(np.intp)
        self.response, self.mass = self.of(regression.response).astype(float), self.of(_mass)

    def pick(self, by_line: np.ndarray) -> np.ndarray:
        return by_line if self._kept is None else by_line.take(self._kept, axis=-1)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """The reverse of `pick`, with 0 for the lines that are left out."""
        by_line = np.zeros((*values.shape[:-1], len(self._lines.batch)))
        by_line[..., slice(None) if self._kept is None else self._kept] = values
        return by_line

    def of(self, derive: Response) -> np.ndarray:
        return self.pick(self._lines.of(derive))

    def stacked(self, terms: Sequence[Response], room: int = 0) -> np.ndarray:
        """Variables × lines, with `room` for more variables below."""
        blocks = [np.atleast_2d(self._lines.of(term)) for term in terms]
        found, first = np.empty((sum(map(len, blocks)) + room, len(self.group))), 0
        for block in blocks:
            found[first : (first := first + len(block))] = self.pick(block)
        return found

    @cached_property
    def variables(self) -> np.ndarray:
        return self.stacked(self._regression.variables)

    @cached_property
    def rows(self) -> np.ndarray:
        counts = self._lines.batch.counts
        return np.ones(len(self.group)) if counts is None else self.pick(counts).astype(float)


@dataclass(frozen=True)
class Fit:
    regression: Regression
    intercepts: np.ndarray
    slopes: np.ndarray | None = None  # None while they are all 0

    def score(self, frame: ModelFrame) -> np.ndarray:
        return self.intercepts.take(frame.group) + (0 if self.slopes is None else self.slopes @ frame.variables)

    def moved(self, step: Projection, length: float) -> Fit:
        slopes = length * step.slopes[0] + (0 if self.slopes is None else self.slopes)
        return Fit(self.regression, self.intercepts + length * step.intercepts[0], slopes)


class Fitted(NamedTuple):
    fit: Fit
    step: Projection  # of the working residual, which is Newton's next step, and then of each companion
    deviance: float  # but for a constant
    rows: float


def fit_all(
    batches: Shards, regressions: Sequence[Regression], companions: Sequence[tuple[Response, ...]] = ()
) -> list[Fitted]:
    """Newton's method for all of them abreast, halving a step that overshoots.

    Each regression's companions are further variables to project on its own, with the weights of its fit.
    """
    starts = add_up(batches, [partial(_group_totals, one) for one in regressions])
    trying = {
        at: Fit(one, one.link.score(total / np.maximum(mass, 1e-300)))
        for at, (one, (total, mass, _)) in enumerate(zip(regressions, starts, strict=True))
    }
    best: dict[int, Fitted] = {}
    length, dispersion = dict.fromkeys(trying, 1.0), dict[int, float]()
    for _ in range(MOST_STEPS):
        sums = [partial(_newton_sums, fit, companions[at] if companions else ()) for at, fit in trying.items()]
        for (at, fit), (moments, deviance) in zip(list(trying.items()), add_up(batches, sums), strict=True):
            size, rows = len(moments.products) - 1 - (len(companions[at]) if companions else 0), starts[at][2]
            dispersion.setdefault(at, moments.products[size, size] / max(rows, 1))
            if at in best and not deviance <= best[at].deviance:
                length[at] /= 2
            else:
                best[at], length[at] = Fitted(fit, Projection(moments, size), deviance, rows), 1.0
            gain = length[at] * best[at].step.fitted_squares[0]
            negligible = max(SETTLED * dispersion[at], SLIGHT * moments.weight.sum(), 1e-9)
            if fit.regression.link.variance is np.ones_like or gain <= negligible:
                del trying[at]
            else:
                trying[at] = best[at].fit.moved(best[at].step, length[at])
    return [best[at] for at in range(len(regressions))]


def _group_totals(regression: Regression, lines: Lines) -> tuple[np.ndarray, np.ndarray, float]:
    frame, groups = ModelFrame(regression, lines), regression.controls.groups.size
    total, mass = (_group_sums(part, frame.group, groups) for part in (frame.mass * frame.response, frame.mass))
    return total, mass, frame.rows.sum()


def _newton_sums(fit: Fit, companions: tuple[Response, ...], lines: Lines) -> tuple[CrossProducts, float]:
    regression, link = fit.regression, fit.regression.link
    frame = ModelFrame(regression, lines)
    variables = frame.stacked(regression.variables, room=1 + len(companions))
    frame.variables = variables[: -1 - len(companions)]
    score = fit.score(frame)
    mean = link.mean(score)
    variance = link.variance(mean)
    variables[len(frame.variables) :] = (frame.response - mean) / variance, *map(frame.of, companions)
    moments = CrossProducts.of(variables, frame.mass * variance, frame.group, regression.controls.groups.size)
    return moments, 2 * frame.mass @ (link.cumulant(score, mean) - frame.response * score)
