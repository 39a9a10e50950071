"""Which rules hold, and what changes when a knob is turned?"""

import streamlit as st

from causal_ui.graph.verdict import show_verdict
from causal_ui.knobs import heading, knobs
from causal_ui.rules.answer import show_answer, show_small_print
from causal_ui.rules.browse import show_rules
from causal_ui.rules.detail import rule_builder, show_open_rule
from causal_ui.rules.take_away import show_code, show_downloads
from causal_ui.state import workspace

heading("Rules")
knobs()
with st.container():
    result = workspace().result()
    show_answer(result)
    remarks = show_verdict()

if not result.rules.empty:
    show_rules(result)
    if (builder := st.expander("Build a rule by hand", key="builder", on_change="rerun")).open:
        with builder:
            rule_builder(result)
show_small_print(result)

st.subheader("Take it away", anchor=False)
show_downloads(result, remarks)
if (listing := st.expander("Reproduce it in Python or on the command line", key="code", on_change="rerun")).open:
    with listing:
        show_code()
show_open_rule(result)
