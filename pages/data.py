"""How was the table read, and which column plays which role?"""

import streamlit as st

from causal_ui.data.columns import show_columns, show_first_rows
from causal_ui.data.design import choose_design
from causal_ui.data.keeping import offer_earlier_tables, offer_to_forget
from causal_ui.data.reading import show_failure, show_reading
from causal_ui.data.roles import choose_target, go_on, offer_rules, say_whose_choices
from causal_ui.data.source import choose_source, say_what_waits
from causal_ui.data.treatment import offer_treatment
from causal_ui.state import workspace
from causal_ui.text import escape

with st.container(horizontal=True, vertical_alignment="bottom"):
    st.title("Data", anchor=False)
    offer_to_forget()
choose_source()

# Each part has a container, so that a message in one does not move, and thereby close, the folds of the next.
with st.container():
    show_failure()
    say_what_waits()
    offer_earlier_tables()

dataset = workspace().dataset
with st.container():
    size = f"{len(dataset.frame):,} lines, {len(dataset.frame.columns):,} columns"
    st.subheader(f"{escape(dataset.title)} · {size}", anchor=False)
    if dataset.about:
        st.caption(escape(dataset.about))
    show_reading()
with st.container():
    say_whose_choices()
with st.container():
    choose_target()
with st.container():
    go_on()

st.subheader("The columns and their roles", anchor=False)
show_columns()
offer_treatment()
show_first_rows()

st.subheader("How the rows came about", anchor=False)
choose_design()
offer_rules("Go on to the rules")
