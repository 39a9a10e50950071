"""Learn a known network from 20,000 sampled rows, beside causal-learn's PC.

python -m benchmarks.structure [NETWORK.bif] [--seed N]
"""

import argparse
import re
import time
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from causal_core.graphs import learn_structure

ALARM = Path("../shared/data/networks/alarm.bif")
ROWS = 20_000


@dataclass(frozen=True)
class Node:
    parents: list[str]
    probabilities: np.ndarray  # an axis for each parent, then one for the node's own levels


def read_bif(path: Path) -> dict[str, Node]:
    text = path.read_text(encoding="utf-8")
    levels = {name: _items(body) for name, body in re.findall(r"variable (\S+) \{[^{]*\{([^}]*)\}", text)}
    network = {}
    for name, given, body in re.findall(r"probability \( (\S+) \|?([^)]*)\) \{([^}]*)\}", text):
        parents = _items(given)
        probabilities = np.zeros([len(levels[node]) for node in [*parents, name]])
        for values, numbers in re.findall(r"(?:table|\(([^)]*)\))([^;]*);", body):
            row = tuple(levels[parent].index(value) for parent, value in zip(parents, _items(values), strict=True))
            probabilities[row] = [float(number) for number in _items(numbers)]
        network[name] = Node(parents, probabilities)
    return network


def _items(text: str) -> list[str]:
    return text.replace(",", " ").split()


def sample(network: dict[str, Node], *, rows: int, seed: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    columns: dict[str, np.ndarray] = {}
    for name in TopologicalSorter({name: node.parents for name, node in network.items()}).static_order():
        node = network[name]
        cumulative = node.probabilities.cumsum(axis=-1)[tuple(columns[parent] for parent in node.parents)]
        columns[name] = (random.random((rows, 1)) > cumulative[..., :-1]).sum(axis=1)
    return pd.DataFrame(columns)


def main(path: Path | str = ALARM, *, seed: int = 0) -> None:
    if not Path(path).is_file():
        print(f"There is no network at {path}. Give the path of a BIF file, such as ALARM's.")
        return
    from causallearn.search.ConstraintBased.PC import pc

    network = read_bif(Path(path))
    arrows = {(parent, name) for name, node in network.items() for parent in node.parents}
    truth = {frozenset(arrow) for arrow in arrows}
    data = sample(network, rows=ROWS, seed=seed)

    start = time.perf_counter()
    ours = learn_structure(data)
    our_seconds = time.perf_counter() - start
    start = time.perf_counter()
    matrix = pc(data.to_numpy(), alpha=0.05, indep_test="chisq", stable=True, show_progress=False).G.graph
    their_seconds = time.perf_counter() - start

    our_edges = {frozenset(edge) for edge in ours.directed | ours.undirected}
    their_edges = {frozenset(data.columns[[i, j]]) for i, j in combinations(range(len(matrix)), 2) if matrix[i, j]}
    print(f"{Path(path).name}: {len(network)} nodes, {ROWS:,} rows, seed {seed}")
    for name, edges, seconds in [
        ("Causal Rules", our_edges, our_seconds),
        ("causal-learn", their_edges, their_seconds),
    ]:
        print(f"{name}: {len(edges & truth)} of {len(truth)} edges found, {len(edges - truth)} false, {seconds:.2f} s")
    print(f"Our arrows: {len(ours.directed & arrows)} of {len(ours.directed)} point the right way")
    print(f"Time ratio: {their_seconds / our_seconds:.1f} times faster")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", nargs="?", default=ALARM)
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
