"""When does adjusting help, hide or invent?"""

import streamlit as st

from causal_ui.learn.controls import lesson_tabs
from causal_ui.learn.stage import set_stage
from causal_ui.learn.structures import LESSONS

st.title("Chain, fork, collider", anchor=False)
tabs = lesson_tabs(LESSONS)
lesson = next(LESSONS[title] for title, tab in tabs.items() if tab.open)
# The lessons share their controls, so only the sentences go inside the tabs.
stage = set_stage(sampled=lesson.sampled, tested=lesson.tested)
for title, tab in tabs.items():
    tab.markdown(LESSONS[title].sentence(stage))
lesson.show(stage)
