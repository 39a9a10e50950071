"""What does each family say about the same rules?"""

import streamlit as st

from causal_core.explore.compare import compare
from causal_core.report import charts, evidence, sentences
from causal_core.report.ranking import Ranking
from causal_ui.knobs import heading, knobs
from causal_ui.state import workspace
from causal_ui.text import code

RULES_TO_COMPARE = 30

heading("Compare methods")
knobs(choose_method=False)
space = workspace()
result = space.result()
if not result.size:
    st.info(sentences.headline(result))
    st.stop()

ranking = Ranking.of(result)
rows = ranking.rows(slice(RULES_TO_COMPARE))
comparison = space.remember("comparison", result.settings, lambda: compare(result, rows.index))
answer = st.container()
rule = st.selectbox("Rule, from the strongest", rows["rule"].unique(), width=480)
chosen = comparison.rules[comparison.rules["rule"] == rule]
answer.markdown(f"#### {evidence.agreement(result, chosen, code)}", anchors=False)
st.plotly_chart(charts.methods_chart(result, chosen), config=charts.CONFIG, alt="The rule's interval under each method")
st.caption(
    "F_R and F_e have scales of their own. Here each one's distance from its null expectation is converted to points, "
    "which changes no verdict. An interval wider than any possible effect is cut at ±100."
)

st.subheader("Over all the rules", anchor=False)
st.dataframe(
    comparison.methods.assign(width=100 * comparison.methods["width"]),
    column_config={
        "significant": st.column_config.NumberColumn("significant rules"),
        "width": st.column_config.NumberColumn("median width, points", format="%.1f"),
        "guarantee": st.column_config.TextColumn("with probability 1 − δ", width="large"),
    },
    hide_index=True,
    placeholder="",
    alt="What each method finds, how wide it is and what it guarantees",
)
st.subheader("Which method calls which rule significant", anchor=False)
st.dataframe(
    comparison.verdicts,
    column_config={name: st.column_config.CheckboxColumn(name.replace(" bound", "")) for name in comparison.verdicts},
    alt="Verdicts by rule and method",
)
