"""The χ² and G² tests, on columns of any kind.

The statistic and its degrees of freedom are always the textbook's. Two things make the textbook's p-value claim
dependence that is not there, so a small one is checked for both: sparse tables, and given columns cut into bins.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from causal_core.graphs.claims import Independence, Significance, untestable
from causal_core.graphs.columns import CodedColumn, CodedRows
from causal_core.graphs.contingency import ContingencyTables, cross
from causal_core.table.keys import Coded
from causal_core.wording import listing

MAX_EXACT_VALUES = 20  # a numeric column with more values is binned
MAX_NAMED_LEVELS = 1_000
_TESTED_BINS = 4
_ROWS_PER_STRATUM = 20
_CHECKED_BELOW = 0.1  # a larger p-value claims nothing
_CLEAR_BELOW = 0.05
# Two halves catch only half or so of a curved trend, once for x and once for y. The rest is a margin for noise.
_LEAK_FACTOR = 12


@dataclass(frozen=True, eq=False)
class _Strata:
    coded: Coded
    binned: Sequence[CodedColumn] = ()
    bins: int = 0


def chi_square_test(sample: CodedRows, claim: Independence, *, likelihood_ratio: bool) -> Significance:
    (x, y, *given), weights = sample.complete_rows([claim.x, claim.y, *claim.given])
    rows = weights.sum()
    if rows == 0:
        return untestable("No row has a value in all of these columns.", rows=0)
    for column in (x, y):
        if column.numbers is None and column.levels > MAX_NAMED_LEVELS:
            return untestable(f"{column.name} has over {MAX_NAMED_LEVELS:,} different values. Group them.", rows=rows)
    strata = _stratify(given, weights)
    if strata.binned and strata.bins < 2:
        return untestable(f"There are too few rows to hold {_names(given)} fixed. Try Fisher's z.", rows=rows)

    x_coded, y_coded = _tested(x, weights), _tested(y, weights)
    tables = ContingencyTables(x_coded, y_coded, strata.coded, weights)
    dof, variance = int(tables.dof.sum()), tables.pearson_variance.sum()
    if dof == 0:
        where = f" among rows that agree on {_names(given)}" if given else ""
        return untestable(f"{x.name} and {y.name} never both vary{where}: no degrees of freedom are left.", rows=rows)
    if variance < 1e-6:
        return untestable("Values repeat so seldom that every pairing of them gives the same statistic.", rows=rows)

    statistic = float((tables.g_squared if likelihood_ratio else tables.pearson).sum())
    p_value = _tail(statistic, mean=dof, variance=2 * dof)
    notes = []
    if quartered := [column for column in (x, y) if is_many_valued(column)]:
        notes.append(f"The test used the quartiles of {_names(quartered)}.")
    if strata.binned:
        notes.append(f"It held {_names(strata.binned)} fixed within {strata.bins} quantile bins.")
    if p_value < _CHECKED_BELOW:
        sparse = _is_sparse(tables, likelihood_ratio)
        if sparse:
            p_value = max(p_value, _margin_based_tail(tables, less=0))
            notes.append("The table is sparse, so the p-value was checked against the exact mean and variance of χ².")
        if strata.binned:
            leak = _leak(x_coded, y_coded, strata, weights)
            guarded = max(p_value, _margin_based_tail(tables, less=leak))
            if p_value <= _CLEAR_BELOW < guarded:
                why = f"{strata.bins} bins of {_names(strata.binned)} are too coarse to trust a dependence this weak."
                return untestable(f"{why} Try Fisher's z.", rows=rows)
            p_value = guarded
    return Significance(statistic, dof, p_value, int(rows), tuple(notes))


def is_many_valued(column: CodedColumn) -> bool:
    return column.numbers is not None and column.levels > MAX_EXACT_VALUES


def _ranks(column: CodedColumn, weights: np.ndarray) -> np.ndarray:
    """Each line's rank, between 0 and 1. Equal values share the middle of their ranks."""
    totals = np.bincount(column.codes, weights)
    return ((np.cumsum(totals) - totals / 2) / totals.sum())[column.codes]


def _binned(column: CodedColumn, weights: np.ndarray, bins: int) -> Coded:
    return (_ranks(column, weights) * bins).astype(np.intp), bins


def _tested(column: CodedColumn, weights: np.ndarray) -> Coded:
    """Coarse bins are safe here: if x is independent of y, so is any summary of x."""
    return _binned(column, weights, _TESTED_BINS) if is_many_valued(column) else (column.codes, column.levels)


def _stratify(given: list[CodedColumn], weights: np.ndarray) -> _Strata:
    """Cross the given columns, with the many-valued ones binned as finely as the rows allow."""
    exact = cross(((column.codes, column.levels) for column in given if not is_many_valued(column)), len(weights))
    numeric = [column for column in given if is_many_valued(column)]
    if not numeric:
        return _Strata(exact)
    rows = weights.sum()
    room = rows / _ROWS_PER_STRATUM / np.count_nonzero(np.bincount(exact[0]))
    bins = max(int(min(room ** (1 / len(numeric)), math.sqrt(rows))), 1)
    parts = [_binned(c, weights, bins) if c.levels > bins else (c.codes, c.levels) for c in numeric]
    return _Strata(cross([exact, *parts], len(weights)), [column for column in numeric if column.levels > bins], bins)


def _leak(x: Coded, y: Coded, strata: _Strata, weights: np.ndarray) -> float:
    """How much χ² could come from the binned columns' still varying inside a stratum.

    That takes both x and y to follow them. So halve each stratum along each binned column, and measure what share of
    x, and of y, the halves explain. The product of the two shares, times the rows, estimates the false χ².
    """
    stratum, size = strata.coded
    rows = np.maximum(np.bincount(stratum, weights, size), 1)
    explained = np.zeros((2, size))
    for column in strata.binned:
        ranks = _ranks(column, weights)
        middle = np.bincount(stratum, weights * ranks, size) / rows
        half = (ranks > middle[stratum] + 1e-9).astype(np.intp)
        for share, tested in zip(explained, (x, y), strict=True):
            tables = ContingencyTables(tested, (half, 2), strata.coded, weights)
            share += (tables.pearson - tables.pearson_mean) / rows
    by_stratum = np.sum(rows * explained[0] * explained[1])  # sees a leak that sits in the widest bins
    pooled = np.prod(np.maximum(explained @ rows, 0)) / rows.sum()  # is steadier where the strata are thin
    return _LEAK_FACTOR * float(max(by_stratum, pooled))


def _is_sparse(tables: ContingencyTables, likelihood_ratio: bool) -> bool:
    """Whether the statistic of independent columns would be clearly larger, or wilder, than the textbook says."""
    dof = tables.dof.sum()
    mean = (tables.g_squared_mean if likelihood_ratio else tables.pearson_mean).sum()
    return bool(mean - dof > 0.25 * math.sqrt(2 * dof) or tables.pearson_variance.sum() > 1.25 * 2 * dof)


def _margin_based_tail(tables: ContingencyTables, *, less: float) -> float:
    return _tail(tables.pearson.sum() - less, mean=tables.pearson_mean.sum(), variance=tables.pearson_variance.sum())


def _tail(statistic: float, *, mean: float, variance: float) -> float:
    """The upper tail of the gamma distribution with these moments. With k and 2k, that is χ² on k degrees."""
    from scipy.special import gammaincc

    return float(gammaincc(mean**2 / variance, max(statistic, 0) * mean / variance))


def _names(columns: Sequence[CodedColumn]) -> str:
    return listing(column.name for column in columns)
