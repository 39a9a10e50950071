"""What each command does."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterable
from typing import IO, Any

from ..discovery import Result, run
from ..errors import Caution, InputError
from ..learn import command as experiments
from ..reading import Stream, open_stream
from ..report import export, for_whom, for_whom_html, report, sentences, tables
from ..report.ranking import Ranking
from ..report.saved import Analysis
from ..report.workbook import write_workbook
from ..runtime.progress import each, stage
from ..segmentation import Segments
from ..segments.choices import SegmentChoices
from ..segments.search import SegmentSearch
from ..settings import Settings
from ..table.codebook import make_codebook
from ..table.sources import open_source
from .files import check_outputs, is_on_disk, writing
from .request import Request
from .terminal import harmless, progress_bar


def _analyze(arguments: Namespace) -> None:
    """Saved settings may ask for segments too. A CSV file has no place for them."""
    request = Request.of(vars(arguments))
    choices, wanted = request.choices, request.saved.segments if request.saved else None
    with progress_bar():
        stream = _open(request)
        settings = Settings.for_columns(stream.columns, **choices)
        codebook = make_codebook(stream, settings, default_levers="actionable" not in choices)
        result = run(codebook, codebook.settings)
        try:
            found = _find(stream, result.settings, wanted) if wanted and request.format != "csv" else None
        except InputError as error:  # the flags may have changed the roles, and the rules are still wanted
            found = None
            result.notes.append(Caution(f"The saved segments were left out. {error}"))
    _deliver(request, request.analysis(result.settings, wanted), result, found)


def _segments(arguments: Namespace) -> None:
    request = Request.of(vars(arguments))
    wanted = request.segments
    choices: dict[str, Any] = {"actionable": (wanted.treatment,)} | request.choices
    settings = Settings(**choices)
    with progress_bar():
        stream = _open(request)
        found = _find(stream, settings, wanted)
        if "rows" in request.given:
            with stage("Writing each row's action"), writing(arguments.rows) as file:
                parts = each(lambda rows: rows, stream.batches(stream.columns, export.ROWS_AT_ONCE), None)
                export.write_csv(file, export.with_segments(found, parts), marked=is_on_disk(file))
    _deliver(request, request.analysis(settings, wanted), None, found)


def _experiments(arguments: Namespace) -> None:
    with progress_bar() as show:
        table = experiments.run(arguments, show)
    text = table.to_string(index=False, na_rep="", float_format="{:.4g}".format)
    sys.stdout.buffer.write(f"{text}\n".encode())


COMMANDS: dict[str, Callable[[Namespace], None]] = {
    "analyze": _analyze,
    "segments": _segments,
    "experiments": _experiments,
}


def _open(request: Request) -> Stream:
    check_outputs(request.given)
    with stage("Opening the file"):
        return open_stream(request.given["file"], options=request.reading)


def _find(stream: Stream, settings: Settings, choices: SegmentChoices) -> Segments:
    return Segments.of(SegmentSearch(open_source(stream), settings, choices), choices)


def _deliver(request: Request, analysis: Analysis, result: Result | None, found: Segments | None) -> None:
    if "save_settings" in request.given:
        with writing(request.given["save_settings"]) as file:
            file.write(analysis.to_json().encode())
    form, name = request.format, request.given["file"].name
    with writing(request.given.get("output")) as file:
        if form == "table":
            texts = [
                *(_as_text(result, request.given["top"]) if result else ()),
                for_whom.summary(found) if found else "",
            ]
            file.write(harmless("\n\n".join(filter(None, texts)) + "\n").encode())
            return
        with progress_bar(), stage("Writing the answer"):
            if form == "html":
                file.write(_as_html(result, found, title=name, analysis=analysis, file=name).encode())
            else:
                {"csv": _write_csv, "json": export.write_json, "xlsx": write_workbook}[form](file, result, found)


def _as_text(result: Result, top: int) -> Iterable[str]:
    yield sentences.summary(result)
    strongest = tables.rules_table(result, Ranking.of(result).rows(slice(max(top, 0))))
    for title, table in (
        ("Each level against its baseline", tables.effects_table(result)),
        ("The strongest rules", strongest),
    ):
        if len(table):
            yield sentences.printable(f"{title}:\n{table.to_string(index=False)}")


def _as_html(result: Result | None, found: Segments | None, *, title: str, analysis: Analysis, file: str) -> str:
    if result:
        section = for_whom_html.section(found) if found else ()
        return report.report(result, title=title, analysis=analysis, file=file, for_whom=section)
    assert found
    return for_whom_html.report(found, title=title, analysis=analysis, file=file)


def _write_csv(file: IO[bytes], result: Result | None, found: Segments | None) -> None:
    answer = result or found
    assert answer
    for note in answer.notes:
        print(harmless(note), file=sys.stderr)
    parts = export.rules_in_parts(answer) if isinstance(answer, Result) else [answer.best]
    export.write_csv(file, parts, marked=is_on_disk(file))
