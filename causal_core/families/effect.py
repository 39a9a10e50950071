"""F_e: the effect as one mean of weighted rows, which makes it effect / m (thesis, section 3.1)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..limits import MAX_ROW_WEIGHTS, refuse_above
from ..rules.signs import BestFit, SignTables, largest
from ..rules.tables import Tables
from ..rules.tabulation import Tabulation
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
            inside.T.astype(np.float32), outside.T.astype(np.float32), np.maximum(inside, outside).max(axis=0)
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
    tabulation = case.tabulation
    adjusted = tabulation.remember(_weights)[:2]
    unadjusted = tuple(
        (1 / np.maximum(n, 1))[:, None].astype(np.float32) for n in (tabulation.sums.n1, tabulation.sums.n0)
    )

    def fit(weights: Sequence[np.ndarray], rules: np.ndarray, inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
        sums = np.einsum("rs,srt->rt", weights[0][rules], inside.astype(np.float32))
        sums -= np.einsum("rs,srt->rt", weights[1][rules], outside.astype(np.float32))
        return largest(sums)

    def best_fit(signs: SignTables) -> np.ndarray:
        a, b, c, d = signs.corners
        arms = ((a, c), (b, d))  # for "y" and for "not y"
        fits = [fit(adjusted, signs.rules, *pair) for pair in arms]
        if len(a) > 1:
            fits += [
                fit(unadjusted, signs.rules, *(arm.sum(axis=0, dtype=arm.dtype)[None] for arm in pair)) for pair in arms
            ]
        return np.max(fits, axis=0)[None]

    return best_fit


FAMILY = Family(
    title="F_e",
    statistic="effect / m",
    guarantee="no false rule; a Rademacher bound on the statistic",
    judge=_judge,
    to_effect=lambda weight, rows: rows,
    functions=SampleFunctions(("effect",), _best_fit, _range, per_stratum=True, depend_on_support=True),
    in_points=False,
)
