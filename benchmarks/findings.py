"""How often the findings name exactly the causes, and how often their intervals cover the truth."""

import re

import pandas as pd

from benchmarks.workloads import overlapping_causes
from causal_core import discover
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


def tangles(runs):
    """Tables with 2 to 8 planted rules of up to three conditions, which share their correlated columns."""
    outcomes = []
    for seed in range(FIRST_SEED, FIRST_SEED + runs):
        table, options, rules = overlapping_causes(seed)
        truth = {frozenset(re.findall("c[0-9]+", rule)) for rule in rules}
        found = set(map(frozenset, named(discover(table, **options))))
        idle = frozenset().union(*found) - frozenset().union(*truth)
        outcomes.append({"rules found by their columns": len(truth & found) / len(truth), "an idle column": bool(idle)})
    return pd.DataFrame(outcomes).mean()


def main():
    rates = {
        (title, scale): recovery(RUNS, scale=scale, **design)
        for title, design in DESIGNS.items()
        for scale in ("logit", "plain")
    }
    print(pd.DataFrame(rates).T.to_string(float_format="{:.0%}".format))
    print(coverage(5 * RUNS).to_string(float_format="{:.1%}".format))
    print(tangles(RUNS).to_string(float_format="{:.0%}".format))
