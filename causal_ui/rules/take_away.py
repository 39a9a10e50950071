"""The result as files, and the ways to reproduce it."""

from collections.abc import Callable, Sequence

import streamlit as st

from causal_core import Result
from causal_core.present import export
from causal_core.present.report import report
from causal_core.saved import FILE_NAME

from ..state import workspace


def show_downloads(result: Result, remarks: Sequence[str]) -> None:
    space = workspace()
    # A download is built later, on another thread, where the visitor's state cannot be read.
    analysis, dataset, file = space.analysis(), space.dataset, space.file_name
    remarks = [*remarks, *filter(None, [dataset.about]), *(space.reading.notes if space.reading else ())]

    def offer(label: str, build: Callable[[], str | bytes], name: str, help: str, disabled: bool = False) -> None:
        st.download_button(
            label, build, name, help=help, disabled=disabled, on_click="ignore", icon=":material/download:"
        )

    with st.container(horizontal=True):
        offer(
            "Report",
            lambda: report(result, title=dataset.title, analysis=analysis, file=file, remarks=remarks),
            "report.html",
            "One HTML file that opens offline.",
        )
        too_long = len(result.rules) > export.EXCEL_ROWS
        about = (
            "The table is too long for Excel; take the CSV." if too_long else "The findings, all rules and the notes."
        )
        offer("Excel workbook", lambda: export.to_excel(result), "rules.xlsx", about, too_long)
        offer(
            "Settings", analysis.to_json, FILE_NAME, "Load it on the Data page, or with --settings on the command line."
        )
        if not space.reading:
            offer("These data", lambda: dataset.frame.to_csv(index=False), file, "The file that the code below reads.")
    st.caption("The camera above the chart saves it as an image.")


def show_code() -> None:
    space = workspace()
    st.code(space.analysis().python(space.file_name), "python")
    st.code(space.analysis().command(space.file_name), "bash", wrap_lines=True)
