"""The numbers behind the Bounds and tests page, against SciPy and plain arithmetic."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats

from causal_core.learn import groundwork, signs, widths
from causal_core.learn.widths import Setting


def test_a_trial_is_each_rule_mean_product_with_the_signs():
    found = signs.trials(7)
    plain = {
        f"{name} = {value}": np.mean(np.where(signs.TABLE[name] == value, 1, -1) * found.last.signs)
        for name, value in itertools.product("ABC", (0, 1))
    }
    assert found.last.fits == pytest.approx(plain)
    assert found.best_fits[-1] == pytest.approx(max(plain.values()))
    assert found.means[2] == pytest.approx(found.best_fits[:3].mean())


def test_the_trials_settle_at_the_average_over_all_signs():
    every_sign = 1 - 2 * (
        np.arange(2**signs.ROWS, dtype=np.int32)[:, None] >> np.arange(signs.ROWS, dtype=np.int32) & 1
    ).astype(np.int8)
    guesses = (2 * signs.TABLE.to_numpy() - 1).astype(np.int8)
    average = np.abs(every_sign @ guesses).max(axis=1).mean() / signs.ROWS
    assert signs.long_run_average() == pytest.approx(average, abs=0.004)
    assert signs.trials(300).means[-1] == pytest.approx(average, abs=0.025)


def test_the_terms_add_up_to_the_thesis_intervals():
    """Half the lengths of tables 5.17, 5.20, 5.26 and 5.27."""
    epsilon = {bound: terms.sum(axis=1)[[1_000, 100_000]] for bound, terms in widths.terms(Setting(), "rows").items()}
    assert epsilon["basic"].tolist() == pytest.approx([0.3831 / 2, 0.0322 / 2], rel=0.03)
    assert epsilon["variance"].tolist() == pytest.approx([0.4217 / 2, 0.0325 / 2], rel=0.03)


def test_more_trials_stop_helping():
    terms = widths.terms(Setting(), "n_trials")["basic"]
    expected = [4 * math.sqrt(math.log(80) / (2 * trials * 1000)) for trials in terms.index]
    assert terms["Monte-Carlo error"].tolist() == pytest.approx(expected)
    assert terms.sum(axis=1)[30_000] > 0.9 * terms.sum(axis=1)[1_000]


def test_only_the_effect_family_pays_for_support():
    ratio, effect = (
        widths.terms(Setting(family=name), "min_support")["basic"].sum(axis=1) for name in ("ratio", "effect")
    )
    assert ratio.nunique() == 1
    assert effect.is_monotonic_decreasing and effect[0.001] > 9 * effect[0.01]


def test_the_effect_family_reach_is_that_of_tables_5_6_and_5_9():
    reach = widths.half_widths(Setting(family="effect")).loc[100_000]
    assert reach.tolist() == pytest.approx([2.1156e-5 * 100_000 / 2, 4.7838e-6 * 100_000 / 2], rel=0.05)


@pytest.mark.parametrize("source", groundwork.SOURCES.values(), ids=groundwork.SOURCES)
def test_averages_approach_the_bell_curve(source):
    def distance(size):
        found = groundwork.averages(source, size)
        curve = stats.norm.pdf(found.centres, found.mean, found.error)
        assert groundwork.bell(found.centres, found.mean, found.error) == pytest.approx(curve)
        return np.abs(found.density - curve).sum() * (found.centres[1] - found.centres[0])

    assert distance(200) < 0.1 < 0.2 < distance(1)


def test_intervals_cover_as_often_as_they_promise():
    runs = [groundwork.intervals(confidence=0.9, size=25, seed=seed) for seed in range(50)]
    assert runs[0].half_width == pytest.approx(1.6449 / 5, abs=1e-4)
    assert np.mean([run.cover for run in runs]) == pytest.approx(0.9, abs=0.015)


def test_the_z_test():
    test, null = groundwork.ZTest(size=25, alpha=0.05), stats.norm(0, 0.2)
    assert test.critical == pytest.approx(null.isf(0.05))
    assert test.p_value(0.25) == pytest.approx(null.sf(0.25))
    assert test.power(0.4) == pytest.approx(stats.norm(0.4, 0.2).sf(null.isf(0.05)))


@pytest.mark.parametrize(("bonferroni", "level"), [(False, 0.05), (True, 0.0025)])
def test_the_family_wise_error(bonferroni, level):
    runs = [groundwork.false_alarms(tests=20, alpha=0.05, bonferroni=bonferroni, seed=seed) for seed in range(100)]
    assert runs[0].chance == pytest.approx(stats.binom.sf(0, 20, level))
    assert np.mean([run.counts > 0 for run in runs]) == pytest.approx(runs[0].chance, abs=0.015)
