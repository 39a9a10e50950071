"""The whole `discover` call on tables whose confounders are costly to model.

`python -m benchmarks.confounders FOLDER` also times the version that is checked out in that folder, on the same tables.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

# Each version runs in a process of its own, after a small call that loads its compiled loops.
TIMED = """
import sys, time, pandas
from causal_core import discover
table = pandas.read_parquet(sys.argv[1])
confounders = [name for name in table if name.startswith("z")]
discover(table.head(20_000), "y", confounders=confounders[:1])
start, processor = time.perf_counter(), time.process_time()
result = discover(table, "y", confounders=confounders, target_value=True)
print(time.perf_counter() - start, time.process_time() - processor, len(result.findings))
"""


def _with_levers(random, confounders, pull, levers, causes):
    x = random.random((levers, len(pull))) < expit(pull / 2)
    y = random.random(len(pull)) < expit(pull + 0.3 * (x[:causes] - 0.5).sum(axis=0))
    return pd.DataFrame(confounders | {f"x{index}": column for index, column in enumerate(x)} | {"y": y})


def many_names(random, rows=100_000):
    shop, clerk = random.integers(0, 2000, (2, rows))
    pull = random.normal(0, 0.5, 2000)[shop] + random.normal(0, 0.5, 2000)[clerk]
    return _with_levers(random, {"z_shop": shop.astype(str), "z_clerk": clerk.astype(str)}, pull, 5, 2)


def many_causes(random, rows=200_000):
    z = random.normal(size=(10, rows))
    return _with_levers(random, {f"z{index}": column for index, column in enumerate(z)}, 0.3 * z.sum(axis=0), 20, 20)


TABLES = {
    "100,000 rows, two confounders of 2,000 names": many_names,
    "200,000 rows, 10 numbers, 20 causes": many_causes,
}


def measure(path, folder):
    script = f"import sys; sys.path.insert(0, {str(folder)!r}){TIMED}"
    printed = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True, check=True).stdout
    return dict(zip(("seconds", "processor seconds", "findings"), map(float, printed.split()), strict=True))


def main(others=()):
    found = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name, make in TABLES.items():
            make(np.random.default_rng(0)).to_parquet(path := Path(scratch, "table.parquet"))
            found[name, "this version"] = measure(path, Path(__file__).parents[1])
            found |= {(name, other): measure(path, other) for other in others}
    print(pd.DataFrame(found).T.to_string(float_format="{:.3g}".format))


if __name__ == "__main__":
    main(sys.argv[1:])
