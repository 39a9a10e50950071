"""10 million rows from Parquet and from CSV through the command line, with memory capped at 2 GB."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from tests.workloads import workload

CAP = 2 * 10**9
ROWS_PER_FILE = 1_000_000


def analyze(folder, *flags):
    command = [
        sys.executable,
        "-m",
        "causal_core",
        "analyze",
        folder,
        "--target",
        "y",
        "--confounders",
        "z",
        "--nominal",
        "z",
    ]
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "answer.json")
        start = time.perf_counter()
        process = subprocess.Popen(
            [*command, "--max-length", "3", "--output", output, *flags],
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP)),
            stderr=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(process.pid, 0)
        took = time.perf_counter() - start
        findings = (
            [row["rule"] for row in json.loads(output.read_bytes())["findings"]]
            if status == 0
            else f"failed with status {status}"
        )
    return f"{took:.0f} s, peak {usage.ru_maxrss / 1024:.0f} MB, findings {findings}"


def main(rows=10_000_000):
    for ending, write in (("parquet", pyarrow.parquet.write_table), ("csv", pyarrow.csv.write_csv)):
        with tempfile.TemporaryDirectory() as folder:
            for part in range(rows // ROWS_PER_FILE):
                write(
                    pa.Table.from_pandas(workload(ROWS_PER_FILE, strata=4, seed=part)),
                    Path(folder) / f"{part:03}.{ending}",
                )
            print(f"{rows:,} rows of {ending}, exact: {analyze(folder)}", flush=True)
            if ending == "parquet":
                print(f"{rows:,} rows of {ending}, F_R: {analyze(folder, '--family', 'ratio')}", flush=True)
