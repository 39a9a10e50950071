"""Who is in the two groups of a comparison, before and after weighting."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..result.effects import Portrait
from ..table.batch import Batch, Response
from ..table.coding import Coding
from ..table.covariates import Covariate
from ..table.profile import Histogram
from ..table.values import label
from .comparison import Estimate, Residuals
from .regression import Lines

PROPENSITY_BINS, OUTCOME_BINS, COARSE_BINS = 20, 24, 20
FAR_OUT = 4  # standard deviations
MOSTLY = 2 / 3
ATYPICAL = 0.3  # the share of the rows that weighting must move before the sentence says so


@dataclass(frozen=True)
class Control:
    """A column that is held fixed."""

    coding: Coding
    row: int
    covariate: Covariate | None = None  # None for a lever that has only its own codes

    def __call__(self, batch: Batch) -> np.ndarray:
        return (batch.covariates if self.covariate else batch.actionable)[self.row]

    @property
    def values(self) -> np.ndarray | None:
        return self.covariate.values if self.covariate and self.covariate.is_curve else None


class Tallies(NamedTuple):
    """Each table is (as they are, weighted) × (second group, first group) × codes."""

    controls: tuple[np.ndarray, ...]
    propensity: np.ndarray
    outcome: np.ndarray
    extremes: np.ndarray  # the far-out rows; then for each group, Σ weight and Σ weight · outcome without them


def tally(
    estimate: Estimate, outcome: Response, controls: Sequence[Control], measured: Histogram | None, lines: Lines
) -> Tallies:
    left = Residuals(estimate.fitted, outcome, lines)
    frame, arm = left.frame, left.treated.astype(np.intp)
    weighted = frame.mass * left.contrast * (2 * left.treated - 1)

    def table(codes: np.ndarray, size: int) -> np.ndarray:
        cells = arm * size + codes
        return np.reshape([np.bincount(cells, by, 2 * size) for by in (frame.mass, weighted)], (2, 2, size))

    chance = np.clip(left.propensity * PROPENSITY_BINS, 0, PROPENSITY_BINS - 1).astype(np.intp)
    edges, (mean, spread) = _edges(measured), _mean_and_spread(measured)
    usual = np.abs(left.outcome - mean) <= FAR_OUT * spread
    without = [np.bincount(arm, weighted * usual * by, 2) for by in (1, left.outcome)]
    return Tallies(
        tuple(table(frame.pick(one(lines.batch)), one.coding.size + 1) for one in controls),
        table(chance, PROPENSITY_BINS),
        table(np.searchsorted(edges[1:-1], left.outcome, side="right"), len(edges) - 1),
        np.append(frame.rows @ ~usual, without),
    )


def portrait(estimate: Estimate, controls: Sequence[Control], measured: Histogram | None, tallies: Tallies) -> Portrait:
    pairs = list(zip(controls, tallies.controls, strict=True))
    balance = [(one.coding.name, *_differences(one, table)) for one, table in pairs]
    chances = {"chance": (np.arange(PROPENSITY_BINS) + 0.5) / PROPENSITY_BINS}
    edges, distribution, extreme_share = _edges(measured), None, 0.0
    if measured:
        distribution = pd.DataFrame({"low": edges[:-1], "high": edges[1:], **_shares(tallies.outcome[1])})
        means = tallies.extremes[3:] / np.maximum(tallies.extremes[1:3], 1e-300)
        extreme_share = 1 - (means[1] - means[0]) / (estimate.effect or np.nan)
    return Portrait(
        balance=pd.DataFrame(balance, columns=["column", "before", "after"]),
        propensity=pd.DataFrame(chances | _shares(tallies.propensity[0])),
        about=_about(pairs) if estimate.testable else "",
        distribution=distribution,
        extreme_rows=round(tallies.extremes[0]),
        extreme_share=float(extreme_share),
    )


def blame(controls: Sequence[Control], tallies: Tallies) -> tuple[Hashable, ...]:
    """The columns that do most to decide which group a row is in."""
    decided = np.array(list(map(_decided, controls, tallies.controls, strict=True)))
    worst = np.argsort(-decided, kind="stable")[:3]
    share = 0.95 if decided.max(initial=0) > 0.7 else 0.5  # if none does it alone, several do it together
    return tuple(controls[at].coding.name for at in worst if decided[at] >= share * decided.max())


def _decided(control: Control, table: np.ndarray) -> float:
    """The share of the variance of the group that the column accounts for."""
    without, having = _coarse(control, table)[0]
    both = without + having
    if not (without.sum() and having.sum()):
        return 0.0
    return 1 - (without * having / np.maximum(both, 1e-300)).sum() / (without.sum() * having.sum() / both.sum())


def _coarse(control: Control, table: np.ndarray) -> np.ndarray:
    if control.values is None:
        return table
    rows = table[0].sum(axis=0)
    bins = (COARSE_BINS * (np.cumsum(rows) - rows / 2) / max(rows.sum(), 1e-300)).astype(int)
    return np.add.reduceat(table, np.flatnonzero(np.diff(bins, prepend=-1)), axis=-1)


def _shares(by_arm: np.ndarray) -> dict[str, np.ndarray]:
    return dict(zip(("without", "with"), _normalised(by_arm), strict=True))


def _normalised(table: np.ndarray) -> np.ndarray:
    return table / np.maximum(table.sum(axis=-1, keepdims=True), 1e-300)


def _differences(control: Control, table: np.ndarray) -> np.ndarray:
    """Before and after weighting, in unweighted standard deviations; of names, that of the worst one."""
    if control.values is None:
        means = _normalised(table)
        variances = means[0] * (1 - means[0])
    else:
        shares = _normalised(table[..., :-1])
        means = shares @ control.values[:, None]
        variances = (shares[0] * (control.values - means[0]) ** 2).sum(axis=1, keepdims=True)
    gaps = np.abs(means[:, 1] - means[:, 0]) / np.sqrt(np.maximum(variances.mean(axis=0), 1e-18))
    return np.minimum(gaps.max(axis=1), 10)


def _about(pairs: Sequence[tuple[Control, np.ndarray]]) -> str:
    """The values, of the column that weighting shifts the most, that hold most of the weight."""

    def shift(pair: tuple[Control, np.ndarray]) -> float:
        plain, weighted = _normalised(_coarse(*pair).sum(axis=1))
        return np.abs(plain - weighted).sum() / 2

    if not pairs or shift(most := max(pairs, key=shift)) < ATYPICAL:
        return ""
    control, weights = most[0], _normalised(most[1][1].sum(axis=0)[:-1])
    coding = control.coding
    if control.covariate and control.values is not None and coding.edges is not None:
        profile = control.covariate.profile
        assert profile.histogram
        tops = np.append(coding.edges, profile.histogram.values[-1])
        ends = tops[np.minimum(np.searchsorted(np.cumsum(weights), [0.05, 0.95]), len(tops) - 1)]
        low, high = (label(profile.value(end if profile.is_whole else float(f"{end:.3g}"))) for end in ends)
        return f"{coding.name} = {low}" if low == high else f"{coding.name} from {low} to {high}"
    favoured = np.flatnonzero(weights > _normalised(most[1][0].sum(axis=0)[:-1]))
    if weights[favoured].sum() < MOSTLY or len(favoured) > 4:
        return ""
    return " or ".join(map(coding.describe, favoured.tolist()))


def _edges(measured: Histogram | None) -> np.ndarray:
    """Of even bins. The first and the last also take the values beyond them."""
    if measured is None:
        return np.array([0.0, 1.0])
    values = measured.values[np.isfinite(measured.values)]
    low, high = np.clip(measured.values[measured.ranks(np.array([0.002, 0.998]))], values[0], values[-1])
    low, high = (low, high) if low < high else values[[0, -1]]
    if (values == np.floor(values)).all():
        width = np.ceil((high - low + 1) / OUTCOME_BINS)
        return np.arange(low, high + width + 0.5, width)
    return np.linspace(low, high, OUTCOME_BINS + 1)


def _mean_and_spread(measured: Histogram | None) -> tuple[float, float]:
    if measured is None:
        return 0.0, np.inf
    mean = np.average(measured.values, weights=measured.counts)
    return mean, np.sqrt(np.average((measured.values - mean) ** 2, weights=measured.counts))
