"""The yardstick for the browser benchmark: one slider and one trivial chart."""

import plotly.graph_objects as go
import streamlit as st

st.title("Yardstick")
height = st.select_slider("Error rate δ", range(9), 5)
st.plotly_chart(go.Figure(go.Scatter(x=[0, 1], y=[0, height])))
