"""The columns that have no role, coarsely coded on the first lines: enough to see if one should have a role."""

from collections.abc import Collection, Hashable

import numpy as np

from .codebook import Codebook
from .profile import Profile
from .roles import code_actionable
from .rows import usable_rows
from .sample import Sample

MOST_COLUMNS, MOST_LEVELS = 40, 30


def spare_codes(codebook: Codebook, in_use: Collection[Hashable]) -> dict[Hashable, np.ndarray]:
    settings = codebook.settings
    taken = {*settings.columns, *in_use, *([codebook.units.name] if codebook.units else [])}
    if settings.randomized or taken.issuperset(codebook.source.columns):
        return {}
    sample = Sample.first_lines(codebook.source, settings).columns
    names = [name for name in sample if name not in taken][:MOST_COLUMNS]
    columns, codes = usable_rows(settings, sample, names).columns, {}
    for name in names:
        coding, _ = code_actionable(Profile.of(name, columns[name]), None)
        if coding and coding.size <= MOST_LEVELS:
            codes[name] = coding.encode(columns[name])
    return codes
