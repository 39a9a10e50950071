import numpy as np
import pandas as pd
import pytest
from scipy import stats

from causal_core import discover
from causal_core.discovery import rules_only
from causal_core.rules import bundles
from causal_core.rules.signs import line_signs, round_key
from causal_core.table import sources
from tests import plain


def the_same_signs(rows, trials, seed=0):
    rounds = [line_signs(round_key(seed, number), np.arange(rows), None) for number in range(-(-trials // 64))]
    return np.hstack(rounds).T[:trials].astype(float)


@pytest.mark.parametrize("family", ["ratio", "four", "effect"])
@pytest.mark.parametrize(
    ("target", "max_length", "adjusted"), [("y", 1, True), ("y", 4, True), ("y", 3, False), ("grade", 2, True)]
)
def test_mcera_equals_the_dense_product_over_the_whole_language(family, target, max_length, adjusted):
    data = plain.mixed_table(seed=max_length)
    roles = plain.MIXED | {"confounders": ["z"] if adjusted else []}
    result = rules_only(
        data, target=target, **roles, family=family, max_length=max_length, n_trials=100, min_support=0.1
    )

    rules = plain.language(data, roles["actionable"], roles["cuts"], max_length)
    targets = [(data[target] == value).to_numpy() for value in data[target].unique()]
    classes = plain.sample_functions(family, rules, targets, data.z.to_numpy() * adjusted, 0.1)
    expected = [plain.mcera(the_same_signs(len(data), 100), functions) for functions in classes]
    assert [bound.mcera for bound in result.bounds] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("small_pieces", [False, True])
def test_mcera_is_right_when_columns_share_passes(small_pieces, monkeypatch):
    if small_pieces:
        monkeypatch.setattr(bundles, "CELLS_PER_SLAB", 300)
        monkeypatch.setattr(sources, "BATCH_ROWS", 700)
    random = np.random.default_rng(0)
    data = pd.DataFrame({f"c{index}": random.choice(list("abc")[: 2 + index % 2], 3000) for index in range(9)})
    y = random.random(3000) < 0.3
    result = rules_only(data.assign(y=y), target="y", family="ratio", max_length=3, n_trials=64)

    (functions,) = plain.sample_functions("ratio", plain.language(data, data.columns, {}, 3), [y], np.zeros(3000), 0)
    assert result.bounds[0].mcera == pytest.approx(plain.mcera(the_same_signs(3000, 64), functions))


def test_signs_are_fair_and_independent():
    signs = the_same_signs(20_000, 128)
    assert stats.kstest(signs.sum(axis=1) / 20_000**0.5, "norm").pvalue > 0.001
    between_trials = np.corrcoef(signs)[np.triu_indices(128, 1)] * 20_000**0.5
    assert stats.kstest(between_trials, "norm").pvalue > 0.001
    assert abs((signs[:, 1:] * signs[:, :-1]).mean()) < 4 / signs.size**0.5


@pytest.mark.parametrize("weight", [1, 2, 7, 100, 1_000_001])
def test_a_merged_line_draws_a_binomial_sum(weight):
    heads = (line_signs(round_key(0, 0), np.arange(500), np.full(500, weight)).ravel() + weight) / 2
    assert (heads == heads.round()).all()
    points = np.unique(heads)
    seen = np.searchsorted(np.sort(heads), points, side="right") / len(heads)
    assert np.abs(seen - stats.binom.cdf(points, weight, 0.5)).max() < 2 / len(heads) ** 0.5


def test_a_new_support_gives_f_e_the_supremum_over_its_own_rules():
    data = plain.mixed_table(seed=5)
    rules = plain.language(data, plain.MIXED["actionable"], plain.MIXED["cuts"], 2)
    result = discover(data, "y", **plain.MIXED, family="effect", n_trials=64, min_support=0.1)
    for support, needs_trials in ((0.2, False), (0.03, False), (0.13, True), (0.3, False)):
        stages = set()
        result = result.retune(min_support=support, progress=lambda _, stage, stages=stages: stages.add(stage))
        targets = [data.y.to_numpy() == value for value in (0, 1)]
        (functions,) = plain.sample_functions("effect", rules, targets, data.z.to_numpy(), support)
        assert result.bounds[0].mcera == pytest.approx(plain.mcera(the_same_signs(300, 64), functions), rel=1e-5)
        assert ("Running Monte-Carlo trials" in stages) == needs_trials
