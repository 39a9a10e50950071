"""Which rules hold, and what changes when a knob is turned?"""

import streamlit as st

from causal_core import Result
from causal_ui.downloads import show_how_to_reproduce
from causal_ui.graph.verdict import show_verdict
from causal_ui.knobs import heading, knobs
from causal_ui.redraw import result_area
from causal_ui.rules.answer import show_answer, show_assumptions, show_effects, show_small_print
from causal_ui.rules.browse import current_view, show_filters, show_table, shown_value
from causal_ui.rules.card import show_open_card
from causal_ui.rules.chart import show_chart
from causal_ui.rules.detail import rule_builder, show_open_rule
from causal_ui.rules.take_away import offer_report, offer_table
from causal_ui.state import workspace


def show_result() -> None:
    with st.container():  # progress bars come and go in here, without moving what follows
        result = workspace().result()
    headline = show_answer(result)
    # With one yes/no lever the chart of the rules is the answer's picture, so it comes first.
    first, second = st.container(), st.container()
    rules, assumptions = (first, second) if result.language.size == 2 else (second, first)
    with assumptions if workspace().follow_graph else headline:  # a graph that is overruled may object
        remarks = show_verdict()
    with assumptions:
        show_assumptions(result)
        show_effects(result)
    with top:
        offer_report(result, remarks)
    if result.size:
        with rules:
            show_rules(result)
    if (recipe := st.expander("Reproduce it, or save the settings", key="recipe", on_change="rerun")).open:
        with recipe:
            show_how_to_reproduce(workspace())
    show_small_print(result)
    show_open_card(result)
    show_open_rule(result)


def show_rules(result: Result) -> None:
    if result.language.size > 2:
        st.subheader("Every rule against all other rows", anchor=False)
    show_filters(result)
    with st.container():
        view = current_view(result)
    if view:
        show_chart(result, view.rows)
        show_table(result, view)
    offer_table(result)
    if (builder := st.expander("Build a rule by hand", key="builder", on_change="rerun")).open:
        with builder:
            rule_builder(result, shown_value(result))


top = heading("Rules")
knobs()
result_area(show_result)
