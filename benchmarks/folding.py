"""Folding rules into findings, against the search that found them."""

import time
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.workloads import overlapping_causes, search
from causal_core import read_table
from causal_core.examples import planted
from causal_core.explore.warm_up import compile_kernels
from causal_core.findings.explainer import Explainer
from tests.scenarios import tic_tac_toe
from tests.workloads import roles, with_causes, workload

BANK = Path("../shared/data/real/bank-full.csv.gz")


def folding_time(table, repeats=9, **options):
    """The seconds spent folding, and their ratio to the search's. Second estimates count as neither."""
    spent = Counter()

    def timed(name):
        method = getattr(Explainer, name)

        def wrapper(*arguments):
            start = time.perf_counter()
            found = method(*arguments)
            spent[name] += time.perf_counter() - start
            return found

        return patch.object(Explainer, name, wrapper)

    runs = []
    with timed("explain"), timed("_checked_again"):
        for _ in range(repeats):
            spent.clear()
            start = time.perf_counter()
            search(table, **options)
            whole = time.perf_counter() - start
            folding = spent["explain"] - spent["_checked_again"]
            runs.append((folding, folding / (whole - spent["explain"])))
    return np.median(runs, axis=0)


def tables():
    reference, shop = workload(), planted()
    yield "Reference workload", reference, roles(reference)
    yield "... with 50 strata", reference, roles(reference, adjusted=True)
    yield "... with the normal baseline", reference, roles(reference) | {"family": "normal"}
    yield "... with 5 causes", with_causes(reference, 5), roles(reference)
    yield "... with 12 causes", with_causes(reference, 12), roles(reference)
    yield "... and a million rows", with_causes(workload(1_000_000), 12), roles(reference)
    yield "Simulated shop", shop.frame, shop.choices
    yield "Tic-tac-toe", tic_tac_toe(), {"target": "x_won", "max_length": 3}
    if BANK.exists():
        bank, confounders = read_table(BANK), ["age", "job", "education", "housing", "poutcome"]
        yield "Bank", bank, {"target": "y", "actionable": ["contact", "month", "campaign"], "confounders": confounders}
        yield "... with all 16 columns, unadjusted", bank, {"target": "y"}
        yield "... and rules of length 3", bank, {"target": "y", "max_length": 3}
        yield "... or adjusted for age", bank, {"target": "y", "confounders": ["age"]}


def main():
    compile_kernels()
    print("Folding over the search (target: at most 1)")
    for name, table, options in tables():
        seconds, share = folding_time(table, **options)
        print(f"  {name:36} {share:5.2f} ({seconds:.3f} s), {len(search(table, **options).findings)} findings")
    simulated(300)


def simulated(count):
    times, planted_rules, found, findings = [], 0, 0, 0
    for seed in range(count):
        table, options, truth = overlapping_causes(5000 + seed)
        own = set(search(table, **options).findings.rule)
        planted_rules, found, findings = planted_rules + len(truth), found + len(own & truth), findings + len(own)
        times.append(folding_time(table, 3, **options))
    seconds, shares = np.transpose(times)
    print(f"{count} tables with overlapping causes: {found} of {planted_rules} planted rules among {findings} findings")
    print(f"  median {np.median(shares):.2f}; at most 1 on {np.mean(shares <= 1):.0%}", end="; ")
    print(f"worst {shares.max():.1f} ({seconds[shares.argmax()]:.2f} s)")
