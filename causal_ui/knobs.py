"""The heading and the row of controls that the result pages share."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from causal_core import InputError
from causal_core.families import FAMILIES
from causal_core.limits import MAX_LENGTH
from causal_core.settings import BOUNDS, SUPPORTS
from causal_core.wording import plural

from .places import page
from .redraw import redraw_page, redraw_result
from .state import bound_to, workspace
from .text import escape

DELTAS = (0.0001, 0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5)
TRIALS = (1, 10, 30, 100, 300, 1000, 3000, 10_000)
_HELP = {
    "family": "How a rule is tested. Automatic is Exact for a yes/no target on independent rows, and Robust for a "
    "number, repeated units or weights. F_R, F₄ and F_e use Rademacher averages. The baseline promises nothing.",
    "bound": "Which Rademacher bound sets the width: the basic one, or the one that uses the variance.",
    "delta": "The chance that even one of all the rules tried is called significant by a fluke.",
    "n_trials": "How many sets of random signs estimate the Rademacher average. More trials narrow the intervals, "
    "up to a point.",
    "min_support": "A rule is shown only if at least this share of the rows satisfies it, and as many do not.",
    "max_length": "The most conditions in one rule. Longer rules find more, and make each rule harder to prove.",
}
# Where there is room, the controls stay in view while the page scrolls; their colours are those of config.toml.
_STYLE = """<style>
.st-key-knobs { padding: 0.4rem 0; border-bottom: 1px solid #8883; background: light-dark(#ffffff, #14171c); }
@media (min-width: 1100px) and (min-height: 600px) {
  div:has(> .st-key-knobs) { position: sticky; top: 3.75rem; z-index: 1002; }
}
</style>"""


def heading(title: str) -> DeltaGenerator:
    """The page's name, and the data that it is about."""
    dataset = workspace().dataset
    with (row := st.container(horizontal=True, vertical_alignment="bottom", gap="medium")):
        st.title(title, anchor=False, width="content")
        name = f"**{escape(dataset.title[:60])}** · change data or roles"
        st.page_link(page("data"), label=name, icon=":material/table:", help=dataset.about or None)
    return row


def knobs(*, choose_method: bool = True) -> None:
    choices = workspace().choices
    family = FAMILIES.get(choices["family"])
    st.html(_STYLE)
    row = st.container(key="knobs", horizontal=True, gap="small")

    def knob(name: str, label: str, options: Sequence[Any], show: Callable[[Any], str], width: int) -> DeltaGenerator:
        for_rademacher = choose_method and name in ("bound", "n_trials")
        unused, place = (
            for_rademacher and not (family and family.functions),
            row.container(width=width, gap=None) if for_rademacher or name == "max_length" else row,
        )
        is_slider = name in ("delta", "n_trials", "min_support")
        if is_slider:
            options = sorted({*options, choices[name]})  # saved settings may hold any value
        control: Any = place.select_slider if is_slider else place.selectbox
        tie = bound_to(name, redraw_page if name in ("family", "max_length") else redraw_result)  # two change this row
        control(label, options, format_func=show, help=_HELP[name], disabled=unused, width=width, **tie)
        if unused:
            place.caption("Not in use")
        return place

    if choose_method:
        knob("family", "Family", ["auto", *FAMILIES], _title, 160)
        knob("bound", "Bound", BOUNDS, str, 115)
    knob("delta", "Error rate δ", DELTAS, "{:g}".format, 115)
    knob("n_trials", "Monte-Carlo trials n", TRIALS, "{:,}".format, 155)
    knob("min_support", "Minimum support", SUPPORTS, lambda share: f"{100 * share:g}%", 140)
    last = knob("max_length", "Rule length", range(1, MAX_LENGTH + 1), "up to {}".format, 112)
    with last, suppress(InputError):  # the search will say what is wrong
        st.caption(plural(workspace().count_rules(), "rule"))


def _title(family: str) -> str:
    return FAMILIES[family].title if family in FAMILIES else "Automatic"
