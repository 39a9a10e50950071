"""The lessons on the groundwork of testing: averages, intervals, the z-test and many tests."""

import streamlit as st

from causal_core.learn.groundwork import AVERAGES, SOURCES, STUDIES, ZTest, averages, false_alarms, intervals

from . import controls
from .figure import show
from .groundwork_charts import averages_chart, coverage_chart, errors_chart, p_value_chart, studies_chart
from .words import chance

SIZE = 25


def central_limit() -> None:
    sentence = st.empty()
    with controls.toolbar():
        size = controls.steps("Draws in each average", "draws", (1, 2, 3, 5, 10, 20, 50, 100, 200), 2)
        source = controls.choice("Drawn from", "source", SOURCES, "Waiting times")
    found = averages(SOURCES[source], size)
    sentence.markdown(
        "**Averages become bell-shaped**, whatever they are drawn from. Raise the draws, and watch the bars settle "
        f"under the curve. Their spread is now {found.error:.2g}: four times the draws would halve it."
    )
    show(averages_chart(found), "averages", f"A histogram of {AVERAGES:,} averages of {size} draws, under a bell curve")
    controls.formula(
        r"The central limit theorem: for $m$ independent draws with mean $\mu$ and a finite standard deviation "
        r"$\sigma$,",
        r"$\sqrt{m}\,(\bar{x} - \mu)/\sigma \;\to\; N(0, 1)$",
        r"The spread of the average, $\sigma/\sqrt{m}$, is called its standard error.",
    )


def covering_intervals() -> None:
    sentence = st.empty()
    with controls.toolbar():
        confidence = controls.percent("Confidence", "confidence", 50, 99, 95)
        size = controls.steps("Rows in each study", "study_rows", (10, 25, 50, 100, 400), 10)
        found = intervals(confidence=confidence / 100, size=size, seed=controls.sample_number("sample"))
    sentence.markdown(
        f"A {confidence}% interval comes from a recipe that covers the truth {confidence} times in 100, in the long "
        f"run. Of these {STUDIES} studies, **{found.cover.sum()} cover it** and {(~found.cover).sum()} miss. No study "
        "can tell which kind it is."
    )
    show(coverage_chart(found), "coverage", f"{STUDIES} intervals, of which {found.cover.sum()} cover the true mean")
    controls.formula(
        r"For $m$ normal draws with a known standard deviation $\sigma$ (here 1), the interval with confidence $1 - "
        r"\alpha$ is",
        r"$\bar{x} \pm z_{1 - \alpha/2}\,\sigma/\sqrt{m}$",
        r"where $z_{1 - \alpha/2}$ is a quantile of the normal distribution: 1.96 for 95%.",
    )


def p_value() -> None:
    sentence = st.empty()
    with controls.toolbar():
        observed = controls.slider("Observed mean", "observed", -0.4, 0.7, 0.25, step=0.01)
        test = ZTest(size=SIZE, alpha=_alpha("alpha"))
    p = test.p_value(observed)
    verdict = (
        "at most α, so the result is **significant**"
        if p <= test.alpha
        else "above α, so the result is **not significant**"
    )
    sentence.markdown(
        f"With no effect, {SIZE} rows would give a mean of {observed:.2f} or more in **{chance(p)}** of studies. That "
        f"is the p-value. It is {verdict}. The verdict turns at the critical value, {test.critical:.3f}."
    )
    show(
        p_value_chart(test, observed), "p_value", "The means to expect with no effect, shaded beyond the observed mean"
    )
    controls.formula(
        r"A one-sided z-test of $\mu = 0$ against $\mu > 0$, from $m$ draws with a known standard deviation $\sigma$ "
        "(here 1):",
        r"$p = 1 - \Phi(\sqrt{m}\,\bar{x}/\sigma) \qquad c = \Phi^{-1}(1 - \alpha)\,\sigma/\sqrt{m}$",
        r"The p-value is below $\alpha$ exactly when the mean is beyond the critical value $c$. It is not the chance "
        "that there is no effect.",
    )


def two_errors() -> None:
    sentence = st.empty()
    with controls.toolbar():
        true_mean = controls.slider("True effect", "true_mean", 0.05, 1.0, 0.4, step=0.05)
        test = ZTest(
            size=controls.steps("Rows m", "test_rows", (5, 10, SIZE, 50, 100, 200), SIZE), alpha=_alpha("error_alpha")
        )
    sentence.markdown(
        "A test can err in two ways: a false alarm, or a miss. This one finds the true effect in "
        f"**{chance(test.power(true_mean))}** of studies, which is its power. A stricter α means more misses, unless "
        "rows are added."
    )
    show(
        errors_chart(test, true_mean),
        "errors",
        "The means to expect with and without an effect, cut at the critical value",
    )
    controls.formula(
        r"The z-test rejects when the mean passes the critical value $c$. With a true mean $\mu$ and $\sigma = 1$,",
        r"$\text{power} = 1 - \beta = \Phi\big(\sqrt{m}\,(\mu - c)/\sigma\big)$",
        r"$\alpha$ is the chance of a type I error, and $\beta$ that of a type II error.",
    )


def many_tests() -> None:
    sentence = st.empty()
    with controls.toolbar():
        tests = controls.steps("Tests in each study", "tests", (1, 2, 5, 10, 20, 50, 100, 1_000), 20)
        alpha, seed = _alpha("each_alpha"), controls.sample_number("studies")
    plain, corrected = (false_alarms(tests=tests, alpha=alpha, bonferroni=flag, seed=seed) for flag in (False, True))
    sentence.markdown(
        f"With nothing to find, a study of {tests:,} test{'s' * (tests > 1)} raises a false alarm "
        f"**{chance(plain.chance)}** of the time: the family-wise error. Bonferroni's correction shares α among the "
        f"tests, and holds it to **{chance(corrected.chance)}**."
    )
    for column, title, found in zip(
        st.columns(2, border=True), ("No correction", "Bonferroni"), (plain, corrected), strict=True
    ):
        with column:
            said = f"{(found.counts > 0).sum()} of {STUDIES} studies are fooled"
            st.markdown(f"**{title}:** {said}")
            show(studies_chart(found), title, f"{title}: {said}")
    controls.formula(
        r"With $K$ independent tests at level $\alpha$, the chance of at least one false alarm is",
        r"$1 - (1 - \alpha)^K$",
        r"Testing each at $\alpha / K$ keeps that at most $\alpha$, even when the tests are dependent. The error rate "
        r"$\delta$ of the Rules page is such a family-wise error, over all the rules tried.",
    )


def _alpha(key: str) -> float:
    explained = "The chance of a false alarm that one test is allowed."
    return controls.steps("Significance level α", key, (0.001, 0.01, 0.05, 0.1, 0.2), 0.05, help=explained)
