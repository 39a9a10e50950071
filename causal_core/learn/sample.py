"""One rule on one sample of a structure, as `discover` judges it."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..discovery import rules_only
from ..runtime.progress import reporting


class Inference(NamedTuple):
    """A row of `Result.rules`. By default, that of a rule which the sample cannot test."""

    statistic: float = math.nan
    null: float = math.nan
    lower: float = math.nan
    upper: float = math.nan
    significant: bool = False


class Inferences(NamedTuple):
    unadjusted: Inference = Inference()
    adjusted: Inference = Inference()


def quiet(fraction: float, stage: str) -> None:
    """A listener for small searches, whose own stages would make a simulation's progress bar jump about."""


def cells(counts: pd.DataFrame) -> np.ndarray:
    """A sample from `Structure.counts`, indexed by (x, z, y)."""
    return counts["count"].to_numpy().reshape(2, 2, 2)


def read(counts: pd.DataFrame, *, value: int = 1, adjust: bool = True, **knobs: Any) -> Inferences:
    """The rule X = value → Y = value, on a sample from `Structure.counts`."""
    seen = cells(counts)
    if not (seen.sum(axis=(1, 2)).all() and seen.sum(axis=(0, 1)).all()):  # X or Y never varies
        return Inferences()
    confounders = ["Z"] if adjust else []
    roles = {"target": "Y", "actionable": ["X"], "confounders": confounders, "counts": "count", "cluster": False}
    with reporting(quiet):
        rules = rules_only(counts, **roles, target_value=value, **knobs).rules
    lines = zip(*(rules[name].tolist() for name in ("rule", *Inference._fields)), strict=True)
    found = [Inference(*numbers) for rule, *numbers in lines if rule == f"X = {value}"]
    # Where Z never varies there is one stratum, and one row serves as both.
    return Inferences(found[0], found[-1]) if found else Inferences()
