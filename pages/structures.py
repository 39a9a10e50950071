"""When does adjusting help, hide or invent?"""

import streamlit as st

from causal_ui.learn import structures
from causal_ui.learn.controls import lessons

st.title("Chain, fork, collider", anchor=False)
lessons(
    {
        "Side by side": structures.side_by_side,
        "Predict": structures.predict,
        "Within Z": structures.within_strata,
        "Chain or fork?": structures.chain_or_fork,
    }
)
