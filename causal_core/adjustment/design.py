"""The terms of a score model, as tables that are looked up by each confounder's code."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from ..limits import MAX_MODEL_TERMS, refuse_above
from ..table.coding import Coding
from ..table.cuts import round_cuts
from ..table.profile import Profile

EVENTS_PER_TERM = 10
MOST_CURVE_TERMS = 160
FEW_NUMBERS = 6  # up to here, each number gets a term of its own
MANY_NAMES = 100  # past this, a confounder's indicators are kept sparse
LEVELS_THAT_INTERACT = 120  # shared among the confounders that have more than two
MOST_ATOMS_FROM = 150  # confounders; past this, only the model's main terms are affordable
FEW_CURVES = 30  # up to here, numbers interact through their squares and ranks too


@dataclass(frozen=True)
class Confounder:
    row: int  # in a batch's confounders
    coding: Coding
    counts: np.ndarray  # of rows, by code; the last entry counts the missing
    values: np.ndarray | None  # a typical value for each code; None for names
    middle: int = 0  # the code of a round number near the median: real thresholds tend to be round

    @staticmethod
    def of(row: int, coding: Coding, profile: Profile) -> "Confounder":
        if profile.histogram is None:
            counts: np.ndarray = np.zeros(coding.size)
            for level, count in profile.levels().items():
                counts[(coding.lookup or {}).get(level, coding.size - 1)] += count
            return Confounder(row, coding, np.append(counts, profile.missing), None)
        histogram = profile.histogram
        assert coding.edges is not None
        codes = np.searchsorted(coding.edges, histogram.values)
        counts = np.bincount(codes, histogram.counts, coding.size)
        # A stray 99999 or an infinity must not flatten the scale.
        finite = histogram.values[np.isfinite(histogram.values)]
        tame = np.clip(histogram.values, *histogram.values[histogram.ranks(np.array([0.001, 0.999]))])
        tame = np.clip(tame, finite.min(initial=0), finite.max(initial=0)) / np.abs(finite).max(initial=1e-300)
        values = np.bincount(codes, tame * histogram.counts, coding.size) / counts
        middle = np.searchsorted(coding.edges, round_cuts(histogram, np.array([0.5])), side="right").sum() - 1
        return Confounder(row, coding, np.append(counts, profile.missing), values, max(int(middle), 0))

    @property
    def has_many_names(self) -> bool:
        return self.values is None and self.coding.size > MANY_NAMES

    @property
    def is_curve(self) -> bool:
        return self.values is not None and self.coding.size > FEW_NUMBERS


Lookup = tuple[int, np.ndarray]  # a confounder's row, and a terms × codes table


@dataclass(frozen=True)
class Design:
    main: tuple[Lookup, ...]  # always in the model; one for each confounder
    atoms: tuple[Lookup, ...]  # what further terms are made of, alone or multiplied


def look_up(tables: Sequence[Lookup], codes: np.ndarray) -> np.ndarray:
    """Terms × lines, starting with the constant."""
    return np.concatenate([np.ones((1, codes.shape[1])), *(table.take(codes[row], axis=1) for row, table in tables)])


def design_for(confounders: Sequence[Confounder], events: float) -> Design:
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


def step_after(one: Confounder, code: int) -> np.ndarray:
    return _standardised(one, (np.arange(one.coding.size) > code) * 1.0)


def _main_terms(one: Confounder, splines: int) -> np.ndarray:
    # Every level gets an indicator, so that the fit does not depend on which of them sorts first.
    levels = np.flatnonzero(one.counts * (not one.has_many_names))
    if not one.is_curve or one.values is None:
        return _indicators(one, levels)
    # Beside the number itself, its normal score: a skewed number often acts through its logarithm.
    terms = [
        np.array([_standardised(one, one.values), _standardised(one, ndtri(_shares(one)))]),
        _indicators(one, levels[levels == one.coding.size]),
    ]
    if splines >= 4 and np.ptp(one.values):
        from scipy.interpolate import BSpline

        inner = np.interp(np.linspace(0, 1, splines - 2)[1:-1], _shares(one), one.values)
        knots = np.pad(np.unique([one.values.min(), *inner, one.values.max()]), 3, mode="edge")
        terms.append(np.pad(BSpline.design_matrix(one.values, knots, 3).toarray().T, ((0, 0), (0, 1))))
    return np.concatenate(terms)


def _atoms(one: Confounder, rich: bool, most_levels: int) -> np.ndarray:
    if one.is_curve and one.values is not None:
        line = _standardised(one, one.values)
        more = [_standardised(one, line[:-1] ** 2), _standardised(one, _shares(one))] if rich else []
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


def _indicators(one: Confounder, codes: np.ndarray) -> np.ndarray:
    # One penalty serves all terms; a step of 2 is shrunk as little as a standardised number.
    return 2.0 * (codes[:, None] == np.arange(len(one.counts)))


def _shares(one: Confounder) -> np.ndarray:
    """The share of the present rows that lie below the middle of each code."""
    counts = one.counts[:-1]
    return (np.cumsum(counts) - counts / 2) / counts.sum()


def _standardised(one: Confounder, values: np.ndarray) -> np.ndarray:
    centred = values - np.average(values, weights=one.counts[:-1])
    return np.append(centred / (np.sqrt(np.average(centred**2, weights=one.counts[:-1])) or 1), 0)
