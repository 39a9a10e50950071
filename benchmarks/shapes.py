"""Other shapes than the reference workload, so that tuning for one cannot hide a slow case."""

import time

import numpy as np
import pandas as pd

from benchmarks.speed import dense_product_seconds
from benchmarks.workloads import search
from causal_core.explore.warm_up import compile_kernels
from tests.workloads import roles, workload

SHAPES = {
    "1,000 rows": {"rows": 1000},
    "2 levels": {"levels": 2},
    "12 levels, 10 columns": {"levels": 12, "columns": 10},
    "skewed, 6 levels": {"levels": 6, "columns": 14, "kind": "skewed"},
    "numeric thresholds": {"columns": 10, "kind": "numeric"},
    "4 strata": {"strata": 4},
    "50 strata": {"strata": 50},
    "200 strata": {"strata": 200},
    "5 million rows": {"rows": 5_000_000},
    "a million × 100 numbers, length 2": {"rows": 1_000_000, "columns": 100, "kind": "numeric"},
}


def measure(shape):
    table = workload(**shape)
    options, found = roles(table, "strata" in shape, 2 if shape.get("columns") == 100 else 3), {}
    for family in ("exact", "ratio", "four", "effect")[: 2 if len(table) > 100_000 else 4]:
        start = time.perf_counter()
        rules = search(table, **options, family=family).language.size
        found[f"{family}, s"] = time.perf_counter() - start
    dense = dense_product_seconds(min(len(table), 100_000), rules, slice_of=500) * max(len(table) / 100_000, 1)
    return {"rules": rules, **found, "Λ·A / ratio": np.round(dense / found["ratio, s"])}


def main():
    compile_kernels()
    table = pd.DataFrame([measure(shape) for shape in SHAPES.values()], index=list(SHAPES))
    print(table.to_string(float_format="{:.3g}".format, na_rep=""))
