"""Columns without a role that would change a finding a good deal, if they were adjusted for."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import chdtrc

from ..runtime.shards import Shards
from ..table.batch import Batch, Response
from .comparison import Estimate
from .products import products_of
from .terms import WHOLE_COLUMN, Term

A_GOOD_DEAL = 1 / 3  # of the effect
RELATED = 0.001  # the p-value of a column's link with the lever, and of its link with the outcome
DECIDES = 0.9  # with more of the lever accounted for by the column, the two cannot be told apart
COPY = 0.5  # a column that accounts for more of the outcome is another record of it


def omitted(
    batches: Shards, estimate: Estimate, outcome: Response, spare: Mapping[Hashable, np.ndarray]
) -> dict[Hashable, float]:
    """Each with about what the effect would become, by a linear regression on the lines that `spare` covers."""
    if not spare:
        return {}
    propensity, lines = estimate.fitted.fit.regression, len(next(iter(spare.values())))
    columns = {
        name: Term(WHOLE_COLUMN, (-at,), int(codes.max()), partial(_indicators, codes))
        for at, (name, codes) in enumerate(spare.items(), start=1)  # negative, so as not to pass for a lever
    }
    lever = Term(0, (), 1, propensity.response)
    regression = replace(propensity, response=outcome, only=(*propensity.only, partial(_among_first, lines)))
    fits = products_of(batches, regression, [*columns.values(), lever]).fits
    if not fits.degrees[lever]:
        return {}
    before, found = fits.slopes([lever])[lever][0], {}
    if abs(before - estimate.effect) > abs(estimate.effect) / 2:  # those lines are not like the rest
        return {}
    for name, column in columns.items():
        both = frozenset([lever, column])
        gain, after = fits.residual([lever]) - fits.residual(both), fits.slopes(both)[lever][0]
        related = chdtrc(fits.degrees[column], gain / fits.variance(both)), fits.link(lever, column)
        is_copy = gain > COPY * fits.total
        if (
            all(p < RELATED for p in related)
            and not is_copy
            and abs(after - before) > A_GOOD_DEAL * abs(estimate.effect)
        ):
            found[name] = float(estimate.effect + after - before) if fits.shared(lever, column) < DECIDES else math.nan
    return dict(sorted(found.items(), key=lambda item: -np.nan_to_num(abs(item[1] - estimate.effect), nan=np.inf))[:3])


def _among_first(lines: int, batch: Batch) -> np.ndarray:
    return batch.start + np.arange(len(batch)) < lines


def _indicators(codes: np.ndarray, batch: Batch) -> np.ndarray:
    return codes.take(batch.start + np.arange(len(batch)), mode="clip") == np.arange(1, codes.max() + 1)[:, None]
