from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from causal_core import discover
from causal_core.discovery import rules_only
from causal_core.families.exact.approximate import log_p_bounds, saddlepoint_z
from causal_core.families.exact.interval import difference_limits, room_above
from causal_core.families.exact.tail import log_tails, p_values
from causal_core.rules.tables import Tables, sums
from tests import plain

# R 4.2.2: the smaller tail of mantelhaen.test(exact = TRUE) on the strata, and of fisher.test on their sum.
FROM_R = {
    "kidney stones": ([[81, 6, 234, 36], [192, 71, 55, 25]], 0.07377291709162816, 0.07698708087416604),
    "Berkeley": (
        [
            [512, 313, 89, 19],
            [353, 207, 17, 8],
            [120, 205, 202, 391],
            [138, 279, 131, 244],
            [53, 138, 94, 299],
            [22, 351, 24, 317],
        ],
        0.11599366896025373,
        2.8539634126173136e-22,
    ),
    "Titanic": (
        [
            [1, 0, 5, 0],
            [13, 0, 11, 0],
            [14, 17, 13, 35],
            [140, 4, 57, 118],
            [80, 13, 14, 154],
            [76, 89, 75, 387],
            [20, 3, 192, 670],
        ],
        1.0805067138018789e-79,
        2.6906937468625807e-96,
    ),
    "Whickham": (
        [[5, 174, 6, 213], [41, 198, 19, 180], [51, 64, 40, 81], [42, 7, 165, 28]],
        0.00623746589039533,
        0.001492047779833842,
    ),
}
HARD_CASES = {
    "small arm, rare outcome": ([200], [20_000], [0.03], [0.01]),
    "small arm, near 1": ([30], [2000], [0.93], [0.4]),
    "tiny": ([10], [10], [0.7], [0.3]),
    "strongly confounded": ([25, 475], [475, 25], [0.3, 0.95], [0.1, 0.9]),
    "effect in one stratum": ([2000, 100], [100, 2000], [0.001, 0.5], [0.001, 0.001]),
    "effect in a thin arm": ([9000, 60], [1000, 9000], [0.0005, 0.3], [0.0005, 0.02]),
}


def as_tables(a, n1, c, n0):
    """From strata × rules counts."""
    a, n1, c, n0 = np.broadcast_arrays(a, n1, c, n0)
    inside, outside = (np.ascontiguousarray(np.array([n - hits, hits]).T, np.int32) for hits, n in ((a, n1), (c, n0)))
    return Tables(inside, inside + outside, np.arange(len(inside)), (n1 + n0)[:, :1])


def as_tabulation(tables):
    def evaluate(function, which):
        return function(tables.take(which))

    tabulation = SimpleNamespace(sums=sums(tables), evaluate=evaluate, remember=lambda function: function(tabulation))
    return tabulation


def random_tables(seed, strata, size, rules):
    random = np.random.default_rng(seed)
    n = random.integers(0, 2 * size + 1, (strata, rules))
    n1 = random.binomial(n, random.beta(1, 1.5, rules))
    log_odds = random.normal(-1, 1.5, rules) + random.normal(0, 0.7, n.shape)
    shift = random.normal(0, 1, rules) * random.choice([0, 0.3, 1, 5], rules)
    a, c = (
        random.binomial(n1, stats.logistic.cdf(log_odds + shift)),
        random.binomial(n - n1, stats.logistic.cdf(log_odds)),
    )
    return as_tables(a, n1, c, n - n1)


@pytest.mark.parametrize("name", FROM_R)
def test_tails_equal_those_of_r(name):
    strata, adjusted, unadjusted = FROM_R[name]
    result = discover(plain.from_strata(strata), "y", ["x"], ["z"], counts="n")
    for rule, value in (("x = 1", 1), ("x = 0", 1), ("x = 1", 0)):
        assert plain.row(result, rule, True, value).p_value == pytest.approx(2 * adjusted, rel=1e-8, abs=0)
        assert plain.row(result, rule, False, value).p_value == pytest.approx(2 * unadjusted, rel=1e-8, abs=0)


@pytest.mark.parametrize(("strata", "size"), [(1, 3), (1, 150), (4, 20), (40, 2), (12, 8)])
def test_p_values_equal_whole_number_arithmetic(strata, size):
    t = random_tables(size, strata, size, 150)
    cells = np.array([t.a, t.n1 - t.a, t.c, t.n0 - t.c], int).transpose(2, 1, 0).tolist()
    assert p_values(t) == pytest.approx([plain.exact_p(rule) for rule in cells], rel=1e-8, abs=0)


def test_tails_of_huge_tables_equal_scipys():
    a, n1, c, n0 = (
        np.array([[3_001_900, 12, 2_600_000]]),
        np.array([[10**7, 40, 10**7]]),
        12 * 10**6 // np.array([[1, 10, 1]]),
        4 * 10**7,
    )
    t = as_tables(a, n1, c, n0)
    # 30,000 values are over 20σ. SciPy's own `logsf` adds up millions of them.
    outwards = np.arange(30_000)[:, None] * np.sign(t.a / t.n1 - t.c / t.n0)
    tails = special.logsumexp(stats.hypergeom.logpmf(t.a + outwards, t.n, t.events, t.n1), axis=0)
    assert log_tails(t) == pytest.approx(tails, rel=1e-6)


@pytest.mark.parametrize(("strata", "size"), [(1, 5), (1, 2000), (3, 30), (50, 200), (300, 1), (100, 5)])
def test_certain_bounds_hold_and_the_estimate_is_close(strata, size):
    t = random_tables(size, strata, size, 1500)
    exact, bounds = np.minimum(np.log(2) + log_tails(t), 0), log_p_bounds(as_tabulation(t))
    assert (bounds.least <= exact + 1e-9).all()
    assert (bounds.most >= exact - 1e-9).all()
    error = np.abs(bounds.estimate - exact) / np.maximum(1, -exact)
    assert np.median(error) < 0.01
    assert error.max() < 0.3


@pytest.mark.parametrize("delta", [0.5, 0.05, 1e-4])
def test_a_large_search_gives_the_exact_tests_verdicts(delta):
    random = np.random.default_rng(1)
    data = pd.DataFrame({f"c{index}": random.choice(list("abc"), 2500, p=[0.6, 0.3, 0.1]) for index in range(8)})
    z = random.integers(0, 3, len(data))
    y = random.random(len(data)) < 0.03 + 0.05 * z + 0.09 * (data.c0 == "b") + 0.1 * (data.c1 == "c")
    roles = {"target": "y", "actionable": data.columns, "confounders": ["z"], "target_value": True}
    result = rules_only(data.assign(y=y, z=z), **roles, max_length=3, min_support=0, delta=delta)
    rules = cached_exact_p(data, y.to_numpy(), z)
    tests = {1: 24, 2: 28 * 9, 3: 56 * 27}
    found = result.rules[result.rules.adjusted]
    exact = found.rule.map(rules) * found.length.map(tests) * 3
    assert len(found) > 1000
    assert found.significant.sum() > 3
    assert (found.significant == (exact <= delta)).all()
    assert (found.significant == (found.p_adjusted <= delta)).all()


def cached_exact_p(data, y, z, known={}):  # noqa: B006
    if not known:
        for text, rule in plain.language(data, data.columns, {}, 3).items():
            strata, chances = plain.tables(*rule, y, z), np.ones(1)
            for a, b, c, d in strata:
                chances = np.convolve(
                    chances, stats.hypergeom.pmf(np.arange(min(a + b, a + c) + 1), a + b + c + d, a + c, a + b)
                )
            observed = sum(stratum[0] for stratum in strata)
            known[text] = 2 * min(chances[observed:].sum(), chances[: observed + 1].sum())
    return known


@pytest.mark.parametrize("tail", [0.25, 0.025, 1e-4, 1e-9, 1e-30])
def test_upper_limits_are_clopper_and_pearsons(tail):
    size, rate = (
        grid.ravel()
        for grid in np.meshgrid([1, 2, 5.5, 30, 260, 720, 1000, 2200, 1e9], [0, 1e-4, 0.03, 0.5, 0.9, 0.999, 1])
    )
    expected = np.nan_to_num(stats.beta.isf(tail, rate * size + 1, (1 - rate) * size), nan=1) - rate
    found = room_above(rate, size, np.full(len(rate), stats.norm.isf(tail)))
    assert found == pytest.approx(expected, rel=0.01, abs=1e-9)


@pytest.mark.parametrize("name", HARD_CASES)
@pytest.mark.parametrize("tail", [0.025, 1e-4])
def test_intervals_miss_no_more_often_than_they_promise(name, tail):
    n1, n0, p1, p0 = (np.array(part)[:, None] for part in HARD_CASES[name])
    random, runs = np.random.default_rng(0), 200_000
    t = as_tables(random.binomial(n1, p1, (len(n1), runs)), n1, random.binomial(n0, p0, (len(n1), runs)), n0)
    lower, upper = difference_limits(sums(t), np.full(runs, 2 * tail))
    truth = np.average(p1 - p0, weights=n1 * n0 / (n1 + n0))
    misses = (lower > truth).sum(), (upper < truth).sum()
    assert sum(misses) <= stats.binom.isf(0.01, runs, 2 * tail)
    assert max(misses) <= stats.binom.isf(0.01, runs, 1.1 * tail)


def test_a_p_value_equal_to_its_level_is_significant():
    result = discover(plain.from_strata([[3, 0, 0, 3]]), "y", ["x"], counts="n", delta=0.1)
    assert result.rules.significant.all()  # 2 / C(6, 3)


def test_the_z_score_keeps_its_precision_among_billions_of_rows():
    a, n1, c, n0 = np.array([[2 * 10**9, 0], [2 * 10**9 + 1, 10**9], [40, 2], [65, 10**9 + 2]])[..., None]
    for t in (as_tables(a, n1, c, n0), as_tables(c, n0, a, n1)):
        assert saddlepoint_z(t) == pytest.approx(-special.ndtri_exp(log_tails(t)), abs=0.05)
