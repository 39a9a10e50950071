import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest

from causal_core import InputError, discover, simulate
from causal_core.errors import Caution
from causal_core.examples import EXAMPLES
from causal_core.settings import Settings
from causal_core.table import sample, sources
from causal_core.table.codebook import make_codebook
from causal_core.table.encode import encode
from causal_core.table.units import Units, columns
from tests.designs import clustered, crossed, daily, doubled, levers, panel, placebos, shops_by_day


def codebook(data, table=None, **choices):
    table = data if table is None else table
    choices = {"target": "y", "actionable": levers(table)} | choices
    return make_codebook(data, Settings.for_columns(table.columns, **choices), default_levers=not choices["actionable"])


def unit_of_each_line(found):
    return np.concatenate(encode(found).batches.total(lambda batch: [batch.units[0]]))


def same_split(first, second):
    return len(set(zip(first, second, strict=True))) == len(set(first)) == len(set(second))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize("actionable", [None, ["x0", "x1"]])
@pytest.mark.parametrize(("units", "rows"), [(25, 1500), (200, 2000), (900, 2000)])
def test_units_are_found_under_any_name_and_in_any_order(units, rows, actionable, as_text, seed):
    table = clustered(seed, units, rows, spread=0.7).sample(frac=1, random_state=seed)
    found = codebook(table.assign(g="u" + table.g.astype(str)) if as_text else table, actionable=actionable)
    assert found.units == Units("g", units)
    assert "g" not in found.settings.actionable
    assert f"The {rows:,} rows come from {units} units, told apart by g." in " ".join(found.notes)


def test_units_are_found_where_the_levers_vary_within_them():
    assert codebook(clustered(0, within=4)).units == Units("g", 200)


@pytest.mark.parametrize(("name", "actionable"), [("school", ["x0"]), ("hhid", ["x0"]), ("USUBJID", None), ("g", None)])
def test_a_few_large_units_are_taken_if_named_so_or_if_their_numbers_would_make_rules(name, actionable):
    table = clustered(1, 60, 1500, within=4).rename(columns={"g": name})
    assert codebook(table, actionable=actionable).units == Units(name, 60)


def test_units_are_found_though_one_holds_half_the_rows():
    table = clustered(0, 25, 1000, spread=0.3)
    first = table[table.g == 0]
    large = first.sample(1000, replace=True, random_state=0).assign(y=np.random.default_rng(0).normal(size=1000))
    assert codebook(pd.concat([table, large])).units == Units("g", 25)


def test_a_panel_that_is_sorted_by_its_lever_and_target_is_found():
    table = panel(0, 300, 4, 1)
    table = table.assign(g=table.groupby("g").y.transform("mean").add(100 * table.x0.astype(int)).rank(method="dense"))
    assert codebook(table.sample(frac=1, random_state=0)).units == Units("g", 300)


@pytest.mark.parametrize("seed", range(5))
def test_measures_are_not_units(seed):
    random, rows = np.random.default_rng(seed), 6000
    age, tenure = random.normal(45, 12, rows).round(), random.integers(0, 72, rows)
    table = pd.DataFrame(
        {
            "age": age,
            "tenure": tenure,
            "balance": random.lognormal(5, 1.2, rows).round(),
            "school": random.binomial(24, 0.5, rows),
            "slot": np.arange(rows) % 120,
            "x_old": age > 60,
            "x_loyal": random.random(rows) < tenure / 72,
        }
    )
    table = table.assign(days=np.minimum(random.integers(1, 70, rows), 30), x_alive=lambda own: own.days == 30)
    table["y"] = np.sin(age / 8) + (tenure > 24) + table.school / 3 + table.slot / 50 + random.normal(size=rows)
    assert codebook(table).units is None
    assert codebook(table, actionable=None).units is None


def test_a_lever_with_dozens_of_names_stays_one():
    random = np.random.default_rng(0)
    product = random.integers(0, 30, 5000)
    table = placebos(random, 5000, 2).assign(product=[f"p{one}" for one in product])
    found = codebook(table.assign(y=random.normal(size=30)[product] + random.normal(size=5000)), actionable=None)
    assert (found.units, found.settings.actionable) == (None, ("x0", "x1", "product"))


def test_a_chosen_lever_is_a_unit_only_if_its_name_says_so():
    table = clustered(0)
    assert codebook(table, actionable=["x0", "g"]).units is None
    found = codebook(table.rename(columns={"g": "patientId"}), actionable=["x0", "patientId"])
    assert (found.units, found.settings.actionable) == (Units("patientId", 200), ("x0", "patientId"))


def test_the_result_keeps_the_levers_that_were_searched():
    assert discover(clustered(0), "y", max_length=1).settings.actionable == ("x0", "x1", "x2", "x3")


@pytest.mark.parametrize("name", ["chain", "fork", "collider"])
def test_simulated_structures_have_no_units(name):
    assert codebook(simulate(name, 3000, noise_columns=12), target="Y", actionable=None).units is None


@pytest.mark.parametrize("title", EXAMPLES)
def test_only_the_example_with_repeated_visits_has_units(title):
    example = EXAMPLES[title]()
    assert (make_codebook(example.frame, Settings(**example.choices)).units is None) == ("Ohio" not in title)


@pytest.mark.parametrize(("of_schools", "expected"), [(0.8, Units("a", 40)), (0, Units("b", 320))])
def test_of_nested_units_the_coarsest_that_matters_is_taken(of_schools, expected):
    random, room = np.random.default_rng(0), np.repeat(np.arange(320), 10)
    y = of_schools * random.normal(size=40)[room // 8] + 0.6 * random.normal(size=320)[room] + random.normal(size=3200)
    table = pd.DataFrame({"a": room // 8, "b": room, "x": (random.random(320) < 0.5)[room], "y": y})
    if of_schools:
        table["x_school"] = (random.random(40) < 0.5)[room // 8]
    assert codebook(table).units == expected


def test_matched_pairs_that_are_a_confounder_get_no_advice():
    random, pair = np.random.default_rng(0), np.repeat(np.arange(300), 2)
    table = pd.DataFrame({"pair_id": pair, "x": np.tile([0, 1], 300), "y": random.random(600) < pair / 300})
    found = codebook(table, confounders=["pair_id"], strata="exact")
    assert (found.units, found.notes) == (None, ())


def test_a_few_named_units_are_taken_and_said_to_be_few():
    found = codebook(clustered(1, 8, 800, spread=0.2).rename(columns={"g": "clinic"}))
    assert found.units == Units("clinic", 8)
    assert any(isinstance(note, Caution) and "only 8 units" in note for note in found.notes)


@pytest.mark.parametrize(("columns", "numeric"), [(10, False), (5, False), (2, True)])
def test_doubled_rows_are_units_of_two(columns, numeric):
    table = doubled(0, columns=columns, numeric=numeric)
    found = codebook(table.assign(row=np.arange(2000)).sample(frac=1, random_state=0))
    assert found.units == Units(None, 1000, "copies")
    assert (np.bincount(unit_of_each_line(found)) == 2).all()
    assert codebook(table.iloc[:1000]).units is None


def test_a_measure_of_doubled_rows_stays_a_lever():
    table = doubled(0).assign(income=np.tile(np.random.default_rng(0).integers(0, 50_000, 1000), 2))
    found = codebook(table, actionable=None)
    assert (found.units.kind, found.settings.actionable[-1]) == ("copies", "income")


def test_rows_that_a_join_repeated_are_found():
    table = doubled(0, numeric=True).iloc[:1000]
    times = np.random.default_rng(0).choice([1, 2, 3], 1000, p=[0.7, 0.2, 0.1])
    assert same_split(unit_of_each_line(codebook(table.loc[table.index.repeat(times)])), table.index.repeat(times))


def test_rows_that_are_alike_by_chance_are_not_copies():
    random = np.random.default_rng(0)
    hidden = random.random(3000) < 0.5
    table = pd.DataFrame({f"x{index}": hidden ^ (random.random(3000) < 0.05) for index in range(25)})
    assert codebook(table.assign(y=random.exponential(size=3000) * (random.random(3000) < 0.03))).units is None


@pytest.mark.parametrize("clock", [lambda days: days, lambda days: days.dt.strftime("%Y-%m-%d")])
def test_series_with_a_memory_are_cut_into_blocks_of_time(clock):
    table = daily(0)
    found = codebook(table.assign(date=clock(table.date)).sample(frac=1, random_state=0).sort_values("x0"))
    assert (found.units.name, found.units.kind) == ("date", "time")
    block = pd.Series(unit_of_each_line(found), table.sort_values("x0").date).sort_index()
    assert 10 <= found.units.size == np.count_nonzero(np.diff(block)) + 1 <= 30


@pytest.mark.parametrize("style", ["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y %H:%M", "%b %d, %Y", "%Y-%m-%d"])
def test_dates_in_text_give_the_blocks_that_dates_give(style):
    table = daily(0)
    in_text = codebook(table.assign(date=table.date.dt.strftime(style)))
    assert in_text.units.kind == "time"
    assert same_split(unit_of_each_line(in_text), unit_of_each_line(codebook(table)))


def test_a_year_a_month_and_a_day_are_a_date():
    table = daily(0)
    dates = table.pop("date").dt
    found = codebook(table.assign(Year=dates.year, Month=dates.month, Day=dates.day))
    assert found.units == Units("Year-Month-Day", codebook(daily(0)).units.size, "time")
    assert np.count_nonzero(np.diff(unit_of_each_line(found))) == found.units.size - 1


@pytest.mark.parametrize("held", [lambda frame: frame, lambda frame: dd.from_pandas(frame, 3)])
def test_dates_and_units_are_found_in_the_index_which_makes_no_rules(held):
    series, people = daily(0).set_index("date").rename_axis(None), panel(0, columns=2).set_index("g")
    assert discover(held(series), "y", max_length=1).units.size == codebook(daily(0)).units.size
    result = discover(held(people), "y")
    assert (result.units, result.settings.actionable) == (Units("g", 545), ("x0", "x1"))


def test_an_index_that_repeats_a_column_or_numbers_the_rows_is_no_column():
    table = panel(0, columns=2)
    assert discover(table.set_index("g", drop=False), "y").units == Units("g", 545)
    assert discover(table.set_index(["g", table.index % 8]), "y", cluster="g").settings.actionable == ("x0", "x1")
    assert list(sources.open_source(table.sample(frac=1)).columns) == list(table)


def test_units_that_cut_across_each_other_are_both_taken():
    found = codebook(crossed(0), actionable=None)
    assert {(kind.name, kind.size) for kind in found.units.kinds} == {("g", 200), ("h", 60)}
    assert found.settings.actionable == tuple(levers(crossed(0)))
    assert codebook(crossed(0), actionable=["x0", "x1"]).units.crossed is None  # no lever goes with the products


def test_a_panels_dates_are_units_too_unless_they_are_adjusted_for():
    table = shops_by_day(0)
    assert {(kind.name, kind.kind) for kind in codebook(table).units.kinds} == {("shop", "column"), ("date", "time")}
    assert codebook(table, confounders=["date"]).units == Units("shop", 30)


def test_days_without_a_memory_stay_independent():
    table = daily(0, memory=0)
    assert codebook(table).units is None
    assert codebook(table.assign(x0=daily(1).x0, y=table.y + daily(1).x0)).units is None  # the lever explains it
    assert codebook(table.assign(y=table.y + (table.index > 200)), actionable=["date"]).units is None
    assert codebook(daily(0), actionable=["date"]).units.kind == "time"


@pytest.mark.parametrize("order", ["by unit", "by wave", "shuffled"])
@pytest.mark.parametrize(("units", "waves"), [(2500, 2), (25, 200)])
def test_a_long_table_has_the_same_units_from_every_source(order, units, waves, monkeypatch, tmp_path):
    for module in (sample, columns):
        monkeypatch.setattr(module, "LINES", 2000 if units > 25 else 1000)
    monkeypatch.setattr(columns, "LINES_PER_UNIT", 30)
    monkeypatch.setattr(sources, "BATCH_ROWS", 700)
    table = panel(0, units, waves, 3)
    table = table.assign(g="u" + table.g.astype(str), wave=np.arange(len(table)) % waves)
    table = {"by unit": table, "by wave": table.sort_values("wave"), "shuffled": table.sample(frac=1, random_state=0)}[
        order
    ]
    table = table.drop(columns="wave").reset_index(drop=True)
    table.to_csv(tmp_path / "panel.csv", index=False)
    numbers = []
    for data in (table, tmp_path / "panel.csv", dd.from_pandas(table, npartitions=3), pl.from_pandas(table)):
        found = codebook(data, table)
        assert found.units == Units("g", units)
        numbers.append(unit_of_each_line(found))
    assert same_split(numbers[0], table.g)
    assert set(numbers[0]) == set(range(units))
    assert all(np.array_equal(own, numbers[0]) for own in numbers)


def test_the_user_has_the_last_word():
    table = clustered(0).assign(other=np.arange(2000) // 40)
    assert codebook(table, cluster=False).units is None
    assert codebook(table, cluster="other").units == Units("other", 50)
    assert codebook(table.rename(columns={"other": 0}), cluster=0).units == Units(0, 50)


def test_lines_without_a_unit_are_counted(monkeypatch):
    monkeypatch.setattr(sources, "BATCH_ROWS", 300)
    table = panel(0, 100, 10)
    found = codebook(table.assign(g=table.g.mask(np.arange(1000) % 50 == 0)), cluster="g")
    assert sorted(np.bincount(unit_of_each_line(found))) == [1] * 20 + [9] * 20 + [10] * 80
    assert "g is missing in 20 lines. Each counts as a unit of its own." in found.notes


@pytest.mark.parametrize(
    ("cluster", "message"),
    [("gg", "no column 'gg'"), ("y", "both the target and the cluster"), (True, "None to look"), ("none", "is empty")],
)
def test_a_bad_cluster_is_refused(cluster, message):
    with pytest.raises(InputError, match=message):
        codebook(clustered(0).assign(none=np.nan), cluster=cluster)


def test_columns_without_a_role_may_hold_anything():
    table = clustered(0)
    odd = {
        "lists": [[1, 2]] * 2000,
        "mixed": [pd.Timestamp("2020-01-01", tz="UTC"), "a", b"\xff", "\ud800"] * 500,
        "huge": pd.Series([10**400, 1] * 1000, dtype=object),
        "complex": np.arange(2000) * 1j,
        "infinite": [np.inf, -np.inf] * 1000,
        "empty": None,
        "date": ["2020-13-45"] * 2000,
        "intervals": pd.cut(table.y, 30),
    }
    wide = pd.concat([table.assign(**odd), table[["g", "g"]].set_axis(["twice", "twice"], axis=1)], axis=1)
    assert codebook(wide, table).units == Units("g", 200)
