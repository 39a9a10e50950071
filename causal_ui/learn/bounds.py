"""The lessons on Rademacher averages and the two bounds."""

from typing import Any

import pandas as pd
import streamlit as st

from causal_core.learn import signs, widths
from causal_core.learn.widths import GRIDS, Setting

from ..feedback import progress_bar
from . import controls
from .bound_charts import reach_chart, settling_chart, terms_chart, trial_chart
from .figure import show

LABELS = {"rows": "Rows m", "n_trials": "Trials n", "delta": "Error rate δ", "min_support": "Minimum support"}


def random_signs() -> None:
    sentence = st.empty()
    count = controls.steps(
        "Monte-Carlo trials n", "trials", (*range(1, 11), 15, 20, 30, 50, 75, 100, 150, 200, 300), 10
    )
    with progress_bar():
        found = signs.trials(count)
    sentence.markdown(
        "How well can a rule fit pure chance? Give each row a random sign, and note the best rule's fit. The mean over "
        f"{count} trial{'s' * (count > 1)} is **{found.means[-1]:.3f}**: the Rademacher average. A real finding must "
        "beat it."
    )
    left, right = st.columns([6, 5])
    with left:
        best = f"{found.last.best} fits best, at {found.last.fits[found.last.best]:.1f}"
        st.markdown(f"**Trial {count}:** {best}")
        show(
            trial_chart(found.last),
            "trial",
            f"Random signs above six rules' guesses at them; {best}",
        )
    with right:
        st.markdown(f"**All trials:** the mean settles near {signs.long_run_average():.2f}")
        show(
            settling_chart(found, signs.long_run_average()),
            "settling",
            "The best fit in each trial, and their running mean",
        )
    st.caption(
        "A rule guesses + where it holds and − where it does not; matches are shaded. Its fit is the share of signs "
        "that it matches, less the share that it misses. More rules raise the average, and more rows lower it."
    )
    controls.formula(
        r"The $n$-trial Monte-Carlo empirical Rademacher average (n-MCERA) of a family $F$ on $m$ rows $s_i$ is",
        r"$\hat{R} = \frac{1}{n} \sum_{j=1}^{n} \sup_{f \in F} \frac{1}{m} \sum_{i=1}^{m} \lambda_{ji}\, f(s_i)$",
        r"where each sign $\lambda_{ji}$ is +1 or −1 with equal chance. In F_R, $f$ is +1 where rule and target agree "
        "and −1 elsewhere. A target times a random sign is again a random sign, which is why the picture needs no "
        "target.",
    )


def bound_terms() -> None:
    sentence, start = st.empty(), Setting()
    with controls.toolbar():
        varied = controls.choice("Vary", "vary", LABELS, "rows", LABELS.__getitem__)
        family = controls.family("functions", options=controls.RADEMACHER)
        with st.popover("More", icon=":material/tune:"):
            fixed: dict[str, Any] = {
                name: controls.steps(label, f"held_{name}", GRIDS[name], getattr(start, name), disabled=name == varied)
                for name, label in LABELS.items()
            }
    with progress_bar():
        by_bound = widths.terms(Setting(family=family, **fixed), varied)
    sentence.markdown(
        f"An interval reaches ε to each side, and ε is a sum of four terms. {_moral(varied, by_bound['basic'], family)}"
    )
    show(terms_chart(by_bound, LABELS[varied]), "terms", f"The terms of both bounds against {LABELS[varied]}")
    held = "; ".join(f"{LABELS[name].lower()} = {value:,}" for name, value in fixed.items() if name != varied)
    one_mean = " F₄ has four such bounds, one for each of its means; this is the first." if family == "four" else ""
    st.caption(f"On samples of the chain, with {held}. The two bounds differ only in their sampling error.{one_mean}")
    controls.formula(
        r"Take $L = \ln(4/\delta)$, and functions at most $z$ in size, with a range of $c$ and a variance of at most "
        r"$v$. The fit to random signs $\hat{R}$ gets its Monte-Carlo error, and then the step from this sample to any "
        "sample:",
        r"$\rho = \hat{R} + 2z\sqrt{L / 2nm} \qquad r = \rho + \big(\sqrt{c\,(4m\rho + cL)\,L} + cL\big) / 2m$",
        r"Basic: $\varepsilon = 2r + c\sqrt{L / 2m}$",
        r"Variance: $\varepsilon = 2r + \sqrt{2L\,(v + 4cr) / m} + cL / 3m$",
        r"The chart's terms are $2\hat{R}$, $2(\rho - \hat{R})$, $2(r - \rho)$ and the sampling error, which is the "
        r"rest of $\varepsilon$.",
    )


def _moral(varied: str, terms: pd.DataFrame, family: str) -> str:
    epsilon = terms.sum(axis=1)
    shrinks = epsilon.iloc[0] / epsilon.iloc[-1]
    if varied == "rows":
        return (
            f"**Rows shrink all four:** the basic ε falls from {epsilon[1_000]:.2g} at 1,000 rows to "
            f"{epsilon[100_000]:.2g} at 100,000."
        )
    if varied == "n_trials":
        gain = 1 - epsilon[30_000] / epsilon[1_000]
        return (
            "**More trials stop helping**, as only the Monte-Carlo error fades with them: going from 1,000 to 30,000 "
            f"takes {gain:.0%} off the basic ε."
        )
    if varied == "delta":
        return (
            f"**Certainty is cheap:** a δ of 0.0001 in place of 0.2 makes the basic ε only {shrinks:.1f} times as "
            "large."
        )
    if family == "effect":
        return (
            f"**F_e pays for the rarest rule allowed:** its basic ε is {shrinks:,.0f} times as large at a support of "
            "0.1% as at 30%."
        )
    return (
        f"**Support does not move {controls.title_of(family)}'s bound.** Choose the family F_e to see one that it does."
    )


def why_effect_fails() -> None:
    sentence = st.empty()
    explained = "The least share of the rows on each side of a rule."
    support = controls.steps("Minimum support", "support", GRIDS["min_support"], Setting().min_support, help=explained)
    with progress_bar():
        found = {name: widths.half_widths(Setting(family=name, min_support=support)) for name in ("effect", "ratio")}
    effect, ratio = (100 * one["basic"][10_000] for one in found.values())
    truth = widths.CHAIN.truth().causal
    sentence.markdown(
        "F_e must allow for the rarest rule, in which one row weighs a lot. So on 10,000 rows its basic interval "
        f"reaches **{effect:,.0f} points** to each side, and F_R's {ratio:.0f}. An effect of {100 * truth:.0f} points "
        "is found only below the dashed line."
    )
    show(reach_chart(found, truth), "reach", "Half the interval of F_e and F_R against rows, beside the true effect")
    controls.formula(
        r"F_e is the mean over $m$ rows of weights $\pm 1/n_1$ and $\pm 1/n_0$, one over the size of the row's side. "
        "That makes it the effect divided by $m$. At a minimum support $s$, one weight can be as large as",
        r"$z = 1 / (s\,m)$",
        "The basic bound grows with $z$, so beside the statistic it is of the order of $1/s$ times as wide as F_R's. "
        "The variance bound gains from the fact that few rows can weigh that much.",
    )
