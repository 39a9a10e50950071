"""Time pysubgroup's fastest exhaustive search on a CSV file. It runs in an environment of its own."""

import sys
import time

import pandas as pd
import pysubgroup as ps

table = pd.read_csv(sys.argv[1]).astype({f"c{index}": "category" for index in range(20)})
start = time.perf_counter()
selectors = ps.create_selectors(table, ignore=["y", "z"])
task = ps.SubgroupDiscoveryTask(
    table, ps.BinaryTarget("y", True), selectors, result_set_size=10, depth=3, qf=ps.WRAccQF()
)
ps.DFS(ps.BitSetRepresentation).execute(task)
print(time.perf_counter() - start)
