import numpy as np
import pytest
from statsmodels.stats.contingency_tables import StratifiedTable

from causal_core.rules import bitsets
from causal_core.rules.language import Terms
from causal_core.rules.tables import Tables, sums
from tests import plain


@pytest.mark.parametrize("without_compiling", [0, 10**9])
@pytest.mark.parametrize("heaviest", [None, 1, 5, 10**9])
@pytest.mark.parametrize(
    ("lines", "groups", "width"), [(0, 2, 1), (64, 1, 1), (128, 2, 2), (700, 300, 3), (3000, 6, 4)]
)
def test_both_loops_count_as_masks_do(lines, groups, width, heaviest, without_compiling, monkeypatch):
    monkeypatch.setattr(bitsets, "INTEGERS_WITHOUT_COMPILING", without_compiling)
    random = np.random.default_rng(lines)
    codes = random.integers(0, 5, (4, lines), np.uint8)
    low = np.append(0, random.integers(0, 4, 11))
    terms = Terms(np.arange(12) % 4, low, np.append(255, low[1:] + random.integers(0, 3, 11)))
    rules = np.unique(random.integers(0, 12, (200, width), np.int32), axis=0)
    group = random.integers(0, groups + (lines > 128), lines, np.uint16)  # the last group is left out
    weights = heaviest and random.integers(0, heaviest + 1, lines)

    passes = (codes[terms.column] >= terms.low[:, None]) & (codes[terms.column] <= terms.high[:, None])
    expected = (passes[rules].all(axis=1) * (1 if weights is None else weights)) @ (group[:, None] == range(groups))
    assert (bitsets.count_rows(codes, weights, group, groups, terms, rules, np.int64) == expected).all()


@pytest.mark.parametrize("seed", range(5))
def test_sums_give_mantel_and_haenszels_statistics(seed):
    full = np.random.default_rng(seed).integers(1, 40, (6, 4)).tolist()
    strata = np.array([*full, [0, 0, 3, 4], [2, 1, 0, 0], [0, 0, 0, 0]])  # the last three lack an arm
    inside, outside = strata[None, :, [1, 0]], strata[None, :, [3, 2]]
    found = sums(Tables(inside, inside + outside, np.zeros(1, int), strata.sum(axis=1, keepdims=True)))

    test = StratifiedTable(list(np.reshape(full, (-1, 2, 2)))).test_null_odds(correction=False)
    assert found.score**2 / found.variance == pytest.approx(test.statistic)
    assert found.score / found.weight == pytest.approx(plain.risk_difference(full))
    assert found.rate1 - found.rate0 == pytest.approx(plain.risk_difference(full))
    assert found.effect == pytest.approx(plain.effect(full))
    assert found.overlap == pytest.approx(1 - 3 / strata[:, :2].sum())
