"""The lessons on chain, fork and collider. Each shows another side of one shared scene."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import streamlit as st

from causal_core.examples import simulated
from causal_core.examples.structures import EDGES, Structure
from causal_core.learn.sample import Inferences, cells
from causal_core.learn.scenes import fork_like, links, rates, without_overlap

from ..places import page
from ..state import load
from . import controls
from .figure import show
from .stage import Stage
from .structure_charts import cells_chart, graph_svg, intervals_chart, rates_chart, shared_span, verdict
from .words import points

ANSWERS = {
    (True, False): "only unadjusted",
    (False, True): "only adjusted",
    (True, True): "both ways",
    (False, False): "neither way",
}
_WHY = {
    "chain": "**Adjusting hides** the effect that runs through Z.",
    "fork": "**Adjusting is right:** it removes the link that Z makes.",
    "collider": "**Adjusting invents** a link that X does not cause.",
}
_STORIES = {
    "Simpson's paradox": "**Simpson's paradox**, in the fork: X goes with more Y overall, yet with less Y at each "
    "value of Z. The adjusted answer is the true one.",
    "Selection bias": "**Selection bias**, in the collider: X and Y are unrelated, but either gets a row selected "
    "(Z = 1). Among the selected, one makes the other less likely.",
}
_GENERATOR = (
    r"Each node is 1 when a parent is 1 or its own coin lands on 1. Then noise may flip it:",
    r"$\text{node} = (\text{any parent} \lor \text{coin}) \oplus \text{noise}$",
    r"Adjusting compares X = 1 with X = 0 within each value of Z, and averages the differences:",
    r"$\sum_z P(z)\,[P(Y{=}1 \mid X{=}1, z) - P(Y{=}1 \mid X{=}0, z)]$",
    r"The true effect is what setting X by hand would do. It is worked out exactly from the generator:",
    r"$P(Y{=}1 \mid do(X{=}1)) - P(Y{=}1 \mid do(X{=}0))$",
)


def _side_by_side(stage: Stage) -> None:
    readings = stage.readings()
    for structure in _cards(stage):
        _answer(structure, readings, stage)
        if st.button("Open in Rules", key=f"open_{structure.name}", icon=":material/arrow_forward:", type="tertiary"):
            dataset = simulated(structure, stage.scene.rows, stage.seed)
            load(replace(dataset, choices=dataset.choices | {"family": stage.family}))
            st.switch_page(page("rules"))
    _how_to_read(stage.family)


def _predict(stage: Stage) -> None:
    question = replace(stage.scene, rows=0)  # the answer depends on the generator, not on the size of the sample
    revealed, readings = st.session_state.get("revealed_scene") == question, stage.readings()
    for structure in _cards(stage):
        key = f"guess_{structure.name}"
        if not revealed:
            label = f"In the {structure.name}, X and Y are linked"
            st.radio(label, list(ANSWERS.values()), index=None, key=key, persist_state="page")
            continue
        if (guess := st.session_state.get(key)) == ANSWERS[links(structure)]:
            st.badge("You were right", icon=":material/check:", color="green")
        elif guess:
            st.badge(f"You said: {guess}", icon=":material/close:", color="red")
        _answer(structure, readings, stage)
    change = {"revealed_scene": None if revealed else question}
    st.button(
        "Predict again" if revealed else "Reveal",
        type="primary",
        key="reveal",
        on_click=controls.set_all,
        args=(change,),
    )
    if revealed:
        _how_to_read(stage.family)


def _within_strata(stage: Stage) -> None:
    for structure in _cards(stage):
        chart = rates_chart(rates(cells(structure.counts(stage.scene.rows, stage.seed))))
        show(chart, structure.name, f"The rate of Y against X in the {structure.name}, in all rows and at each Z")
        truth = structure.truth()
        st.markdown(
            f"Link in all rows: {points(truth.unadjusted)}  \nWithin Z, averaged: {points(truth.adjusted)}  \n"
            f"True effect: **{points(truth.causal)}**"
            + "".join(
                f"  \nX never varies where Z = {z}, so the average leaves it out." for z in without_overlap(structure)
            )
        )
    st.caption("The lines are this sample's. The figures below them are exact, from the generator.")
    controls.formula(*_GENERATOR)


def _chain_or_fork(stage: Stage) -> None:
    chain = stage.scene.structure("chain")
    twin = fork_like(chain)
    worlds = {
        "Chain": (chain.edges, chain.chances(), chain.truth().causal, "Do not adjust."),
        "Its twin fork": (replace(chain, name="fork").edges, twin.chances, twin.causal, "Adjust for Z."),
    }
    for column, (title, (edges, chances, effect, advice)) in zip(
        st.columns(2, border=True), worlds.items(), strict=True
    ):
        with column:
            _heading(title, edges)
            show(cells_chart(chances), title, f"{title}: how often each combination of X, Z and Y occurs")
            st.markdown(f"True effect of X on Y: **{points(effect)}**. {advice}")
    controls.formula(
        "The twin draws Z first and X from it. By Bayes' rule, that is the same distribution:",
        r"$P(x)\,P(z \mid x)\,P(y \mid x, z) = P(z)\,P(x \mid z)\,P(y \mid x, z)$",
        "Such graphs are called Markov equivalent. Without a direct effect the collider is not one of them: it alone "
        "leaves X and Y independent until Z is adjusted for.",
    )


@dataclass(frozen=True)
class Lesson:
    show: Callable[[Stage], None]
    point: str
    sampled: bool = True  # whether rows and seed matter to it
    tested: bool = True  # whether the family does
    tells_stories: bool = False

    def sentence(self, stage: Stage) -> str:
        return _STORIES[stage.preset] if self.tells_stories and stage.preset in _STORIES else self.point


LESSONS = {
    "Side by side": Lesson(
        _side_by_side,
        "Does X cause Y? **Adjusting** for Z, which means comparing only rows with the same Z, can be right in the "
        "fork alone.",
        tells_stories=True,
    ),
    "Predict": Lesson(
        _predict,
        "Read the arrows, and predict: will X and Y go together in all rows (**unadjusted**), within each value of Z "
        "(**adjusted**), or both?",
    ),
    "Within Z": Lesson(
        _within_strata,
        "A sloping line is a link between X and Y. Adjusting reads the dashed lines, one for each Z, in place of the "
        "solid one.",
        tested=False,
        tells_stories=True,
    ),
    "Chain or fork?": Lesson(
        _chain_or_fork,
        "**No amount of data can tell a chain from a fork.** These two give every kind of row equally often, yet "
        "setting X does different things. Only knowledge of the subject says which way the arrow points.",
        sampled=False,
        tested=False,
    ),
}


def _cards(stage: Stage) -> Iterator[Structure]:
    """Each structure in turn, from inside its own card."""
    for name, column in zip(EDGES, st.columns(3, border=True, gap="xsmall"), strict=True):
        structure = stage.scene.structure(name)
        with column, st.container(gap="xsmall"):
            _heading(name.capitalize(), structure.edges)
            yield structure


def _heading(title: str, edges: Iterable[tuple[str, str]]) -> None:
    with st.container(horizontal=True, horizontal_alignment="distribute", gap=None):
        st.markdown(f"**{title}**", width="content")
        st.image(graph_svg(edges), width=170, alt=", ".join(f"{cause} causes {effect}" for cause, effect in edges))


def _answer(structure: Structure, readings: dict[str, Inferences], stage: Stage) -> None:
    own, truth, linked = readings[structure.name], structure.truth(), links(structure)
    chart = intervals_chart(own, stage.family, shared_span(readings.values(), stage.family))
    show(
        chart,
        structure.name,
        f"{structure.name}: unadjusted {verdict(own.unadjusted)}, adjusted {verdict(own.adjusted)}",
    )
    st.markdown(f"Truly linked: {ANSWERS[linked]}  \nTrue effect: **{points(truth.causal)}**  \n{_why(structure)}")
    for side, reading, real in zip(own._fields, own, linked, strict=True):
        if reading.significant != real:
            slip = f"missed the {side} link. Try more rows." if real else f"raised a false alarm, {side}."
            st.markdown(f":orange-background[This sample {slip}]")


def _why(structure: Structure) -> str:
    truth = structure.truth()
    if structure.name == "fork" and not math.isclose(truth.adjusted, truth.causal, abs_tol=1e-9):
        (z,) = without_overlap(structure)
        return (
            f"**Adjusting is not enough:** X never varies where Z = {z}. It gives the effect where Z = {1 - z} alone: "
            f"{points(truth.adjusted)}."
        )
    if truth.adjusted == truth.unadjusted:
        return "Here adjusting changes nothing."
    if structure.name == "collider" and truth.causal:
        return "**Adjusting distorts** the effect, by a link that X does not cause."
    return _WHY[structure.name]


def _how_to_read(family: str) -> None:
    moving = " F_R's statistic is the same both ways: adjusting moves the bar." if family == "ratio" else ""
    st.caption(
        "Each interval is for the rule X = 1 → Y = 1. The grey bar is the null expectation: where the statistic would "
        f"lie with no link. An interval that misses its bar is significant.{moving} "
        "The sidebar changes the generator, and this page's link keeps every setting."
    )
    controls.formula(*_GENERATOR)
