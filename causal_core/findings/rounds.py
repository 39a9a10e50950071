"""One round of selection: test the kept rules, their rivals and a shortlist in one pass, and act on the results."""

import numpy as np

from .candidates import A_REAL_SHARE, Candidates
from .joined import Tests
from .regression import NOTHING_LEFT, Forecast, Regression

MAX_FINDINGS = 20
TABLES_PER_ROUND = 50_000  # for the rivals, and again for the shortlist: about as much work as sorting the rows
TABLES_PER_SWEEP = 4_000_000  # a round that would change nothing looks wider first
TABLES_PER_RULE = 200  # what going through a rule's rows costs, beside its strata
HOPEFUL = 0.7  # a rival, or a rule in the sweep, is forecast at least this much of the z-score that it has to beat
RELATED = 0.3  # a partial correlation
A_BEARING = 2  # the part of a rule's z-score from which a kept rule bears on it


class Round:
    """A rival is tested in place of the kept rule that it is folded under; the shortlist, beside them all."""

    def __init__(self, candidates: Candidates, kept: list[int]) -> None:
        self.candidates, self.kept, self.forecast = candidates, kept, Forecast(candidates, kept)
        self._joined = candidates.strengths.joined_by(tuple(candidates.rules[kept].tolist()))
        self._cost = TABLES_PER_RULE + (len(self._joined.crossing.keys) if self._joined else 0)

    def improved(self) -> "Round":
        rivals, beside = self._rivals(), self.forecast.beside
        if len(self.kept) == MAX_FINDINGS:
            return self._with(self._after_testing(rivals, rivals[:0]))
        hope = self.candidates.margins(beside.hopeful_z(), beside.explained)
        shortlist = _highest(hope, max(30, TABLES_PER_ROUND // self._cost))
        kept = self._after_testing(rivals, shortlist)
        hopeful = int(np.count_nonzero(hope > (HOPEFUL - 1) * self.candidates.needed))
        if kept == self.kept and (wider := min(hopeful, TABLES_PER_SWEEP // self._cost)) > len(shortlist):
            kept = self._after_testing(rivals, _highest(hope, wider))
        return self._with(kept)

    def pruned(self) -> "Round":
        """Drop kept rules until each clears its level given the others."""
        unopposed = np.array(self.kept)
        kept = self._after_testing(unopposed, unopposed[:0])
        return self if kept == self.kept else self._with(kept).pruned()

    def _with(self, kept: list[int]) -> "Round":
        return self if kept == self.kept else Round(self.candidates, kept)

    def _rivals(self) -> np.ndarray:
        """Each kept rule, and the most promising of the rules folded under it."""
        forecast, needed = self.forecast, self.candidates.needed
        hope = self.candidates.margins(forecast.z_in_place, forecast.explained_in_place)
        to_beat = np.maximum(hope[self.kept], 0)[forecast.slots] + needed
        hope[self.kept] = np.inf
        slots = np.where(hope + needed >= HOPEFUL * to_beat, forecast.slots, -1)
        count = min(max(3, TABLES_PER_ROUND // self._cost // len(self.kept)), 30)
        folded = [np.flatnonzero(slots == slot) for slot in range(len(self.kept))]
        return np.concatenate([own[_highest(hope[own], count)] for own in folded])

    def _after_testing(self, rivals: np.ndarray, shortlist: np.ndarray) -> list[int]:
        in_place, beside = np.full((2, len(self.candidates.rules)), np.nan)
        in_place[rivals], beside[shortlist] = np.split(self._z_scores(rivals, shortlist), [len(rivals)])
        kept, regression = self._revised(rivals, in_place, self.forecast.beside.starting_from(beside))
        return extended(kept, regression, beside)

    def _z_scores(self, rivals: np.ndarray, shortlist: np.ndarray) -> np.ndarray:
        candidates, forecast, tested = self.candidates, self.forecast, np.append(rivals, shortlist)
        if self._joined is None:  # too many strata to test in
            return np.append(forecast.z_in_place[rivals], forecast.beside.z()[shortlist])
        left_out = np.append(forecast.slots[rivals], np.full(len(shortlist), len(self.kept)))
        # Where a finding lacks a value, its proxies and parts stand in for it and would pass for findings themselves.
        bears = np.abs(forecast.shares[:, tested]) * candidates.own[tested] > A_BEARING
        tests = Tests(candidates.rules[tested], left_out, (1 << np.arange(len(self.kept))) @ bears)
        return np.nan_to_num(candidates.strengths.given(self._joined, tests))

    def _revised(self, rivals: np.ndarray, z: np.ndarray, regression: Regression) -> tuple[list[int], Regression]:
        """Drop the places that no rival clears, and give each of the others to its best rival.

        Each test assumed that the other places stay. So of two changes that bear on each other, the lesser waits.
        """
        candidates, forecast = self.candidates, self.forecast
        margins = candidates.margins(z, forecast.explained_in_place)
        clear, held = rivals[margins[rivals] >= 0], margins[self.kept]
        slots = forecast.slots[clear]
        winners = {slot: candidates.best(clear[slots == slot], margins) for slot in sorted(set(slots.tolist()))}
        kept, related = dict(enumerate(self.kept)), forecast.partial_correlations > RELATED
        changed: list[int] = []
        for slot in sorted(set(kept) - set(winners), key=lambda slot: (round(held[slot], 6), -slot)):
            explained = forecast.explained_in_place[kept[slot]] - forecast.shares[changed, kept[slot]].clip(0).sum()
            if explained >= A_REAL_SHARE and not related[slot, changed].any():
                del kept[slot]
                changed.append(slot)
        new = regression.weight  # what a winner brings that no kept rule has
        for slot in sorted(winners, key=lambda slot: round(held[slot] - margins[winners[slot]], 6)):
            if (winner := winners[slot]) != kept[slot] and not related[slot, changed].any():
                brought_by_others = new[winner] - regression.weight[winner]
                if brought_by_others <= max(RELATED**2 * new[winner], NOTHING_LEFT * candidates.weight[winner]):
                    kept[slot], regression = winner, regression.joined_by(winner)
                    changed.append(slot)
        return list(kept.values()), regression


def extended(kept: list[int], regression: Regression, tested: np.ndarray) -> list[int]:
    """Add rules one by one on the forecast, from those that cleared their level when `tested`. NaN is untested.

    Strong effects seldom just add up: with z-scores a and b, a straight line leaves a trace of about ab/√rows.
    So it stops at a rule under three times the trace of those just added.
    """
    candidates, kept = regression.candidates, list(kept)
    waiting = ~np.isnan(tested) & (candidates.margins(tested, regression.explained) >= 0)
    waiting[kept] = False
    strongest, root = [0.0, 0.0], np.sqrt(candidates.strengths.tabulation.rows)
    while waiting.any() and len(kept) < MAX_FINDINGS:
        z = regression.z()
        margins = candidates.margins(z, regression.explained)
        waiting &= margins >= 0
        if not waiting.any():
            break
        best = candidates.best(np.flatnonzero(waiting), margins)
        if abs(z[best]) < 3 * strongest[0] * strongest[1] / root:
            break
        kept.append(best)
        strongest = sorted([*strongest, abs(z[best])])[1:]
        regression, waiting[best] = regression.joined_by(best), False
    return kept


def _highest(values: np.ndarray, count: int) -> np.ndarray:
    """Their positions, in order. Sorting only those that can be among them saves most of the time."""
    lows = -values.round(6)
    near = np.flatnonzero(lows <= np.partition(lows, count)[count]) if count < len(lows) else np.arange(len(lows))
    return near[np.argsort(lows[near], kind="stable")[:count]]
