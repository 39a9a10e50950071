"""Speed and memory on the reference workload: 100,000 rows, 20 columns of 4 levels, 76,080 rules."""

import subprocess
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.workloads import (
    in_fresh_process,
    in_full,
    peak_megabytes,
    python_with,
    rules_alone,
    search,
    seconds,
    side_by_side,
)
from causal_core import discover
from tests.workloads import roles, workload

RULES = 76_080


def pysubgroup_seconds(table):
    python = python_with("pysubgroup==0.9.0")
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        table.to_csv(file.name, index=False)
        return float(subprocess.check_output([python, Path(__file__).with_name("pysubgroup_search.py"), file.name]))


def dense_product_seconds(rows, rules, trials=1000, slice_of=1000):
    signs, functions = np.ones((trials, rows), np.float32), np.ones((rows, slice_of), np.float32)
    return seconds(lambda: signs @ functions, 3) * rules / slice_of


def process_peak(options):
    table = workload()
    search(table, **roles(table) | options)
    return peak_megabytes()


def beyond_the_table(table, **options):
    tracemalloc.start()
    search(table, **roles(table), **options)
    peak = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    return peak


def ratios(effects):
    table, large = workload(effects=effects), workload(rows=1_000_000, effects=effects)

    def call(function, data=table, adjusted=False, **options):
        return lambda: function(data, **roles(data, adjusted), **options)

    calls = {family: call(rules_alone, family=family) for family in ("exact", "ratio", "four", "effect")}
    calls |= {"strata": call(rules_alone, adjusted=True), "whole": call(search), "large": call(search, large)}
    took, peer = side_by_side(calls, 5), pysubgroup_seconds(table)
    tuned, deltas = discover(table, **roles(table)), iter(np.linspace(0.01, 0.1, 6))
    return {
        "All rules, seconds": took["exact"],
        "  times faster than pysubgroup": peer / took["exact"],
        "  with 50 strata, seconds": took["strata"],
        "The whole answer, seconds": took["whole"],
        "  times faster than pysubgroup ": peer / took["whole"],
        "  on ten times the rows: times slower": took["large"] / took["whole"],
        "  at another δ, seconds": seconds(lambda: in_full(tuned.retune(delta=next(deltas)))),
        "All rules under F_R, seconds": took["ratio"],
        "  times faster than Λ·A": dense_product_seconds(len(table), RULES) / took["ratio"],
        "  F_4: times slower": took["four"] / took["ratio"],
        "  F_e: times slower": took["effect"] / took["ratio"],
    }


def main():
    table = pd.DataFrame({"two real rules": ratios(True), "pure noise": ratios(False)})
    print(table.to_string(float_format="{:.3g}".format))
    print("\nPeak memory of the whole process, MB")
    for options in ({}, {"confounders": ["z"]}, {"family": "ratio"}, {"family": "four"}, {"family": "effect"}):
        print(f"  {options or 'exact'}: {in_fresh_process(process_peak, options):.0f}")
    print("Memory allocated beyond the table, MB (exact, F_R)")
    for rows in (100_000, 1_000_000, 10_000_000):
        table = workload(rows)
        print(
            f"  {rows:>10,} rows: {beyond_the_table(table):.0f}, "
            f"{beyond_the_table(table, family='ratio', n_trials=128):.0f}"
        )
