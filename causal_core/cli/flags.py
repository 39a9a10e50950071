"""The commands' flags. One that is not given is absent from the arguments, so that saved settings can fill it."""

from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction
from pathlib import Path
from typing import Any

from ..learn import command as experiments
from ..segments.choices import GOALS
from ..settings import BOUNDS, FAMILY_CHOICES, MISSING_CHOICES, STRATA_CHOICES, Settings

FORMATS = ("table", "csv", "json", "html", "xlsx")
_COLUMNS: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "COLUMN"}
_LISTS: dict[str, Any] = {"nargs": "+", "action": "append"}
_PAIRS: dict[str, Any] = {"nargs": 2, "action": "append"}


def parser() -> ArgumentParser:
    whole = ArgumentParser(prog="causal-rules", description="Find causal rules in a table.")
    commands = whole.add_subparsers(required=True, metavar="COMMAND", dest="command")
    commands.add_parser("app", help="start the dashboard; Streamlit's own flags may follow")
    for name, own_flags, what in (
        ("analyze", _rules, "find the effects and the rules of a file or a folder"),
        ("segments", _segments, "find for whom an action works, and the best action for each segment"),
    ):
        command = commands.add_parser(name, help=what, argument_default=SUPPRESS)
        command.add_argument(
            "file", type=Path, help="text, a workbook, Parquet, Stata, SPSS or SAS; or a folder of parts"
        )
        for flags in (_roles, own_flags, _search, _reading, _output):
            flags(command)
    experiments.add_arguments(commands.add_parser("experiments", help="rerun the thesis's experiments"))
    return whole


def _roles(command: ArgumentParser) -> None:
    add = command.add_argument_group("roles").add_argument
    add("--target", metavar="COLUMN", help="the column to explain")
    add("--target-value", metavar="VALUE", help="the value whose chance is in question (default: every value)")
    add("--confounders", nargs="*", action="extend", metavar="COLUMN", help="what to adjust for")
    add("--graph", type=Path, metavar="FILE", help="a causal graph: lines of A -> B, DAGitty text or DOT")
    add("--randomized", action=BooleanOptionalAction, help="the levers were assigned at random")
    add("--baseline", **_PAIRS, metavar=("COLUMN", "LEVEL"), help="what a lever's other levels are compared with")
    add("--counts", metavar="COLUMN", help="how many rows each line stands for")
    add("--weights", metavar="COLUMN", help="sampling weights")
    add("--cluster", metavar="COLUMN", help="what tells repeated units apart (default: look for such a column)")
    add("--no-cluster", dest="cluster", action="store_false", help="the rows are independent")
    add("--cuts", **_LISTS, metavar=("COLUMN", "CUT"), help="a column's cut points")
    add("--order", dest="orders", **_LISTS, metavar=("COLUMN", "LEVEL"), help="a column's names, lowest first")
    add("--nominal", **_COLUMNS, help="columns whose numbers are names")
    add("--strata", choices=STRATA_CHOICES, help="exact insists on exact combinations of the confounders")
    add("--missing-confounders", choices=MISSING_CHOICES, help="drop the rows (the default), or make a blank a level")


def _rules(command: ArgumentParser) -> None:
    add = command.add_argument_group("levers and rules").add_argument
    add("--actionable", **_COLUMNS, help="the levers, from which rules are built (default: all other columns)")
    add("--hold-others", action=BooleanOptionalAction, help="hold the other levers fixed (the default)")
    add("--family", choices=FAMILY_CHOICES, help=f"default: {Settings.family}")
    add("--bound", choices=BOUNDS, help=f"for ratio, four and effect (default: {Settings.bound})")
    add("--n-trials", type=int, metavar="N", help=f"Monte-Carlo trials (default: {Settings.n_trials})")
    add("--top", type=int, default=10, metavar="N", help="rules in the table format (default: 10)")


def _segments(command: ArgumentParser) -> None:
    add = command.add_argument_group("actions and segments").add_argument
    add("--treatment", metavar="COLUMN", help="the column whose levels are the actions")
    add("--segments", **_COLUMNS, help="the traits to segment by (default: the confounders)")
    add("--cost", dest="costs", **_PAIRS, metavar=("LEVEL", "COST"), help="of an action, in the target's units")
    add("--goal", choices=GOALS, help="what is wanted of the target (default: less of a harm, else more)")
    add("--rows", type=Path, metavar="FILE", help="write the table as CSV, with each row's segment and best action")


def _search(command: ArgumentParser) -> None:
    add = command.add_argument_group("search").add_argument
    add("--delta", type=float, help=f"the chance of any fluke (default: {Settings.delta})")
    least = f"least share of rows on each side of a rule (default: {Settings.min_support})"
    add("--min-support", type=float, metavar="SHARE", help=least)
    add("--max-length", type=int, metavar="N", help=f"most conditions in a rule (default: {Settings.max_length})")
    add("--seed", type=int, help=f"fixes what is drawn at random (default: {Settings.seed})")


def _reading(command: ArgumentParser) -> None:
    add = command.add_argument_group("reading (each is worked out unless given)").add_argument
    add("--sheet", help="a workbook's sheet, by name or by position from 0")
    add("--encoding", help="such as utf-8 or cp1252")
    add("--delimiter", help="one character, or tab")
    add("--decimal", choices=(".", ","), metavar="MARK", help="a point or a comma")
    add("--header", action=BooleanOptionalAction, help="whether the first line names the columns")
    add("--skip-rows", type=int, metavar="N", help="lines above the header")
    add("--day-first", action="store_true", help="01/02/2024 is in February")
    add("--month-first", dest="day_first", action="store_false", help="01/02/2024 is in January")
    add("--missing-values", nargs="*", action="extend", metavar="CELL", help="what counts as missing, such as NA 999")
    add("--missing-in", **_LISTS, metavar=("COLUMN", "CELL"), help="the same for one column")


def _output(command: ArgumentParser) -> None:
    add = command.add_argument_group("output").add_argument
    add("--format", choices=FORMATS, help="default: by the ending of --output, else table")
    add("--output", type=Path, metavar="FILE", help="default: standard output")
    add("--settings", type=Path, metavar="FILE", help="start from saved settings; flags override them")
    add("--save-settings", type=Path, metavar="FILE", help="save the settings as JSON")
