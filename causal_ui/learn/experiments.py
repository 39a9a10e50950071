"""The lessons that repeat a test on many data sets."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from causal_core.examples.structures import EDGES, Structure
from causal_core.families import FAMILIES
from causal_core.learn import noise, power, repeats, thesis
from causal_core.learn.experiment import Experiment, run
from causal_core.learn.planning import TwoArms, rows_for
from causal_core.learn.scenes import links
from causal_core.report.style import SIDES
from causal_core.runtime.progress import stage

from ..feedback import progress_bar
from . import controls
from .controls import title_of
from .experiment_charts import (
    computed_power_chart,
    data_sets_chart,
    noise_chart,
    power_chart,
    repeats_chart,
    thesis_chart,
)
from .figure import show
from .words import about, between

ROWS = (100, 200, 500, 1_000, 2_000, 5_000, 10_000, 100_000, 1_000_000)
_DESIGNS = {
    table: {"structure": one.structure, "method": one.family, "bound": one.bound, "size": one.rows}
    for table, one in thesis.TABLES.items()
}
_THESIS = "Donolato, *Investigation of the Usage of Rademacher Averages for Causal Rule Discovery* (Padova, 2023)"
_POWER = (
    "Power is the chance that a test finds a link that is really there. The markers are simulated. A signal grows with "
    r"the root of the rows $m$, so the line fitted to them is",
    r"$\text{power} = \Phi\big(k\,(\sqrt{m / m_{50}} - 1)\big)$",
    r"where $m_{50}$ rows give 50% power and $k$ is the steepness. The rows for 80% power are read from that line, "
    "and their range from all the lines that fit nearly as well.",
)
_COMPUTED_POWER = (
    "Power is the chance that a test finds a link that is really there. It is the total chance of the 2 × 2 tables $t$ "
    "in which the exact test calls the rise significant, among $K$ rules tried:",
    r"$\text{power} = \sum_t P(t)\,[\,p(t) \le \delta / K\,]$",
)


def one_experiment() -> None:
    sentence, experiment = st.empty(), _experiment()
    with progress_bar(), stage("Testing 100 data sets"):
        outcome = run(experiment)
    published, linked = thesis.published_for(experiment), links(experiment.structure)
    side = linked.index(True)
    said = (
        f"On {experiment.rows:,} rows of the {experiment.structure.name}, {title_of(experiment.family)} finds the real "
        f"link in **{outcome.rejects[side]} of 100** data sets, and a false one in {outcome.rejects[1 - side]}."
    )
    if published:
        said += f" The thesis has {published.rejects[side]} and {published.rejects[1 - side]}."
    sentence.markdown(said)

    sides = zip(st.columns(2), SIDES, (outcome.unadjusted, outcome.adjusted), linked, outcome.rejects, strict=True)
    for column, name, readings, real, rejects in sides:
        with column:
            st.markdown(f"**{name}** ({'a real link' if real else 'no link'}): {rejects} of 100 significant")
            chart = data_sets_chart(readings, name, experiment.family, outcome.reach)
            show(chart, name, f"{name} intervals of 100 data sets, of which {rejects} are significant")
    figures = {"Ours": outcome} | ({f"Thesis, table {published.table}": published} if published else {})
    columns = ["Mean statistic", "Mean interval length", "Significant unadjusted", "Significant adjusted"]
    lines = [[f"{one.statistic:.4g}", f"{one.length:.4g}", *map(str, one.rejects)] for one in figures.values()]
    st.table(pd.DataFrame(lines, index=list(figures), columns=columns), border="horizontal")
    st.caption(
        "A link is real when X and Y truly go together, whether or not X causes Y. "
        "Each upright line is one data set's interval for the rule X = 0 → Y = 0, at an error rate δ of 5%. The means "
        f"are unadjusted. {'The thesis is' if published else 'This experiment is not in the thesis:'} {_THESIS}."
    )


def _experiment() -> Experiment:
    with controls.toolbar():
        tables = st.container(width=120)
        structure = controls.menu("Structure", "structure", EDGES, "fork", width=120)
        family = controls.family("method")
        bound = controls.bound("bound", used=family in controls.RADEMACHER)
        rows = controls.steps("Rows m", "size", ROWS, 1_000)
    experiment = Experiment(structure=Structure(structure), rows=rows, family=family, bound=bound)
    published = thesis.published_for(experiment)
    with tables:
        controls.shortcut("Thesis table", "table", _DESIGNS, published.table if published else None, "none")
    return experiment


def whole_thesis() -> None:
    sentence = st.empty()
    count = controls.data_sets("thesis_sets", (10, thesis.DATA_SETS))
    with progress_bar():
        lines = thesis.compare(thesis.all_experiments(data_sets=count))
    hint = "" if count == thesis.DATA_SETS else " This is a quick look: choose 100 for the thesis's full size."
    sentence.markdown(
        f"**{lines.agrees.sum()} of the thesis's {len(lines)} experiments reproduce**, on {count} fresh data sets "
        f"each.{hint}"
    )
    show(thesis_chart(lines), "thesis", "How often each experiment is significant, in our run and in the thesis")
    st.dataframe(_side_by_side(lines), hide_index=True, height="content")
    st.caption(
        "Each pair is ours / the thesis's. An experiment reproduces when its statistic and both rates are within "
        f"{thesis.STANDARD_ERRORS} standard errors of the thesis's, and its interval length within 1% (7% for F₄). "
        f"The thesis is {_THESIS}."
    )


def _side_by_side(lines: pd.DataFrame) -> pd.DataFrame:
    def pairs(name: str, digits: str) -> list[str]:
        return [f"{ours:{digits}} / {theirs:{digits}}" for ours, theirs in lines[[name, f"thesis_{name}"]].to_numpy()]

    designs = [f"{title_of(one.family)}, {one.bound}, {one.structure}, {one.rows:,} rows" for one in lines.itertuples()]
    return pd.DataFrame(
        {
            "Table": lines.table,
            "Experiment": designs,
            "Agrees": lines.agrees.map({True: "yes", False: "no"}),
            "Statistic": pairs("statistic", ".3g"),
            "Length": pairs("length", ".3g"),
            "Unadjusted %": pairs("unadjusted", ".0f"),
            "Adjusted %": pairs("adjusted", ".0f"),
        }
    )


def power_curves() -> None:
    sentence = st.empty()
    with controls.toolbar():
        name = controls.menu("Structure", "link", EDGES, "chain", width=120)
        bound = controls.bound("power_bound")
        count = controls.data_sets("power_sets", (20, 100))
    design = Experiment(structure=Structure(name), bound=bound, data_sets=count)
    with progress_bar():
        curves = power.curves([replace(design, family=family) for family in FAMILIES])
    needed = {curve.family: about(curve.rows_for()) for curve in curves}
    link = (
        "the link that adjusting makes in the collider"
        if power.link_is_adjusted(design.structure)
        else f"the {name}'s link"
    )
    sentence.markdown(
        f"To find {link} four times in five (80% power), the exact test needs **{needed['exact']} rows** and F_R needs "
        f"**{needed['ratio']}**."
    )
    show(power_chart(curves), "power", "Power against rows, for each family")
    table = pd.DataFrame(
        {
            "Family": map(title_of, needed),
            "Rows for 80% power": needed.values(),
            "95% range": [between(*curve.plausible) for curve in curves],
        }
    )
    st.table(table, border="horizontal", hide_index=True, width="content")
    controls.formula(*_POWER)


def rows_needed() -> None:
    sentence = st.empty()
    with controls.toolbar():
        effect = controls.slider("Effect, in points", "effect", 1, 50, 10)
        base = controls.percent("Rate of Y without X", "base", 1, 50, 20)
        family = controls.family("test", "exact")
        with st.popover("More", icon=":material/tune:"):
            share = controls.percent("Rows with X", "share", 5, 95, 50, step=5)
            explained = (
                "The exact test shares its error rate δ among the rules that it tries. Other families are planned for "
                "one rule."
            )
            rules = controls.steps(
                "Rules tried", "rules", (1, 10, 100, 1_000, 10_000), 1, disabled=family != "exact", help=explained
            )
            count = controls.data_sets("plan_sets", (40, 400), disabled=family == "exact")
    design = {"effect": effect / 100, "base_rate": base / 100, "share": share / 100}
    with progress_bar():
        if family == "exact":
            needed, chart = _computed_plan(TwoArms(**design, level=0.05 / rules))
            needed += f", when it is one of {rules:,} rules tried" if rules > 1 else ""
        else:
            experiment = Experiment(structure=power.planned(**design), family=family, adjust=False, data_sets=count)
            (curve,) = power.curves([experiment])
            needed = f"**{about(curve.rows_for())} rows**"
            needed += f". The simulation allows {between(*curve.plausible)}" * math.isfinite(curve.rows_for())
            chart = power_chart([curve])
    sentence.markdown(f"To detect a rise from {base}% to {base + effect}% four times in five, you need {needed}.")
    show(chart, "plan", "Power against rows, for this effect")
    how = "Computed for" if family == "exact" else f"Simulated on {count} data sets at each size (see More), with"
    st.caption(
        f"{how} X in {share}% of the rows, an error rate δ of 5% and no confounder. Adjusting for confounders usually "
        "takes more rows."
    )
    controls.formula(*(_COMPUTED_POWER if family == "exact" else _POWER))


def _computed_plan(trial: TwoArms) -> tuple[str, go.Figure]:
    needed = rows_for(trial)
    sizes = np.unique(np.geomspace(max(needed / 8, 2), 2.5 * needed, 16).round()).astype(int)
    return f"**{about(needed)} rows**", computed_power_chart(sizes, [trial.power(size) for size in sizes], needed)


def false_discoveries() -> None:
    sentence, delta = st.empty(), 0.05
    count = controls.data_sets("noise_sets", (20, 100, 400))
    with progress_bar():
        found = noise.false_discoveries(data_sets=count, delta=delta)
    largest = found[found.rules == found.rules.max()].set_index("family")
    baseline, others = largest.loc["normal"], largest.drop("normal")
    sentence.markdown(
        f"On pure noise every discovery is false. Trying {baseline.rules:,.0f} rules, the normal baseline finds some "
        f"in **{baseline.share:.0%}** of data sets, {baseline.false_rules:.0f} on average. The worst of the others "
        f"does in **{others.share.max():.0%}**."
    )
    show(noise_chart(found, delta), "noise", "The share of data sets with a false rule, against the number of rules")
    st.caption(
        f"Each data set is {noise.ROWS} rows of fair coins. The upright lines are 95% intervals: in {count} data sets, "
        "a family that keeps its promise of δ can stray above it by chance."
    )
    controls.formula(
        r"If $K$ independent rules each had a chance $\delta$ of a false alarm, the chance of at least one would be",
        r"$1 - (1 - \delta)^K$",
        "which climbs to 1. The baseline climbs later than that, for two reasons. Its interval adds the two sides' "
        rf"errors where their variances should add, so it is $\sqrt{{2}}$ too wide, and a rule's real chance is about "
        rf"{noise.baseline_level(delta):.1%}, not {delta:.0%}. And the rules share coins, so they are far from "
        "independent.",
        r"The exact family tests each rule at about $\delta / K$. The Rademacher families bound the largest deviation "
        "of all the rules at once.",
    )


def repeated_units() -> None:
    sentence, delta = st.empty(), 0.05
    with controls.toolbar():
        explained = "The correlation between the outcomes of two visits by one patient."
        likeness = controls.steps("Likeness of visits ρ", "likeness", (0.0, 0.1, 0.3, 0.5, 0.9), 0.3, help=explained)
        count = controls.data_sets("repeat_sets", (40, 100, 400))
    with progress_bar():
        found = repeats.false_discoveries(likeness=likeness, data_sets=count, delta=delta)
    visits = repeats.VISITS[-1]
    share = found[found.visits == visits].set_index("treatment").share
    sentence.markdown(
        f"{repeats.PATIENTS} patients get placebos, so every discovery is false. With {visits} visits each, taking the "
        f"rows as independent finds one in **{share[repeats.INDEPENDENT]:.0%}** of data sets. Taking the same rows as "
        f"clustered by patient does in **{share[repeats.CLUSTERED]:.0%}**."
    )
    show(
        repeats_chart(found, delta), "repeats", "The share of data sets with a false rule, against visits by a patient"
    )
    st.caption(
        f"Each patient tosses a coin for each of {repeats.PLACEBOS} placebos. Independent rows get the exact family, "
        f"and clustered ones the robust family. The upright lines are 95% intervals: in {count} data sets, a share can "
        "stray above δ by chance. For your own table, the Data page says which column names the units."
    )
    rows = repeats.PATIENTS * visits
    controls.formula(
        r"If each unit has $k$ rows, whose outcomes have the correlation $\rho$, the variance of a difference between "
        "units is larger than independent rows would give, by the design effect",
        r"$1 + (k - 1)\,\rho$",
        f"So these {rows:,} rows say as much as {rows / (1 + (visits - 1) * likeness):,.0f} independent ones. The "
        "robust family sums each patient's rows before it measures the variance.",
    )
