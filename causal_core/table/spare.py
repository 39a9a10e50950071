"""The columns that have no role, coarsely coded on the first lines: enough to see if one should have a role."""

from collections.abc import Collection, Hashable

import numpy as np
import pandas as pd

from .codebook import Codebook
from .profile import Profile
from .roles import code_actionable
from .rows import usable_rows
from .sample import Sample

MOST_COLUMNS, MOST_LEVELS = 40, 30
NO_ACCIDENT = 20  # exceptions that a group would have had by chance


def spare_codes(codebook: Codebook, in_use: Collection[Hashable]) -> dict[Hashable, np.ndarray]:
    settings = codebook.settings
    taken = {*settings.columns, *in_use, *(codebook.numbering.columns if codebook.numbering else ())}
    if settings.randomized or taken.issuperset(codebook.source.columns):
        return {}
    sample = Sample.first_lines(codebook.source, settings).columns
    names = [name for name in sample if name not in taken][:MOST_COLUMNS]
    columns, codes = usable_rows(settings, sample, names).columns, {}
    outcomes = pd.factorize(columns[settings.target])[0]
    is_usual = outcomes == np.bincount(outcomes, minlength=1).argmax()
    for name in names:
        coding, _ = code_actionable(Profile.of(name, columns[name]), None)
        if coding and coding.size <= MOST_LEVELS and not _follows(own := coding.encode(columns[name]), is_usual):
            codes[name] = own
    return codes


def _follows(codes: np.ndarray, is_usual: np.ndarray) -> bool:
    """A large group with no exception to an outcome, as the living have no date of death, was formed after it."""
    rows, usual = np.bincount(codes), np.bincount(codes, is_usual)
    expected = np.where(usual == 0, is_usual.mean(), 1 - is_usual.mean()) * rows
    return bool((((usual == 0) | (usual == rows)) & (expected > NO_ACCIDENT) & (rows > len(codes) / 10)).any())
