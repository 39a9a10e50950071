"""Long waits: the first call after installing, a large workbook, and F₄ and F_e with many strata.

python -m benchmarks.waits [CHECKOUT]    # with the folder of another version, time that one beside this
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from tests.workloads import workload

FIRST_CALL = """
from causal_core.examples import planted
shop = planted().frame
start = perf_counter()
discover(shop, target="bought_again", confounders=["age_group"], target_value="yes").findings
"""
WORKBOOK = """
from causal_core.cli import main
words = ["analyze", {path!r} + ".parquet", "--target", "y", "--max-length", "3", "--output"]
main([*words, {path!r} + ".txt"])  # compiles
start = perf_counter()
main([*words, {path!r} + ".xlsx"])
"""
STRATIFIED = """
table = read_pickle({path!r})
discover(table.head(5000), "y", ["c0"], ["z"], family={family!r}, n_trials=64)  # compiles
start = perf_counter()
discover(table, "y", confounders=["z"], max_length=3, family={family!r}).rules
"""


def seconds(checkout, script):
    """In a new process that finds nothing compiled."""
    imports = "from time import perf_counter\nfrom pandas import read_pickle\nfrom causal_core import discover"
    command = [sys.executable, "-c", f"{imports}{script}print(perf_counter() - start)"]
    with tempfile.TemporaryDirectory() as cache:
        return float(subprocess.check_output(command, cwd=checkout, env=os.environ | {"NUMBA_CACHE_DIR": cache}))


def main(other=None):
    checkouts = {"seconds": Path(__file__).parents[1]} | ({"other version": other} if other else {})
    scripts = {"The manual's first example, first call": FIRST_CALL}
    with tempfile.TemporaryDirectory() as folder:
        workload().drop(columns="z").to_parquet(f"{folder}/rules.parquet")
        scripts["A workbook of 152,160 rows, with its search"] = WORKBOOK.format(path=f"{folder}/rules")
        for strata in (50, 200):
            path = f"{folder}/{strata}.pickle"
            workload(strata=strata).to_pickle(path)
            for family in ("four", "effect"):
                scripts[f"{family}, {strata} strata"] = STRATIFIED.format(path=path, family=family)
        rows = [{name: seconds(own, script) for name, own in checkouts.items()} for script in scripts.values()]
    table = pd.DataFrame(rows, index=list(scripts))
    if other:
        table["times faster"] = table["other version"] / table["seconds"]
    print(table.to_string(float_format="{:.3g}".format))


if __name__ == "__main__":
    main(*sys.argv[1:])
