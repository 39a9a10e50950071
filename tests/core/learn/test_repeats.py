import numpy as np
import pytest
from scipy import stats

from causal_core.learn import repeats


@pytest.mark.parametrize("likeness", [0, 0.3, 0.9])
def test_likeness_is_the_correlation_of_two_visits(likeness):
    pairs = [repeats.visits_table(visits=2, likeness=likeness, seed=seed).outcome for seed in range(50)]
    assert np.corrcoef(np.reshape(pairs, (-1, 2)).T)[0, 1] == pytest.approx(likeness, abs=0.04)


@pytest.mark.slow
def test_only_rows_taken_as_independent_are_fooled():
    found = repeats.false_discoveries(likeness=0.3, data_sets=40).set_index(["treatment", "visits"])
    # The design effect shrinks the critical value of each of the five tests.
    each = 2 * stats.norm.sf(stats.norm.isf(0.05 / 5 / 2) / np.sqrt(1 + 19 * 0.3))
    assert found.share[repeats.INDEPENDENT, 20] == pytest.approx(1 - (1 - each) ** 5, abs=0.15)
    assert found.share[repeats.INDEPENDENT, 1] <= 0.125
    assert found.fooled[repeats.CLUSTERED].sum() <= stats.binom.ppf(0.99, 200, 0.05)
