"""F_e: the effect as one mean of weighted rows, which makes it effect / m (thesis, section 3.1)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..limits import MAX_ROW_WEIGHTS, refuse_above
from ..rules.cells import TRIALS
from ..rules.signs import BestFit, SignTables
from ..rules.tables import Tables
from ..rules.tabulation import Tabulation
from ..runtime.jit import compiled
from .base import Case, Estimates, Family, SampleFunctions, around
from .bounds import Range


class _Weights(NamedTuple):
    """Rules × strata: the row weights p̂(z)/n₁ and p̂(z)/n₀ that make up the effect."""

    inside: np.ndarray
    outside: np.ndarray
    largest: np.ndarray  # of each rule


def _weights(tabulation: Tabulation) -> _Weights:
    def of(tables: Tables) -> _Weights:
        inside, outside = (tables.share / np.maximum(n, 1) for n in (tables.n1, tables.n0))
        return _Weights(
            inside.T.astype(np.float32, order="C"),
            outside.T.astype(np.float32, order="C"),
            np.maximum(inside, outside).max(axis=0),
        )

    advice = "Lower the rule length (max_length), or choose another family."
    refuse_above(
        MAX_ROW_WEIGHTS, len(tabulation.rules) * tabulation.strata.size, "row weights (rules × strata)", advice
    )
    return tabulation.evaluate(of)


def nominal_range(rows: int, support: float) -> Range:
    z = 1 / (support * rows)
    return Range(z, 2 * z, 1 / (support * (1 - support) * rows**2))


def _range(cases: Sequence[Case], support: float) -> Range:
    rows = cases[0].tabulation.rows
    nominal = nominal_range(rows, support)
    z = max(case.tabulation.remember(_weights).largest[case.which].max(initial=nominal.z) for case in cases)
    v = max((case.sums.effect_squares / rows).max(initial=nominal.v) for case in cases)
    note = (
        f"One thin arm of a stratum widened F_e's range {z / nominal.z:.3g} times, and with it every rule's interval."
    )
    return Range(z, 2 * z, v, note if z > 1.005 * nominal.z else "")


def _judge(case: Case) -> Estimates:
    rows = case.tabulation.rows
    floor = case.floor(case.sums.effect_squares) / rows
    return around(case.sums.effect / rows, np.maximum(case.bounds[0].epsilon, floor))


def _best_fit(case: Case) -> BestFit:
    sums = case.tabulation.sums
    adjusted = case.tabulation.remember(_weights)[:2]
    unadjusted = [(1 / np.maximum(n, 1))[:, None].astype(np.float32) for n in (sums.n1, sums.n0)]

    def best_fit(signs: SignTables) -> np.ndarray:
        fits = [
            _effects(own.inside, own.present, own.set_of, *(arm[signs.rules] for arm in weights)).max(axis=(0, 1))
            for own, weights in zip(signs.by_stratum_and_pooled(), (adjusted, unadjusted), strict=False)
        ]
        return np.max(fits, axis=0, keepdims=True)

    return best_fit


@compiled
def _effects(
    inside: np.ndarray, present: np.ndarray, set_of: np.ndarray, weights1: np.ndarray, weights0: np.ndarray
) -> np.ndarray:
    """Target values × rules × trials: effects on the signs. With 50 strata, NumPy makes the search twice as slow."""
    effects = np.zeros((2, len(set_of), TRIALS), np.float32)
    for value in range(2):
        for stratum in range(len(inside)):
            for rule in range(len(set_of)):
                weight1, weight0, margin = weights1[rule, stratum], weights0[rule, stratum], np.uint64(set_of[rule])
                for trial in range(TRIALS):
                    own = inside[stratum, value, rule, trial]
                    others = np.int32(present[stratum, value, margin, trial] - own)
                    effects[value, rule, trial] += weight1 * np.float32(own) - weight0 * np.float32(others)
    return effects


FAMILY = Family(
    title="F_e",
    statistic="effect / m",
    guarantee="no false rule; a Rademacher bound on the statistic",
    judge=_judge,
    to_effect=lambda weight, rows: rows,
    functions=SampleFunctions(("effect",), _best_fit, _range, per_stratum=True, depend_on_support=True),
    in_points=False,
)
