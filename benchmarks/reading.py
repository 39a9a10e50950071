"""The reader's time as a ratio to pandas.read_csv, which does none of its clean-up.

python benchmarks/reading.py [ROWS_OF_THE_LARGE_FILE]
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from causal_core.reading import read_table

LEVELS = np.array(["north", "south", "east", "west"])


def write_file(path: Path, rows: int, columns: int) -> None:
    """Half of the columns are categories, a quarter whole numbers and a quarter measurements."""
    rng = np.random.default_rng(0)
    kinds = [
        lambda: pa.array(LEVELS).take(rng.integers(4, size=rows)),
        lambda: pa.array(LEVELS).take(rng.integers(2, size=rows)),
        lambda: rng.integers(18, 90, size=rows),
        lambda: rng.normal(100, 15, size=rows).round(4),
    ]
    table = pa.table({f"x{position}": kinds[position % 4]() for position in range(columns)})
    pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_style="none"))


def measure(read: Callable[[Path], pd.DataFrame], path: Path, repeats: int) -> tuple[float, float]:
    """The best time in seconds, and the frame's size in MB."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        frame = read(path)
        times.append(time.perf_counter() - start)
    return min(times), frame.memory_usage(deep=True).sum() / 1e6


def main(large_rows: int = 1_000_000) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for rows, columns, repeats in ((5_000, 20, 5), (large_rows, 100, 1)):
            write_file(path, rows, columns)
            ours, our_size = measure(read_table, path, repeats)
            theirs, their_size = measure(pd.read_csv, path, repeats)
            print(
                f"{rows:,} rows x {columns} columns ({path.stat().st_size / 1e6:,.1f} MB): "
                f"{ours / theirs:.2f} times the time of pandas.read_csv ({ours:.3f} s against {theirs:.3f} s); "
                f"the frame takes {our_size:,.1f} MB against {their_size:,.1f} MB"
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
