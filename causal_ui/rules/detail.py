"""One rule in a dialog, and the form that builds a rule by hand."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from causal_core import Result
from causal_core.report import charts, evidence, phrases, pictures
from causal_core.report.scale import Scale
from causal_core.result.detail import Detail

from ..feedback import input_errors, progress_bar
from ..redraw import redraw_page
from ..text import code

_QUIET = {"displayModeBar": False}


def open_rule(rule: str | Sequence[str], value: Any) -> None:
    st.session_state["open_rule"] = rule, value


def show_open_rule(result: Result) -> None:
    if wanted := st.session_state.pop("open_rule", None):
        _dialog(result, *wanted)


def rule_builder(result: Result, value: Any) -> None:
    """`value` is the target value that the page shows."""
    st.caption("Your rule is judged as one of all the rules searched, because you have already seen their results.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        conditions = st.multiselect(
            "Conditions", result.language.conditions, max_selections=result.settings.max_length, select_all=False
        )
        st.button("Test this rule", disabled=not conditions, on_click=open_rule, args=(conditions, value))


def close_dialog() -> None:
    """Only a run of the whole page removes a closed dialog. Left in the browser, it can spring open again."""
    redraw_page()
    st.rerun()


@st.dialog("One rule in detail", width="large", on_dismiss=close_dialog)
def _dialog(result: Result, rule: str | Sequence[str], value: Any) -> None:
    with input_errors():
        with progress_bar():
            found = result.detail(rule, value)
        first, *others = evidence.about_rule(result, found, code)
        st.markdown(f"**{first}** {' '.join(others)}")
        left, right = st.columns(2, gap="large")
        with left:
            (_means if result.target.numeric else _counts)(result, found)
            _standing(result, found)
        if found.rows["overlap"].iloc[-1] > 0:
            right.subheader("Crude against adjusted" if result.adjusted else "The interval", anchor=False)
            right.plotly_chart(charts.interval_chart(result, found.rows), config=_QUIET, alt="The rule's intervals")
            _evidence(result, found)


def _counts(result: Result, found: Detail) -> None:
    st.subheader(f"Rows with and without {code(phrases.outcome(result, found.target_value))}", anchor=False)
    counts = found.counts.set_axis(["with", "without"], axis="columns")
    share = st.column_config.NumberColumn("share with", format="percent")
    st.dataframe(
        counts.assign(share=counts["with"] / counts.sum(axis="columns")),
        column_config={"share": share},
        alt="The 2×2 counts",
    )


def _means(result: Result, found: Detail) -> None:
    st.subheader(f"The mean of {code(result.settings.target)}", anchor=False)
    mean = st.column_config.NumberColumn(format=f"%,.{Scale.of(result, found.weighted.error).decimals}f")
    st.dataframe(found.counts, column_config={"mean": mean}, alt="The rows and the mean on each side")
    st.html(pictures.of_rule(result, found))


def _standing(result: Result, found: Detail) -> None:
    if result.adjusted:
        st.markdown(
            f"Overlap: {found.rows['overlap'].iloc[-1]:.0%} of the rule's rows have a comparison in their stratum."
        )
    if isinstance(owner := found.rows["explained_by"].iloc[-1], str):
        st.markdown(f"It is explained by the finding {code(owner)}.")


def _evidence(result: Result, found: Detail) -> None:
    scale, (left, right) = Scale.of(result, found.weighted.error), st.columns(2, gap="large")
    left.subheader("What chance alone would give", anchor=False)
    left.plotly_chart(charts.null_chart(found, scale), config=_QUIET, alt="The null distribution, and what was seen")
    left.caption(evidence.about_p_value(result, found))
    right.subheader("Where the interval's width comes from", anchor=False)
    right.plotly_chart(charts.width_chart(found, scale), config=_QUIET, alt="The parts of the interval's width")
    st.subheader("What a hidden confounder would need", anchor=False)
    st.markdown(evidence.sensitivity_of_rule(result, found))
    if result.adjusted:
        _strata(found, scale)


def _strata(found: Detail, scale: Scale) -> None:
    st.subheader("The effect in each stratum", anchor=False)
    st.plotly_chart(charts.strata_chart(found, scale), config=_QUIET, alt="The effect in each stratum")
    usable = len(found.strata.dropna())
    most = f" These are the {charts.MOST_STRATA} weightiest of {usable:,}." if usable > charts.MOST_STRATA else ""
    st.caption(f"A larger marker weighs more.{most}")
    shown = found.strata.nlargest(1000, "weight").sort_index()
    shown = shown.rename(
        columns=lambda name: name.replace("_", " ").replace("rate", "mean" if scale.numeric else "rate")
    )
    percent = st.column_config.NumberColumn(format="percent")
    outcomes = st.column_config.NumberColumn(format=f"%.{scale.decimals}f") if scale.numeric else percent
    formats = {name: outcomes for name in shown if name.startswith(("rate", "mean", "effect"))} | {"weight": percent}
    st.expander("The strata as a table").dataframe(
        shown, column_config=formats, hide_index=True, placeholder="", alt="The strata"
    )
