"""Tables whose causes are known: correlated levers, smooth doses, a real combination, gaps."""

import numpy as np
import pandas as pd
from scipy.special import expit


def with_known_causes(seed, rows=15_000, scale="logit", combination=False, gaps=False):
    """Eight correlated levers, four of them causes, and the sets of columns that the findings should name.

    Two causes are smooth, in a shape that the seed picks. Each idle lever goes along with a cause.
    """
    random = np.random.default_rng(seed)
    hidden = random.normal(size=(4, rows)) + 0.5 * random.normal(size=rows)
    echoes = hidden + random.uniform(0.5, 1.2, (4, 1)) * random.normal(size=(4, rows))
    table = pd.DataFrame(
        {
            "dose": np.exp(hidden[0] / 2).round(3),
            "price": (50 + 10 * hidden[1]).round(1),
            "coupon": np.where(hidden[2] > 0.2, "yes", "no"),
            "plan": np.array(["basic", "plus", "gold"])[np.digitize(hidden[3], [-0.3, 0.6])],
            "weight": echoes[0].round(3),
            "rank": np.digitize(echoes[1], np.linspace(-2, 2, 9)),
            "mail": np.where(echoes[2] > 0, "yes", "no"),
            "region": np.array(["east", "north", "south", "west"])[np.digitize(echoes[3], [-1, 0, 1])],
        }
    )
    shapes = [np.tanh, lambda u: np.clip(u / 1.6, -1.4, 1.4), lambda u: 2 * expit(3 * (u - 0.5)) - 1]
    pull = sum(shapes[random.integers(3)](hidden[at]) * sign for at, sign in ((0, 1), (1, -1)))
    pull += 1.2 * (table.coupon == "yes") + 1.2 * (table.plan == "gold") - 1
    truth = {("dose",), ("price",), ("coupon",), ("plan",)}
    if combination:
        pull += 2.0 * ((table.mail == "yes") & (table.region == "north"))
        truth.add(("mail", "region"))
    if scale == "numeric":
        table["y"] = pull + 4 * random.normal(size=rows)
    else:
        table["y"] = random.random(rows) < (expit(0.55 * pull - 1) if scale == "logit" else 0.4 + 0.085 * pull)
    if gaps:
        name = ["dose", "price", "coupon", "plan"][seed % 4]
        table[name] = table[name].mask(random.random(rows) < 1 / 3)
    return table, truth


def named(result):
    """The sets of columns in a result's findings."""
    return {finding.levers for finding in result.found}


def with_masking(seed, rows=5_000):
    """Correlated yes/no levers and their true effects: one rides on a strong cause, and one is masked."""
    random = np.random.default_rng(seed)
    strong, cover = random.random((2, rows)) < 0.5
    rider, masked = strong ^ (random.random(rows) < 0.2), cover ^ (random.random(rows) < 0.235)
    table = pd.DataFrame({"strong": strong, "rider": rider, "cover": cover, "masked": masked})
    effects = {"strong": 0.3, "rider": 0.05, "cover": 0.15, "masked": -0.08}
    chance = 0.2 + sum(table[name] * effect for name, effect in effects.items())
    return table.assign(y=random.random(rows) < chance), effects
