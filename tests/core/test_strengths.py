"""What selection measures and forecasts, against plain computations on the rows."""

import numpy as np
import pytest
from scipy import stats

from causal_core import discover
from causal_core.findings import joined
from causal_core.findings.candidates import Candidates
from causal_core.findings.regression import Forecast, Regression
from causal_core.findings.strengths import Strengths
from tests import plain
from tests.workloads import roles, with_causes, workload


def searched(data, **options):
    """The adjusted strengths, and each rule's (holds, present) in the language's order."""
    search = discover(data, **options).search
    language = plain.language(data, options["actionable"], options.get("cuts", {}), search.language.lengths.max())
    tabulation = next(one for (_, adjusted), one in search.tabulation.items() if adjusted)
    return Strengths(tabulation), [language[text] for text in search.language.texts.to_pylist()]


@pytest.mark.parametrize("seed", range(4))
def test_strength_given_other_rules_follows_the_exact_test_in_their_strata(seed):
    data, random = plain.mixed_table(seed, rows=700), np.random.default_rng(seed)
    strengths, rules = searched(data, target="y", **plain.MIXED, target_value=1)
    kept, everyone = tuple(random.choice(len(rules), 3, replace=False).tolist()), np.arange(len(rules))
    left_out, needs = random.integers(0, 4, len(rules)), random.integers(0, 8, len(rules))

    def exact(rule):
        strata, (holds, rows) = data.z.to_numpy(), rules[rule]
        for place in {0, 1, 2} - {left_out[rule]}:
            digit = np.where(rules[kept[place]][1], rules[kept[place]][0], 2)
            strata, rows = 3 * strata + digit, rows & ((digit < 2) | (not needs[rule] >> place & 1))
        return float(plain.exact_p(plain.tables(holds & rows, rows, data.y.to_numpy() == 1, strata)))

    given = strengths.joined_by(kept)
    assert np.isnan(strengths.given(given, joined.Tests(np.array(kept), np.full(3, 3), np.zeros(3, int)))).all()
    found, p = strengths.given(given, joined.Tests(everyone, left_out, needs)), np.array([*map(exact, everyone)])
    assert (telling := p < 0.05).sum() >= 3
    assert np.abs(found[telling]) == pytest.approx(stats.norm.isf(p[telling] / 2), abs=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_going_along_with_a_finding_is_the_covariance_within_strata(seed):
    data = plain.mixed_table(seed, rows=400)
    strengths, rules = searched(data, target="y", **plain.MIXED, target_value=1)
    some = np.random.default_rng(seed).choice(len(rules), 20, replace=False)

    def covariance(one, other):
        parts = [one[1] & other[1] & (data.z == z).to_numpy() for z in data.z.unique()]
        return sum(np.dot(one[0][rows], other[0][rows] - other[0][rows].mean()) for rows in parts if rows.any())

    for finding in range(len(strengths.tabulation.language.conditions)):  # common and rare, complete and not
        expected = [covariance(rules[rule], rules[finding]) for rule in some]
        assert strengths.along(some, finding) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_the_forecast_is_least_squares_on_the_strata_and_the_kept_rules(seed):
    data = with_causes(workload(900, columns=5, strata=3, kind="skewed", seed=seed), 2)
    strengths, rules = searched(data, **roles(data, adjusted=True, max_length=2), target_value=True)
    everyone, kept = np.arange(len(rules)), [0, 20, 21, 52]  # a condition, two of its refinements, and one more
    candidates = Candidates(strengths, everyone, np.full(len(rules), 0.01), np.ones(len(rules), bool))

    def z(rule, given):
        design = np.column_stack([*(data.z == z for z in range(3)), *(rules[one][0] for one in given)]).astype(float)
        left = rules[rule][0] - design @ np.linalg.lstsq(design, rules[rule][0].astype(float))[0]
        return left @ data.y / np.sqrt(left @ left * candidates.spread[rule]) if left @ left > 1e-9 else 0

    forecast, stepwise = Forecast(candidates, kept), Regression.on_nothing(candidates)
    for finding in kept:
        stepwise = stepwise.joined_by(finding)
    beside = [z(rule, kept) for rule in everyone]
    assert forecast.beside.z() == pytest.approx(beside, abs=1e-6)
    assert stepwise.z() == pytest.approx(beside, abs=1e-6)
    in_place = [z(rule, np.delete(kept, slot)) for rule, slot in enumerate(forecast.slots)]
    assert forecast.z_in_place == pytest.approx(in_place, abs=1e-6)
