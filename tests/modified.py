"""Simulated tables in which an action's effect is known for every row."""

import numpy as np
import pandas as pd
from scipy.special import expit

TRAITS = ["age", "income", "visits", "member", "region", "urban"]
PLANTED = "member = yes & region = north"


def customers(seed, rows=4000, *, extra=0.0, outcome="skewed", confounding=1.0):
    """The offer adds the same for everyone, and `extra` in the planted segment. `truth` is each row's effect."""
    random = np.random.default_rng(seed)
    age, wealth = random.uniform(-1.7, 1.7, rows), random.normal(size=rows)
    visits, member = random.poisson(3, rows), random.random(rows) < expit(0.5 * age)
    region, urban = random.choice(["north", "south", "west"], rows), random.random(rows) < 0.6
    keen = 0.9 * age + 0.7 * wealth + 0.8 * (member - 0.5) + 0.15 * (visits - 3)
    offer = random.random(rows) < expit(confounding * keen - 0.3)
    planted = member & (region == "north")
    if outcome == "binary":
        truth = 0.05 + extra * planted
        y = (random.random(rows) < 0.05 + 0.4 * expit(keen + 0.4 * age**2 - 1) + truth * offer).astype(int)
    else:
        truth, usual = 1.0 + extra * planted, np.exp(0.8 + 0.3 * keen + 0.1 * age**2)
        noise = usual * (random.lognormal(-0.5, 1, rows) - 1) if outcome == "skewed" else random.normal(0, 2, rows)
        y = usual + noise + truth * offer
    yes = np.array(["no", "yes"])
    return pd.DataFrame(
        {
            "age": np.round(45 + 14 * age),
            "income": np.round(np.exp(10.4 + 0.5 * wealth), -1),
            "visits": visits,
            "member": yes[member * 1],
            "region": region,
            "urban": yes[urban * 1],
            "offer": yes[offer * 1],
            "y": y,
            "truth": truth,
        }
    )
