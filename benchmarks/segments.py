"""How often segments are false or recovered, what acting on them is worth, and the same beside EconML."""

import json
import subprocess
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.workloads import python_with
from causal_core import discover, find_segments

ROWS, RUNS, RUNS_OF_ECONML = 5000, 100, 5
TRAITS = ["tenure", "balance", "score", "rating", "plan", "online", "married", "city"]
OUTCOMES = ("log-normal", "mostly zeros", "yes/no", "in 250 units")
USUAL_EFFECT = {"yes/no": 0.03}


def population(seed, outcome, rows=ROWS):
    """The table with no effect yet, each row's propensity, a planted segment, and a draw for yes/no outcomes."""
    random = np.random.default_rng([seed, 7])
    unit = np.arange(rows) // 20 if outcome == "in 250 units" else np.arange(rows)
    shared, (first, second, third) = random.normal(size=rows)[unit], random.normal(size=(3, rows))
    table = pd.DataFrame(
        {
            "tenure": np.round(np.exp(3 + 0.6 * first)),
            "balance": np.round(1000 + 400 * (0.6 * first + 0.8 * second), 2),
            "score": np.round(third, 3),
            "rating": random.integers(1, 6, rows),
            "plan": random.choice(["basic", "plus", "pro", "team"], rows, p=[0.4, 0.3, 0.2, 0.1]),
            "online": (random.random(rows) < expit(third)) * 1,
            "married": (random.random(rows) < 0.55) * 1,
            "city": random.choice(list("ABCDE"), rows)[unit],
        }
    )
    drive = first + 0.6 * np.tanh(2 * second) + 0.5 * table.online * third + 0.7 * (table.plan == "pro")
    propensity = expit(1.1 * drive - 0.7).to_numpy()
    table["x"] = (random.random(rows) < propensity) * 1
    mean = np.exp(0.45 * drive + 0.1 * table.rating).to_numpy()
    if outcome == "yes/no":
        mean = 0.4 * expit(drive - 0.5).to_numpy()
    noise = {
        "log-normal": random.lognormal(-0.72, 1.2, rows),
        "mostly zeros": (random.random(rows) < 0.15) * random.lognormal(-0.32, 0.8, rows) / 0.15,
        "yes/no": random.random(rows),
        "in 250 units": random.lognormal(-0.32, 0.8, rows),
    }[outcome]
    if outcome == "in 250 units":  # units differ in their level, and in how well the action works for them
        table["customer_id"] = unit
        noise = noise + (shared + 0.7 * table.x.to_numpy() * random.normal(size=rows)[unit]) / mean
    planted = [
        table.plan == "plus",
        (table.rating > 3) & (table.married == 1),
        (table.online == 0) & (table.city == "B"),
    ]
    return table, propensity, mean, noise, planted[seed % 3].to_numpy()


def with_effect(seed, outcome, extra, rows=ROWS):
    table, propensity, mean, noise, planted = population(seed, outcome, rows)
    effect = USUAL_EFFECT.get(outcome, 0.5) + extra * planted
    moved = effect * table.x.to_numpy()
    table["y"] = (noise < mean + moved) * 1 if outcome == "yes/no" else mean * noise + moved
    return table, effect, planted, (table.x - propensity).to_numpy(), table.y.to_numpy() - mean - moved


@cache
def extra_for_z_of_8(shape, outcome):
    """By the score that knows each row's true propensity and mean, in a table 40 times as large."""
    extra = 0.0
    for _ in range(3):
        table, _, planted, contrast, residual = with_effect(shape, outcome, extra, 40 * ROWS)
        contrast = contrast * (planted - np.average(planted, weights=contrast**2))
        scores = np.bincount(table.get("customer_id", table.index), contrast * residual)
        extra = 8 * np.sqrt(40 * scores @ scores) / (contrast @ contrast)
    return extra


def simulate(seed, outcome, planted):
    """A table, each row's effect, the planted segment, and a cost that only that segment repays."""
    extra = extra_for_z_of_8(seed % 3, outcome) if planted else 0.0
    table, effect, inside, _, _ = with_effect(seed, outcome, extra)
    return table, effect, inside, USUAL_EFFECT.get(outcome, 0.5) + (extra or -0.2) / 2


def value(treated, effect, cost):
    """The share of the best possible plan's gain over the best single action."""
    single = max(0, np.mean(effect - cost))
    return (np.mean(treated * (effect - cost)) - single) / (np.maximum(effect - cost, 0).mean() - single)


def ours(seed, outcome, planted):
    table, effect, inside, cost = simulate(seed, outcome, planted)
    start = time.process_time()
    found = find_segments(table, "y", "x", confounders=TRAITS, costs={1: cost})
    measures = {"seconds": time.process_time() - start, "any segment": len(found.findings) > 0}
    if planted:
        treated = (found.assign(table).action == "x = 1").to_numpy()
        rules = [table.eval(_as_query(rule)).to_numpy() for rule in found.findings.rule]
        alone = len(rules) == 1 and (rules[0] == inside).all()
        gain = np.mean(treated * (effect - cost)) - (found.single_action == "x = 1") * np.mean(effect - cost)
        measures |= {
            "recovered alone": alone,
            "and covered": alone and found.findings.lower[0] <= effect.max() <= found.findings.upper[0],
            "value of the plan": value(treated, effect, cost),
            "gain overstated": bool(found.gain and found.gain.lower > gain),
        }
    return measures


def _as_query(rule):
    parts = [part.split(" ") for part in rule.split(" & ")]
    return " and ".join(
        f"{name} {'==' if sign == '=' else sign} {repr(level) if level.isalpha() else level}"
        for name, sign, level in parts
    )


def econml(method, tables, cost=0.0):
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder) / f"{at}.csv" for at in range(len(tables))]
        for table, file in zip(tables, files, strict=True):
            table.to_csv(file, index=False)
        command = [python_with("econml==0.17.0"), Path(__file__).with_name("econml_fits.py"), method, str(cost), *files]
        return [json.loads(line) for line in subprocess.check_output(command).splitlines()]


def theirs(seed, outcome, planted):
    table, effect, inside, cost = simulate(seed, outcome, planted)
    (fit,) = econml("forest", [table], cost)
    leaves = np.array(fit["leaves"])
    measures = {
        "seconds": fit["seconds"],
        "any segment": np.ptp(leaves) > 0,
        "leaves' intervals apart": fit["leaves_differ"],
    }
    if planted:
        is_pure = pd.Series(inside).groupby(leaves).nunique().max() == 1
        measures |= {
            "recovered alone": is_pure and len(set(leaves[inside])) == 1 and len(set(leaves)) <= 3,
            "recovered among other splits": is_pure,
            "value of the plan": value(np.array(fit["treated"]), effect, cost),
        }
    return measures


def averages(method, outcome, runs):
    cases = {"constant effect": False, "planted, z = 8": True}
    return {
        case: pd.DataFrame([method(seed, outcome, planted) for seed in range(runs)]).astype(float).mean()
        for case, planted in cases.items()
    }


def show(columns):
    print(pd.DataFrame(columns).T.to_string(float_format="{:.3g}".format, na_rep=""), end="\n\n", flush=True)


def error_rates():
    print(f"Shares of {RUNS} tables of {ROWS:,} rows, at δ = 0.05; CPU seconds")
    show({(outcome, case): own for outcome in OUTCOMES for case, own in averages(ours, outcome, RUNS).items()})


def beside_econml():
    ours(0, OUTCOMES[0], True)  # it compiles the loops
    print(f"The first {RUNS_OF_ECONML} of the log-normal tables")
    methods = {"find_segments": ours, "CausalForestDML and its tree": theirs}
    found = {name: averages(method, OUTCOMES[0], RUNS_OF_ECONML) for name, method in methods.items()}
    show({(name, case): own for name in methods for case, own in found[name].items()})
    own, other = (sum(case["seconds"] for case in found[name].values()) for name in methods)
    print(f"Segments: times faster than CausalForestDML and its tree (≥ 20): {other / own:.0f}")

    confounders = TRAITS[:6]
    tables = [with_effect(seed, OUTCOMES[0], 0, 9000)[0][["y", "x", *confounders]] for seed in range(3)]
    discover(tables[0], "y", ["x"], confounders)
    start = time.process_time()
    effects = [discover(table, "y", ["x"], confounders).effects.effect[0] for table in tables]
    own, fits = time.process_time() - start, econml("linear", tables)
    other = sum(fit["seconds"] for fit in fits)
    print(f"An adjusted effect on 9,000 rows: {own / 3:.3f} s, against {other / 3:.1f} s for LinearDML")
    print(f"  times faster (≥ 20): {other / own:.0f}")
    print(f"  estimates of 0.5: {np.round(effects, 2)}, against {np.round([fit['effect'] for fit in fits], 2)}")


def main():
    error_rates()
    beside_econml()
