"""The baseline: Budhathoki, Boley and Vreeken's reliable estimator (thesis, equations 2.18 to 2.24)."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from ..rules.tables import Tables, dot
from ..rules.tabulation import Tabulation
from .base import Case, Estimates, Family, around


class _Smoothed(NamedTuple):
    effect: np.ndarray
    error: np.ndarray


def _smoothed(t: Tables) -> _Smoothed:
    share = t.n / np.maximum(t.n.sum(axis=0), 1)
    effect = dot(share, (t.a + 1) / (t.n1 + 2) - (t.c + 1) / (t.n0 + 2))
    return _Smoothed(effect, dot(share, 1 / np.sqrt(t.n1 + 2) + 1 / np.sqrt(t.n0 + 2)) / 2)


def _all_smoothed(tabulation: Tabulation) -> _Smoothed:
    return tabulation.evaluate(_smoothed)


def _judge(case: Case) -> Estimates:
    smoothed = case.measure(_all_smoothed)
    return around(smoothed.effect, -ndtri(case.delta / 2) * smoothed.error)


FAMILY = Family(
    title="Normal baseline",
    statistic="Laplace-corrected effect",
    guarantee="nothing: it makes no correction for the number of rules",
    judge=_judge,
    corrected=False,
)
