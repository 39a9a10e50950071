"""Which rules hold, and what changes when a knob is turned?"""

import streamlit as st

from causal_ui.graph.verdict import show_verdict
from causal_ui.knobs import heading, knobs
from causal_ui.redraw import result_area
from causal_ui.rules.answer import show_answer, show_small_print
from causal_ui.rules.browse import current_view, show_filters, show_table
from causal_ui.rules.chart import show_chart
from causal_ui.rules.detail import rule_builder, show_open_rule
from causal_ui.rules.take_away import offer_report, offer_table, show_how_to_reproduce
from causal_ui.state import workspace


def show_result() -> None:
    above = st.container()
    with above.container():  # progress bars come and go in here, without moving what follows
        result = workspace().result()
    if view := current_view(result):
        show_chart(result, view.rows)  # it is sent first, because the browser takes longest over it
    with above:
        show_answer(result)
        remarks = show_verdict()
        show_filters(result)
    if view:
        show_table(result, view)
    elif result.size:
        st.info("No rule matches. Try fewer words, or all rules rather than the significant ones.")
    with top:
        offer_report(result, remarks)

    if result.size:
        offer_table(result)
        if (builder := st.expander("Build a rule by hand", key="builder", on_change="rerun")).open:
            with builder:
                rule_builder(result)
    if (recipe := st.expander("Reproduce it, or save the settings", key="recipe", on_change="rerun")).open:
        with recipe:
            show_how_to_reproduce()
    show_small_print(result)
    show_open_rule(result)


top = heading("Rules")
knobs()
result_area(show_result)
