"""Sums of any values over the lines of each rule. A 2×2 table is the special case that `bitsets` counts faster."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..runtime.shards import Shards
from ..runtime.threads import slices
from ..table.batch import Batch
from .language import Language, Terms

Values = Callable[[Batch], np.ndarray]  # k × lines; `Batch.counts` is not applied to them
MASK_CELLS = 500_000


def sum_by_rule(
    batches: Shards, language: Language, rules: np.ndarray, values: Values
) -> tuple[np.ndarray, np.ndarray]:
    """Two rules × k arrays: the sums over the lines where each rule holds, and where its columns are present."""
    margins, margin_of = language.margins(rules)
    term_rows = np.concatenate([language.rules[rules], margins])
    sums = batches.total(partial(_by_masks, language.terms, term_rows, values))
    return sums[: len(rules)], sums[len(rules) :][margin_of]


def _by_masks(terms: Terms, rules: np.ndarray, values: Values, batch: Batch) -> np.ndarray:
    used, renamed = np.unique(rules, return_inverse=True)
    codes, addends = batch.actionable[terms.column[used]], np.asarray(values(batch), float).T
    holds = (codes >= terms.low[used, None]) & (codes <= terms.high[used, None])
    parts = slices(len(rules), MASK_CELLS // max(len(batch), 1))
    return np.concatenate([holds[renamed[part]].all(axis=1).astype(float) @ addends for part in parts])
