"""How rules go along with a finding: their covariance within the strata, times the rows."""

from dataclasses import replace
from functools import partial

import numpy as np

from ..adjustment.crossing import by_rules
from ..rules.tabulation import Tabulation
from ..runtime.jit import Tiered
from ..table.batch import Batch, Response


def along(tabulation: Tabulation, finding: int, rules: np.ndarray) -> np.ndarray:
    """Only the rows on the finding's smaller side are counted; the search's own tables give the rest."""
    smaller = int(tabulation.sums.n1[finding] < tabulation.sums.n0[finding])
    response = partial(_side_or_missing, by_rules(tabulation.language, [finding]).assign, smaller)
    found = []
    for some in tabulation.passes(len(rules)):
        part = replace(tabulation, rules=rules[some], instead=response).tables(slice(None))
        whole = tabulation.tables(rules[some])
        counts = part.inside, part.present, part.margin_of, whole.inside, whole.present, whole.margin_of
        found.append(_covariances(*counts, steps=4 * whole.inside.size))
    return (2 * smaller - 1) * np.concatenate(found)


def _side_or_missing(digits: Response, side: int, batch: Batch) -> np.ndarray:
    """Yes on one side of a rule, and no where it lacks a column. The other side goes uncounted."""
    digit = digits(batch).astype(np.uint8)
    return (digit == side).view(np.uint8) + 2 * (digit == 1 - side).view(np.uint8)


@Tiered
def _covariances(
    inside: np.ndarray,
    present: np.ndarray,
    margin_of: np.ndarray,
    all_inside: np.ndarray,
    all_present: np.ndarray,
    all_margin_of: np.ndarray,
) -> np.ndarray:
    """The first three count the rows that lack a column of the finding and those on its side; the others, all rows."""
    found = np.zeros(len(inside))
    for rule in range(len(inside)):
        margin, all_margin = margin_of[rule], all_margin_of[rule]
        for at in range(inside.shape[1]):
            n1 = float(all_inside[rule, at, 0] + all_inside[rule, at, 1] - inside[rule, at, 0])
            n = float(all_present[all_margin, at, 0] + all_present[all_margin, at, 1] - present[margin, at, 0])
            found[rule] += inside[rule, at, 1] - n1 * present[margin, at, 1] / max(n, 1.0)
    return found
