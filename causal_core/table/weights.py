"""Counts say how many rows a line stands for. Sampling weights say how much of a population one row represents."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from ..errors import InputError
from ..limits import LARGEST_NUMBER, MAX_TOTAL_COUNT
from .sample import Sample
from .values import as_numbers, kind_of, typed

_WEIGHT = re.compile(r".*(weight|wgt|wght|peso|poids|gewicht).*|(.*[\W_]|p|s|per|hh|fnl)?wt([\W_\d].*|mec.*|int.*)?")
FEW_LINES = 100  # a table that is typed in from a paper is shorter


def read_counts(name: Hashable, column: pd.Series) -> np.ndarray:
    counts = _numbers(column, f"The counts column {name!r} must hold numbers: how many rows each line stands for.")
    possible = (counts >= 0) & (counts <= MAX_TOTAL_COUNT)
    if not possible.all():
        raise InputError(
            f"The counts column {name!r} has {_spelled(counts[~possible][0])}. "
            f"Counts are whole numbers from 0 to {MAX_TOTAL_COUNT:,}."
        )
    if len(fractions := counts[counts != np.floor(counts)]):
        raise InputError(
            f"The counts column {name!r} has {_spelled(fractions[0])}, so it looks like sampling weights. "
            f"If it is, give it as weights instead, unrounded. Counts are whole numbers: if each line stands for "
            "several rows, choose the column that says how many."
        )
    return counts.astype(np.int64)


def read_weights(name: Hashable, column: pd.Series) -> np.ndarray:
    """NaN where a weight is missing."""
    weights = _numbers(column, f"The weights column {name!r} must hold numbers: how much each row represents.")
    if len(wrong := weights[(weights < 0) | (weights > LARGEST_NUMBER)]):
        raise InputError(
            f"The weights column {name!r} has {_spelled(wrong[0])}. Sampling weights are finite, and 0 or more. "
            "If that is a code for a missing value, blank it."
        )
    return weights


def refuse_rounded_weights(sample: Sample) -> None:
    """Taken as counts, they would turn a survey of thousands into millions of people, and every rule significant."""
    name = sample.settings.counts
    counts = read_counts(name, sample.columns[name])
    if np.count_nonzero(counts) < FEW_LINES or counts.max() == 1:
        return
    low, median = np.quantile(counts[counts > 0], [0.05, 0.5])
    if (_WEIGHT.fullmatch(str(name).lower()[-80:]) or (low >= 5 and median >= 20)) and not _is_cross_table(sample):
        raise InputError(
            f"The counts column {name!r} looks like sampling weights: each line seems to be one respondent, yet it "
            f"would count as about {median:,.0f}. If so, give it as weights instead. If each line does stand for so "
            "many separate rows, say that the rows are independent (cluster=False)."
        )


def _is_cross_table(sample: Sample) -> bool:
    """It lists each combination once, and with large counts the same combination occurs with several outcomes."""
    settings = sample.settings
    others = [name for name in sample.columns if name not in (settings.target, settings.counts)]
    keys = [own for own in map(sample.keys, others) if len(pd.unique(own)) < 0.9 * len(sample)]
    combination = sample.combined(keys)
    cells = pd.unique(sample.combined([combination, sample.keys(settings.target)]))
    return len(cells) > 0.8 * len(sample) and len(pd.unique(combination)) < 0.9 * len(cells)


def _numbers(column: pd.Series, otherwise: str) -> np.ndarray:
    column = typed(column)
    if kind_of(column) == "number":
        return as_numbers(column)
    if column.count():
        raise InputError(otherwise)
    return np.full(len(column), np.nan)


def _spelled(value: float) -> str:
    return "a missing value" if np.isnan(value) else f"the {'negative ' * bool(value < 0)}value {value:g}"
