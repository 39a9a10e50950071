"""One lever or combination: its findings, their pictures, and the closer look that a button opens."""

from collections.abc import Hashable

import streamlit as st

from causal_core import Result
from causal_core.report import cards, evidence, pictures
from causal_core.report.cards import Card
from causal_core.report.ranking import Ranking
from causal_core.result.effects import Finding, Lever
from causal_core.wording import plural

from ..data.choices import assign
from ..state import showing, workspace
from ..text import code, escape
from ..whom.controls import offer_segments
from .detail import close_dialog
from .table import RULES_PER_PAGE, show_rules


def show_card(result: Result, card: Card, position: int) -> None:
    is_headline = len(result.found) == 1
    # Of a lone yes/no lever, the chart of the rules is the picture already.
    is_bare = result.language.size == 2 and not result.target.numeric
    with st.container(border=not is_bare, gap="xsmall", key=f"card_{position}"):
        said, footing = cards.paragraphs(result, card, code), cards.footing(result, card, code)
        if is_headline:
            st.markdown(f"{said[0][1]} {footing}")
        else:
            st.markdown(f"##### {escape(card.title)}", anchors=False)
            for claim, remarks in said:
                st.markdown(claim)
                if remarks:
                    st.caption(remarks)
        if not is_bare:
            st.html(pictures.pictures(result, card))
        if not is_headline:
            st.caption(footing)
        explained = Ranking.of(result, card.findings[0].target_value).where(explained_by=card.positions)
        with st.container(horizontal=True, vertical_alignment="center"):
            if card.lever:
                in_use = any(one.effect.compared_with == card.lever.baseline for one in card.findings)
                choose_baseline(card.lever, f"card_{position}", in_use=in_use)
            st.button("In detail", key=f"open_{position}", on_click=_open, args=(card,), icon=":material/search:")
            if card.lever:
                offer_segments(card.lever.name, f"card_{position}")
            _offer_to_adjust(card.findings, f"card_{position}")
            label = f"Show the {plural(len(explained), 'rule')} that it explains"
            unfolded = len(explained) and result.language.size > 2 and st.toggle(label, key=f"folded_{position}")
        if unfolded:
            _show_explained(result, explained, f"folded_{position}")


def choose_baseline(lever: Lever, place: str, *, in_use: bool = True) -> None:
    """It is blank while the finding is against something else, such as all other levels. Clearing undoes a choice."""
    choices = workspace().choices
    is_chosen = lever.name in choices["baseline"]

    def choose(level: str | None) -> None:
        others = {name: kept for name, kept in choices["baseline"].items() if name != lever.name}
        choices["baseline"] = others | ({} if level is None else {lever.name: level})

    st.selectbox(
        "Baseline",
        lever.levels,
        index=0 if in_use and not is_chosen else None,
        placeholder="Choose a baseline",
        format_func="Baseline: {}".format,
        label_visibility="collapsed",
        width=min(150 + 7 * max(map(len, lever.levels)), 420),
        **showing(f"baseline_{place}_{lever.name}", lever.baseline if in_use or is_chosen else None, choose),
    )


def _show_explained(result: Result, explained: Ranking, key: str) -> None:
    st.caption(
        "These significant rules have too little left to add once the findings are known: they are mirror images, "
        "parts, refinements and proxies. Click one for details."
    )
    table, pages = st.container(), -(-len(explained) // RULES_PER_PAGE)
    page = st.pagination(pages, key=f"{key}_of_{pages}", max_visible_pages=5) if pages > 1 else 1
    rows = explained.rows(slice((page - 1) * RULES_PER_PAGE, page * RULES_PER_PAGE))
    with table:
        show_rules(result, rows[rows["adjusted"] == result.adjusted], key, alt="The rules that it explains")


def _offer_to_adjust(findings: tuple[Finding, ...], place: str) -> bool:
    """Whether a button was pressed."""
    names: dict[Hashable, None] = dict.fromkeys(name for one in findings for name in one.omitted)
    pressed = [
        st.button(
            f"Adjust for {escape(name)}",
            key=f"adjust_{place}_{at}",
            help="Only if it came first. A consequence of the lever or of the target is no confounder.",
            on_click=assign,
            args=(workspace().choices, "confounders", [name]),
        )
        for at, name in enumerate(names)
    ]
    return any(pressed)


def _open(card: Card) -> None:
    st.session_state["open_card"] = card


def show_open_card(result: Result) -> None:
    if card := st.session_state.pop("open_card", None):
        _dialog(result, card)


@st.dialog("One finding in detail", width="large", on_dismiss=close_dialog)
def _dialog(result: Result, card: Card) -> None:
    by_rule = {one.effect.rule: one for one in card.findings}
    finding = by_rule[st.selectbox("Finding", by_rule, width=420)] if len(by_rule) > 1 else card.findings[0]
    st.markdown(f"**{cards.claim(result, finding, code)}**")
    st.markdown(" ".join([*cards.remarks(result, finding, code), cards.basis(result, finding.held, code)]))
    with st.container(horizontal=True):
        if _offer_to_adjust((finding,), "dialog"):
            close_dialog()
    st.html(pictures.close_up(result, finding))
    st.caption(evidence.about_level(result, finding.effect))
    if drawn := pictures.comparability(finding):
        st.subheader("Are the two groups alike?", anchor=False)
        st.markdown(evidence.about_overlap(finding.effect, code))
        st.html(drawn)
    if said := evidence.sensitivity_of_finding(result, finding):
        st.subheader("What a hidden confounder would need", anchor=False)
        st.markdown(said)
