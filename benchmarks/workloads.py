"""Tables to time, and ways to time them."""

import multiprocessing
import subprocess
import sys
import time
import venv
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from causal_core import discover
from causal_core.discovery import rules_only
from tests.workloads import roles


def overlapping_causes(seed):
    """A table, its options and its 2 to 8 planted rules. Columns are correlated, and rules share them.

    Effects add up in the log-odds or in the chance. Some tables have a confounder, and some lack 5% of their values.
    """
    random = np.random.default_rng(seed)
    rows, hidden = random.choice([5_000, 30_000, 150_000], p=[0.4, 0.4, 0.2]), np.arange(random.integers(8, 16)) % 3
    values = random.normal(size=(3, rows))[hidden] * random.choice([0, 0, 1, 2], (len(hidden), 1))
    values += random.normal(size=values.shape)
    cuts = [np.quantile(own, np.sort(random.uniform(0.1, 0.9, random.integers(1, 4)))) for own in values]
    codes, z = np.array([*map(np.digitize, values, cuts, strict=True)]), random.integers(0, 4, rows)
    effect, truth = 0.3 * z, set()
    for _ in range(random.integers(2, 9)):
        columns, row = np.sort(random.choice(len(codes), random.integers(1, 4), replace=False)), random.integers(rows)
        holds = (codes[columns] == codes[columns][:, [row]]).all(axis=0)
        effect = effect + holds * random.choice([-1, 1]) * random.uniform(0.4, 1.8)
        truth.add(" & ".join(f"c{column} = v{codes[column, row]}" for column in columns))
    chance = 1 / (1 + np.exp(random.choice([0, 1.5, 3]) - effect)) if seed % 5 < 3 else 0.4 + 0.08 * effect
    codes[random.random(codes.shape) < 0.05 * (seed % 3 == 0)] = -1
    names = [f"v{level}" for level in range(4)]
    table = pd.DataFrame({f"c{index}": pd.Categorical.from_codes(own, names) for index, own in enumerate(codes)})
    table = table.assign(z=pd.Categorical(z.astype(str)), y=random.random(rows) < chance)
    return table, roles(table, adjusted=seed % 2) | {"target_value": True}, truth


def in_full(result):
    """A result lists its tables on first use, and a fair timing includes them."""
    assert len(result.rules) + len(result.effects) >= len(result.findings)
    return result


def search(table, **options):
    return in_full(discover(table, **options))


def rules_alone(table, **options):
    return in_full(rules_only(table, **options))


def side_by_side(works, repeats):
    """The median seconds of each, after one run that is not counted. They take turns, to meet the same machine."""
    times = {name: [] for name in works}
    for _ in range(repeats + 1):
        for name, work in works.items():
            start = time.perf_counter()
            work()
            times[name].append(time.perf_counter() - start)
    return {name: float(np.median(own[1:])) for name, own in times.items()}


def seconds(work, repeats=5):
    return side_by_side({"only": work}, repeats)["only"]


def peak_megabytes():
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1024


def in_fresh_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


@cache
def python_with(peer):
    """A peer, such as "name==1.0", gets an environment of its own, so that it is no dependency of ours."""
    home = Path(sys.prefix) / f"{peer.partition('=')[0]}-environment"
    python = home / "bin" / "python"
    if not python.exists():
        venv.create(home, with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", peer], check=True, capture_output=True)
    return python
