"""Large, regular tables. The benchmarks time them, and the tests use them where size matters."""

import numpy as np
import pandas as pd


def workload(rows=100_000, columns=20, levels=4, strata=50, kind="even", effects=True, seed=0):
    """By default the reference workload. `kind` is "even", "skewed" or "numeric"; `effects` plants two rules."""
    random = np.random.default_rng(seed)
    shares = 0.5 ** np.arange(levels) if kind == "skewed" else np.ones(levels)
    codes = [random.choice(levels, rows, p=shares / shares.sum()).astype(np.int8) for _ in range(columns)]
    chance = 0.25 + effects * (0.1 * (codes[0] == 0) + 0.15 * ((codes[3] == 1) & (codes[4] == 0)))
    names = [f"v{level}" for level in range(levels)]
    table = {
        f"c{index}": own + random.random(rows) if kind == "numeric" else pd.Categorical.from_codes(own, names)
        for index, own in enumerate(codes)
    }
    return pd.DataFrame(table).assign(
        z=pd.Categorical(random.integers(0, strata, rows)), y=random.random(rows) < chance
    )


def with_causes(table, causes, seed=1):
    """A workload whose target has so many causes of one condition, each worth 4 points."""
    chance = 0.15 + 0.04 * sum(table[f"c{index}"] == "v0" for index in range(causes))
    return table.assign(y=np.random.default_rng(seed).random(len(table)) < chance)


def roles(table, adjusted=False, max_length=3):
    actionable = [name for name in table if name.startswith("c")]
    return {"target": "y", "actionable": actionable, "confounders": ["z"] * adjusted, "max_length": max_length}
