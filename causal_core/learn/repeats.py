"""False discoveries when rows repeat their units: the same tables, taken as independent and as clustered."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from ..runtime.progress import each, stage
from .experiment import seeds
from .noise import fooled_shares
from .sample import searched

PATIENTS, PLACEBOS = 100, 5
VISITS = (1, 2, 5, 10, 20)
INDEPENDENT, CLUSTERED = "As independent", "As clustered"


def visits_table(*, visits: int, likeness: float, seed: int) -> pd.DataFrame:
    """A row for each visit. A placebo is a coin tossed once for each patient, and does nothing.

    `likeness` is the correlation between the outcomes of two visits by one patient.
    """
    random = np.random.default_rng([seed, visits])
    patient = np.repeat(np.arange(PATIENTS), visits)
    usual, by_chance = random.integers(0, 2, PATIENTS)[patient], random.integers(0, 2, len(patient))
    outcome = np.where(random.random(len(patient)) < math.sqrt(likeness), usual, by_chance)
    placebos = pd.DataFrame(random.integers(0, 2, (PATIENTS, PLACEBOS))[patient]).add_prefix("placebo")
    return placebos.assign(patient=patient, outcome=outcome)


def false_discoveries(*, likeness: float, data_sets: int, delta: float = 0.05, seed: int = 0) -> pd.DataFrame:
    """For each `treatment` of the rows and number of `visits`, the `share` of data sets with a false rule."""
    tasks = [(visits, likeness, one, delta) for one in seeds(data_sets, seed) for visits in VISITS]
    with stage(f"Searching {len(tasks):,} tables in two ways"):
        lines = [line for both in each(lambda task: _both_ways(*task), tasks, len(tasks)) for line in both]
    return fooled_shares(pd.DataFrame(lines, columns=["treatment", "visits", "false_rules"]))


@lru_cache(maxsize=10_000)
def _both_ways(visits: int, likeness: float, seed: int, delta: float) -> tuple[tuple[str, int, int], ...]:
    table = visits_table(visits=visits, likeness=likeness, seed=seed)
    knobs: dict[str, Any] = {"target": "outcome", "target_value": 1, "max_length": 1, "delta": delta}
    answers = {
        INDEPENDENT: searched(table.drop(columns="patient"), family="exact", **knobs),
        CLUSTERED: searched(table, family="robust", cluster="patient", **knobs),
    }
    return tuple((treatment, visits, int(one.rules.significant.sum())) for treatment, (one,) in answers.items())
