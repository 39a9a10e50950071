"""The second pass over the data, which turns it into codes."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..errors import Caution
from ..runtime.progress import stage
from ..runtime.shards import Shards
from ..settings import Settings
from .batch import Batch
from .codebook import Codebook
from .coding import Coding
from .copies import near_copies
from .covariates import Covariate
from .differences import Difference, profile_differences
from .profile import Profile
from .roles import Target, why_set_aside
from .rows import Rows, usable_rows
from .spare import spare_codes
from .units import Numbering, Units
from .values import as_numbers


@dataclass(frozen=True)
class EncodedTable:
    """It holds codes only, so the user's table can be freed or edited."""

    batches: Shards
    rows: int
    lines: tuple[int, ...]  # in each batch
    target: Target  # as categories; `Target.in_own_units` gives the other view of a numeric one
    actionable: tuple[Coding, ...]
    profiles: Mapping[Hashable, Profile]  # of the levers
    confounders: tuple[Covariate, ...]
    covariates: Mapping[Hashable, Covariate]  # confounders, their differences, numeric levers and any others asked for
    spare: Mapping[Hashable, np.ndarray]  # codes of columns with no role, on the first lines
    units: Units | None
    weighted: bool
    notes: tuple[str, ...]

    def differences_of(self, confounders: Sequence[Covariate]) -> dict[Difference, Covariate]:
        names = {one.name for one in confounders}
        return {
            name: one
            for name, one in self.covariates.items()
            if isinstance(name, Difference) and names >= {name.first, name.second}
        }

    @property
    def unit_counts(self) -> tuple[int, ...]:
        """How many units there are of each kind."""
        return tuple(kind.size for kind in self.units.kinds) if self.units else ()

    @property
    def has_plain_rows(self) -> bool:
        """Independent, and of equal weight."""
        return self.units is None and not self.weighted


def encode(codebook: Codebook, others: Sequence[Hashable] = ()) -> EncodedTable:
    """`others` are columns without a role that some lever is to be adjusted for."""
    settings, notes = codebook.settings, list(codebook.notes)
    exact = settings.strata == "exact"
    covariates: dict[Hashable, Covariate] = {}
    for profile in (*codebook.confounders, *codebook.profile(others)):
        cuts = settings.cuts.get(profile.name)
        if reason := why_set_aside(profile, keep_identifier=exact or cuts is not None):
            notes.append(Caution(f"The confounder {profile.name} was set aside: {reason}."))
        else:
            covariates[profile.name] = Covariate.of(len(_codings(covariates)), profile, cuts, exact=exact)
    confounders = tuple(one for name, one in covariates.items() if name in settings.confounders)
    for profile in profile_differences(Rows(codebook.source, settings), list(covariates.values())):
        covariates[profile.name] = Covariate.of(len(_codings(covariates)), profile)
    for lever in codebook.actionable:
        profile = codebook.profiles[lever.name]
        if profile.histogram and profile.distinct > lever.size and lever.name not in covariates:
            covariates[lever.name] = Covariate.of(len(_codings(covariates)), profile)

    starts, codings = np.cumsum([0, *codebook.lines]).tolist(), _codings(covariates)
    with stage("Encoding the table"):
        unit = codebook.numbering.columns if codebook.numbering else ()
        frames = codebook.source.frames(list(dict.fromkeys([*settings.columns, *others, *unit])))
        design = _Design(unit, codebook.numbering, codebook.mean_weight)
        batches = frames.map(partial(_encode, settings, codebook.target, codebook.actionable, codings, design, starts))
    notes += [
        Caution(f"{name} all but copies the target. If it is recorded after the outcome, leave it out.")
        for name in near_copies(batches, codebook.target.coding, codebook.actionable)
    ]
    return EncodedTable(
        batches=batches,
        rows=codebook.rows,
        lines=tuple(codebook.lines),
        target=codebook.target,
        actionable=codebook.actionable,
        profiles={lever.name: codebook.profiles[lever.name] for lever in codebook.actionable},
        confounders=confounders,
        covariates=covariates,
        spare=spare_codes(codebook, others),
        units=codebook.units,
        weighted=settings.weights is not None,
        notes=tuple(notes),
    )


class _Design(NamedTuple):
    """How the rows were sampled."""

    columns: Sequence[Hashable]
    numbering: Numbering | None
    mean_weight: float


def _codings(covariates: Mapping[Hashable, Covariate]) -> list[Coding]:
    return [coding for one in covariates.values() for coding in one.codings]


def _encode(
    settings: Settings,
    target: Target,
    actionable: Sequence[Coding],
    covariates: Sequence[Coding],
    design: _Design,
    starts: list[int],
    position: int,
    frame: Any,
) -> Batch:
    names = [coding.name for coding in (target.coding, *actionable, *covariates)]
    derived = [name for name in names if isinstance(name, Difference)]
    stored = [name for name in (*names, *design.columns) if not isinstance(name, Difference)]
    columns, counts, weights, _ = usable_rows(settings, frame, stored)
    columns = {**columns, **{one: one.of(columns) for one in derived}}
    lines = len(columns[settings.target])

    def codes(codings: Sequence[Coding], dtype: type) -> np.ndarray:
        block: np.ndarray = np.empty((len(codings), lines), dtype)
        for row, coding in zip(block, codings, strict=True):
            row[:] = coding.encode(columns[coding.name])
        return block

    return Batch(
        start=starts[position],
        target=codes([target.coding], np.uint8)[0],
        actionable=codes(actionable, np.uint8),
        covariates=codes(covariates, np.uint16),
        values=as_numbers(columns[settings.target]) if target.measured else None,
        counts=counts,
        weights=None if weights is None else weights / design.mean_weight,
        units=design.numbering.encode(columns, position) if design.numbering else None,
    )
