"""`causal-rules experiments`: rerun the thesis's chapter 5, or an experiment of the same design."""

import argparse
from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from ..errors import InputError
from ..examples.structures import EDGES, Structure
from ..runtime.progress import reporting
from ..settings import BOUNDS, FAMILY_NAMES
from .experiment import Experiment
from .thesis import DATA_SETS, TABLES, all_experiments, compare


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "With no flags, all 24 published experiments run. The columns unadjusted and adjusted give the percentage of "
        "data sets in which the rule X = 0 -> Y = 0 is significant."
    )
    parser.add_argument("--table", nargs="+", choices=TABLES, metavar="N", help="tables of the thesis, 5.4 to 5.27")
    parser.add_argument("--data-sets", type=int, default=DATA_SETS, metavar="N", help="per experiment (default: 100)")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="fixes samples and random signs (default: 0)")
    own = parser.add_argument_group("an experiment of your own")
    own.add_argument("--structure", choices=EDGES, help="default: all three")
    own.add_argument("--rows", type=int, metavar="N", help="in each data set (default: 1000)")
    own.add_argument("--family", choices=FAMILY_NAMES, help="default: ratio")
    own.add_argument("--bound", choices=BOUNDS, help="default: basic")


def run(arguments: argparse.Namespace, progress: Callable[[float, str], object]) -> pd.DataFrame:
    """Our figures beside the thesis's; its columns are left out when it has none for these experiments."""
    with reporting(progress):
        return compare(_chosen(arguments)).dropna(axis="columns", how="all")


def _chosen(arguments: argparse.Namespace) -> list[Experiment]:
    size = {"data_sets": arguments.data_sets, "seed": arguments.seed}
    own = {name: value for name in ("rows", "family", "bound") if (value := getattr(arguments, name)) is not None}
    if arguments.table and (own or arguments.structure):
        raise InputError("--table fixes the structure, rows, family and bound. Give either a table or those flags.")
    if arguments.table:
        return [replace(TABLES[table].experiment, **size) for table in arguments.table]
    if own or arguments.structure:
        names = [arguments.structure] if arguments.structure else EDGES
        return [Experiment(structure=Structure(name), **own, **size) for name in names]
    return all_experiments(**size)
