"""Rows that are not independent: visits of one patient, copies of one row, or days that follow each other."""

from collections.abc import Hashable, Mapping

from ..profile import Profile
from ..rows import Rows
from ..sample import Sample
from .columns import find_column
from .duplicates import find_duplicates
from .numbering import ByColumn, Numbering, Units, number_units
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
    grouping = find_column(rows, sample, set(sample.columns) - chosen, duplicates.most if duplicates else 1)
    blocks = find_blocks(sample)
    if blocks and (not grouping or grouping.name == blocks.name):
        grouping = blocks
    return number_units(rows, grouping) if grouping else duplicates
