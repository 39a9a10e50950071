"""Strata as fine as the rows allow: exact combinations, then fine bins, then a risk score.

Coarse bins leave enough confounding inside them to give confident wrong answers, so bins multiply with the rows.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..counting.evidence import Strata
from ..errors import Caution, InputError
from ..limits import MAX_STRATA
from ..progress import stage
from ..table.coding import Coding, at_edges, by_cuts, by_level
from ..table.encode import Batch, Survey
from ..table.profile import MAX_DISTINCT, Histogram, Profile
from ..table.roles import why_unusable
from ..table.shards import Shards
from .crossing import Crossing, Response, cross
from .design import Confounder
from .score import Model, fit, quantile_strata

FINEST_BINS = 2_000
ROWS_PER_STRATUM = 5
MANY_STRATA = 2_500  # past this a score is about as sound, and much quicker
LEVELS_IN_A_MODEL = 100  # a confounder with more names, such as a hospital, is always matched exactly


@dataclass(frozen=True)
class Adjustment:
    """The encoded table with its strata. Under a risk score, each target value has strata of its own."""

    batches: Shards
    kind: str  # "none", "exact", "bins" or "score"
    notes: tuple[str, ...]
    strata: dict[int, Strata]
    names: tuple[Hashable, ...] = ()  # of the confounders in use
    describe: Callable[[int], str] = lambda _: "all rows"
    own_strata: Callable[[int, Response], Strata] | None = None  # for a target value and a rule


def bins_for(rows: int) -> int:
    """What confounding is left in a bin falls with its width squared, and sampling error with the root of the rows."""
    return int(min(max(1.5 * rows**0.4, 4), FINEST_BINS // 2))


def adjust(survey: Survey) -> Adjustment:
    forced, notes, usable = survey.settings.strata == "exact", [], []
    for profile in survey.confounders:
        # Missing is a level of its own here, and matched pairs share an identifier.
        levels, reason = profile.distinct + (profile.missing > 0), why_unusable(profile)
        if levels < 2 or (reason and profile.distinct > 1 and not forced and profile.name not in survey.settings.cuts):
            notes.append(Caution(f"The confounder {profile.name} was set aside: {reason}."))
        else:
            usable.append(profile)
    codings = [_code(profile, survey.settings.cuts.get(profile.name), forced) for profile in usable]
    batches = survey.encode(codings)
    if not usable:
        return Adjustment(batches, "none", tuple(notes), {})

    confounders = [Confounder.of(row, *pair) for row, pair in enumerate(zip(codings, usable, strict=True))]
    given = [coding for coding in codings if coding.name in survey.settings.cuts]
    notes += [
        Caution(
            f"The confounder {coding.name} was cut at {', '.join(coding.labels)}, as asked. Coarse bins can leave "
            "confounding behind; without cut points it is adjusted for more finely."
        )
        for coding in given
    ]
    with stage("Choosing strata"):
        chosen = _by_crossing(survey, batches, confounders, usable) or _by_score(survey, batches, confounders)
    return replace(chosen, notes=(*notes, *chosen.notes), names=tuple(coding.name for coding in codings))


def _code(profile: Profile, cuts: Sequence[object] | None, forced: bool) -> Coding:
    if cuts is not None and profile.distinct > 1:
        return by_cuts(profile, cuts)
    if profile.histogram and profile.distinct > FINEST_BINS and not forced:
        return at_edges(profile, profile.histogram.fine_edges(FINEST_BINS))
    if profile.distinct > MAX_DISTINCT:
        raise InputError(f"The confounder {profile.name!r} has too many values for exact strata. Use automatic strata.")
    return by_level(profile)


def _by_crossing(
    survey: Survey, batches: Shards, confounders: list[Confounder], profiles: list[Profile]
) -> Adjustment | None:
    rows, forced, bins = survey.rows, survey.settings.strata == "exact", bins_for(survey.rows)
    names = ", ".join(str(one.coding.name) for one in confounders)
    attempts = [[_Part.of(one, profile, None) for one, profile in zip(confounders, profiles, strict=True)]]
    if not forced and any(one.values is not None and one.coding.size > bins for one in confounders):
        binned = [_Part.of(one, profile, bins) for one, profile in zip(confounders, profiles, strict=True)]
        attempts = (
            [*attempts, binned]
            if all(one.coding.size <= 2 * bins or one.values is None for one in confounders)
            else [binned]
        )
    for parts in attempts:
        crossing = cross(batches, [part.strata for part in parts])
        if crossing is None:
            continue
        size = len(crossing.keys)
        nothing_to_model = all(_matched_exactly(one) for one in confounders) or (
            len(parts) == 1 and parts is attempts[-1]
        )
        discrete = not any(one.is_curve for one in confounders)
        if forced or nothing_to_model or size <= min(max(rows / (2 if discrete else ROWS_PER_STRATUM), 8), MANY_STRATA):
            coarse = [str(part.coding.name) for part in parts if part.coding.ordered]
            note = f"Adjusted in {size:,} strata: the exact combinations of {names}."
            if coarse:
                note = (
                    f"Adjusted in {size:,} strata: the combinations of {names}, with {', '.join(coarse)} in bins. "
                    "The guarantee is as good as those bins."
                )
            stored = batches.map(partial(_with_strata, [crossing.strata], False))
            strata = dict.fromkeys(survey.target.outcomes, Strata(size, partial(_stored, 0)))
            return Adjustment(
                stored, "bins" if coarse else "exact", (note,), strata, describe=partial(_describe, parts, crossing)
            )
    if forced:
        raise InputError(
            f"{names} have more than {MAX_STRATA:,} combinations. Use automatic strata, or fewer confounders."
        )
    return None


@dataclass(frozen=True)
class _Part:
    """A confounder as it enters a crossing: as it is, or in coarser bins."""

    coding: Coding
    strata: Strata

    @staticmethod
    def of(one: Confounder, profile: Profile, bins: int | None) -> "_Part":
        coding, table = one.coding, np.arange(one.coding.size + 1)
        if bins and coding.edges is not None and coding.size > bins:
            last_codes = Histogram(table[:-1].astype(float), one.counts[:-1]).fine_edges(bins).astype(int)
            coding = at_edges(profile, coding.edges[last_codes])
            table = np.append(np.searchsorted(last_codes, table[:-1]), coding.size)
        return _Part(
            coding, Strata(coding.size + coding.has_missing, partial(_recoded, one.row, table.astype(np.uint16)))
        )


def _matched_exactly(one: Confounder) -> bool:
    return one.values is None and one.coding.size > LEVELS_IN_A_MODEL


def _by_score(survey: Survey, batches: Shards, confounders: list[Confounder]) -> Adjustment:
    modelled = [one for one in confounders if not _matched_exactly(one)]
    wide = [one for one in confounders if _matched_exactly(one)]
    matched = [Strata(len(one.counts), partial(_recoded, one.row, np.arange(len(one.counts)))) for one in wide]
    outcomes, bins = survey.target.outcomes, bins_for(survey.rows)
    with stage("Fitting a risk score"):
        models = {outcome: fit(batches, modelled, partial(_has_value, outcome)) for outcome in outcomes if modelled}
    scores = [[quantile_strata(batches, models[outcome], bins)] if modelled else [] for outcome in outcomes]
    crossed = [_must_cross(batches, [*matched, *score]) for score in scores]
    stored = batches.map(partial(_with_strata, crossed, True))
    strata = {outcome: Strata(crossed[row].size, partial(_stored, row)) for row, outcome in enumerate(outcomes)}
    within = f", within each {' and '.join(str(one.coding.name) for one in wide)}" if wide else ""
    note = (
        f"Adjusted in {crossed[0].size:,} strata of a risk score, a model of {survey.settings.target} on "
        f"{', '.join(str(one.coding.name) for one in modelled)}{within}. The guarantee is as good as that score."
    )
    own_strata = partial(_with_propensity, stored, modelled, matched, models, bins)
    return Adjustment(stored, "score", (note,), strata, own_strata=own_strata)


def _with_propensity(
    batches: Shards,
    confounders: list[Confounder],
    matched: list[Strata],
    risks: dict[int, Model],
    bins: int,
    outcome: int,
    rule: Response,
) -> Strata:
    """Risk strata crossed with strata of the rule's own propensity: ten by twenty, or more with many rows."""
    propensity = fit(batches, confounders, rule)
    scale = min(max(bins / 50, 1), 4) if bins >= 20 else bins / 20
    parts = [
        quantile_strata(batches, model, max(2, round(size * scale)))
        for model, size in ((risks[outcome], 10), (propensity, 20))
    ]
    return _must_cross(batches, [*matched, *parts])


def _must_cross(batches: Shards, parts: list[Strata]) -> Strata:
    if (crossing := cross(batches, parts)) is None:
        raise InputError(
            f"The confounders make more than {MAX_STRATA:,} strata. Leave out the one with the most names."
        )
    return crossing.strata


def _describe(parts: list[_Part], crossing: Crossing, stratum: int) -> str:
    return " & ".join(part.coding.describe(code) for part, code in zip(parts, crossing.codes(stratum), strict=True))


def _recoded(row: int, table: np.ndarray, batch: Batch) -> np.ndarray:
    return table.take(batch.confounders[row])


def _has_value(outcome: int, batch: Batch) -> np.ndarray:
    return (batch.target == outcome).view(np.uint8)


def _stored(row: int, batch: Batch) -> np.ndarray:
    assert batch.strata is not None
    return batch.strata[row]


def _with_strata(strata: list[Strata], keep_confounders: bool, _: int, batch: Batch) -> Batch:
    assigned = np.array([one.assign(batch) for one in strata], np.min_scalar_type(max(one.size for one in strata)))
    return replace(
        batch, strata=assigned, confounders=batch.confounders if keep_confounders else batch.confounders[:0].copy()
    )
