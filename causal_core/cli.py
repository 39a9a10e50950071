"""The `causal-rules` command."""

import argparse
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from .discovery import Result, run
from .errors import InputError
from .learn import command as experiments
from .limits import refuse_above
from .reading import ReadOptions, open_stream
from .report import export, sentences
from .report.ranking import Ranking
from .report.saved import MAX_BYTES, Analysis
from .runtime.progress import Listener, reporting, stage
from .settings import BOUNDS, FAMILY_CHOICES, MISSING_CHOICES, STRATA_CHOICES, Settings
from .table.codebook import make_codebook

FORMATS = ("table", "csv", "json", "html", "xlsx")


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if words[:1] == ["app"]:
        return _serve(words[1:])
    arguments = _parser().parse_args(words)
    try:
        arguments.command(arguments)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError) as error:
        print(f"causal-rules: {_printable(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="causal-rules", description="Find causal rules in a table.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    commands.add_parser("app", help="start the dashboard; Streamlit's own flags may follow")
    analyze = commands.add_parser(
        "analyze", help="find the rules of a file or a folder", argument_default=argparse.SUPPRESS
    )
    analyze.set_defaults(command=_analyze, format=None, output=None, settings=None, save_settings=None, top=10)
    analyze.add_argument(
        "file", type=Path, help="text, a workbook, Parquet, Stata, SPSS or SAS; or a folder of text or Parquet"
    )

    add = analyze.add_argument_group("roles").add_argument
    add("--target", metavar="COLUMN", help="the column to explain")
    add("--target-value", metavar="VALUE", help="the value that rules raise or lower (default: every value)")
    add(
        "--actionable",
        nargs="+",
        action="extend",
        metavar="COLUMN",
        help="what rules are built from (default: all other columns)",
    )
    add("--confounders", nargs="*", action="extend", metavar="COLUMN", help="what to adjust for")
    add("--counts", metavar="COLUMN", help="how many rows each line stands for")
    add("--weights", metavar="COLUMN", help="sampling weights")
    add("--cluster", metavar="COLUMN", help="what tells repeated units apart (default: look for such a column)")
    add("--no-cluster", dest="cluster", action="store_false", help="the rows are independent")
    add("--cuts", nargs="+", action="append", metavar=("COLUMN", "CUT"), help="a column's cut points")
    add(
        "--order",
        dest="orders",
        nargs="+",
        action="append",
        metavar=("COLUMN", "LEVEL"),
        help="a column's names, lowest first",
    )
    add("--nominal", nargs="+", action="extend", metavar="COLUMN", help="columns whose numbers are names")
    add(
        "--strata",
        choices=STRATA_CHOICES,
        help="exact insists on exact combinations of the confounders (default: auto)",
    )

    add(
        "--missing-confounders",
        choices=MISSING_CHOICES,
        help="drop the rows that lack a confounder that matters (the default), or take a blank as a level",
    )

    add = analyze.add_argument_group("effects").add_argument
    add(
        "--baseline",
        nargs=2,
        action="append",
        metavar=("COLUMN", "LEVEL"),
        help="what the other levels are compared with",
    )
    add("--hold-others", action=argparse.BooleanOptionalAction, help="hold the other levers fixed (the default)")
    add("--graph", type=Path, metavar="FILE", help="a causal graph: lines of A -> B, DAGitty text or DOT")
    add("--randomized", action=argparse.BooleanOptionalAction, help="the levers were assigned at random")

    add = analyze.add_argument_group("method").add_argument
    add("--family", choices=FAMILY_CHOICES, help=f"default: {Settings.family}")
    add("--bound", choices=BOUNDS, help=f"for ratio, four and effect (default: {Settings.bound})")
    add("--delta", type=float, help=f"the chance of any false rule (default: {Settings.delta})")
    add("--n-trials", type=int, metavar="N", help=f"Monte-Carlo trials (default: {Settings.n_trials})")
    add(
        "--min-support",
        type=float,
        metavar="SHARE",
        help=f"least share of rows on each side of a rule (default: {Settings.min_support})",
    )
    add("--max-length", type=int, metavar="N", help=f"most conditions in a rule (default: {Settings.max_length})")
    add("--seed", type=int, help=f"fixes the random signs (default: {Settings.seed})")

    add = analyze.add_argument_group("reading (each is worked out unless given)").add_argument
    add("--sheet", help="the name of a workbook's sheet")
    add("--encoding", help="such as utf-8 or cp1252")
    add("--delimiter", help="one character, or tab")
    add("--decimal", choices=(".", ","), metavar="MARK", help="a point or a comma")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first line names the columns")
    add("--skip-rows", type=int, metavar="N", help="lines above the header")
    add("--day-first", action="store_true", help="01/02/2024 is in February")
    add("--month-first", dest="day_first", action="store_false", help="01/02/2024 is in January")
    add("--missing-values", nargs="*", metavar="CELL", help="the cells that count as missing, such as NA 999")
    add("--missing-in", nargs="+", action="append", metavar=("COLUMN", "CELL"), help="the same for one column")

    add = analyze.add_argument_group("output").add_argument
    add("--format", choices=FORMATS, help="default: by the ending of --output, else table")
    add("--output", type=Path, metavar="FILE", help="default: standard output")
    add("--top", type=int, metavar="N", help="rules in the table format (default: 10)")
    add("--settings", type=Path, metavar="FILE", help="start from saved settings; flags override them")
    add("--save-settings", type=Path, metavar="FILE", help="save the settings as JSON")

    rerun = commands.add_parser("experiments", help="rerun the thesis's experiments")
    rerun.set_defaults(command=_experiments)
    experiments.add_arguments(rerun)
    return parser


def _serve(flags: list[str]) -> int:
    from streamlit.web import cli

    from causal_ui.places import HOME

    return cli.main(["run", str(HOME / "app.py"), *flags], prog_name="streamlit")


def _analyze(arguments: argparse.Namespace) -> None:
    given, output = vars(arguments), arguments.output
    form = arguments.format or (
        output.suffix[1:].lower() if output and output.suffix[1:].lower() in FORMATS else "table"
    )
    if form == "xlsx" and not output:
        raise InputError("An Excel workbook needs a file. Add --output FILE.")
    for path in filter(None, (output, arguments.save_settings)):
        if path.exists() and arguments.file.exists() and path.samefile(arguments.file):
            raise InputError(f"{path} is the data file. Choose another name for the output.")
    saved = None
    if arguments.settings:
        with arguments.settings.open("rb") as file:
            saved = Analysis.from_json(file.read(MAX_BYTES + 1))
    choices = (vars(saved.settings) if saved else {}) | _given(given, Settings)
    choices |= {name: {column: items for column, *items in given[name]} for name in ("cuts", "orders") if name in given}
    if "baseline" in given:
        choices["baseline"] = dict(given["baseline"])
    if "graph" in given:
        choices["graph"] = _read_graph(given["graph"])
    if "target" not in choices:
        raise InputError("Name the column to explain with --target, or load saved settings with --settings.")
    reading = replace(saved.reading if saved else ReadOptions(), **_given(given, ReadOptions))
    if "missing_in" in given:
        if "missing_values" in given:
            raise InputError("Give either --missing-values or --missing-in, not both.")
        reading = replace(reading, missing_values={column: cells for column, *cells in given["missing_in"]})

    with _progress_bar():
        with stage("Opening the file"):
            stream = open_stream(arguments.file, options=reading)
        settings = Settings.for_columns(stream.columns, **choices)
        codebook = make_codebook(stream, settings, default_levers="actionable" not in choices)
        result = run(codebook, codebook.settings)
        analysis = Analysis(result.settings, reading, saved.graph if saved else "")
        content = _render(result, analysis, form, arguments)
    if arguments.save_settings:
        arguments.save_settings.write_text(analysis.to_json())
    if form == "csv":
        print(*map(_printable, result.notes), sep="\n", end="\n" * bool(result.notes), file=sys.stderr)
    data = content if isinstance(content, bytes) else content.encode()
    output.write_bytes(data) if output else sys.stdout.buffer.write(data)


def _read_graph(path: Path) -> str:
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    refuse_above(MAX_BYTES, len(content), "bytes of a graph", "Choose a text file of arrows, such as A -> B.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"The graph {path} is not UTF-8 text. Save it as UTF-8.") from None


def _given(arguments: dict[str, object], kind: type) -> dict[str, Any]:
    return {one.name: arguments[one.name] for one in fields(kind) if one.name in arguments}


def _render(result: Result, analysis: Analysis, form: str, arguments: argparse.Namespace) -> str | bytes:
    if form == "html":
        from .report.report import report

        return report(result, title=arguments.file.name, analysis=analysis, file=arguments.file.name)
    if form != "table":
        return (
            export.to_csv(result.rules)
            if form == "csv"
            else export.to_json(result)
            if form == "json"
            else export.to_excel(result)
        )
    columns = [
        "rule",
        "target_value",
        "adjusted",
        "support",
        "statistic",
        "null",
        "lower",
        "upper",
        "p_adjusted",
        "significant",
    ]
    rows = Ranking.of(result).rows(slice(max(arguments.top, 0)))[columns].dropna(axis="columns", how="all")
    return _printable(
        f"{sentences.summary(result)}\n" + (f"\nThe strongest rules:\n{_as_text(rows)}\n" if len(rows) else "")
    )


def _experiments(arguments: argparse.Namespace) -> None:
    with _progress_bar() as show:
        table = experiments.run(arguments, show)
    sys.stdout.buffer.write(f"{_as_text(table)}\n".encode())


def _as_text(rows: pd.DataFrame) -> str:
    return rows.to_string(index=False, na_rep="", float_format="{:.4g}".format)


def _printable(text: str) -> str:
    """A name in the data must not be able to steer the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)


@contextmanager
def _progress_bar() -> Iterator[Listener]:
    """On standard error, once the work has taken a second."""
    interval = 0.1 if sys.stderr.isatty() else 5
    with tqdm(
        total=1,
        delay=1,
        leave=False,
        mininterval=interval,
        miniters=0,
        bar_format="{desc} {bar:24} {percentage:3.0f}% {elapsed}",
    ) as bar:

        def show(fraction: float, text: str) -> None:
            bar.set_description_str(text, refresh=False)
            bar.update(fraction - bar.n)

        with reporting(show):
            yield show
