"""One rule on one sample of a structure, as `discover` judges it."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..result.answer import Answer
from ..runtime.progress import reporting
from ..search.search import Search
from ..settings import Settings
from ..table.codebook import make_codebook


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


def searched(table: pd.DataFrame, variants: Iterable[Mapping[str, Any]] = ({},), **choices: Any) -> list[Answer]:
    """The rules that `discover` gives under each variant of its knobs. Effects and findings would only take time.

    The lessons make their own rows, so none is taken for a repeated unit unless `cluster` says so.
    """
    settings = Settings.for_columns(table.columns, **{"cluster": False} | choices)
    with reporting(quiet):
        search = Search(make_codebook(table, settings), settings)
        return [search.rules_only(replace(settings, **knobs)) for knobs in variants]


def cells(counts: pd.DataFrame) -> np.ndarray:
    """A sample from `Structure.counts`, indexed by (x, z, y)."""
    return counts["count"].to_numpy().reshape(2, 2, 2)


def read(counts: pd.DataFrame, *, value: int = 1, adjust: bool = True, **knobs: Any) -> Inferences:
    """The rule X = value → Y = value, on a sample from `Structure.counts`."""
    seen = cells(counts)
    if not (seen.sum(axis=(1, 2)).all() and seen.sum(axis=(0, 1)).all()):  # X or Y never varies
        return Inferences()
    roles: dict[str, Any] = {
        "target": "Y",
        "actionable": ["X"],
        "confounders": ["Z"] if adjust else [],
        "counts": "count",
    }
    rules = searched(counts, target_value=value, **roles, **knobs)[0].rules
    lines = zip(*(rules[name].tolist() for name in ("rule", *Inference._fields)), strict=True)
    found = [Inference(*numbers) for rule, *numbers in lines if rule == f"X = {value}"]
    # Where Z never varies there is one stratum, and one row serves as both.
    return Inferences(found[0], found[-1]) if found else Inferences()
