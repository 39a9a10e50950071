"""The thesis's published figures, and ours beside them.

Source: Donolato, "Investigation of the Usage of Rademacher Averages for Causal Rule Discovery" (Padova, 2023), tables
5.4 to 5.27: means over 100 data sets, with δ = 0.05, n = 1000 and a minimum support of 1%. Table 5.3 is left out: it
prints a length of 2.2489e-2, where its formula and tables 5.4 and 5.5 give 2.489e-2.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from ..examples.structures import Structure
from ..runtime.progress import each, stage
from .experiment import Experiment, Replications, run

DATA_SETS = 100
LENGTH_TOLERANCE = {"ratio": 0.01, "effect": 0.01, "four": 0.07}
STANDARD_ERRORS = 3.5  # by chance alone, one of the 72 random figures strays this far in about one run of 30


class Published(NamedTuple):
    table: str
    family: str
    bound: str
    structure: str
    rows: int
    statistic: float
    length: float
    rejects: tuple[int, int]  # unadjusted, adjusted

    @property
    def experiment(self) -> Experiment:
        return Experiment(structure=Structure(self.structure), rows=self.rows, family=self.family, bound=self.bound)


_PUBLISHED = (
    Published("5.4", "effect", "basic", "fork", 1_000, 0.00023114, 0.024906, (0, 0)),
    Published("5.5", "effect", "basic", "collider", 1_000, -4.9839e-06, 0.024784, (0, 0)),
    Published("5.6", "effect", "basic", "chain", 100_000, 3.4026e-06, 2.1156e-05, (0, 0)),
    Published("5.7", "effect", "basic", "fork", 100_000, 2.2988e-06, 2.1168e-05, (0, 0)),
    Published("5.8", "effect", "basic", "collider", 100_000, 2.4327e-09, 2.1081e-05, (0, 0)),
    Published("5.9", "effect", "variance", "chain", 100_000, 3.4026e-06, 4.7838e-06, (100, 0)),
    Published("5.10", "effect", "variance", "fork", 100_000, 2.2988e-06, 4.7966e-06, (0, 0)),
    Published("5.11", "four", "basic", "chain", 100_000, 0.3403, 0.1084, (100, 0)),
    Published("5.12", "four", "basic", "fork", 100_000, 0.2299, 0.1396, (100, 0)),
    Published("5.13", "four", "basic", "collider", 100_000, 0.0002, 0.1369, (0, 100)),
    Published("5.14", "four", "variance", "chain", 100_000, 0.3403, 0.1097, (100, 0)),
    Published("5.15", "four", "variance", "fork", 100_000, 0.2299, 0.1413, (100, 0)),
    Published("5.16", "four", "variance", "collider", 100_000, 0.0002, 0.1386, (0, 100)),
    Published("5.17", "ratio", "basic", "chain", 1_000, 0.3404, 0.3831, (100, 0)),
    Published("5.18", "ratio", "basic", "fork", 1_000, 0.2579, 0.3827, (74, 0)),
    Published("5.19", "ratio", "basic", "collider", 1_000, -0.0056, 0.3826, (0, 12)),
    Published("5.20", "ratio", "basic", "chain", 100_000, 0.3403, 0.0322, (100, 0)),
    Published("5.21", "ratio", "basic", "fork", 100_000, 0.2586, 0.0321, (100, 0)),
    Published("5.22", "ratio", "basic", "collider", 100_000, 0.0002, 0.0322, (0, 100)),
    Published("5.23", "ratio", "basic", "chain", 10_000, 0.3397, 0.1078, (100, 0)),
    Published("5.24", "ratio", "basic", "fork", 10_000, 0.2593, 0.108, (100, 0)),
    Published("5.25", "ratio", "basic", "collider", 10_000, -0.0011, 0.1081, (0, 100)),
    Published("5.26", "ratio", "variance", "chain", 1_000, 0.3404, 0.4217, (100, 0)),
    Published("5.27", "ratio", "variance", "chain", 100_000, 0.3403, 0.0325, (100, 0)),
)
TABLES = {published.table: published for published in _PUBLISHED}


def published_for(experiment: Experiment) -> Published | None:
    design = replace(experiment, data_sets=DATA_SETS, seed=0)
    return next((published for published in TABLES.values() if published.experiment == design), None)


def agrees(outcome: Replications, published: Published) -> bool:
    """Whether statistic and rejections differ by no more than chance, and the length is within its tolerance."""
    count = outcome.experiment.data_sets
    allowed = STANDARD_ERRORS * math.sqrt(1 / count + 1 / DATA_SETS)  # times one data set's standard deviation

    def same_rate(ours: int, theirs: int) -> bool:
        pooled = (ours + theirs) / (count + DATA_SETS)
        return abs(ours / count - theirs / DATA_SETS) <= allowed * math.sqrt(pooled * (1 - pooled))

    return bool(
        abs(outcome.statistic - published.statistic) <= allowed * outcome.unadjusted.statistic.std()
        and abs(outcome.length / published.length - 1) <= LENGTH_TOLERANCE[published.family]
        and all(map(same_rate, outcome.rejects, published.rejects, strict=True))
    )


def all_experiments(*, data_sets: int = DATA_SETS, seed: int = 0) -> list[Experiment]:
    return [replace(published.experiment, data_sets=data_sets, seed=seed) for published in TABLES.values()]


def compare(experiments: Sequence[Experiment]) -> pd.DataFrame:
    """A line for each experiment, with the thesis's figures where it has them. Rejections are in percent."""
    with stage(f"Testing {sum(experiment.data_sets for experiment in experiments):,} data sets"):
        return pd.DataFrame(map(_line, each(run, experiments, len(experiments))))


def _line(outcome: Replications) -> dict[str, Any]:
    experiment, published = outcome.experiment, published_for(outcome.experiment)
    line: dict[str, Any] = {
        "table": published.table if published else None,
        "family": experiment.family,
        "bound": experiment.bound,
        "structure": experiment.structure.name,
        "rows": experiment.rows,
    }
    ours = (outcome.statistic, outcome.length, *(100 * count / experiment.data_sets for count in outcome.rejects))
    theirs = (published.statistic, published.length, *published.rejects) if published else (math.nan,) * 4
    for name, our, their in zip(("statistic", "length", "unadjusted", "adjusted"), ours, theirs, strict=True):
        line |= {name: our, f"thesis_{name}": their}
    return line | {"agrees": agrees(outcome, published) if published else None}
