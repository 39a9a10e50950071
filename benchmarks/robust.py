"""The robust family under default settings: false findings, coverage, power and speed.

`python -m benchmarks.robust [PART [RUNS]]` runs one part: false_findings, coverage, power or speed.
`python -m benchmarks.robust wage_panel FILE` puts placebos on a copy of the wage panel (R's wooldridge::wagepan).
"""

import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import optimize, stats

from causal_core import discover
from causal_core.discovery import rules_only
from causal_core.families.robust import Scores
from causal_core.families.robust.rows import Moments, by_rows
from tests import designs
from tests.designs import levers
from tests.workloads import roles, workload

from .workloads import search


def false_findings(runs=200):
    print(f"Runs of {runs} with anything false at δ = 0.05: a rule; an effect or finding. Units found.")
    for name, make in designs.WITHOUT_EFFECTS.items():
        counts = np.zeros(3, int)
        for seed in range(1000, 1000 + runs):
            table = make(seed)
            result = discover(table, "y", levers(table), weights="w" if "w" in table else None)
            anything = result.effects.significant.any() or len(result.findings) > 0
            counts += result.rules.significant.any(), anything, result.units is not None
        print(f"{name:45}", *(f"{count:5}" for count in counts), f"{result.language.size:7,} rules", flush=True)


def wage_panel(path, runs=200):
    """Ten placebos for each man, on the real panel of Vella and Verbeek."""
    wages, counts = pd.read_csv(Path(path)), np.zeros(2, int)
    for seed in range(runs):
        own = designs.placebos(np.random.default_rng(seed), wages.nr.max() + 1, 10).iloc[wages.nr]
        result = discover(wages.join(own.reset_index(drop=True)), "lwage", list(own))
        counts += result.rules.significant.any(), result.effects.significant.any() or len(result.findings) > 0
    print(f"Runs of {runs} with a false rule, and with a false effect or finding:", *counts)


# Draw a target from the generator and each row's arm; then the true difference, and the rows of the small arm.
HARD_CASES = {
    "15% against 2%": (lambda random, x: random.random(len(x)) < np.where(x, 0.15, 0.02), 0.13, 60),
    "2% against 15%": (lambda random, x: random.random(len(x)) < np.where(x, 0.02, 0.15), -0.13, 60),
    "Normal, 3 times the spread": (lambda random, x: x + (1 + 2 * x) * random.normal(size=len(x)), 1, 60),
    "Log-normal σ = 1, doubled": (lambda random, x: (1 + x) * random.lognormal(0, 1, len(x)), np.exp(0.5), 60),
    "Log-normal σ = 1.5, doubled": (lambda random, x: (1 + x) * random.lognormal(0, 1.5, len(x)), np.exp(1.125), 60),
    "… in 200 rows": (lambda random, x: (1 + x) * random.lognormal(0, 1.5, len(x)), np.exp(1.125), 200),
    "90% zeros, the rest tripled": (
        lambda random, x: (1 + 2 * x) * random.exponential(size=len(x)) * (random.random(len(x)) < 0.1),
        0.2,
        200,
    ),
}


def coverage(runs=20_000):
    print("Intervals that lie below and above the truth, as multiples of what is allowed: at 95%, then at 99.9%")
    for name, (draw, truth, small) in HARD_CASES.items():
        x, random = np.arange(1000) < small, np.random.default_rng(1)
        scores = _lone_rule(x, np.array([draw(random, x) for _ in range(runs)], float))
        misses = []
        for level in (0.05, 0.001):
            lower, upper = scores.limits(level)
            misses += [np.mean(side) / (level / 2) for side in (upper < truth, lower > truth)]
        print(f"{name:32}", *(f"{share:5.1f}" for share in misses), flush=True)


def _lone_rule(x, y):
    """The family's own arithmetic, with each run in the place of a rule. `y` is runs × rows."""
    inside, present = (
        Moments.of(np.array([(own**power).sum(axis=1) for power in range(4)])[:, None]) for own in (y[:, x], y)
    )
    return Scores.of(by_rows(inside, present, np.arange(len(y))))


def power(runs=10_000):
    print("Rows needed for 80% power with a normal target, against a t-test on the same tables")
    for level, small, large in [(0.05, 200, 200), (5e-5, 200, 200), (5e-5, 200, 2000), (5e-5, 50, 2000)]:
        x, critical = np.arange(small + large) < small, stats.norm.isf(level / 2)
        effect = (critical + stats.norm.ppf(0.8)) * np.sqrt(1 / small + 1 / large)
        y = effect * x + np.random.default_rng(1).normal(size=(runs, len(x)))
        p_values = _lone_rule(x, y).p_value, stats.ttest_ind(y[:, x], y[:, ~x], axis=1).pvalue
        robust, plain = (_rows_for_power(stats.norm.isf(own / 2), critical) for own in p_values)
        print(f"level {level:g}, {small} against {large:,} rows: {robust / plain - 1:+.1%}", flush=True)


def _rows_for_power(z, critical):
    """As a share of the rows that gave these z-scores, whose mean grows with the root of the rows."""
    return optimize.brentq(lambda share: np.mean(z + z.mean() * (share**0.5 - 1) > critical) - 0.8, 0.2, 5)


def speed(runs=3):
    table, random = workload(), np.random.default_rng(1)
    unit = random.integers(0, 10_000, len(table))
    variants = {
        "exact": table,
        "numeric target": table.assign(y=table.y + random.normal(size=len(table)) * 0.4),
        "10,000 units": table.assign(patient_id=unit, y=table.y ^ (random.random(10_000) < 0.05)[unit]),
    }
    for adjusted in (False, True):
        for title, run in (("Whole call", search), ("Rules alone", rules_only)):
            times = {
                name: _processor_time(partial(run, own, **roles(own, adjusted)), runs) for name, own in variants.items()
            }
            ratios = ", ".join(f"{name} {own / times['exact']:.1f} times" for name, own in list(times.items())[1:])
            print(
                f"{title}{', 50 strata' * adjusted}: exact {times['exact']:.2f} s of processor time, {ratios}",
                flush=True,
            )


def _processor_time(work, runs):
    times = []
    for _ in range(runs + 1):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times[1:])


def main():
    for part in (false_findings, coverage, power, speed):
        part()


if __name__ == "__main__":
    name, *words = sys.argv[1:] or ["main"]
    globals()[name](*(int(word) if word.isdigit() else word for word in words))
