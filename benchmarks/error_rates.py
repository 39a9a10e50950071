"""How often each method is wrong, by simulation at δ = 0.05."""

from functools import partial

import numpy as np
import pandas as pd

from causal_core import discover
from causal_core.examples import planted
from causal_core.families import FAMILIES
from tests import scenarios, shapes

EFFECT = 0.15
WITH_AMOUNTS = (
    shapes.number_with_gaps,
    shapes.hospital_numbers,
    shapes.weekends,
    shapes.towns,
    shapes.shops_and_clerks,
    shapes.heaped_and_skewed,
    shapes.small_table,
)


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


def one_run(make, seed):
    """A table with no effect, and one with a real effect beside the lever that has none."""
    random = np.random.default_rng(seed)
    empty, full = (
        discover(table, "y", confounders=scenarios.roles(table)["confounders"], max_length=1)
        for table in (make(random, 0), make(random, EFFECT))
    )
    cause = full.effects.query("column == 'cause'").iloc[-1]
    return {
        "false rule": scenarios.has_false_rule(empty),
        "false finding": len(empty.findings) > 0,
        "beside an effect: false rule": scenarios.has_false_rule(full),
        "false finding ": full.findings.rule.str.contains("null").any(),
        "effect found": full.findings.rule.str.contains("cause").any(),
        "mean estimate": cause.effect,
        "covered": cause.lower <= EFFECT <= cause.upper,
    }


def rates(makers, runs):
    found = {name: pd.DataFrame(one_run(make, seed) for seed in range(runs)).mean() for name, make in makers.items()}
    return pd.DataFrame(found).T.to_string(float_format="{:.3f}".format)


def numeric_confounders():
    return {name: partial(_numeric, name) for name in scenarios.CONFOUNDED}


def _numeric(name, random, effect):
    return scenarios.confounded(random, name, effect)


def real_shapes(among=shapes.SHAPES, amount=None):
    return {shape.__name__.replace("_", " "): partial(shapes.table_of, shape, amount=amount) for shape in among}


def decided_levers():
    return {name: partial(shapes.decided, name) for name in shapes.DECIDED}


def planted_rules_recovered(runs):
    tables = (planted(seed=seed) for seed in range(runs))
    truth = {"coupon = yes", "channel = app & express = yes"}
    return np.mean(
        [set(discover(one.frame, **one.choices | {"max_length": 3}).findings.rule) == truth for one in tables]
    )


def main(runs=200):
    print(f"Share of {runs} runs with a false adjusted rule (promised: at most 0.05, except for the baseline)")
    print(false_rules_by_family(runs).to_string(float_format="{:.3f}".format))
    print(f"\nConfounded levers with default settings, {runs} runs. The true effect is {EFFECT} (97.5% intervals).")
    print(rates(numeric_confounders() | real_shapes(), runs))
    print(f"\nA lever that the confounders decide\n{rates(decided_levers(), runs)}")
    for amount in shapes.AMOUNTS:
        print(f"\nA target that is a number: {amount}\n{rates(real_shapes(WITH_AMOUNTS, amount), runs)}")
    print(f"\nThe findings are exactly the planted rules in {planted_rules_recovered(runs):.1%} of {runs} runs.")


if __name__ == "__main__":
    main()
