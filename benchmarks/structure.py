"""Learn known networks from sampled rows, beside causal-learn's PC: random sparse ones, and one from a BIF file.

python -m benchmarks.structure [NETWORK.bif] [--runs N] [--rows N]
"""

import argparse
import time
from collections import Counter
from itertools import combinations
from pathlib import Path

import pandas as pd
from causallearn.search.ConstraintBased.PC import pc

from causal_core.graphs import learn_structure
from tests.networks import ALARM, Node, links, random_network, read_bif, sample


def ours(data: pd.DataFrame) -> set[frozenset]:
    learned = learn_structure(data)
    return {frozenset(edge) for edge in learned.directed | learned.undirected}


def theirs(data: pd.DataFrame) -> set[frozenset]:
    matrix = pc(data.to_numpy(), alpha=0.05, indep_test="chisq", stable=True, show_progress=False).G.graph
    return {frozenset(data.columns[[i, j]]) for i, j in combinations(range(len(matrix)), 2) if matrix[i, j]}


def compare(title: str, networks: list[dict[str, Node]], rows: int) -> None:
    learners = {"Causal Rules": ours, "causal-learn": theirs}
    totals: dict[str, Counter] = {name: Counter() for name in learners}
    for seed, network in enumerate(networks):
        data, truth = sample(network, rows=rows, seed=seed), links(network)
        for name, learn in learners.items():
            start = time.process_time()
            found = learn(data)
            totals[name].update(seconds=time.process_time() - start, right=len(found & truth), false=len(found - truth))
    print(f"{title}, {len(links(networks[0]))} edges, {rows:,} rows; means of {len(networks)} runs")
    for name, total in totals.items():
        right, false, seconds = (total[what] / len(networks) for what in ("right", "false", "seconds"))
        print(f"  {name}: {right:.1f} edges found, {false:.1f} false, {seconds:.2f} s of CPU")
    print(f"  {totals['causal-learn']['seconds'] / totals['Causal Rules']['seconds']:.1f} times faster")


def main(path: Path | str = ALARM, *, runs: int = 5, rows: int = 20_000) -> None:
    ours(sample(random_network(nodes=4, arrows=3, levels=2, seed=0), rows=500, seed=0))  # imports are not timed
    sparse = [random_network(nodes=25, arrows=35, levels=3, seed=seed) for seed in range(runs)]
    compare("Random networks of 25 three-valued columns", sparse, rows)
    if Path(path).is_file():
        compare(Path(path).name, [read_bif(Path(path))] * runs, rows)
    else:
        print(f"There is no network at {path}. Give the path of a BIF file, such as ALARM's.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", nargs="?", default=ALARM)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--rows", type=int, default=20_000)
    main(**vars(parser.parse_args()))
