"""Fisher's z-test of a partial correlation."""

import math
from collections.abc import Iterable

import numpy as np

from causal_core.errors import InputError
from causal_core.graphs.claims import Independence, Significance, untestable
from causal_core.graphs.columns import CodedColumn, CodedRows

MAX_GIVEN_LEVELS = 50
_COLLINEAR_BELOW = 1e-12  # the smallest eigenvalue of the correlation matrix


def require_numbers(columns: Iterable[CodedColumn]) -> None:
    for column in columns:
        if why := _why_not_numbers(column, most_levels=2):
            raise InputError(why)


def fisher_z_test(sample: CodedRows, claim: Independence) -> Significance:
    """|z| = √(n − |S| − 3) · |atanh r|. A given column of names counts in S once for each level but one."""
    (x, y, *given), weights = sample.complete_rows([claim.x, claim.y, *claim.given])
    rows = weights.sum()
    for column in (x, y, *given):
        if why := _why_not_numbers(column, most_levels=MAX_GIVEN_LEVELS if column in given else 2):
            return untestable(why, rows=rows)
    if rows == 0:
        return untestable("No row has a value in all of these columns.", rows=0)
    for column in (x, y):
        if not _varies(column):
            return untestable(f"{column.name} does not vary.", rows=rows)

    series = np.concatenate([_series(column) for column in (x, y, *given)])
    dof = int(rows) - (len(series) - 2) - 3
    if dof < 1:
        return untestable("There are too few rows: no degrees of freedom are left.", rows=rows)
    series -= (series @ weights / rows)[:, None]
    series /= np.abs(series).max(axis=1, keepdims=True)  # so that squares neither overflow nor vanish
    covariance = (series * weights) @ series.T
    spread = np.sqrt(np.diag(covariance))
    correlation = covariance / np.outer(spread, spread)
    if np.linalg.eigvalsh(correlation)[0] < _COLLINEAR_BELOW:
        return untestable("The columns are collinear: one is a linear function of the others.", rows=rows)

    precision = np.linalg.inv(correlation)
    partial = -precision[0, 1] / math.sqrt(precision[0, 0] * precision[1, 1])
    z = math.sqrt(dof) * abs(math.atanh(partial))
    note = f"The {'partial ' if given else ''}correlation is {partial:.3f}; this test allows only for straight lines."
    return Significance(z, dof, math.erfc(z / math.sqrt(2)), int(rows), (note,))


def _why_not_numbers(column: CodedColumn, *, most_levels: int) -> str | None:
    if column.numbers is None and column.levels > most_levels:
        return f"Fisher's z needs numbers, but {column.name} holds {column.levels:,} different names. Use the χ² test."
    if column.numbers is not None and column.levels and np.isinf(column.numbers[[0, -1]]).any():
        return f"Fisher's z needs finite numbers, but {column.name} holds an infinite one. Use the χ² test."
    return None


def _varies(column: CodedColumn) -> bool:
    return bool(np.ptp(column.codes if column.numbers is None else column.numbers[column.codes]) > 0)


def _series(column: CodedColumn) -> np.ndarray:
    """A column as rows of numbers: itself, or an indicator of each level but the first. A constant gives none."""
    if not _varies(column):
        return np.empty((0, len(column.codes)))
    if column.numbers is not None:
        return column.numbers[column.codes][None, :]
    return (np.unique(column.codes)[1:, None] == column.codes).astype(float)
