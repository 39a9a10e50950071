"""Where does an interval's width come from? What do δ, power and many tests mean?"""

import streamlit as st

from causal_ui.learn import bounds, groundwork
from causal_ui.learn.controls import lessons

st.title("Bounds and tests", anchor=False)
lessons(
    {
        "Averages": groundwork.central_limit,
        "Intervals": groundwork.covering_intervals,
        "The p-value": groundwork.p_value,
        "Two errors": groundwork.two_errors,
        "Many tests": groundwork.many_tests,
        "Random signs": bounds.random_signs,
        "The bounds": bounds.bound_terms,
        "Why F_e fails": bounds.why_effect_fails,
    }
)
