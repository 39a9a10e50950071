"""The design of the thesis's chapter 5: the rule X = 0 → Y = 0, judged on many samples of one structure."""

from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
import pandas as pd

from ..errors import InputError
from ..examples.structures import Structure
from ..runtime.progress import each
from .sample import Inference, Inferences, read

MAX_DATA_SETS = 10_000


@dataclass(frozen=True, kw_only=True)
class Experiment:
    structure: Structure
    rows: int = 1000
    family: str = "ratio"
    bound: str = "basic"
    delta: float = 0.05
    adjust: bool = True
    data_sets: int = 100
    seed: int = 0

    def __post_init__(self) -> None:
        if not 2 <= self.data_sets <= MAX_DATA_SETS:
            raise InputError(f"The number of data sets must be from 2 to {MAX_DATA_SETS:,}; it is {self.data_sets}.")
        if self.seed < 0:
            raise InputError(f"The seed must be 0 or more; it is {self.seed}.")


@dataclass(frozen=True)
class Replications:
    """Each frame has an `Inference` for each data set."""

    experiment: Experiment
    unadjusted: pd.DataFrame
    adjusted: pd.DataFrame

    @property
    def statistic(self) -> float:
        return float(self.unadjusted.statistic.mean())

    @property
    def length(self) -> float:
        return float((self.unadjusted.upper - self.unadjusted.lower).mean())

    @property
    def rejects(self) -> tuple[int, int]:
        """How many data sets call the rule significant: unadjusted, then adjusted."""
        return int(self.unadjusted.significant.sum()), int(self.adjusted.significant.sum())

    @property
    def reach(self) -> tuple[float, float]:
        """How far any interval lies below and above its null expectation."""
        both = pd.concat([self.unadjusted, self.adjusted])
        return min(0, (both.lower - both.null).min()), max(0, (both.upper - both.null).max())


def seeds(count: int, *source: int) -> list[int]:
    """Independent seeds. A longer list begins with the shorter one."""
    return np.random.SeedSequence(source).generate_state(count).tolist()


@lru_cache(maxsize=512)
def run(experiment: Experiment) -> Replications:
    """The samples depend on the structure, the rows and the seed alone, so all families face the same ones."""
    count = experiment.data_sets
    readings = list(each(partial(_read, experiment), seeds(count, experiment.seed, max(experiment.rows, 0)), count))
    return Replications(
        experiment, *(pd.DataFrame(side, columns=Inference._fields) for side in zip(*readings, strict=True))
    )


def _read(experiment: Experiment, seed: int) -> Inferences:
    knobs = {name: getattr(experiment, name) for name in ("adjust", "family", "bound", "delta")}
    return read(experiment.structure.counts(experiment.rows, seed), value=0, seed=seed, **knobs)
