"""Confounders in the shapes that real tables give them.

Each shape gives its columns and their pull on the log-odds of both the levers and y; a third value is the pull on y
where that differs.
"""

import numpy as np
import pandas as pd
from scipy.special import expit


def _codes(random, rows, size):
    code = random.integers(0, size, rows)
    return code, random.normal(size=size)[code]


def _numbers(random, rows, count):
    z = random.normal(size=(count, rows))
    return {f"z{index}": column for index, column in enumerate(z)}, z.sum(axis=0)


def _moments(random, rows, days):
    return pd.Timestamp("2022-01-01") + pd.to_timedelta(random.integers(0, days * 86_400, rows), unit="s")


def number_with_gaps(random):
    z = random.normal(size=5000)
    return {"z": np.where(random.random(5000) < 0.2, np.nan, z)}, 1.5 * z


def yes_or_no_with_gaps(random):
    z = random.choice([-1.0, 1.0], 5000)
    return {"z": np.where(random.random(5000) < 0.2, np.nan, z)}, z


def hospital_numbers_with_gaps(random):
    code, effect = _codes(random, 5000, 100)
    return {"z": np.where(random.random(5000) < 0.3, np.nan, code)}, effect


def product_with_gaps(random):
    z = random.normal(size=(2, 5000))
    return {"z0": np.where(random.random(5000) < 0.3, np.nan, z[0]), "z1": z[1]}, 1.2 * z[0] * z[1]


def hospital_numbers(random):
    code, effect = _codes(random, 3000, 100)
    sex, band = random.integers(0, 2, 3000), random.integers(0, 5, 3000)
    return {"z_hospital": code, "z_sex": sex, "z_band": band}, effect + 0.3 * (sex + band - 2.5)


def postcodes(random):
    code, effect = _codes(random, 100_000, 8000)
    return {"z_postcode": 10_000 + 7 * code}, effect


def postcodes_beside_numbers(random):
    (code, effect), (numbers, pull) = _codes(random, 100_000, 8000), _numbers(random, 100_000, 2)
    return numbers | {"z_postcode": 10_000 + 7 * code}, effect + 0.5 * pull


def postcodes_that_move_only_the_lever(random):
    (code, effect), (numbers, pull) = _codes(random, 30_000, 6000), _numbers(random, 30_000, 1)
    return numbers | {"z_postcode": code}, effect + 1.5 * pull, 1.5 * pull


def regions_of_postcodes(random):
    (code, effect), (numbers, pull) = _codes(random, 30_000, 6000), _numbers(random, 30_000, 1)
    region = code // 3000
    return numbers | {"z_postcode": code.astype(str), "z_region": region}, 4 * region - 2 + 0.3 * (effect + pull)


def hospitals_that_mostly_move_the_lever(random):
    (code, effect), (numbers, pull) = _codes(random, 4000, 100), _numbers(random, 4000, 1)
    return numbers | {"z_hospital": code}, 1.5 * effect + 0.5 * pull, 0.2 * effect + 0.5 * pull


def product_that_mostly_moves_the_lever(random):
    numbers, pull = _numbers(random, 4000, 4)
    product = numbers["z0"] * numbers["z1"]
    return numbers, 1.5 * product + 0.3 * pull, 0.1 * product + 0.3 * pull


def weekends(random):
    moment = _moments(random, 5000, 730)
    return {"z_time": moment}, 1.5 * (moment.day_of_week >= 5) - 0.5


def hours_weekdays_and_seasons(random):
    moment, (numbers, pull) = _moments(random, 20_000, 3000), _numbers(random, 20_000, 1)
    working = (moment.day_of_week < 5) & (moment.hour >= 9) & (moment.hour < 17)
    return numbers | {"z_time": moment}, 1.2 * working + np.sin(moment.day_of_year / 58.1) + 0.5 * pull


def unix_times(random):
    moment = _moments(random, 5000, 730)
    return {"z_time": moment.as_unit("s").astype(int)}, 1.2 * (moment.hour < 6) + (moment.day_of_week >= 5) - 0.6


def days_of_promotion(random):
    moment = _moments(random, 10_000, 365)
    return {"z_time": moment}, 2.0 * (random.random(366) < 0.15)[moment.day_of_year] - 0.5


def day_numbers(random):
    day, (numbers, pull) = random.integers(0, 2000, 4000), _numbers(random, 4000, 1)
    return numbers | {"z_day": day}, 1.2 * (day % 7 < 2) + 0.5 * pull - 0.4


def dates_as_digits(random):
    moment, (numbers, pull) = _moments(random, 4000, 2000), _numbers(random, 4000, 1)
    return numbers | {"z_day": moment.strftime("%Y%m%d").astype(int)}, 1.2 * (
        moment.day_of_week >= 5
    ) + 0.5 * pull - 0.4


def _towns(random, rows, scatter):
    (town, effect), (numbers, pull) = _codes(random, rows, 30), _numbers(random, rows, 1)
    north, east = (random.uniform(0, 10, (30, 2))[town] + scatter * random.normal(size=(rows, 2))).T
    return numbers | {"z_latitude": north + 40, "z_longitude": east}, effect + 0.5 * pull


def towns(random):
    return _towns(random, 5000, 0)


def addresses_in_towns(random):
    return _towns(random, 10_000, 0.03)


def shops_and_clerks(random):
    (shop, one), (clerk, other) = _codes(random, 8000, 300), _codes(random, 8000, 250)
    return {"z_shop": shop.astype(str), "z_clerk": clerk.astype(str)}, 0.8 * (one + other)


def hospitals_that_differ_by_sex(random):
    (cell, effect), (numbers, pull) = _codes(random, 12_000, 300), _numbers(random, 12_000, 1)
    return numbers | {"z_hospital": (cell // 2).astype(str), "z_sex": cell % 2}, effect + 0.5 * pull


def heaped_and_skewed(random):
    earns, size = random.random((2, 5000)) < 0.7, random.normal(size=(2, 5000))
    income = np.round(earns * np.exp(9 + 1.5 * size), -2)
    age = np.round(random.uniform(18, 80, 5000) / 5) * 5
    return {"z_last": income[0], "z_before": income[1], "z_age": age}, (earns * (1 + size / 2)).sum(axis=0) - age / 35


def rare_levels(random):
    code, (numbers, pull) = np.minimum(random.zipf(1.5, 3000), 400), _numbers(random, 3000, 2)
    return numbers | {"z_job": code.astype(str)}, random.normal(size=401)[code] + 0.4 * pull


def three_that_act_only_together(random):
    flags, (numbers, pull) = random.choice([-1, 1], (3, 6000)), _numbers(random, 6000, 3)
    return numbers | {f"z_flag{at}": flag for at, flag in enumerate(flags)}, flags.prod(axis=0) + 0.3 * pull


def threshold_with_exceptions(random):
    age = random.uniform(30, 90, 20_000)
    return {"z_age": age}, np.where(age > 65, 3.0, -3.0), np.where(age > 65, 1.0, -1.0)


def threshold_with_exceptions_beside_numbers(random):
    (columns, lever, target), (numbers, pull) = threshold_with_exceptions(random), _numbers(random, 20_000, 2)
    return columns | numbers, lever, target + 0.4 * pull


def admission_and_discharge(random):
    admitted, stay = _moments(random, 5000, 1500), random.exponential(5, 5000)
    return {"z_in": admitted, "z_out": admitted + pd.to_timedelta(stay, "D")}, np.log(stay + 0.5) - 1.3


def stays_that_have_not_all_ended(random):
    columns, pull = admission_and_discharge(random)
    return columns | {"z_out": columns["z_out"].where(random.random(5000) < 0.7)}, 1.5 * pull


def list_price_and_price_paid(random):
    price, share = random.lognormal(4, 1, 5000), random.uniform(0.7, 1, 5000)
    return {"z_list": price.round(2), "z_paid": (price * share).round(2)}, 2.0 * (share < 0.8) - 0.7


def year_of_birth_and_of_visit(random):
    born, seen = random.integers(1930, 1990, 5000), random.integers(2000, 2024, 5000)
    return {"z_born": born, "z_seen": seen}, 2.0 * (seen - born > 65) - 0.6


def small_table(random):
    numbers, pull = _numbers(random, 400, 3)
    more = {"z_age": random.integers(20, 80, 400), "z_time": _moments(random, 400, 730)}
    return numbers | more, 0.5 * pull


SHAPES = (
    number_with_gaps,
    yes_or_no_with_gaps,
    hospital_numbers_with_gaps,
    product_with_gaps,
    hospital_numbers,
    postcodes,
    postcodes_beside_numbers,
    postcodes_that_move_only_the_lever,
    regions_of_postcodes,
    hospitals_that_mostly_move_the_lever,
    product_that_mostly_moves_the_lever,
    weekends,
    hours_weekdays_and_seasons,
    unix_times,
    days_of_promotion,
    day_numbers,
    dates_as_digits,
    towns,
    addresses_in_towns,
    shops_and_clerks,
    hospitals_that_differ_by_sex,
    heaped_and_skewed,
    rare_levels,
    three_that_act_only_together,
    threshold_with_exceptions,
    threshold_with_exceptions_beside_numbers,
    admission_and_discharge,
    stays_that_have_not_all_ended,
    list_price_and_price_paid,
    year_of_birth_and_of_visit,
    small_table,
)
# The outcome as a number, from the chance that it would have had as a yes or no.
AMOUNTS = {
    "precise": lambda random, chance: chance + random.normal(0, 0.05, len(chance)),
    "skewed": lambda random, chance: chance * random.lognormal(-0.5, 1, len(chance)),
    "mostly zeros": lambda random, chance: (
        (random.random(len(chance)) < chance / 5) * random.exponential(5, len(chance))
    ),
}


def table_of(shape, random, effect=0.0, amount=None):
    """`null_x` has no effect on y. With an effect, `cause` stands beside it, as confounded, and adds that much."""
    columns, *pulls = shape(random)
    of_lever, of_target = (expit(np.asarray(pull, float)) for pull in (pulls[0], pulls[-1]))
    null_x, cause = random.random((2, len(of_lever))) < of_lever
    chance = (1 - effect) * of_target + effect * cause
    y = AMOUNTS[amount](random, chance) if amount else random.random(len(chance)) < chance
    return pd.DataFrame(columns | {"null_x": null_x, "y": y} | ({"cause": cause} if effect else {}))


def _people(random, rows):
    height = random.normal(1.7, 0.1, rows)
    columns = {"z_age": random.uniform(30, 90, rows), "z_income": random.lognormal(3, 0.7, rows), "z_height": height}
    columns |= {"z_weight": random.normal(27, 4, rows) * height**2, "z_ward": random.integers(0, 40, rows)}
    return pd.DataFrame(columns | {"z_years": random.integers(30, 90, rows)})


# The confounders in use, and the rule by which they decide the lever.
DECIDED = {
    "age over 65": (["z_age"], lambda people: people.z_age > 65),
    "age over 65, beside others": (["z_age", "z_income", "z_height"], lambda people: people.z_age > 65),
    "whole years over 65": (["z_years", "z_income"], lambda people: people.z_years > 65),
    "old or poor": (["z_age", "z_income", "z_height"], lambda people: (people.z_age > 65) | (people.z_income < 12)),
    "body mass index": (["z_weight", "z_height"], lambda people: people.z_weight / people.z_height**2 > 30),
    "ward": (["z_ward", "z_age", "z_income"], lambda people: people.z_ward * 7 % 11 < 5),
}


def decided(name, random, effect=0.0, rows=5000):
    """y jumps where `null_x` switches on, and by `effect` with an unconfounded `cause`."""
    people, (columns, rule) = _people(random, rows), DECIDED[name]
    null_x, cause = rule(people), random.random(rows) < 0.5
    y = random.random(rows) < 0.15 + 0.5 * null_x + effect * cause
    return people[columns].assign(null_x=null_x, y=y, **({"cause": cause} if effect else {}))
