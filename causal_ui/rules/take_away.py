"""The result as files, and the ways to reproduce it."""

from collections.abc import Callable, Sequence

import streamlit as st

from causal_core import Result
from causal_core.report import export
from causal_core.report.report import report
from causal_core.report.saved import FILE_NAME
from causal_core.report.spreadsheet import MOST_ROWS
from causal_core.report.workbook import write_workbook

from ..state import workspace


def offer_report(result: Result, remarks: Sequence[str]) -> None:
    space = workspace()
    # A download is built later, on another thread, where the visitor's state cannot be read.
    analysis, dataset, file = space.analysis(), space.dataset, space.file_name
    remarks = [*remarks, *filter(None, [dataset.about]), *(space.reading.notes if space.reading else ())]
    _offer(
        "Report",
        lambda: report(result, title=dataset.title, analysis=analysis, file=file, remarks=remarks),
        "report.html",
    )


def offer_table(result: Result) -> None:
    with st.container(horizontal=True):
        _offer(
            f"All {result.size:,} rows as CSV",
            lambda: export.in_memory(export.write_csv, export.rules_in_parts(result)),
            "rules.csv",
        )
        if result.size <= MOST_ROWS:
            _offer("Excel workbook", lambda: export.in_memory(write_workbook, result), "rules.xlsx")


def show_how_to_reproduce() -> None:
    space = workspace()
    analysis, frame = space.analysis(), space.dataset.frame
    st.code(analysis.python(space.file_name), "python")
    st.code(analysis.command(space.file_name), "bash", wrap_lines=True)
    with st.container(horizontal=True, vertical_alignment="center"):
        if not space.reading:
            _offer("These data", lambda: frame.to_csv(index=False), space.file_name)
        _offer("Settings file", analysis.to_json, FILE_NAME)
        st.caption("Load the settings on the Data page, or with `--settings` on the command line.")


def _offer(label: str, build: Callable[[], str | bytes], name: str) -> None:
    st.download_button(label, build, name, on_click="ignore", icon=":material/download:")
