"""How was the table read, and which column plays which role?"""

import streamlit as st

from causal_ui.data.columns import show_columns
from causal_ui.data.roles import choose_roles, go_on
from causal_ui.data.source import choose_source
from causal_ui.state import workspace
from causal_ui.text import escape

st.title("Data", anchor=False)
choose_source()

dataset = workspace().dataset
# Each part has a container, so that a message in one does not move, and thereby close, the folds of the next.
with st.container():
    size = f"{len(dataset.frame):,} lines, {len(dataset.frame.columns):,} columns"
    st.subheader(f"{escape(dataset.title)} · {size}", anchor=False)
    if dataset.about:
        st.caption(escape(dataset.about))
    choose_roles()
    go_on()

st.subheader("The columns", anchor=False)
show_columns()
