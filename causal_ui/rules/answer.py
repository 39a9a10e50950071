"""The answer in sentences and cards, and what it rests on."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from causal_core import Result
from causal_core.errors import Caution
from causal_core.report import pictures, sentences, tables
from causal_core.report.cards import cards
from causal_core.report.guarantee import guarantee, is_void

from ..advice import for_page
from ..state import bound_to, workspace
from ..text import code, escape
from .card import choose_baseline, show_card
from .table import show_text_table

CARDS_IN_VIEW = 6
# What qualifies a finding must be as easy to read as the finding.
_CAPTIONS = '[class*="st-key-card_"] [data-testid=stCaptionContainer] { opacity: 0.9; }'


def show_answer(result: Result) -> DeltaGenerator:
    """Returns a place under the headline, for what must be read with it."""
    st.html(f"<style>{pictures.STYLE}{_CAPTIONS}</style>")
    everything = cards(result)
    with st.container():
        with (top := st.container()):
            _warn(result)
            st.markdown(f"#### {sentences.headline(result, code)}", anchors=False)
        shown = everything if st.session_state.get("all_findings") else everything[:CARDS_IN_VIEW]
        for position, card in enumerate(shown):
            show_card(result, card, position)
        if len(everything) > CARDS_IN_VIEW:
            st.toggle(f"Show all {len(result.found)} findings", key="all_findings")
        if rest := [*sentences.other_levers(result, code), *sentences.why_nothing(result, code)]:
            st.markdown("\n".join(f"- {sentence}" for sentence in rest))
    return top


def _warn(result: Result) -> None:
    if workspace().roles_are_a_guess:
        st.warning("The roles of the columns are only a guess. Confirm them on the Data page.", icon=":material/help:")
    if is_void(result):
        st.warning(for_page(guarantee(result, code)[0]), icon=":material/warning:")
    if cautions := [escape(for_page(note)) for note in result.notes if isinstance(note, Caution)]:
        st.warning("\n\n".join(cautions), icon=":material/warning:")


def show_assumptions(result: Result) -> None:
    """The two choices that change what the findings say. The Data page has them too."""
    with st.container(horizontal=True, gap="medium"):
        if len(result.language.columns) > 1:
            advice = "Turn it off if one actionable column acts through another, or draw that on the Causal graph page."
            st.toggle("Hold the other levers fixed", help=advice, **bound_to("hold_others"))
        advice = "Only if chance alone set the actionable columns, as in a trial or an A/B test."
        st.toggle("Assigned at random", help=advice, **bound_to("randomized"))


def show_effects(result: Result) -> None:
    fold = st.expander("Each level against its baseline", key="effects", on_change="rerun")
    if not fold.open:
        return
    with fold:
        levers = {str(one.name): one for one in result.levers}
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.selectbox("Change the baseline of", levers, width=240)
            choose_baseline(levers[name], "listed")
        show_text_table(tables.effects_table(result), alt="Each level against its baseline")


def show_small_print(result: Result) -> None:
    st.subheader("What this rests on", anchor=False)
    st.markdown(for_page(" ".join(guarantee(result, code))))
    st.text("\n".join(f"• {for_page(note)}" for note in filter(None, [workspace().dataset.about, *result.notes])))
