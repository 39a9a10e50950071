"""The segments in sentences, pictures and a table, and as files."""

import streamlit as st

from causal_core import Segments
from causal_core.errors import Caution
from causal_core.report import export, for_whom, for_whom_html, pictures
from causal_core.report.report import table
from causal_core.report.workbook import write_workbook
from causal_core.runtime.threads import slices

from ..advice import for_page
from ..downloads import offer
from ..state import Workspace
from ..text import code, escape

# The table is plain HTML, since a segment's conditions must wrap rather than be cut off.
_STYLE = """
.st-key-best .table { overflow-x: auto; } .st-key-best table { border-collapse: collapse; font-size: 0.9rem; }
.st-key-best :is(th, td) { padding: 0.35em 1.4em 0.35em 0; border-bottom: 1px solid #8885; text-align: left; }
.st-key-best td { unicode-bidi: isolate; } .st-key-best td:nth-child(3) { font-weight: 600; }
@media (max-width: 640px) { .st-key-best :is(th, td) { padding-right: 0.6em; font-size: 0.8rem; } }
"""


def show_segments(space: Workspace, found: Segments) -> None:
    st.html(f"<style>{pictures.STYLE}{_STYLE}</style>")
    if space.roles_are_a_guess:
        st.warning("The roles of the columns are only a guess. Confirm them on the Data page.", icon=":material/help:")
    if cautions := [escape(for_page(note)) for note in found.notes if isinstance(note, Caution)]:
        st.warning("\n\n".join(cautions), icon=":material/warning:")
    st.markdown(f"#### {for_whom.headline(found, code)}", anchors=False)
    for at in for_whom.in_order(found):
        with st.container(border=True):
            picture = for_whom_html.picture(found, at)
            words, drawing = st.columns(2, gap="medium") if picture else (st.container(), None)
            words.markdown("\n\n".join(for_whom.about_action(found, at, code)))
            if drawing:
                drawing.html(picture)


def show_plan(found: Segments) -> None:
    st.markdown(for_whom.plan(found, code))
    st.container(key="best").html(table(for_whom.best_table(found)))
    if for_whom.has_gains(found):
        st.caption(for_whom.how_to_read_best(found, code))


def offer_report(space: Workspace, found: Segments) -> None:
    analysis, title, file = space.analysis(), space.dataset.title, space.file_name
    remarks = space.remarks_for_report
    offer(
        "Report",
        lambda: for_whom_html.report(found, title=title, analysis=analysis, file=file, remarks=remarks),
        "for_whom.html",
    )


def offer_files(space: Workspace, found: Segments) -> None:
    frame = space.dataset.frame

    def each_row() -> bytes:
        parts = (frame.iloc[part] for part in slices(len(frame), export.ROWS_AT_ONCE))
        return export.in_memory(export.write_csv, export.with_segments(found, parts))

    with st.container(horizontal=True):
        offer("Each row's segment and action", each_row, "actions.csv")
        offer("Excel workbook", lambda: export.in_memory(write_workbook, None, found), "for_whom.xlsx")


def show_small_print(space: Workspace, found: Segments) -> None:
    st.subheader("What this rests on", anchor=False)
    st.markdown(" ".join(for_whom.guarantee(found, code)))
    st.text("\n".join(f"• {for_page(note)}" for note in filter(None, [space.dataset.about, *found.notes])))
