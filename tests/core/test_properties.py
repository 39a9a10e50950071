"""What must hold for any table. Each seed makes a different, awkward one."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from causal_core import discover
from causal_core.discovery import rules_only
from causal_core.settings import FAMILY_NAMES
from tests import plain, scenarios

CORRECTED = ["exact", "ratio", "four", "effect"]
RUNS, MOST_FALSE = 150, 13  # a true error rate of 5% passes 98 times in 100, and one of 15% twice
NUMBERS = [
    "rows",
    "support",
    "overlap",
    "effect",
    "statistic",
    "lower",
    "upper",
    "p_value",
    "p_adjusted",
    "significant",
]


def random_table(seed):
    random = np.random.default_rng(seed)
    rows = int(random.choice([12, 60, 400, 2500]))
    makers = [
        lambda: random.choice(["p", "q"], rows, p=random.dirichlet([3, 3])),
        lambda: random.choice(["p", "q", "r", "s"], rows, p=random.dirichlet([1] * 4)),
        lambda: random.integers(0, 4, rows),
        lambda: random.lognormal(size=rows).round(int(random.integers(0, 3))),
    ]
    names = [f"x{index}" for index in range(random.integers(1, 7))] + [
        f"z{index}" for index in range(random.integers(0, 5))
    ]
    table = pd.DataFrame({name: makers[random.integers(4)]() for name in names})
    table.loc[:1, "x0"] = table.x0.iloc[0], "t" if table.x0.dtype == "str" else 9
    pull = sum(random.normal() * (table[name].rank(method="dense") % 2) for name in names)
    table = table.mask((random.random(table.shape) < random.choice([0, 0.15])) & (np.arange(rows) > 1)[:, None])
    y = np.digitize(pull - pull.mean() + random.logistic(size=rows), [0, 1.5][: random.integers(1, 3)])
    return table.assign(y=np.append([0, 1], y[2:])), {
        "target": "y",
        "confounders": [name for name in names if name[0] == "z"],
        "max_length": 3,
    }


def seeds(start, stop):
    """Every run tries a few tables, and the slow run the rest."""
    return [pytest.param(seed, marks=[pytest.mark.slow] * (seed >= start + 6)) for seed in range(start, stop)]


def canonical(result, rename=str):
    rules = result.rules.assign(rule=[" & ".join(sorted(rename(rule).split(" & "))) for rule in result.rules.rule])
    return rules.set_index(["rule", "target_value", "adjusted"]).sort_index()[NUMBERS]


@pytest.mark.parametrize("seed", seeds(0, 30))
def test_the_layout_of_a_table_changes_no_exact_result(seed):
    table, roles = random_table(seed)
    result = discover(table, **roles)
    expected = canonical(result)
    shuffled = discover(table.sample(frac=1, random_state=seed), **roles)
    merged = discover(table.groupby(list(table), dropna=False).size().reset_index(name="n"), **roles, counts="n")
    mirrored = rules_only(table.iloc[:, ::-1], **roles | {"confounders": roles["confounders"][::-1]})
    renamed = rules_only(table.replace("p", "was_p"), **roles)
    for found in (
        canonical(shuffled),
        canonical(merged),
        canonical(mirrored),
        canonical(renamed, lambda rule: rule.replace("was_", "")),
    ):
        pd.testing.assert_frame_equal(found, expected, rtol=1e-6, atol=1e-9)
    assert shuffled.findings.rule.tolist() == merged.findings.rule.tolist() == result.findings.rule.tolist()


@pytest.mark.parametrize("seed", seeds(30, 50))
@pytest.mark.parametrize("family", FAMILY_NAMES)
def test_verdicts_agree_with_intervals_and_shrink_with_delta(seed, family):
    table, roles = random_table(seed)
    result, before = discover(table, **roles, family=family, n_trials=20, delta=0.9), None
    for delta in (0.9, 0.2, 0.05, 1e-6):
        result = result.retune(delta=delta)
        rules = result.rules
        assert (rules.significant == ~((rules.lower <= rules.null) & (rules.null <= rules.upper))).all()
        assert (rules.statistic.between(rules.lower - 1e-12, rules.upper + 1e-12) | (rules.overlap == 0)).all()
        assert (
            (rules.significant == (rules.p_adjusted <= delta)).all()
            if family in ("exact", "robust")
            else rules.p_value.isna().all()
        )
        assert before is None or not (rules.significant & ~before).any()
        before = rules.significant

        deciding = rules.significant & (rules.adjusted == result.adjusted)
        assert rules.explained_by[~deciding].isna().all()
        assert set(rules.explained_by.dropna()) <= set(result.findings.rule)
        assert "nan" not in str(result)


def counted_by_hand(table, rule, value):
    """A, B, C and D, from the rule's text."""
    holds, present, y = np.ones(len(table), bool), np.ones(len(table), bool), table.y.to_numpy() == value
    for name, sign, level in map(str.split, rule.split(" & ")):
        holds &= plain.COMPARE[sign](table[name], level if table[name].dtype == "str" else float(level)).to_numpy()
        present &= table[name].notna().to_numpy()
    return plain.tables(holds & present, present, y, np.zeros(len(y)))[0]


@pytest.mark.parametrize("seed", [30, 31, 32, 33, 34, 35])
def test_verdicts_stand_up_to_fishers_test_on_the_rows(seed):
    table, _ = random_table(seed)
    table = table.filter(regex="x[0-2]|y")
    table = pd.concat([table] * (1 + 3000 // len(table)))  # so many that even the Rademacher families find rules
    choices = {"target": "y", "target_value": 1, "min_support": 1e-6, "n_trials": 64, "cluster": False}
    rules = rules_only(table, **choices, family="exact").rules
    a, b, c, d = np.transpose([counted_by_hand(table, rule, 1) for rule in rules.rule])
    null = stats.hypergeom(a + b + c + d, a + c, a + b)
    p_value = 2 * np.minimum(null.cdf(a), null.sf(a - 1))
    # Every rule of one length has at most 2/n of δ, and at least what even shares of each length and value give it.
    alike = rules.groupby("length").rule.transform("size")
    assert rules.significant[p_value * alike * 2 * 3 * 2 < 0.05].all()
    assert rules.significant.any()
    for family in CORRECTED:
        found = rules_only(table, **choices, family=family).rules
        assert (p_value * alike / 2 <= 0.05)[found.significant].all()
        assert ((found.lower > found.null) == (a * d > b * c))[found.significant].all()


def runs_with_a_false_rule(scenario, **knobs):
    tables = (scenario(np.random.default_rng(seed)) for seed in range(RUNS))
    return sum(scenarios.has_false_rule(rules_only(table, **scenarios.roles(table), **knobs)) for table in tables)


@pytest.mark.slow
@pytest.mark.parametrize("family", CORRECTED)
@pytest.mark.parametrize("scenario", scenarios.GUARANTEE)
def test_no_family_but_the_baseline_has_false_rules_too_often(scenario, family):
    assert runs_with_a_false_rule(scenario, family=family, n_trials=64, bound="variance") <= MOST_FALSE


@pytest.mark.slow
def test_that_simulation_catches_a_family_that_is_too_lenient():
    assert runs_with_a_false_rule(scenarios.real_cause, family="exact", delta=0.3) > MOST_FALSE


@pytest.mark.parametrize("seed", range(12))
def test_rows_listed_on_their_own_are_those_of_the_whole_table(seed):
    table, roles = random_table(seed)
    result = discover(table, **roles)
    assert result.size == len(result.rules)
    for count in (0, 1, 2 * result.size):
        positions = np.random.default_rng(seed).integers(0, result.size, count)
        pd.testing.assert_frame_equal(result.rows_at(positions), result.rules.iloc[positions])
