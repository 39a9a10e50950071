"""How often each method is wrong, by simulation at δ = 0.05."""

import numpy as np
import pandas as pd

from causal_core import discover
from causal_core.examples import planted
from causal_core.families import FAMILIES
from tests import scenarios

EFFECT = 0.15


def false_rules_by_family(runs):
    rates = {}
    for scenario in scenarios.GUARANTEE:
        found = []
        for seed in range(runs):
            table = scenario(np.random.default_rng(seed))
            result = discover(table, **scenarios.roles(table), n_trials=64, bound="variance", seed=seed)
            found.append(
                {
                    family.title: scenarios.has_false_rule(result.retune(family=name))
                    for name, family in FAMILIES.items()
                }
            )
        rates[scenario.__name__.replace("_", " ")] = pd.DataFrame(found).mean()
    return pd.DataFrame(rates).T


def under_confounding(runs):
    rates = {}
    for name in scenarios.CONFOUNDED:
        found = []
        for seed in range(runs):
            random = np.random.default_rng(seed)
            nothing, something = (scenarios.confounded(random, name, effect) for effect in (0, EFFECT))
            empty, full = (discover(table, **scenarios.roles(table), max_length=1) for table in (nothing, something))
            cause = full.detail("cause = True").rows.iloc[-1]
            found.append(
                {
                    "false rule, no effect": scenarios.has_false_rule(empty),
                    "false rule, beside an effect": scenarios.has_false_rule(full),
                    "effect found": "cause = True" in set(full.findings.rule),
                    "mean estimate": cause.statistic,
                    "covered": cause.lower <= EFFECT <= cause.upper,
                }
            )
        rates[name] = pd.DataFrame(found).mean()
    return pd.DataFrame(rates).T


def planted_rules_recovered(runs):
    tables = (planted(seed=seed) for seed in range(runs))
    truth = {"coupon = yes", "channel = app & express = yes"}
    return np.mean(
        [set(discover(one.frame, **one.choices | {"max_length": 3}).findings.rule) == truth for one in tables]
    )


def main(runs=200):
    print(f"Share of {runs} runs with a false adjusted rule (promised: at most 0.05, except for the baseline)")
    print(false_rules_by_family(runs).to_string(float_format="{:.3f}".format))
    print(
        f"\nNumeric confounders with default settings, {runs} runs. The true effect is {EFFECT}; "
        "its interval promises 0.9875."
    )
    print(under_confounding(runs).to_string(float_format="{:.3f}".format))
    print(f"\nThe findings are exactly the planted rules in {planted_rules_recovered(runs):.1%} of {runs} runs.")


if __name__ == "__main__":
    main()
