"""The answer in sentences, and what it rests on."""

import streamlit as st

from causal_core import Result
from causal_core.errors import Caution
from causal_core.report import sentences
from causal_core.report.ranking import explained

from ..state import workspace
from ..text import code, escape
from .detail import open_rule
from .table import columns_for, for_display

FINDINGS_IN_VIEW = 5
FOLDED_IN_VIEW = 200


def show_answer(result: Result) -> None:
    if workspace().roles_are_a_guess:
        st.warning("The roles of the columns are only a guess. Confirm them on the Data page.", icon=":material/help:")
    if not result.family.corrected:
        st.warning(sentences.guarantee(result)[0], icon=":material/warning:")
    if cautions := [escape(note) for note in result.notes if isinstance(note, Caution)]:
        st.warning("\n\n".join(cautions), icon=":material/warning:")
    st.markdown(f"#### {sentences.headline(result, code)}", anchors=False)
    if result.findings.empty:
        st.markdown(" ".join(sentences.why_nothing(result, code)))
        return
    found = list(zip(result.findings.index, sentences.findings(result, code), strict=True))
    with st.container(gap="xsmall"):
        if len(found) == 1:
            if folded := explained(result, found[0][0], 0)[0]:
                _finding(
                    result, 0, found[0][0], f"It accounts for {sentences.plural(folded, 'other significant rule')}"
                )
            return
        everything = len(found) <= FINDINGS_IN_VIEW + 1 or st.session_state.get("all_findings")
        for position, (index, sentence) in enumerate(found if everything else found[:FINDINGS_IN_VIEW]):
            _finding(result, position, index, sentence)
        if len(found) > FINDINGS_IN_VIEW + 1:
            st.toggle(f"Show all {len(found)} findings", key="all_findings")


def _finding(result: Result, position: int, index: int, label: str) -> None:
    fold = st.expander(
        label, key=f"finding_{position}", on_change="rerun", type="default" if len(result.findings) > 1 else "compact"
    )
    if not fold.open:
        return
    count, rows = explained(result, index, FOLDED_IN_VIEW)
    row = result.findings.loc[index]
    fold.button(
        "Show this finding in detail",
        key=f"open_{position}",
        on_click=open_rule,
        args=(row["rule"], row["target_value"]),
    )
    if count:
        fold.caption(
            f"{sentences.plural(count, 'significant rule')} folded here, "
            "with too little left to add once the findings are "
            "known: mirror images, parts, refinements and proxies. "
            "A cause that acts through this one is folded here too."
        )
        fold.dataframe(
            for_display(result, rows).drop(columns="explained_by"),
            column_config=columns_for(rows),
            hide_index=True,
            alt="Folded rules",
        )
    else:
        fold.caption("No other significant rule is folded under this one.")


def show_small_print(result: Result) -> None:
    st.subheader("What this rests on", anchor=False)
    st.markdown(" ".join(sentences.guarantee(result, code)))
    if "screened" in result.findings:
        st.caption(
            "Findings are estimated a second time, with their own propensity. The rules marked as screened are not."
        )
    st.text("\n".join(f"• {note}" for note in filter(None, [workspace().dataset.about, *result.notes])))
