"""The result as files."""

from collections.abc import Sequence

import streamlit as st

from causal_core import Result
from causal_core.report import export, for_whom_html
from causal_core.report.report import report
from causal_core.report.spreadsheet import MOST_ROWS
from causal_core.report.workbook import write_workbook

from ..downloads import offer
from ..state import workspace
from ..whom.finding import find_later


def offer_report(result: Result, remarks: Sequence[str]) -> None:
    space = workspace()
    analysis, dataset, file = space.analysis(), space.dataset, space.file_name
    remarks = [*remarks, *space.remarks_for_report]
    segments = find_later(space)

    def build() -> str:
        section = for_whom_html.section(found) if (found := segments()) else ()
        return report(result, title=dataset.title, analysis=analysis, file=file, remarks=remarks, for_whom=section)

    offer("Report", build, "report.html")


def offer_table(result: Result) -> None:
    segments = find_later(workspace())
    with st.container(horizontal=True):
        offer(
            f"All {result.size:,} rows as CSV",
            lambda: export.in_memory(export.write_csv, export.rules_in_parts(result)),
            "rules.csv",
        )
        if result.size <= MOST_ROWS:
            offer("Excel workbook", lambda: export.in_memory(write_workbook, result, segments()), "rules.xlsx")
