"""Strata as fine as the rows allow: exact combinations, then fine bins, then a risk score.

Coarse bins leave enough confounding inside them to give confident wrong answers, so bins multiply with the rows.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..errors import Caution, InputError
from ..limits import MAX_STRATA
from ..rules.strata import Strata
from ..runtime.progress import stage
from ..runtime.shards import Shards
from ..settings import Settings
from ..table.batch import Batch, Response, own_value
from ..table.covariates import FINEST_BINS, Covariate
from ..table.encode import EncodedTable
from ..table.roles import Target
from ..wording import listing
from .bins import bins_for, by_value, in_bins, of_score, split_at
from .controls import NO_CONTROLS, Controls, of_model, within_strata
from .crossing import cross, crossed_with
from .gaps import find_gaps
from .levelling import levelled
from .risk import Risks, fit_risks

# (Rows to a stratum, strata): a crossing is used if it meets one of these. Many strata must be worth their time.
ROOM = ((5, 2_500), (20, 10_000))
ROOM_IF_DISCRETE = ((2, 10_000),)
STEPS_IN_SCORE = 2  # of the thresholds at which a lever jumps, so many also split the strata of a risk score


@dataclass(frozen=True)
class Adjustment:
    """The encoded table with its strata. Under a risk score, each target value has strata of its own."""

    batches: Shards
    kind: str  # "none", "exact", "bins" or "score"
    notes: tuple[str, ...]
    strata: dict[int, Strata]  # for the search of all rules; empty with no confounders
    controls: dict[int, Controls]  # for effects
    names: tuple[Hashable, ...] = ()  # of the confounders in use
    required: tuple[Hashable, ...] = ()  # those whose missing values cost their rows
    values: Response = own_value  # of a numeric target, as the adjusted rules compare them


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
        chosen = _exactly(complete, target, confounders, settings.strata == "exact")
        chosen = chosen or _with_models(complete, target, [*confounders, *table.differences_of(confounders).values()])
        distinct = list(dict.fromkeys(chosen.strata.values()))
        stored = table.batches.map(partial(_storing, [gaps.leave_out(strata) for strata in distinct], chosen.values))
    return replace(
        chosen,
        batches=stored,
        notes=(*notes, *gaps.notes, *chosen.notes),
        strata={key: replace(own, assign=partial(_stored, distinct.index(own))) for key, own in chosen.strata.items()},
        controls={key: replace(own, groups=gaps.leave_out(own.groups)) for key, own in chosen.controls.items()},
        names=tuple(one.name for one in confounders),
        required=gaps.names,
        values=_stored_values,
    )


def _exactly(table: EncodedTable, target: Target, confounders: Sequence[Covariate], forced: bool) -> Adjustment | None:
    """No model is needed where the rows fill the exact combinations."""
    if not forced and any(one.is_curve and one.profile.distinct > FINEST_BINS for one in confounders):
        return None
    crossing = cross(table.batches, [by_value(one) for one in confounders])
    if crossing is None and forced:
        raise InputError(
            f"{_names(confounders)} have more than {MAX_STRATA:,} combinations. "
            "Use automatic strata, or fewer confounders."
        )
    is_discrete = len(confounders) == 1 or not any(one.is_curve for one in confounders)
    forced |= len(confounders) == 1 and not confounders[0].is_curve
    if crossing and (forced or _fits(crossing.strata, table.rows, ROOM_IF_DISCRETE if is_discrete else ROOM)):
        return _in_crossing(table, target, confounders, crossing.strata, [])
    return None


def _fits(strata: Strata, rows: int, room: Sequence[tuple[int, int]]) -> bool:
    return strata.size <= 8 or any(strata.size <= min(rows / per_stratum, most) for per_stratum, most in room)


def _with_models(table: EncodedTable, target: Target, confounders: Sequence[Covariate]) -> Adjustment:
    with stage("Fitting a risk score"):
        risks = fit_risks(table, target, confounders)
        chosen = _by_bins(table, target, confounders, risks) or _by_score(table, target, confounders, risks)
    if not len(risks.decided):
        return chosen
    note = (
        f"The confounders decide {listing(risks.decided.texts, most=12)}. "
        "What they decide cannot be told apart from them, and is untestable."
    )
    return replace(chosen, notes=(note, *chosen.notes))


def _by_bins(table: EncodedTable, target: Target, confounders: Sequence[Covariate], risks: Risks) -> Adjustment | None:
    """Bins suit a number that acts smoothly, but for thresholds at which they are cut."""
    groupings = [grouping for model in risks.models.values() for grouping in model.groupings]
    if not all(grouping.is_own for grouping in groupings):
        return None
    bins, as_names = bins_for(table.rows), {grouping.rows[0] for grouping in groupings}
    binned = [one for one in confounders if one.is_curve and one.coding.size > bins and one.row not in as_names]
    steps = {step for model in risks.models.values() for step in model.steps}
    parts = {one.row: by_value(one) for one in confounders}
    parts |= {one.row: in_bins(one, bins, [code for row, code in steps if row == one.row]) for one in binned}
    crossing = cross(table.batches, list(parts.values()))
    if crossing and (len(confounders) == 1 or _fits(crossing.strata, table.rows, ROOM)):
        strata = crossed_with(table.batches, crossing.strata, risks.decided.as_strata())
        return _in_crossing(table, target, confounders, strata, binned)
    return None


def _in_crossing(
    table: EncodedTable, target: Target, confounders: Sequence[Covariate], strata: Strata, binned: Sequence[Covariate]
) -> Adjustment:
    coarse = [one for one in confounders if one.coding.ordered or any(one is other for other in binned)]
    note = f"Adjusted in {strata.size:,} strata: the exact combinations of {_names(confounders)}."
    if coarse:
        note = (
            f"Adjusted in {strata.size:,} strata: the combinations of {_names(confounders)}, with {_names(coarse)} in "
            "bins. The guarantee is as good as those bins."
        )
    controls = dict.fromkeys(target.outcomes, within_strata(strata, binned))
    kind = "bins" if coarse else "exact"
    return Adjustment(table.batches, kind, (note,), dict.fromkeys(target.outcomes, strata), controls)


def _by_score(table: EncodedTable, target: Target, confounders: Sequence[Covariate], risks: Risks) -> Adjustment:
    batches, by_row = table.batches, {one.row: one for one in confounders}
    splits = [split_at(by_row[row], code) for row, code in risks.of_levers.steps[:STEPS_IN_SCORE]]
    splits += risks.decided.as_strata()
    scores = {code: of_score(batches, model, bins_for(table.rows)) for code, model in risks.models.items()}
    strata = {code: crossed_with(batches, score, splits) for code, score in scores.items()}
    note = (
        f"Adjusted in {strata[target.outcomes[0]].size:,} strata of a risk score, a model of {target.coding.name} on "
        f"{_names(confounders)}. The guarantee is as good as that score."
    )
    controls = {code: of_model(batches, model, risks) for code, model in risks.models.items()}
    values = levelled(batches, risks.models[0], scores[0]) if target.numeric else own_value
    return Adjustment(batches, "score", (note,), strata, controls, values=values)


def _names(confounders: Sequence[Covariate]) -> str:
    return ", ".join(str(one.name) for one in confounders)


def _stored(row: int, batch: Batch) -> np.ndarray:
    assert batch.strata is not None
    return batch.strata[row]


def _stored_values(batch: Batch) -> np.ndarray:
    return own_value(batch) if batch.levelled is None else batch.levelled


def _storing(strata: list[Strata], values: Response, _: int, batch: Batch) -> Batch:
    assigned = np.array([one.assign(batch) for one in strata], np.min_scalar_type(max(one.size for one in strata)))
    return replace(batch, strata=assigned, levelled=None if values is own_value else values(batch))
