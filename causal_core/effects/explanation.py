"""Which finding, if any, a significant rule owes its score to."""

from collections.abc import Sequence

import numpy as np

from ..result.rule_list import UNEXPLAINED
from ..rules.weighted import sum_by_rule
from .selector import LEAST_COMPLETE
from .study import Study
from .terms import Term


def explain(study: Study, terms: Sequence[Term], rules: np.ndarray) -> np.ndarray:
    """For each rule, a position among the findings' terms, or UNEXPLAINED.

    A regression on the findings splits a rule's score into a part for each of them, and a rest. The rule is explained
    if the rest is under a quarter of the score, or under half of it and within three standard errors of 0.
    """
    if not (terms and len(rules)):
        return np.full(len(rules), UNEXPLAINED)
    vocabulary, selector = study.vocabulary, study.selector
    gaps = vocabulary.with_gaps(terms)
    only = (vocabulary.present(gaps),) if gaps and vocabulary.share_present(gaps) >= LEAST_COMPLETE else ()
    products = selector.products(frozenset(terms), only)
    scores, _ = sum_by_rule(selector.batches, vocabulary.language, rules, products.parts(terms))
    total = scores.sum(axis=1, keepdims=True)
    shares = scores / np.where(total == 0, np.nan, total)
    mean_weight = products.projection.group_weight.sum() / max(products.fits.rows, 1)
    error = np.sqrt(products.fits.variance(frozenset(terms)) * mean_weight * vocabulary.sizes[rules])
    rest = np.abs(shares[:, -1])
    explained = (rest < 0.25) | ((rest < 0.5) & (np.abs(scores[:, -1]) < 3 * error))
    owners = np.array([terms.index(term) for term in sorted(terms)])[
        np.nan_to_num(shares[:, :-1]).round(6).argmax(axis=1)
    ]
    return np.where(explained, owners, UNEXPLAINED)
