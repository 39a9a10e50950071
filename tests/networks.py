"""Bayesian networks to learn: read from a BIF file or made at random, and sampled."""

import re
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

ALARM = Path("../shared/data/networks/alarm.bif")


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


def random_network(*, nodes: int, arrows: int, levels: int, seed: int) -> dict[str, Node]:
    random = np.random.default_rng(seed)
    names = [f"v{number:02}" for number in random.permutation(nodes)]
    chosen = random.choice(list(combinations(names, 2)), arrows, replace=False).tolist()
    network = {}
    for name in names:
        parents = [cause for cause, effect in chosen if effect == name]
        network[name] = Node(parents, random.dirichlet(np.ones(levels), [levels] * len(parents)))
    return network


def links(network: dict[str, Node]) -> set[frozenset[str]]:
    return {frozenset([parent, name]) for name, node in network.items() for parent in node.parents}
