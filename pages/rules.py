"""Which rules hold, and what changes when a knob is turned?"""

import streamlit as st

from causal_ui.graph.verdict import show_verdict
from causal_ui.knobs import heading, knobs
from causal_ui.rules.answer import show_answer, show_small_print
from causal_ui.rules.browse import show_rules
from causal_ui.rules.detail import rule_builder, show_open_rule
from causal_ui.rules.take_away import offer_report, offer_table, show_how_to_reproduce
from causal_ui.state import workspace

top = heading("Rules")
knobs()
with st.container():
    with st.container():  # progress bars come and go in here, without moving what follows
        result = workspace().result()
    show_answer(result)
    remarks = show_verdict()
with top:
    offer_report(result, remarks)

if not result.rules.empty:
    show_rules(result)
    offer_table(result)
    if (builder := st.expander("Build a rule by hand", key="builder", on_change="rerun")).open:
        with builder:
            rule_builder(result)
if (recipe := st.expander("Reproduce it, or save the settings", key="recipe", on_change="rerun")).open:
    with recipe:
        show_how_to_reproduce()
show_small_print(result)
show_open_rule(result)
