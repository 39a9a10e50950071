"""In which groups does an action work better or worse, and which action should each get?"""

import streamlit as st

from causal_ui.downloads import show_how_to_reproduce
from causal_ui.state import workspace
from causal_ui.whom.answer import offer_files, offer_report, show_plan, show_segments, show_small_print
from causal_ui.whom.controls import choose_question, choose_search, choose_stakes, offer_example, table_in_view
from causal_ui.whom.finding import find

space, top = table_in_view()
space.settings()  # it says what the roles still lack
choose_question(space)
if not (choices := space.segment_choices()):
    st.info("Choose the traits to segment by: columns that are known before the action is taken.")
    st.stop()
with st.container():  # progress bars come and go in here, without moving what follows
    found = find(space, choices)
show_segments(space, found)
if not found.found and space is workspace():
    offer_example()
with top:
    offer_report(space, found)
if found.single_action:
    st.subheader("What to do", anchor=False)
    choose_stakes(space, found)
    show_plan(found)
    offer_files(space, found)
with st.expander("Baseline, error rate and length", key="whom_search"):
    choose_search(space, found)
if (recipe := st.expander("Reproduce it, or save the settings", key="whom_recipe", on_change="rerun")).open:
    with recipe:
        show_how_to_reproduce(space, rules=False)
show_small_print(space, found)
