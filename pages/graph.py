"""Am I adjusting for the right things? What structure do the data suggest?"""

from contextlib import suppress

import streamlit as st

from causal_core import InputError
from causal_ui.feedback import input_errors
from causal_ui.graph import evidence
from causal_ui.graph.advice import show_advice
from causal_ui.graph.editor import draw_stated, edit_graph
from causal_ui.knobs import heading

heading("Causal graph")
with st.container(), input_errors():
    show_advice()

left, right = st.columns([2, 3], gap="large")
with left:
    edit_graph()
with right, suppress(InputError):  # the check has said what is wrong with the text
    draw_stated()

st.subheader("Ask the data", anchor=False)
evidence.warn_of_dependent_rows()
questions = {
    "Test this graph": evidence.test_graph,
    "Test one independence": evidence.test_one,
    "Learn a graph": evidence.suggest,
}
for tab, ask in zip(st.tabs(list(questions), key="question", on_change="rerun"), questions.values(), strict=True):
    if tab.open:
        with tab, input_errors():
            ask()
