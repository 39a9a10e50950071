"""The terms of a score model, as tables that are looked up by each confounder's code."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from ..limits import MAX_MODEL_TERMS, refuse_above
from ..table.covariates import Covariate

EVENTS_PER_TERM = 10
MOST_CURVE_TERMS = 160
LEVELS_THAT_INTERACT = 120  # shared among the confounders that have more than two
MOST_ATOMS_FROM = 150  # confounders; past this, only the model's main terms are affordable
FEW_CURVES = 30  # up to here, numbers interact through their squares and ranks too


Lookup = tuple[int, np.ndarray]  # a confounder's row, and a terms × codes table


@dataclass(frozen=True)
class Design:
    main: tuple[Lookup, ...]  # always in the model; one for each confounder
    atoms: tuple[Lookup, ...]  # what further terms are made of, alone or multiplied


def look_up(tables: Sequence[Lookup], codes: np.ndarray) -> np.ndarray:
    """Terms × lines, starting with the constant."""
    return np.concatenate([np.ones((1, codes.shape[1])), *(table.take(codes[row], axis=1) for row, table in tables)])


def design_for(confounders: Sequence[Covariate], events: float) -> Design:
    """A line or an indicator for everything, and splines as far as the rarer outcome's count supports them."""
    plain = sum(2 if one.is_curve else one.coding.size for one in confounders if not one.has_many_names)
    refuse_above(MAX_MODEL_TERMS, plain, "terms in the risk score", "Choose fewer confounders.")
    curves = max(sum(one.is_curve for one in confounders), 1)
    splines = int(min(min(events / EVENTS_PER_TERM - plain, MOST_CURVE_TERMS) / curves, 2 + 1.7 * events**0.2))
    main = tuple((one.row, _main_terms(one, splines)) for one in confounders)
    several = sum(not one.is_curve and len(one.counts) > 3 for one in confounders)
    levels = max(LEVELS_THAT_INTERACT // max(several, 2), 3)
    atoms = tuple((one.row, _atoms(one, curves <= FEW_CURVES, levels)) for one in confounders)
    return Design(main, atoms if len(confounders) <= MOST_ATOMS_FROM else ())


def step_after(one: Covariate, code: int) -> np.ndarray:
    return _standardised(one, (np.arange(one.coding.size) > code) * 1.0)


def _main_terms(one: Covariate, splines: int) -> np.ndarray:
    # Every level gets an indicator, so that the fit does not depend on which of them sorts first.
    levels = np.flatnonzero(one.counts * (not one.has_many_names))
    if not one.is_curve or one.values is None:
        return _indicators(one, levels)
    # Beside the number itself, its normal score: a skewed number often acts through its logarithm.
    terms = [
        np.array([_standardised(one, one.values), _standardised(one, ndtri(shares_below(one)))]),
        _indicators(one, levels[levels == one.coding.size]),
    ]
    if splines >= 4 and np.ptp(one.values):
        from scipy.interpolate import BSpline

        inner = np.interp(np.linspace(0, 1, splines - 2)[1:-1], shares_below(one), one.values)
        knots = np.pad(np.unique([one.values.min(), *inner, one.values.max()]), 3, mode="edge")
        terms.append(np.pad(BSpline.design_matrix(one.values, knots, 3).toarray().T, ((0, 0), (0, 1))))
    return np.concatenate(terms)


def _atoms(one: Covariate, rich: bool, most_levels: int) -> np.ndarray:
    if one.is_curve and one.values is not None:
        line = _standardised(one, one.values)
        more = [_standardised(one, line[:-1] ** 2), _standardised(one, shares_below(one))] if rich else []
        return np.array([line, step_after(one, one.middle), *more])
    levels = np.flatnonzero(one.counts)
    if one.has_many_names:
        levels = levels[:0]
    elif len(levels) == 2:
        levels = levels[:1]
    elif len(levels) > most_levels:
        levels = np.flatnonzero(one.counts > np.sort(one.counts)[-most_levels - 1])
    share = (one.counts[levels] / one.counts.sum())[:, None]
    return _indicators(one, levels) - 2 * share


def _indicators(one: Covariate, codes: np.ndarray) -> np.ndarray:
    # One penalty serves all terms; a step of 2 is shrunk as little as a standardised number.
    return 2.0 * (codes[:, None] == np.arange(len(one.counts)))


def shares_below(one: Covariate) -> np.ndarray:
    """The share of the present rows that lie below the middle of each code."""
    counts = one.counts[:-1]
    return (np.cumsum(counts) - counts / 2) / counts.sum()


def _standardised(one: Covariate, values: np.ndarray) -> np.ndarray:
    centred = values - np.average(values, weights=one.counts[:-1])
    return np.append(centred / (np.sqrt(np.average(centred**2, weights=one.counts[:-1])) or 1), 0)
