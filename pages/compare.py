"""What does each family say about the same rules?"""

import streamlit as st

from causal_core.explore.compare import compare
from causal_core.report import charts, evidence, sentences
from causal_core.report.ranking import Ranking
from causal_core.report.style import shortened
from causal_ui.advice import for_page
from causal_ui.knobs import heading, knobs
from causal_ui.rules.browse import choose_value, shown_value
from causal_ui.state import showing, workspace
from causal_ui.text import code, escape

RULES_TO_COMPARE = 30

heading("Compare methods")
knobs(choose_method=False)
space = workspace()
result = space.result(family="auto")  # the family of the Rules page may not run with these knobs
if not result.size:
    st.info(sentences.headline(result, code))
    st.stop()

# The rule on screen stays while the knobs reorder the rules, for as long as it has enough support.
value, names = shown_value(result), [column.name for column in result.language.columns]
ranking = Ranking.of(result, value)
strongest = ranking.rows(slice(RULES_TO_COMPARE))["rule"].unique().tolist()
kept = ranking.rows_of([result.language.find(st.session_state.get("compared", ""))])["rule"].tolist()
rule = st.session_state["compared"] = [*kept, *strongest][0]
rules = list(dict.fromkeys([*strongest, rule]))
comparison = space.remember("comparison", (result.settings, rules, value), lambda: compare(result, rules, value))

chosen = comparison.rules.query("rule == @rule")
st.markdown(f"#### {evidence.agreement(result, chosen, code)}", anchors=False)
if remark := evidence.about_methods(result, code):
    st.markdown(remark)
with st.container(horizontal=True):
    st.selectbox(
        "Rule, from the strongest",
        rules,
        format_func=lambda one: shortened(one, names),
        width=480,
        **showing("rule", rule, lambda one: st.session_state.update(compared=one)),
    )
    choose_value(result)
for view, rows in comparison.views:
    figure = charts.methods_chart(view, rows[rows["rule"] == rule])
    st.plotly_chart(figure, config=charts.CONFIG, alt="The rule's interval under each method")
st.caption(
    "Each method compares the rule with all other rows. F_R and F_e have scales of their own, and are converted to "
    "points here, which changes no verdict. An interval that runs past any possible effect is cut there."
)

st.subheader("Over all the rules", anchor=False)
st.table(  # a grid would cut the guarantees off
    comparison.methods.map(for_page).map(escape),
    hide_index=True,
    alt="What each method finds, how wide it is and what it guarantees",
)
st.subheader("Which method calls which rule significant", anchor=False)
st.dataframe(
    comparison.verdicts.rename(index=lambda one: shortened(one, names)),
    column_config={name: st.column_config.CheckboxColumn(name.replace(" bound", "")) for name in comparison.verdicts},
    alt="Verdicts by rule and method",
)
