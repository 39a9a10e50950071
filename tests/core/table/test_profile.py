from itertools import count

import numpy as np
import pytest

from causal_core.table.profile import MAX_DISTINCT, Histogram

ROWS = 100_000
COLUMNS = {
    "normal": lambda random: random.normal(size=ROWS),
    "just fits": lambda random: random.permutation(ROWS) % MAX_DISTINCT * 1.0,
    "one too many": lambda random: random.permutation(ROWS) % (MAX_DISTINCT + 1) * 1.0,
}


@pytest.mark.parametrize("name", COLUMNS)
def test_a_histogram_loses_the_fewest_bits_that_will_do_however_it_is_split(name):
    numbers = COLUMNS[name](np.random.default_rng(0))
    bits = numbers.view(np.uint64)
    lost = next(lost for lost in count() if len(set((bits >> lost).tolist())) <= MAX_DISTINCT)
    values, counts = np.unique((bits >> lost << lost).view(float), return_counts=True)
    for found in (Histogram.of(numbers, None), Histogram.of(numbers[:500], None) + Histogram.of(numbers[500:], None)):
        assert (found.lost_bits, found.values.tolist(), found.counts.tolist()) == (lost, [*values], [*counts])
