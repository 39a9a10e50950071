"""Rows that are not independent: visits of one patient, copies of one row, or days that follow each other."""

from collections.abc import Hashable, Mapping

from ..profile import Profile
from ..rows import Rows
from ..sample import Sample
from .columns import find_columns
from .duplicates import find_duplicates
from .numbering import ByColumn, Crossed, Numbering, Units, number_units
from .series import find_blocks

__all__ = ["ByColumn", "Numbering", "Units", "find_units", "number_units"]


def find_units(
    rows: Rows, sample: Sample, profiles: Mapping[Hashable, Profile], *, default_levers: bool
) -> Numbering | None:
    """If the levers are only the default ones, any of them may turn out to be the unit."""
    settings = sample.settings
    spare = settings.actionable if default_levers and len(settings.actionable) > 1 else ()
    chosen = (set(settings.columns) - set(spare)) | {*settings.cuts, *settings.orders, *settings.baseline}
    duplicates = find_duplicates(rows, sample, profiles)
    groupings = find_columns(rows, sample, set(sample.columns) - chosen, duplicates.most if duplicates else 1)
    if blocks := find_blocks(sample):
        groupings = [blocks if one.name == blocks.name else one for one in groupings] or [blocks]
        # What a panel's units share on one date is no noise if the date is adjusted for.
        groupings += [blocks] * (blocks not in groupings and set(blocks.columns).isdisjoint(settings.confounders))
    if not groupings:
        return duplicates
    found = sorted((number_units(rows, one) for one in groupings[:2]), key=lambda one: -one.units.size)
    return Crossed(*found) if len(found) > 1 else found[0]
