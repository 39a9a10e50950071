"""How often the findings name exactly the causes, and how often their intervals cover the truth."""

import pandas as pd

from causal_core import discover
from causal_core.examples import planted
from tests.causes import named, with_known_causes, with_masking

FIRST_SEED = 10_000  # the tests use the low ones
RUNS = 100
DESIGNS = {
    "No interaction": {},
    "One real combination": {"combination": True},
    "A third of one cause missing": {"gaps": True},
    "No interaction, 3,000 rows": {"rows": 3_000},
}


def recovery(runs, **design):
    outcomes = []
    for seed in range(FIRST_SEED, FIRST_SEED + runs):
        table, truth = with_known_causes(seed, **design)
        found = named(discover(table, "y"))
        outcomes.append({"exactly right": found == truth, "any false finding": bool(found - truth)})
    return pd.DataFrame(outcomes).mean()


def coverage(runs):
    """The share of runs in which every finding's interval holds its true effect, and in which each lever is found."""
    outcomes = []
    for seed in range(FIRST_SEED, FIRST_SEED + runs):
        table, effects = with_masking(seed)
        found = {one.levers[0]: one.effect for one in discover(table, "y").found if len(one.levers) == 1}
        covered = all(one.lower <= effects[name] <= one.upper for name, one in found.items())
        outcomes.append({"all covered": covered} | {f"{name} found": name in found for name in effects})
    return pd.DataFrame(outcomes).mean()


def shop(runs):
    tables = (planted(seed=seed) for seed in range(FIRST_SEED, FIRST_SEED + runs))
    truth = {"coupon = yes", "channel = app & express = yes"}
    return sum(set(discover(one.frame, **one.choices).findings.rule) == truth for one in tables) / runs


def main():
    rates = {
        (title, scale): recovery(RUNS, scale=scale, **design)
        for title, design in DESIGNS.items()
        for scale in ("logit", "plain")
    }
    print(pd.DataFrame(rates).T.to_string(float_format="{:.0%}".format))
    print(coverage(5 * RUNS).to_string(float_format="{:.1%}".format))
    print(f"The shop's two planted rules and nothing else: {shop(RUNS):.0%}")
