"""Power against rows, and false discoveries against rules."""

import math

import numpy as np
import pytest
from scipy import stats

from causal_core import InputError
from causal_core.examples.structures import Structure
from causal_core.learn import noise, power
from causal_core.learn.experiment import Experiment, run
from causal_core.learn.planning import TwoArms, rows_for


@pytest.mark.parametrize("name", ["chain", "fork", "collider"])
@pytest.mark.slow
def test_the_exact_family_has_the_ratio_family_power_on_about_a_seventh_of_the_rows(name):
    designs = [Experiment(structure=Structure(name), family=family, data_sets=100) for family in ("exact", "ratio")]
    exact, ratio = (curve.rows_for(0.8) for curve in power.curves(designs))
    assert 1 / 9 < exact / ratio < 1 / 5
    # Fresh samples of the sizes read from the curves do have that power.
    for family, rows in (("exact", exact), ("ratio", ratio)):
        rejects = run(
            Experiment(structure=Structure(name), family=family, rows=round(rows), data_sets=200, seed=1)
        ).rejects
        assert rejects[name == "collider"] / 200 == pytest.approx(0.8, abs=0.1)


@pytest.mark.parametrize(("base", "effect", "delta"), [(0.2, 0.1, 0.05), (0.5, 0.03, 0.0005)])
@pytest.mark.slow
def test_the_rows_needed_match_the_textbook(base, effect, delta):
    """Fleiss's size for comparing two rates, with the continuity correction that mimics an exact test."""
    high, mean = base + effect, base + effect / 2
    spreads = math.sqrt(2 * mean * (1 - mean)), math.sqrt(base * (1 - base) + high * (1 - high))
    arm = ((stats.norm.isf(delta / 2) * spreads[0] + stats.norm.ppf(0.8) * spreads[1]) / effect) ** 2
    expected = arm / 2 * (1 + math.sqrt(1 + 4 / (arm * effect))) ** 2

    structure = power.planned(effect=effect, base_rate=base, share=0.5)
    assert structure.truth().causal == pytest.approx(effect)
    (curve,) = power.curves([Experiment(structure=structure, family="exact", delta=delta, adjust=False)])
    assert curve.rows_for(0.8) == pytest.approx(expected, rel=0.15)


def test_a_link_that_is_never_found_needs_endless_rows():
    (curve,) = power.curves([Experiment(structure=Structure("chain", noise=0.5), data_sets=2)])
    assert curve.rows_for() == math.inf


def test_an_impossible_effect_is_refused():
    with pytest.raises(InputError, match="at most 20%"):
        power.planned(effect=0.3, base_rate=0.8, share=0.5)


@pytest.mark.slow
def test_on_noise_only_the_baseline_climbs():
    found = noise.false_discoveries(data_sets=20)
    baseline, others = found[found.family == "normal"], found[found.family != "normal"]
    assert baseline.rules.tolist() == [2, 18, 98, 512, 3200]
    assert baseline.share.iloc[0] <= 0.15 and baseline.share.iloc[-1] >= 0.95
    assert set(others.family) == {"exact", "ratio", "four", "effect", "robust"}
    assert (others.groupby("family").fooled.sum() <= stats.binom.ppf(0.99, 100, 0.05)).all()
    limits = [stats.binomtest(fooled, 20).proportion_ci() for fooled in found.fooled]
    np.testing.assert_allclose(found[["lower", "upper"]], limits, atol=1e-9)


@pytest.mark.parametrize(
    ("rows", "base", "effect", "share", "level"),
    [(40, 0.2, 0.4, 0.5, 0.05), (60, 0.05, 0.5, 0.2, 0.005), (12, 0.5, 0.5, 0.5, 0.2)],
)
def test_the_computed_power_is_the_sum_over_all_tables(rows, base, effect, share, level):
    treated, a, c = (part.ravel() for part in np.indices([rows + 1] * 3))
    chance = stats.binom.pmf(treated, rows, share) * stats.binom.pmf(a, treated, base + effect)
    chance *= stats.binom.pmf(c, rows - treated, base)
    likely = chance > 1e-7
    p_values = 2 * stats.hypergeom.sf(a[likely] - 1, rows, (a + c)[likely], treated[likely])
    trial = TwoArms(effect=effect, base_rate=base, share=share, level=level)
    assert trial.power(rows) == pytest.approx(chance[likely][p_values <= level].sum(), abs=0.008)


@pytest.mark.slow
def test_the_search_has_the_computed_power():
    design = {"effect": 0.1, "base_rate": 0.4, "share": 0.3}
    rows = rows_for(TwoArms(**design, level=0.05))
    outcome = run(Experiment(structure=power.planned(**design), rows=rows, family="exact", adjust=False, data_sets=400))
    assert outcome.rejects[0] / 400 == pytest.approx(0.8, abs=0.05)


@pytest.mark.slow
def test_the_range_of_a_simulation_covers_the_true_rows():
    rng, rows = np.random.default_rng(0), np.array([100, 200, 400, 800, 1600])
    true_power, true_rows = stats.norm.cdf(2 * (np.sqrt(rows / 400) - 1)), 400 * (1 + stats.norm.ppf(0.8) / 2) ** 2
    ranges = np.array([power._fit(rows, rng.binomial(40, true_power) / 40, 40)[2] for _ in range(100)])
    assert 0.88 <= np.mean((ranges[:, 0] <= true_rows) & (true_rows <= ranges[:, 1])) < 1


def test_the_baseline_errs_on_one_coin_as_often_as_the_lesson_says():
    rng = np.random.default_rng(0)
    treated = rng.binomial(500, 0.5, 200_000)
    rates = [(rng.binomial(arm, 0.5) + 1) / (arm + 2) for arm in (treated, 500 - treated)]
    half_width = 1.96 * (1 / np.sqrt(treated + 2) + 1 / np.sqrt(502 - treated)) / 2  # the thesis's equation 2.24
    assert noise.baseline_level(0.05) == pytest.approx(np.mean(abs(rates[0] - rates[1]) > half_width), rel=0.15)
