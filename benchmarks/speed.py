"""The speed targets on the reference workload: 100,000 rows, 20 columns of 4 levels, 76,080 rules."""

import subprocess
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.workloads import in_fresh_process, in_full, peak_megabytes, python_with, search, seconds, side_by_side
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

    def whole_call(data=table, adjusted=False, **options):
        return lambda: search(data, **roles(data, adjusted), **options)

    calls = {family: whole_call(family=family) for family in ("exact", "ratio", "four", "effect")}
    calls |= {"strata": whole_call(adjusted=True), "large": whole_call(large)}
    took = side_by_side(calls | {"large ratio": whole_call(large, family="ratio")}, 9)
    exact, ratio, tuned = took["exact"], took["ratio"], discover(table, **roles(table), family="ratio")
    turns = {
        "δ": ("delta", np.linspace(0.01, 0.1, 6)),
        "support": ("min_support", np.linspace(0.012, 0.017, 6)),
        "bound": ("bound", ["variance"] * 6),
    }
    found = {
        "Exact, seconds": exact,
        "F_R, seconds": ratio,
        "Exact: times faster than pysubgroup (≥ 10)": pysubgroup_seconds(table) / exact,
        "50 strata: times slower (≤ 3)": took["strata"] / exact,
        "F_R: times faster than Λ·A (≥ 100)": dense_product_seconds(len(table), RULES) / ratio,
        "F_4: times slower than F_R (≤ 4)": took["four"] / ratio,
        "F_e: times slower than F_R (≤ 4)": took["effect"] / ratio,
    }
    for title, (knob, values) in turns.items():
        turned = ({knob: value} for value in values)
        found[f"retune {title}: times faster than F_R (≥ 10)"] = ratio / seconds(
            lambda turned=turned: in_full(tuned.retune(**next(turned)))
        )
    found["Ten times the rows, exact: times slower (≤ 11)"] = took["large"] / exact
    found["Ten times the rows, F_R: times slower (≤ 11)"] = took["large ratio"] / ratio
    return found


def main():
    table = pd.DataFrame({"two real rules": ratios(True), "pure noise": ratios(False)})
    print(table.to_string(float_format="{:.3g}".format))
    print("\nPeak memory of the whole process, MB (< 500)")
    for options in ({}, {"confounders": ["z"]}, {"family": "ratio"}, {"family": "four"}, {"family": "effect"}):
        print(f"  {options or 'exact'}: {in_fresh_process(process_peak, options):.0f}")
    print("Memory allocated beyond the table, MB (exact, F_R)")
    for rows in (100_000, 500_000, 2_000_000, 5_000_000, 20_000_000):
        table = workload(rows)
        print(
            f"  {rows:>10,} rows: {beyond_the_table(table):.0f}, "
            f"{beyond_the_table(table, family='ratio', n_trials=128):.0f}"
        )
