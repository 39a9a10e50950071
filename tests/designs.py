"""Tables whose rows are not independent, or whose target is awkward. No column named x… has any effect."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.signal import lfilter


def placebos(random, rows, columns, levels=2):
    return pd.DataFrame({f"x{index}": random.integers(0, levels, rows).astype(str) for index in range(columns)})


def clustered(seed, units=200, rows=2000, columns=4, levels=2, spread=1.0, correlation=0.3, within=0):
    """Units of uneven sizes in the column g. All the placebos but the first `within` are set for whole units."""
    random = np.random.default_rng(seed)
    shares = random.lognormal(0, spread, units)
    unit = np.append(np.arange(units), random.choice(units, rows - units, p=shares / shares.sum()))
    table = placebos(random, units, columns, levels).iloc[unit].reset_index(drop=True)
    table = table.assign(**placebos(random, rows, within, levels))
    y = correlation**0.5 * random.normal(size=units)[unit] + (1 - correlation) ** 0.5 * random.normal(size=rows)
    return table.assign(g=unit, y=y)


def panel(seed, units=545, waves=8, columns=10):
    """Like a panel of wages: each person has a level of their own, and a placebo for life."""
    random = np.random.default_rng(seed)
    unit = np.repeat(np.arange(units), waves)
    table = placebos(random, units, columns).iloc[unit].reset_index(drop=True)
    y = 0.36 * random.normal(size=units)[unit] + 0.27 * random.standard_t(4, len(unit))
    return table.assign(g=np.sort(random.choice(20 * units, units, replace=False))[unit], y=y)


def doubled(seed, rows=1000, columns=10, numeric=False):
    random = np.random.default_rng(seed)
    table = placebos(random, rows, columns).assign(y=random.normal(size=rows) if numeric else random.random(rows) < 0.3)
    return pd.concat([table, table], ignore_index=True)


def daily(seed, days=730, columns=6, memory=0.9):
    """Unrelated series. With a memory of 1 they are random walks."""
    series = lfilter([1], [1, -memory], np.random.default_rng(seed).normal(size=(columns + 1, days)))
    table = pd.DataFrame({f"x{index}": own for index, own in enumerate(series[1:])})
    return table.assign(date=pd.date_range("2020-01-01", periods=days), y=series[0])


def crossed(seed, buyers=200, products=60, rows=6000):
    """Two placebos for each buyer, two for each product and one for each row. Buyers differ, and so do products."""
    random = np.random.default_rng(seed)
    buyer, product = random.integers(0, buyers, rows), random.integers(0, products, rows)
    parts = placebos(random, buyers, 2).iloc[buyer], placebos(random, products, 2).iloc[product]
    table = pd.DataFrame(np.hstack([*parts, placebos(random, rows, 1)])).add_prefix("x")
    y = random.normal(size=buyers)[buyer] + 0.7 * random.normal(size=products)[product] + random.normal(size=rows)
    return table.assign(g=buyer, h=product, y=y)


def shops_by_day(seed, shops=30, days=365):
    """Two placebos for each shop, and two series that all shops share, as they share good and bad spells."""
    random, series = np.random.default_rng([seed, 1]), daily(seed, days, 2, memory=0.6)
    own = placebos(random, shops, 2).add_prefix("x").assign(shop=random.permutation(shops))
    table = own.assign(level=random.normal(size=shops)).merge(series, how="cross")
    return table.assign(y=table.y + table.pop("level") + random.normal(size=len(table)))


def levers(table):
    return [name for name in table if str(name).startswith("x")]


def independent(draw, seed, rows=1500):
    """About 1,000 rules. `draw` makes the other columns from a generator and the placebos."""
    random = np.random.default_rng(seed)
    table = placebos(random, rows, 12, 4)
    return table.assign(**draw(random, table))


def _wide_in_a_rare_level(random, table):
    rare = random.random(len(table)) < 0.05
    skewed = random.gamma(2, size=len(table)) - 2
    return {"x0": table.x0.mask(rare, "rare"), "y": np.where(rare, 4, 1) * skewed}


def _rare_in_few_units(seed):
    table = clustered(seed, 1500, 6000, 12, spread=0, correlation=0.8)
    few = np.random.default_rng([seed, 1]).random((12, 1500)) < 0.02
    return table.assign(y=table.y > 2, **{f"x{index}": own[table.g] for index, own in enumerate(few)})


WITHOUT_EFFECTS = {
    "Normal": partial(independent, lambda random, table: {"y": random.normal(size=len(table))}),
    "Log-normal, σ = 1.5": partial(independent, lambda random, table: {"y": random.lognormal(0, 1.5, len(table))}),
    "97% zeros": partial(
        independent, lambda random, table: {"y": random.lognormal(size=len(table)) * (random.random(len(table)) < 0.03)}
    ),
    "Skewed, 4 times the spread in a rare level": partial(independent, _wide_in_a_rare_level),
    "10% yes, log-normal weights": partial(
        independent,
        lambda random, table: {"y": random.random(len(table)) < 0.1, "w": random.lognormal(size=len(table))},
    ),
    "200 uneven units": partial(clustered, units=200, columns=12, levels=4),
    "25 uneven units": partial(clustered, units=25, columns=12, levels=4),
    "A rare target, and levers in 2% of the units": _rare_in_few_units,
    "A panel of 545 people": panel,
    "Buyers and products": crossed,
    "Shops and days": shops_by_day,
    "Doubled rows": doubled,
    "Doubled rows, numeric target": partial(doubled, numeric=True),
    "Daily series, autocorrelation 0.5": partial(daily, memory=0.5),
    "Daily series, autocorrelation 0.9": daily,
    "Daily random walks": partial(daily, memory=1),
}
