"""How often is each method right? Does the thesis reproduce?"""

import streamlit as st

from causal_ui.learn import experiments
from causal_ui.learn.controls import lessons

st.title("Experiments", anchor=False)
lessons(
    {
        "One experiment": experiments.one_experiment,
        "All 24": experiments.whole_thesis,
        "Power": experiments.power_curves,
        "How many rows?": experiments.rows_needed,
        "False discoveries": experiments.false_discoveries,
        "Repeated units": experiments.repeated_units,
    }
)
