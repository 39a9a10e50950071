from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from causal_core import discover
from causal_core.adjustment import crossing
from causal_core.examples import planted, whickham
from causal_core.findings import rounds
from causal_core.findings.strengths import Strengths
from causal_core.settings import FAMILY_NAMES
from tests import plain
from tests.scenarios import LINES, tic_tac_toe
from tests.workloads import roles, with_causes, workload

PLANTED = {"coupon = yes", "channel = app & express = yes"}


def test_the_findings_are_the_planted_rules():
    tables = [planted(seed=seed) for seed in range(20)]
    found = [set(discover(one.frame, **one.choices, max_length=3).findings.rule) for one in tables]
    assert found.count(PLANTED) >= 18


@pytest.mark.parametrize("missing", [0.05, 0.2])
def test_proxies_and_parts_do_not_become_findings_where_their_causes_are_missing(missing):
    for seed in range(3):
        data, random = planted(rows=200_000, seed=seed), np.random.default_rng(100 + seed)
        gaps = {name: data.frame[name].mask(random.random(200_000) < missing) for name in data.choices["actionable"]}
        assert set(discover(data.frame.assign(**gaps), **data.choices, max_length=3).findings.rule) == PLANTED


def test_a_seldom_measured_finding_does_not_cost_two_related_causes_their_rows():
    random = np.random.default_rng(0)
    a, flip, rare = random.random((3, 20_000)) < [[0.5], [0.2], [0.5]]
    y = random.random(20_000) < 0.1 + 0.06 * a + 0.06 * (a ^ flip) + 0.5 * rare
    table = pd.DataFrame({"a": a, "b": a ^ flip, "rare": pd.array(rare), "y": y})
    table.loc[600:, "rare"] = None
    found = discover(table, "y", target_value=True, max_length=1).findings
    assert set(found.rule) == {"a = True", "b = True", "rare = True"}


@pytest.mark.parametrize("family", FAMILY_NAMES)
def test_every_family_folds_proxies_and_parts_under_their_causes(family):
    data = planted(rows=1_000_000)
    counts = data.frame.value_counts().reset_index()
    result = discover(
        counts,
        **data.choices,
        counts="count",
        family=family,
        n_trials=64,
        bound="variance",
        min_support=0.1,
        delta=0.01,
    )
    assert set(result.findings.rule) == PLANTED
    assert plain.row(result, "coupon = no", True).explained_by == "coupon = yes"
    assert plain.row(result, "newsletter = yes", True).explained_by == "coupon = yes"
    assert plain.row(result, "express = yes", True).explained_by == "channel = app & express = yes"
    assert not plain.row(result, "loyalty_card = yes", True).significant


def test_tic_tac_toe_folds_to_whole_lines():
    boards = tic_tac_toe()
    assert (len(boards), boards.x_won.sum()) == (958, 626)
    result = discover(boards, "x_won", target_value=True, max_length=3)
    lines = {player: {" & ".join(f"s{at} = {player}" for at in line) for line in LINES} for player in "xo"}
    assert lines["x"] <= set(result.rules.rule[result.rules.significant])
    assert 8 <= len(result.findings) <= 16
    assert len(set(result.findings.rule) - lines["x"] - lines["o"]) <= 1


def test_of_mirror_images_the_one_that_raises_the_value_is_the_finding():
    data = whickham()
    for value, rule in (("dead", "smoker = yes"), ("alive", "smoker = no")):
        assert discover(data.frame, **data.choices | {"target_value": value}).findings.rule.tolist() == [rule]


def test_two_unrelated_weak_causes_do_not_explain_each_other():
    for seed in range(30):
        random = np.random.default_rng(seed)
        table = pd.DataFrame(random.random((2000, 2)) < 0.5, columns=["a", "b"])
        result = discover(table.assign(y=random.random(2000) < 0.3 + 0.047 * table.sum(axis=1)), "y", max_length=1)
        folded = result.rules.dropna(subset="explained_by")
        assert (folded.rule.str[0] == folded.explained_by.str[0]).all()


def test_thin_strata_do_not_fold_unrelated_causes_together():
    random = np.random.default_rng(0)
    causes = pd.DataFrame(random.integers(0, 2, (4000, 8))).add_prefix("a")
    y = random.random(4000) < 1 / (1 + np.exp(-0.9 * (causes.sum(axis=1) - 4)))
    table = causes.assign(y=y, pair=(np.arange(4000) // 2).astype(str))
    found = discover(table, "y", confounders=["pair"], target_value=True, max_length=1).findings
    assert set(found.rule) == {f"{name} = 1" for name in causes}


def test_many_causes_take_few_passes_and_fold_as_if_every_rule_were_tested(monkeypatch):
    table, passes, given = with_causes(workload(200_000), 9), [], Strengths.given
    monkeypatch.setattr(Strengths, "given", lambda *arguments: passes.append(1) or given(*arguments))
    quick = discover(table, **roles(table))
    assert set(quick.findings.rule) == {f"c{index} = v0" for index in range(9)}
    assert len(passes) <= 2
    monkeypatch.setattr(rounds, "TABLES_PER_ROUND", 10**12)
    assert discover(table, **roles(table)).rules.equals(quick.rules)


def test_causes_are_told_apart_when_their_strata_are_too_many_to_test_in(monkeypatch):
    monkeypatch.setattr(crossing, "MAX_STRATA", 3)
    random = np.random.default_rng(0)
    a, b, c = random.random((3, 20_000)) < 0.5
    table = pd.DataFrame({"a": a, "close": a ^ (b & c), "proxy": a ^ (random.random(len(a)) < 0.1)})
    table["y"] = random.random(len(a)) < 0.2 + 0.2 * table.a + 0.15 * table.close
    assert discover(table, "y", target_value=True, max_length=1).findings.rule.tolist() == ["a = True", "close = True"]


def test_a_long_list_is_cut_short_and_says_so():
    causes = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (60_000, 24))).add_prefix("a")
    y = np.random.default_rng(1).random(len(causes)) < 0.1 + causes @ np.repeat([0.04, 0.02], [20, 4])
    result = discover(causes.assign(y=y), "y", target_value=True, max_length=1)
    assert set(result.findings.rule) == {f"a{index} = 1" for index in range(20)}
    assert any("stop at the 20 strongest" in note for note in result.notes)


@pytest.mark.parametrize("tables_per_round", [rounds.TABLES_PER_ROUND, 0])
def test_a_cause_that_the_forecast_underrates_is_still_a_finding(monkeypatch, tables_per_round):
    """Where `c0 = v0` the outcome is so rare that two points are a large effect, which a straight line misses."""
    monkeypatch.setattr(rounds, "TABLES_PER_ROUND", tables_per_round)
    table, random = workload(60_000, columns=14), np.random.default_rng(2)
    rare, cause = table.c0 == "v0", (table.c0 == "v0") & (table.c1 == "v0") & (table.c2 == "v0")
    chance = np.where(rare, np.where(cause, 0, 0.025), 0.5)
    found = discover(table.assign(y=random.random(len(table)) < chance), **roles(table), target_value=True).findings
    assert set(found.rule) == {"c0 = v0", "c0 = v0 & c1 = v0 & c2 = v0"}


def test_tic_tac_toes_significant_rules_are_those_of_fishers_test():
    boards = tic_tac_toe()
    rules = plain.language(boards, boards.columns[:9], {}, 3)
    tests, significant = Counter(text.count("&") for text in rules), set()
    for text, (holds, _) in rules.items():
        wins, margins = boards.x_won[holds].sum(), (958, 626, holds.sum())
        tail = min(stats.hypergeom.cdf(wins, *margins), stats.hypergeom.sf(wins - 1, *margins))
        if holds.sum() >= 9.58 and 2 * tail <= 0.05 / 3 / tests[text.count("&")]:
            significant.add(text)
    found = discover(boards, "x_won", target_value=True, max_length=3).rules
    assert set(found.rule[found.significant]) == significant
