"""Strata as fine as the rows allow: exact combinations, then fine bins, then a risk score.

Coarse bins leave enough confounding inside them to give confident wrong answers, so bins multiply with the rows.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..errors import Caution, InputError
from ..limits import MAX_STRATA
from ..rules.strata import Strata
from ..runtime.progress import stage
from ..runtime.shards import Shards
from ..settings import Settings
from ..table.batch import Batch, Response
from ..table.coding import Coding, at_edges
from ..table.covariates import FINEST_BINS, Covariate
from ..table.encode import EncodedTable
from ..table.profile import Histogram, Profile
from ..table.roles import Target
from .controls import NO_CONTROLS, Controls, of_model, within_strata
from .crossing import cross
from .gaps import find_gaps
from .model import Model
from .score import fit, quantile_strata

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
    strata: dict[int, Strata]  # for the search of all rules; empty with no confounders
    controls: dict[int, Controls]  # for effects
    names: tuple[Hashable, ...] = ()  # of the confounders in use
    left_out: int = 0  # rows that lack a confounder that matters
    own_strata: Callable[[int, Response], Strata] | None = None  # for a target value and a rule


def bins_for(rows: int) -> int:
    """What confounding is left in a bin falls with its width squared, and sampling error with the root of the rows."""
    return int(min(max(1.5 * rows**0.4, 4), MOST_BINS))


def adjust(table: EncodedTable, target: Target, confounders: Sequence[Covariate], settings: Settings) -> Adjustment:
    if not confounders:
        return Adjustment(table.batches, "none", (), {}, dict.fromkeys(target.outcomes, NO_CONTROLS))
    notes = [
        Caution(
            f"The confounder {one.name} was cut at {', '.join(one.coding.labels)}, as asked. Coarse bins can leave "
            "confounding behind; without cut points it is adjusted for more finely."
        )
        for one in confounders
        if one.name in settings.cuts
    ]
    with stage("Choosing strata"):
        gaps = find_gaps(table, target, confounders, drop=settings.missing_confounders == "drop")
        complete = gaps.removed_from(table)
        chosen = _by_crossing(complete, target, confounders, settings.strata == "exact")
        chosen = chosen or _by_score(complete, target, confounders)
        distinct = list(dict.fromkeys(chosen.strata.values()))
        stored = table.batches.map(partial(_with_strata, [gaps.leave_out(strata) for strata in distinct]))
    return replace(
        chosen,
        batches=stored,
        notes=(*notes, *gaps.notes, *chosen.notes),
        strata={key: replace(own, assign=partial(_stored, distinct.index(own))) for key, own in chosen.strata.items()},
        controls={key: replace(own, groups=gaps.leave_out(own.groups)) for key, own in chosen.controls.items()},
        names=tuple(one.name for one in confounders),
        left_out=gaps.rows,
    )


def _by_crossing(
    table: EncodedTable, target: Target, confounders: Sequence[Covariate], forced: bool
) -> Adjustment | None:
    batches, rows, bins = table.batches, table.rows, bins_for(table.rows)
    names = ", ".join(str(one.name) for one in confounders)
    pairs = [(one, one.profile) for one in confounders]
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
            strata = crossing.strata
            binned = [one for one, part in zip(confounders, parts, strict=True) if part.coding is not one.coding]
            controls = dict.fromkeys(target.outcomes, within_strata(strata, binned))
            kind = "bins" if coarse else "exact"
            return Adjustment(batches, kind, (note,), dict.fromkeys(target.outcomes, strata), controls)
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
    def of(one: Covariate, profile: Profile, bins: int | None) -> "_Part":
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


def _by_score(table: EncodedTable, target: Target, confounders: Sequence[Covariate]) -> Adjustment:
    batches, outcomes, bins = table.batches, target.outcomes, bins_for(table.rows)
    with stage("Fitting a risk score"):
        models = {outcome: fit(batches, confounders, target.response(outcome), target.numeric) for outcome in outcomes}
        scores = [quantile_strata(batches, models[outcome], bins, "risk") for outcome in outcomes]
    strata = dict(zip(outcomes, scores, strict=True))
    note = (
        f"Adjusted in {scores[0].size:,} strata of a risk score, a model of {target.coding.name} on "
        f"{', '.join(str(one.coding.name) for one in confounders)}. The guarantee is as good as that score."
    )
    controls = {outcome: of_model(model) for outcome, model in models.items()}
    return Adjustment(
        batches,
        "score",
        (note,),
        strata,
        controls,
        own_strata=partial(_with_propensity, batches, confounders, models, bins),
    )


def _with_propensity(
    batches: Shards, confounders: Sequence[Covariate], risks: dict[int, Model], bins: int, outcome: int, rule: Response
) -> Strata:
    """Risk strata crossed with strata of the rule's own propensity: ten by twenty, or more with many rows."""
    scale = min(max(bins / 50, 1), 4) if bins >= 20 else bins / 20
    models = (
        (risks[outcome], 10, "risk"),
        (fit(batches, confounders, lambda batch: rule(batch) == 1), 20, "propensity"),
    )
    parts = [quantile_strata(batches, model, max(2, round(size * scale)), name) for model, size, name in models]
    crossing = cross(batches, parts)
    assert crossing is not None
    return crossing.strata


def _recoded(row: int, table: np.ndarray, batch: Batch) -> np.ndarray:
    return table.take(batch.covariates[row])


def _stored(row: int, batch: Batch) -> np.ndarray:
    assert batch.strata is not None
    return batch.strata[row]


def _with_strata(strata: list[Strata], _: int, batch: Batch) -> Batch:
    assigned = np.array([one.assign(batch) for one in strata], np.min_scalar_type(max(one.size for one in strata)))
    return replace(batch, strata=assigned)
