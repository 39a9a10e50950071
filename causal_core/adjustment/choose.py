"""Strata as fine as the rows allow: exact combinations, then fine bins, then a risk score.

Coarse bins leave enough confounding inside them to give confident wrong answers, so bins multiply with the rows.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..errors import Caution, InputError
from ..limits import MAX_STRATA
from ..rules.tabulation import Response, Strata, has_value
from ..runtime.progress import stage
from ..runtime.shards import Shards
from ..table.coding import Coding, at_edges, by_cuts, by_level
from ..table.encode import Batch, Codebook
from ..table.profile import MAX_DISTINCT, Histogram, Profile
from ..table.roles import why_set_aside
from .crossing import cross
from .design import Confounder
from .model import Model
from .score import fit, quantile_strata

FINEST_BINS = 4_000
MOST_BINS = 1_000
# (Rows to a stratum, strata): a crossing is used if it meets one of these. Many strata must be worth their time.
ROOM = ((5, 2_500), (20, 10_000))
ROOM_IF_DISCRETE = ((2, 10_000),)
CODES_OR_DAYS = 120  # whole numbers or dates with more values than this, often repeated, may differ one by one


@dataclass(frozen=True)
class Adjustment:
    """The encoded table with its strata. Under a risk score, each target value has strata of its own."""

    batches: Shards
    kind: str  # "none", "exact", "bins" or "score"
    notes: tuple[str, ...]
    strata: dict[int, Strata]
    names: tuple[Hashable, ...] = ()  # of the confounders in use
    own_strata: Callable[[int, Response], Strata] | None = None  # for a target value and a rule


def bins_for(rows: int) -> int:
    """What confounding is left in a bin falls with its width squared, and sampling error with the root of the rows."""
    return int(min(max(1.5 * rows**0.4, 4), MOST_BINS))


def adjust(codebook: Codebook) -> Adjustment:
    forced, notes, usable = codebook.settings.strata == "exact", [], []
    for profile in codebook.confounders:
        if reason := why_set_aside(profile, keep_identifier=forced or profile.name in codebook.settings.cuts):
            notes.append(Caution(f"The confounder {profile.name} was set aside: {reason}."))
        else:
            usable.append(profile)
    codings = [_code(profile, codebook.settings.cuts.get(profile.name), forced) for profile in usable]
    batches = codebook.encode(codings)
    if not usable:
        return Adjustment(batches, "none", tuple(notes), {})

    confounders = [Confounder.of(row, *pair) for row, pair in enumerate(zip(codings, usable, strict=True))]
    given = [coding for coding in codings if coding.name in codebook.settings.cuts]
    notes += [
        Caution(
            f"The confounder {coding.name} was cut at {', '.join(coding.labels)}, as asked. Coarse bins can leave "
            "confounding behind; without cut points it is adjusted for more finely."
        )
        for coding in given
    ]
    with stage("Choosing strata"):
        chosen = _by_crossing(codebook, batches, confounders, usable) or _by_score(codebook, batches, confounders)
    return replace(chosen, notes=(*notes, *chosen.notes), names=tuple(coding.name for coding in codings))


def _code(profile: Profile, cuts: Sequence[object] | None, forced: bool) -> Coding:
    if cuts is not None and profile.distinct > 1:
        return by_cuts(profile, cuts)
    if profile.histogram and profile.distinct > FINEST_BINS and not forced:
        return at_edges(profile, profile.histogram.fine_edges(FINEST_BINS))
    if profile.distinct > MAX_DISTINCT:
        raise InputError(
            f"The confounder {profile.name!r} has over {MAX_DISTINCT:,} values, too many for exact strata. "
            "Use automatic strata, or group its values."
        )
    return by_level(profile)


def _by_crossing(
    codebook: Codebook, batches: Shards, confounders: list[Confounder], profiles: list[Profile]
) -> Adjustment | None:
    rows, forced, bins = codebook.rows, codebook.settings.strata == "exact", bins_for(codebook.rows)
    names = ", ".join(str(one.coding.name) for one in confounders)
    pairs = list(zip(confounders, profiles, strict=True))
    to_bin = [profile for one, profile in pairs if one.values is not None and one.coding.size > bins and not forced]
    attempts = [[_Part.of(*pair, None) for pair in pairs]] * all(one.distinct <= FINEST_BINS for one in to_bin)
    if to_bin and not (attempts and any(_may_be_codes(profile) for profile in to_bin)):
        attempts.append([_Part.of(*pair, bins) for pair in pairs])
    is_discrete = len(pairs) == 1 or not any(one.is_curve for one in confounders)
    for parts in attempts:
        if (crossing := cross(batches, [part.strata for part in parts])) is None:
            continue
        size, coarse = len(crossing.keys), [str(part.coding.name) for part in parts if part.coding.ordered]
        room = ROOM_IF_DISCRETE if is_discrete and not coarse else ROOM
        fits = size <= 8 or any(size <= min(rows / per_stratum, most) for per_stratum, most in room)
        only_choice = parts is attempts[-1] and len(parts) == 1
        if forced or only_choice or fits:
            note = f"Adjusted in {size:,} strata: the exact combinations of {names}."
            if coarse:
                note = (
                    f"Adjusted in {size:,} strata: the combinations of {names}, with {', '.join(coarse)} in bins. "
                    "The guarantee is as good as those bins."
                )
            stored = batches.map(partial(_with_strata, [crossing.strata], False))
            strata = dict.fromkeys(codebook.target.outcomes, replace(crossing.strata, assign=partial(_stored, 0)))
            return Adjustment(stored, "bins" if coarse else "exact", (note,), strata)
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
            coding,
            Strata(
                coding.size + coding.has_missing, partial(_recoded, one.row, table.astype(np.uint16)), coding.describe
            ),
        )


def _may_be_codes(profile: Profile) -> bool:
    return profile.is_whole and CODES_OR_DAYS < profile.distinct <= profile.present / 3


def _by_score(codebook: Codebook, batches: Shards, confounders: list[Confounder]) -> Adjustment:
    outcomes, bins = codebook.target.outcomes, bins_for(codebook.rows)
    with stage("Fitting a risk score"):
        models = {outcome: fit(batches, confounders, partial(has_value, outcome)) for outcome in outcomes}
        scores = [quantile_strata(batches, models[outcome], bins, "risk") for outcome in outcomes]
    stored = batches.map(partial(_with_strata, scores, True))
    strata = {outcome: replace(scores[row], assign=partial(_stored, row)) for row, outcome in enumerate(outcomes)}
    note = (
        f"Adjusted in {scores[0].size:,} strata of a risk score, a model of {codebook.settings.target} on "
        f"{', '.join(str(one.coding.name) for one in confounders)}. The guarantee is as good as that score."
    )
    return Adjustment(
        stored, "score", (note,), strata, own_strata=partial(_with_propensity, stored, confounders, models, bins)
    )


def _with_propensity(
    batches: Shards, confounders: list[Confounder], risks: dict[int, Model], bins: int, outcome: int, rule: Response
) -> Strata:
    """Risk strata crossed with strata of the rule's own propensity: ten by twenty, or more with many rows."""
    scale = min(max(bins / 50, 1), 4) if bins >= 20 else bins / 20
    models = ((risks[outcome], 10, "risk"), (fit(batches, confounders, rule), 20, "propensity"))
    parts = [quantile_strata(batches, model, max(2, round(size * scale)), name) for model, size, name in models]
    crossing = cross(batches, parts)
    assert crossing is not None
    return crossing.strata


def _recoded(row: int, table: np.ndarray, batch: Batch) -> np.ndarray:
    return table.take(batch.confounders[row])


def _stored(row: int, batch: Batch) -> np.ndarray:
    assert batch.strata is not None
    return batch.strata[row]


def _with_strata(strata: list[Strata], keep_confounders: bool, _: int, batch: Batch) -> Batch:
    assigned = np.array([one.assign(batch) for one in strata], np.min_scalar_type(max(one.size for one in strata)))
    return replace(
        batch, strata=assigned, confounders=batch.confounders if keep_confounders else batch.confounders[:0].copy()
    )
