import pandas as pd
import pytest

from causal_core import discover
from causal_core.report.ranking import Ranking
from tests.plain import MIXED, mixed_table


@pytest.fixture(scope="module")
def result():
    return discover(mixed_table(1, rows=60), "y", **MIXED, target_value=1)  # so few rows that many rules tie


def pages(ranking, size):
    return pd.concat([ranking.rows(slice(start, start + size)) for start in range(0, len(ranking), size)])


@pytest.mark.parametrize("size", [1, 7, 1000])
def test_pages_of_any_size_hold_each_rule_once_in_one_order(result, size):
    ranking = Ranking.of(result)
    assert pages(ranking, size).equals(ranking.rows(slice(None)))
    assert pages(ranking, size).sort_index().equals(result.rules)


def test_rules_rank_by_their_distance_from_no_link_in_half_widths(result):
    rows = pages(Ranking.of(result), 10).query("adjusted and overlap > 0")
    rows = rows[~rows.rule.isin(result.findings.rule)]
    distance = rows.statistic / (rows.statistic - rows.lower.where(rows.statistic > 0, rows.upper))
    assert (distance.fillna(0).diff().dropna() < 1e-5).all()


def test_a_filter_and_an_order_apply_to_all_pages(result):
    word = MIXED["actionable"][0]
    strongest = pages(Ranking.of(result), 1000).query("adjusted")
    expected = strongest[strongest.rule.str.contains(word)].sort_values("support", ascending=False, kind="stable")
    found = pages(Ranking.of(result).where(words=word).sorted_by("support", descending=True), 10)
    assert found.query("adjusted").equals(expected)
    assert Ranking.of(result).where(words="absent").sorted_by("support", descending=True).rows(slice(10)).empty
