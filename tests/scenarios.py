"""Simulated tables whose truth is known. The tests run a few of each; the benchmarks run many.

In every table, rules on columns whose names start with "null" are independent of y given the confounders z…, and
`cause`, if it is there, adds to the chance of y.
"""

import numpy as np
import pandas as pd
from scipy.special import expit


def _noise(random, rows, columns=5, shares=(0.5, 0.3, 0.2)):
    return pd.DataFrame(
        {f"null{index}": random.choice(list("abcd")[: len(shares)], rows, p=shares) for index in range(columns)}
    )


def real_cause(random):
    cause, z = random.random(2000) < 0.4, random.integers(0, 3, 2000)
    return _noise(random, 2000).assign(cause=cause, z=z, y=random.random(2000) < 0.1 + 0.3 * cause + 0.1 * z)


def rare_outcome(random):
    return _noise(random, 4000).assign(z=random.integers(0, 2, 4000), y=random.random(4000) < 0.006)


def skewed_levels(random):
    return _noise(random, 2000, shares=(0.9, 0.06, 0.03, 0.01)).assign(
        z=random.integers(0, 2, 2000), y=random.random(2000) < 0.1
    )


def thin_strata(random):
    z = random.integers(0, 300, 1200)
    risk = random.beta(1, 1, 300)[z]
    return _noise(random, 1200, 3).assign(
        null_x=random.random(1200) < risk, z=z.astype(str), y=random.random(1200) < risk
    )


def one_stratum_overlaps(random):
    z = np.repeat([0, 1, 2], [9980, 9980, 40])
    return pd.DataFrame(
        {"null_x": np.where(z == 2, random.integers(0, 2, 20_000), z), "z": z, "y": random.random(20_000) < 0.5}
    )


def missing_values(random):
    """Values go missing far more often where y is true."""
    y = random.random(2000) < 0.3
    table = _noise(random, 2000).mask(random.random((2000, 5)) < (0.05 + 0.5 * y)[:, None])
    return table.assign(z=random.choice([0, 1, np.nan], 2000), y=y)


GUARANTEE = (real_cause, rare_outcome, skewed_levels, thin_strata, one_stratum_overlaps, missing_values)
# Rows, confounders, and their joint pull on the log-odds of both x and y.
CONFOUNDED = {
    "one normal confounder": (100_000, 1, lambda z: 1.5 * z[:, 0]),
    "8 normal confounders": (20_000, 8, lambda z: 0.4 * z.sum(axis=1)),
    "30 weak confounders": (1500, 30, lambda z: 0.15 * z.sum(axis=1)),
    "curved": (20_000, 5, lambda z: z[:, 0] ** 2 - 1 + np.sin(2 * z[:, 1])),
    "product of two": (20_000, 5, lambda z: 1.2 * z[:, 0] * z[:, 1]),
    "product of two signs": (20_000, 4, lambda z: np.sign(z[:, 0] * z[:, 1])),
    "curve times line": (20_000, 4, lambda z: (z[:, 0] ** 2 - 1) * z[:, 1]),
    "a jump": (20_000, 4, lambda z: 2.0 * (z[:, 0] > 0.7) - 0.5 + 0.3 * z[:, 1]),
    "skewed confounders": (20_000, 4, lambda z: 0.5 * (np.exp(z[:, :2]).sum(axis=1) - 3)),
}


def confounded(random, name, effect=0.0):
    """With an effect, `cause` stands beside `null_x`. It is as confounded, and adds exactly that much."""
    rows, count, pull = CONFOUNDED[name]
    z = random.normal(size=(rows, count))
    chance = expit(pull(z))
    table = pd.DataFrame(z).add_prefix("z").assign(null_x=random.random(rows) < chance)
    cause = random.random(rows) < chance
    table["y"] = random.random(rows) < (1 - effect) * chance + effect * cause
    return table.assign(cause=cause) if effect else table


def roles(table):
    confounders = [name for name in table if name.startswith("z")]
    return {"target": "y", "target_value": True, "confounders": confounders}


def has_false_rule(result):
    rules = result.rules
    return bool((rules.significant & rules.adjusted & ~rules.rule.str.contains("cause")).any())


LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]


def tic_tac_toe():
    """Every board on which a game can end, when x moves first."""
    ended, boards = {}, {"b" * 9}
    for player in "xoxoxoxox":
        boards = {board[:at] + player + board[at + 1 :] for board in boards for at in range(9) if board[at] == "b"}
        won = {board for board in boards if any(all(board[at] == player for at in line) for line in LINES)}
        ended |= dict.fromkeys(sorted(won), player == "x")
        boards -= won
    ended |= dict.fromkeys(sorted(boards), False)
    return pd.DataFrame(map(list, ended)).add_prefix("s").assign(x_won=ended.values())
