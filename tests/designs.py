"""Tables whose rows are not independent, or whose target is awkward. No column named x… has any effect."""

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


def levers(table):
    return [name for name in table if str(name).startswith("x")]
