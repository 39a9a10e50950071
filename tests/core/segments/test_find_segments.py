import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from causal_core import InputError, discover, find_segments
from causal_core.examples import hillstrom, whickham
from causal_core.result.effects import Effect
from causal_core.segments.plan import pooled
from causal_core.table import sources
from tests.modified import PLANTED, TRAITS, customers


def search(table, **options):
    return find_segments(table.drop(columns="truth"), "y", "offer", **{"confounders": TRAITS} | options)


def trial(seed, rows=6000):
    """A letter adds 2 for the old and a call 3 in the south. Each does nothing elsewhere."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "action": random.choice(["none", "letter", "call"], rows),
            "old": random.integers(0, 2, rows),
            "region": random.choice(["north", "south", "west"], rows),
            "noise": random.integers(0, 2, rows),
        }
    )
    effect = 2 * table.old * (table.action == "letter") + 3 * (table.region == "south") * (table.action == "call")
    return table.assign(y=effect + table.old + random.normal(0, 3, rows))


def in_trial(table, **options):
    return find_segments(table, "y", "action", ["old", "region", "noise"], **options)


def test_an_experiment_gives_its_segments_with_their_differences_of_means():
    table = trial(6)
    found = in_trial(table)
    assert found.effects.compared_with.tolist() == ["action = none"] * 2
    assert set(zip(found.findings.action, found.findings.rule, strict=True)) == {
        ("action = letter", "old = 1"),
        ("action = call", "region = south"),
    }
    row, means = found.findings.set_index("rule").loc["old = 1"], table.groupby(["old", "action"]).y.mean()
    assert row.support == table.old.mean()
    assert (row.outcome_with, row.outcome_without) == pytest.approx((means[1, "letter"], means[1, "none"]), abs=0.02)
    assert row.effect_elsewhere == pytest.approx(means[0, "letter"] - means[0, "none"], abs=0.02)
    # It is wider than an interval for a segment that was named beforehand.
    named = smf.ols("y ~ action", table.query("old == 1 and action != 'call'")).fit().conf_int().iloc[1]
    assert 1.4 < (row.upper - row.lower) / np.ptp(named) < 2
    assert row.lower < 2 < row.upper


def test_hillstroms_segments():
    example = hillstrom()
    found = find_segments(example.frame, "visit", "treatment", example.traits, counts="count").findings
    assert list(zip(found.action, found.rule, strict=True)) == [
        ("treatment = Womens E-Mail", "womens = 1"),
        ("treatment = Mens E-Mail", "mens = 1 & womens = 1"),
    ]
    assert [*found.effect, *found.effect_elsewhere] == pytest.approx([0.073, 0.135, 0.011, 0.07], abs=0.004)


def test_with_the_confounders_as_traits_the_overall_effect_is_that_of_discover():
    frame, roles = whickham().frame, {"confounders": ["age_group"], "counts": "count", "target_value": "dead"}
    found = find_segments(frame, "outcome", "smoker", **roles)
    pd.testing.assert_frame_equal(found.effects, discover(frame, "outcome", ["smoker"], **roles).effects)
    assert "works about the same for everyone, as far as these rows can tell" in repr(found)
    assert "To lower the chance of outcome = dead, smoker = no comes out best." in repr(found)


def test_two_segments_of_one_action_are_each_tested_beside_the_other():
    table = trial(5).query("action != 'call'").assign(x=lambda table: (table.action == "letter") * 1)
    table["y"] += 3 * table.x * (table.region == "west")
    found = {one.rule: one.difference for one in in_trial(table).found}
    fit = smf.ols("y ~ x * (old + west)", table.assign(west=(table.region == "west") * 1)).fit()
    assert list(found) == ["region = west", "old = 1"]
    assert [one.effect for one in found.values()] == pytest.approx(fit.params[["x:west", "x:old"]].tolist(), abs=0.03)
    assert [one.error for one in found.values()] == pytest.approx(fit.bse[["x:west", "x:old"]].tolist(), rel=0.05)


@pytest.mark.parametrize(("outcome", "extra"), [("skewed", 4), ("normal", 1.8), ("binary", 0.4)])
def test_a_planted_segment_is_found_alone_despite_confounding(outcome, extra):
    tables = [customers(seed, extra=extra, outcome=outcome) for seed in range(5)]
    found = [(search(table).findings, table.truth.max()) for table in tables]
    assert sum(one.rule.tolist() == [PLANTED] and one.lower[0] < truth < one.upper[0] for one, truth in found) >= 4


@pytest.mark.slow
def test_a_constant_effect_seldom_gives_a_segment():
    found = [search(customers(seed, 2000, confounding=1.5), delta=0.1) for seed in range(80)]
    assert sum(len(one.findings) > 0 for one in found) <= 8
    assert all(one.best.action.nunique() == 1 and one.gain is None for one in found if not one.found)


@pytest.mark.slow
def test_the_difference_said_to_be_detectable_is_mostly_detected():
    extra = in_trial(trial(0).assign(y=np.random.default_rng(0).normal(size=6000))).detectable[0].half
    hits = 0
    for seed in range(1, 41):
        table = trial(seed)
        table["y"] = np.random.default_rng(-seed + 99).normal(size=6000) + extra * table.old * (table.action == "call")
        hits += len(in_trial(table).findings) > 0
    assert 26 <= hits <= 38


def test_a_trait_that_sways_the_action_is_adjusted_for_though_it_is_no_named_confounder():
    found = search(customers(1, 8000, outcome="normal"), segments=TRAITS, confounders=[])
    assert found.findings.empty
    assert found.effects.lower[0] < 1 < found.effects.upper[0]


def test_each_cell_gets_the_action_that_is_best_net_of_costs():
    table = trial(1, 12_000)
    found = in_trial(table, costs={"letter": 0.5, "action = call": 2})
    right = np.select([table.old == 1, table.region == "south"], ["letter", "call"], "none")
    given = found.assign(table)
    assert (given.action == "action = " + right).all()
    assert given.segment.value_counts().to_dict() == found.best.set_index("segment").rows.to_dict()
    # Letters for all gain 1 − 0.5. The plan gains 1.5 for half of the rows and 1 for a sixth.
    assert found.single_action == "action = letter"
    assert found.gain.lower < 0.75 + 1 / 6 - 0.5 < found.gain.upper
    assert found.gain.lower > 0
    less = in_trial(table.assign(y=-table.y), costs=found.choices.costs, goal="less")
    pd.testing.assert_frame_equal(less.best, found.best)
    assert list(less.gain) == pytest.approx(list(found.gain))


@pytest.mark.parametrize(
    ("target", "value", "goal"),
    [("died", "yes", "less"), ("died", "no", "more"), ("hasChurned", "yes", "less"), ("paint", "yes", "more")],
)
def test_by_default_less_of_a_harm_is_wanted(target, value, goal):
    table = trial(0, 600)
    table[target] = np.where(table.pop("y") > 2, "yes", "no")
    assert find_segments(table, target, "action", ["old"], target_value=value).goal == goal


@pytest.mark.slow
def test_the_gain_is_not_flattered_where_actions_are_equally_good():
    """Both actions add 2 for the old, so choosing between them by segment gains nothing."""
    gains = []
    for seed in range(60):
        table = trial(seed, 2000)
        table["y"] = np.random.default_rng(seed + 99).normal(size=2000) + 2 * table.old * (table.action != "none")
        gains += filter(None, [in_trial(table).gain])
    assert len(gains) > 25
    assert sum(one.lower > 0 for one in gains) <= 2


def test_counts_stand_for_rows_and_are_halved_row_by_row():
    table = trial(2, 20_000).assign(y=lambda table: (table.y > 3) * 1)
    costs = {"letter": 0.1, "call": 0.1}
    plain, counted = (
        in_trial(table, costs=costs),
        in_trial(table.value_counts().reset_index(), counts="count", costs=costs),
    )
    pd.testing.assert_frame_equal(counted.findings, plain.findings, rtol=1e-5)
    pd.testing.assert_frame_equal(counted.best, plain.best, rtol=1e-5)
    assert list(counted.gain) == pytest.approx(list(plain.gain), abs=0.005)


def test_weights_change_whom_an_effect_is_about():
    table = trial(3, 12_000).assign(weight=lambda table: np.where(table.old == 1, 9.0, 1.0))
    effects = in_trial(table, weights="weight").effects.set_index("rule")
    assert effects.effect["action = letter"] == pytest.approx(2 * 0.9, abs=0.25)


@pytest.mark.slow
def test_units_that_differ_by_chance_make_no_segments():
    def schools(seed):
        random, school = np.random.default_rng(seed), np.arange(3000) // 30
        table = trial(seed, 100).iloc[school].assign(school=school)
        return table.assign(y=random.normal(size=100)[school] + random.normal(size=3000))

    assert sum(len(in_trial(schools(seed), cluster=False).findings) > 0 for seed in range(4)) == 4
    found = [in_trial(schools(seed)) for seed in range(8)]
    assert {one.cluster for one in found} == {"school"}
    assert sum(len(one.findings) > 0 for one in found) <= 1


def test_a_segment_that_never_gets_the_action_is_untestable():
    table = customers(0, outcome="normal", confounding=0.3)
    barred = (table.region == "west") & (table.urban == "no")
    table = table.assign(offer=table.offer.mask(barred, "no"), y=table.y - barred * (table.offer == "yes"))
    found = search(table)
    assert found.findings.empty
    assert found.untestable.rule.tolist() == ["region = west & urban = no"]
    assert (found.assign(table).action.isna() == barred).all()


def test_a_cell_is_not_told_to_forgo_an_action_on_the_word_of_a_few_rows():
    table = trial(1, 9000)
    corner = (table.old == 1) & (table.region == "west")
    table["y"] = np.random.default_rng(0).normal(size=9000) + (table.action == "letter") + 2 * (table.action == "call")
    lone = table[corner & (table.action == "call")].head(2).assign(y=-5.0)
    found = in_trial(pd.concat([table[~corner | (table.action != "call")], lone]))
    assert found.untestable[["action", "rule"]].to_numpy().tolist() == [["action = call", "old = 1 & region = west"]]
    assert found.best.action.tolist() == ["action = letter", "action = call"]
    assert "action = call comes out best wherever it can be tested." in repr(found)


def test_a_small_cell_borrows_from_those_that_no_segment_tells_it_from():
    small, large, other = (
        Effect("a", "b", rows, rows // 2, 1, effect=size) for rows, size in ((20, -4.0), (180, 1.0), (100, 7.0))
    )
    assert [one.effect for one in pooled([small, large, other], "xxy")] == pytest.approx([0.5, 0.5, 7])


def test_rows_with_missing_or_unseen_traits():
    table = trial(4, 9000)
    table["old"] = table.old.mask(np.arange(9000) % 10 == 0)
    found = in_trial(table)
    assert "old = 1" in found.findings.rule.tolist()
    assert found.best.rows.sum() == 9000 == found.assign(table).segment.count()
    new = pd.DataFrame({"old": [1, 1, 1], "region": ["south", "east", None]}, index=[7, 7, 9])
    assert found.assign(new).segment.notna().tolist() == [True, False, False]


def test_batches_files_dask_and_pickles_give_the_same(tmp_path, monkeypatch):
    dask = pytest.importorskip("dask.dataframe")
    table = customers(0, 3000, extra=3, outcome="normal").drop(columns="truth")
    table.to_parquet(tmp_path / "t.parquet")
    options = {"confounders": TRAITS, "costs": {"yes": 2}}
    whole = find_segments(table, "y", "offer", **options)
    monkeypatch.setattr(sources, "BATCH_ROWS", 700)
    for data in (tmp_path / "t.parquet", dask.from_pandas(table, 3)):
        found = pickle.loads(pickle.dumps(find_segments(data, "y", "offer", **options)))
        pd.testing.assert_frame_equal(found.findings, whole.findings, rtol=1e-4)
        pd.testing.assert_frame_equal(found.assign(table), whole.assign(table))
        assert list(found.gain) == pytest.approx(list(whole.gain), rel=1e-4)


def test_in_an_experiment_a_trait_that_follows_the_action_is_pointed_out():
    table = trial(1).assign(opened=lambda table: (table.action == "letter") & (table.y > 4))
    found = find_segments(table, "y", "action", ["old", "opened", "region"], randomized=True)
    assert [note for note in found.notes if "their rows differ in opened." in note]
    assert not [note for note in in_trial(table, randomized=True).notes if "rows differ" in note]


def test_a_graph_adds_the_confounders_that_it_calls_for():
    graph = [(cause, effect) for cause in TRAITS for effect in ("offer", "y")] + [("offer", "y")]
    found = search(customers(0, outcome="normal"), segments=["urban"], confounders=[], graph=graph)
    assert set(found.confounders) == set(TRAITS)
    assert found.effects.lower[0] < 1 < found.effects.upper[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"segments": ["offer"]}, "is the action itself"),
        ({"segments": ["y"]}, "is the target"),
        ({"segments": ["visits"], "graph": "offer -> visits -> y"}, "'visits' is a consequence of 'offer'"),
        ({"confounders": []}, "at least one trait"),
        ({"segments": ["agee"]}, "Did you mean 'age'"),
        ({"segments": "age"}, "must be a list"),
        ({"costs": {"maybe": 1}}, "no level 'maybe' to cost"),
        ({"costs": {"yes": float("nan")}}, "must be a number"),
        ({"costs": 3}, "costs must map"),
        ({"goal": "up"}, "goal must be"),
        ({"baseline": "maybe"}, "no level 'maybe'"),
        ({"cuts": {"y": [1, 2, 3]}}, "Choose one"),
    ],
)
def test_refusals_name_their_cause(options, message):
    with pytest.raises(InputError, match=message):
        search(customers(0, 200), **options)


def test_rows_that_lack_a_confounder_are_left_out_of_the_segments():
    table = trial(0)
    table["z"] = (table.y + np.random.default_rng(1).normal(0, 20, len(table)) > 0).astype(float)
    table.loc[::10, "z"] = np.nan
    table["z"] = table.z.mask(table.z.notna() & (table.action == "call") & (table.index % 3 == 0), 1.0)
    found, complete = (find_segments(own, "y", "action", ["old", "region"], ["z"]) for own in (table, table.dropna()))
    assert set(found.findings.rule) == set(complete.findings.rule) != set()
    assert found.effects.effect.tolist() == pytest.approx(complete.effects.effect.tolist())


def test_an_action_that_cannot_be_compared_names_the_column_that_decides_it():
    table = trial(0).assign(action=lambda table: np.where(table.region == "south", "call", "none"))
    assert "all but decided by region." in str(in_trial(table))
