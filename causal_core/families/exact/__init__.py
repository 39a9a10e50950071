"""The exact Cochran–Mantel–Haenszel test, with an interval for the Mantel–Haenszel risk difference.

Given each stratum's margins, ΣA is a sum of hypergeometric counts, and so of independent Bernoulli variables.
In a large search, inequalities for such sums settle most verdicts, and only the rest get their exact tail.
"""

import numpy as np

from ...rules.tabulation import Tabulation
from ..base import Case, Estimates, Family
from .approximate import log_p_bounds
from .interval import difference_limits
from .tail import p_values

ALWAYS_EXACT = 1_000  # rules
EFFORT = 5  # of an exact tail, against a NumPy formula


def _none_yet(tabulation: Tabulation) -> np.ndarray:
    return np.full(len(tabulation.rules), np.nan)


def _exact_p_values(tabulation: Tabulation, which: np.ndarray) -> np.ndarray:
    """Each is worked out once: the next δ leaves many of the same rules in doubt."""
    known = tabulation.remember(_none_yet)
    if len(new := which[np.isnan(known[which])]):
        known[new] = tabulation.evaluate(p_values, new, effort=EFFORT)
    return known[which]


def _p_values(case: Case) -> np.ndarray:
    if len(case.tabulation.rules) <= ALWAYS_EXACT:
        return _exact_p_values(case.tabulation, case.which)
    bounds, log_level = case.measure(log_p_bounds), np.log(case.level)
    in_doubt = np.flatnonzero((bounds.least <= log_level + 1e-6) & (bounds.most >= log_level - 1e-6))
    p_value = np.exp(bounds.estimate)
    p_value[in_doubt] = _exact_p_values(case.tabulation, case.which[in_doubt])
    return p_value


def _judge(case: Case) -> Estimates:
    p_value, statistic = _p_values(case), case.sums.score / np.where(case.sums.weight > 0, case.sums.weight, np.nan)
    lower, upper = difference_limits(case.sums, case.level)
    # The verdict is the test's. The interval is stretched to reach 0, or cut just short of it, to say the same.
    rejected = np.minimum(p_value * case.divisor, 1) <= case.delta
    just_short = np.clip(statistic / 100, -1e-4, 1e-4)
    lower = np.where(rejected & (statistic > 0), np.maximum(lower, just_short), lower)
    upper = np.where(rejected & (statistic < 0), np.minimum(upper, just_short), upper)
    lower = np.where(rejected, lower, np.minimum(lower, 0))
    upper = np.where(rejected, upper, np.maximum(upper, 0))
    return Estimates(statistic, np.zeros_like(statistic), lower, upper, p_value, rejected)


FAMILY = Family(
    title="Exact",
    statistic="Mantel–Haenszel risk difference",
    guarantee="no false rule, at every sample size",
    judge=_judge,
)
