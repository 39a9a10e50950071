"""F_e: the effect as one mean of weighted rows, which makes it effect / m (thesis, section 3.1)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..counting.signs import LANES, BestFit, SignTables, largest
from ..counting.tables import Tables, basics, dot
from ..limits import MAX_ROW_WEIGHTS, refuse_above
from .base import Case, Estimates, Family, SampleFunctions, around
from .bounds import Range


class Spread(NamedTuple):
    """Of the row weights p̂(z)/n₁ and p̂(z)/n₀ that make up the effect."""

    largest: np.ndarray
    squares: np.ndarray


def spread(tables: Tables) -> Spread:
    heaviest = (tables.share * np.maximum(tables.per_n1, tables.per_n0)).max(axis=0)
    return Spread(heaviest, dot(tables.share**2, tables.per_n1 + tables.per_n0))


def nominal_range(rows: int, support: float) -> Range:
    z = 1 / (support * rows)
    return Range(z, 2 * z, 1 / (support * (1 - support) * rows**2))


def _range(cases: Sequence[Case], support: float) -> Range:
    rows, spreads = cases[0].evidence.rows, [case.measure(spread) for case in cases]
    nominal = nominal_range(rows, support)
    z = max(nominal.z, *(found.largest.max(initial=0) for found in spreads))
    v = max(nominal.v, *(found.squares.max(initial=0) / rows for found in spreads))
    note = (
        f"One thin arm of a stratum widened F_e's range {z / nominal.z:.3g} times, and with it every rule's interval."
    )
    return Range(z, 2 * z, v, note if z > 1.005 * nominal.z else "")


def _judge(case: Case) -> Estimates:
    rows = case.evidence.rows
    floor = case.floor(case.measure(spread).squares) / rows
    return around(case.measure(basics).effect / rows, np.maximum(case.bounds[0].epsilon, floor))


class _Weights(NamedTuple):
    inside: np.ndarray  # rules × strata
    outside: np.ndarray


def _weights(tables: Tables) -> _Weights:
    return _Weights(*((tables.share * per_row).T.astype(np.float32) for per_row in (tables.per_n1, tables.per_n0)))


def _best_fit(case: Case) -> BestFit:
    evidence = case.evidence
    advice = "Lower the rule length (max_length), or choose another family."
    refuse_above(MAX_ROW_WEIGHTS, len(evidence.rules) * evidence.strata.size, "row weights (rules × strata)", advice)
    adjusted, totals = evidence.measure(_weights), evidence.measure(basics)
    unadjusted = _Weights(*((1 / np.maximum(n, 1))[:, None].astype(np.float32) for n in (totals.n1, totals.n0)))
    reported = np.zeros(len(evidence.rules), bool)
    reported[case.which] = True

    def fit(weights: _Weights, rules: np.ndarray, inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
        sums = np.einsum("rs,srt->rt", weights.inside[rules], inside.astype(np.float32))
        sums -= np.einsum("rs,srt->rt", weights.outside[rules], outside.astype(np.float32))
        return largest(sums if reported[rules].all() else sums[reported[rules]])

    def best_fit(signs: SignTables) -> np.ndarray:
        if not reported[signs.rules].any():
            return np.full((1, LANES), -np.inf)
        arms = ((signs.a, signs.c), (signs.b, signs.d))  # for "y" and for "not y"
        fits = [fit(adjusted, signs.rules, *pair) for pair in arms]
        if len(signs.a) > 1:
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
