"""Columns that a model can adjust for, coded finely enough to follow a curve."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from .calendar import Clock, clocks
from .coding import Coding, at_edges, by_cuts, by_level
from .cuts import round_cuts
from .profile import MAX_DISTINCT, Profile

FINEST_BINS = 4_000
FEW_NUMBERS = 6  # up to here, a model gives each number a term of its own
MANY_NAMES = 100  # past this, a model keeps their indicators sparse


@dataclass(frozen=True)
class Covariate:
    row: int  # in a batch's covariates
    profile: Profile
    coding: Coding
    counts: np.ndarray  # of rows, by code; the last entry counts the missing
    values: np.ndarray | None  # a typical value for each code; None for names
    middle: int = 0  # the code of a round number near the median: real thresholds tend to be round
    clocks: tuple[Clock, ...] = ()  # a timestamp's day and hour, in the next two rows

    @property
    def name(self) -> Hashable:
        return self.coding.name

    @property
    def codings(self) -> tuple[Coding, ...]:
        return (self.coding, *self.clocks)

    @staticmethod
    def of(row: int, profile: Profile, cuts: Sequence[object] | None = None, *, exact: bool = False) -> Covariate:
        """With `exact`, every value keeps a code of its own."""
        coding = _code(profile, cuts, exact)
        if profile.histogram is None:
            counts: np.ndarray = np.zeros(coding.size)
            for level, count in profile.levels().items():
                counts[(coding.lookup or {}).get(level, coding.size - 1)] += count
            return Covariate(row, profile, coding, np.append(counts, profile.missing), None)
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
        counts, times = np.append(counts, profile.missing), clocks(profile) if cuts is None else ()
        return Covariate(row, profile, coding, counts, values, max(int(middle), 0), times)

    @property
    def has_many_names(self) -> bool:
        return self.values is None and self.coding.size > MANY_NAMES

    @property
    def is_curve(self) -> bool:
        return self.values is not None and self.coding.size > FEW_NUMBERS


def _code(profile: Profile, cuts: Sequence[object] | None, exact: bool) -> Coding:
    if cuts is not None and profile.distinct > 1:
        return by_cuts(profile, cuts)
    # Numbers that repeat may be the codes of things, and then bins would mix those things up.
    if profile.histogram and profile.distinct > np.clip(profile.present / 2, FINEST_BINS, MAX_DISTINCT) and not exact:
        return at_edges(profile, profile.histogram.fine_edges(FINEST_BINS))
    if profile.distinct > MAX_DISTINCT:
        raise InputError(
            f"The confounder {profile.name!r} has over {MAX_DISTINCT:,} values, too many for exact strata. "
            "Use automatic strata, or group its values."
        )
    return by_level(profile)
