"""Controls whose values live in the link, so that a scene can be shared. A bad value in a link is ignored.

A key is the parameter's name in the link. No two lessons may use the same one: its value would follow the visitor to
other pages, and Streamlit stops updating the link for a control that moves from one tab to another.
"""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import streamlit as st

from causal_core.families import FAMILIES
from causal_core.settings import BOUNDS

_IN_LINK: dict[str, Any] = {"bind": "query-params", "persist_state": "page"}
SEEDS = 1_000_000
RADEMACHER = [name for name, family in FAMILIES.items() if family.functions]
# Streamlit adds an entry to the browser's history for each control that a callback moves. One press of Back should
# undo one action, so within a page only the first entry after an input is new.
_ONE_ENTRY_AN_ACTION = """<span class="only-a-script"></span>
<style>.stElementContainer:has(.only-a-script) { display: none; }</style>
<script>
if (!window.oneEntryAnAction) {
    const push = history.pushState.bind(history);
    window.oneEntryAnAction = {acted: false};
    for (const input of ["pointerdown", "keydown"]) addEventListener(input, () => oneEntryAnAction.acted = true, true);
    history.pushState = (state, title, link) => {
        const isNew = oneEntryAnAction.acted || new URL(link, location).pathname !== location.pathname;
        oneEntryAnAction.acted = false;
        isNew ? push(state, title, link) : history.replaceState(state, title, link);
    };
}
</script>"""


def lesson_tabs(titles: Collection[str]) -> dict[str, Any]:
    st.html(_ONE_ENTRY_AN_ACTION, unsafe_allow_javascript=True)
    return dict(zip(titles, st.tabs(list(titles), key="lesson", on_change="rerun", bind="query-params"), strict=True))


def lessons(by_title: Mapping[str, Callable[[], None]]) -> None:
    """Tabs, of which only the open one is computed."""
    for title, tab in lesson_tabs(by_title).items():
        if tab.open:
            with tab:
                by_title[title]()


def toolbar() -> Any:
    """A row of controls, which wraps on a narrow screen."""
    return st.container(horizontal=True, vertical_alignment="bottom", gap="medium")


def formula(*paragraphs: str) -> None:
    with st.expander("The formula"):
        st.markdown("\n\n".join(paragraphs))


def _number(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:g}"


def steps[T](label: str, key: str, options: Collection[T], default: T, **more: Any) -> T:
    """A slider over a few round numbers. Its link holds a label, such as 1,000, but people also type 1000."""
    labels = {str(option): _number(option) for option in options}  # type: ignore[arg-type]
    if (typed := st.query_params.get(key)) and labels.get(typed, typed) != typed:
        st.query_params[key] = labels[typed]
        st.rerun()
    return st.select_slider(label, list(options), default, _number, key, **more, **_IN_LINK)  # type: ignore[return-value, arg-type]


def slider[T](label: str, key: str, least: T, most: T, default: T, **more: Any) -> T:
    value = st.slider(label, least, most, default, key=key, **more, **_IN_LINK)  # type: ignore[call-overload]
    return value if least <= value <= most else default


def percent(label: str, key: str, least: int, most: int, default: int, **more: Any) -> int:
    return slider(label, key, least, most, default, format="%d%%", **more)


def choice[T](
    label: str, key: str, options: Collection[T], default: T, shown: Callable[[T], str] = str, **more: Any
) -> T:
    chosen = st.segmented_control(
        label, list(options), default=default, required=True, format_func=shown, key=key, **more, **_IN_LINK
    )
    return default if chosen is None else chosen


def menu[T](
    label: str, key: str, options: Collection[T], default: T, shown: Callable[[T], str] = str, **more: Any
) -> T:
    return st.selectbox(label, list(options), list(options).index(default), shown, key, **more, **_IN_LINK)


def title_of(family: str) -> str:
    return FAMILIES[family].title


def family(key: str, default: str = "ratio", options: Collection[str] = FAMILIES, **more: Any) -> str:
    explained = "The way a rule is tested.\n\n" + "\n".join(
        f"- **{title_of(name)}**: {FAMILIES[name].statistic}. Guarantees {FAMILIES[name].guarantee}."
        for name in options
    )
    return menu("Family", key, options, default, title_of, help=explained, width=160, **more)


def bound(key: str, *, used: bool = True) -> str:
    explained = "The thesis's two ways to set the width of an interval. Only F_R, F₄ and F_e use them."
    return menu(
        "Bound" if used else "Bound (not used)", key, BOUNDS, "basic", help=explained, disabled=not used, width=130
    )


def data_sets(key: str, options: Collection[int], **more: Any) -> int:
    explained = "More data sets give steadier figures, and take longer."
    return choice("Data sets", key, options, min(options), help=explained, **more)


def seed(key: str = "seed", **more: Any) -> int:
    return st.number_input("Sample number", 0, SEEDS - 1, 0, key=key, **more, **_IN_LINK)


def fresh_sample(current: int, key: str = "seed", **more: Any) -> None:
    change = {key: (current + 1) % SEEDS}
    st.button("Fresh sample", icon=":material/casino:", on_click=set_all, args=(change,), **more)


def sample_number(key: str) -> int:
    """Which draw it is, beside a button that draws again."""
    number = seed(key, width=110)
    fresh_sample(number, key)
    return number


def shortcut(label: str, key: str, options: Mapping[str, Mapping[str, Any]], current: str | None, other: str) -> None:
    """A menu that names what the other controls describe, and moves them all when it is changed."""
    st.session_state[key] = current

    def move() -> None:
        set_all(options.get(st.session_state[key], {}))

    # Only a menu with no default can be empty, and only one with a default has no button to empty it.
    st.selectbox(label, list(options), None if current is None else 0, key=key, placeholder=other, on_change=move)


def set_all(values: Mapping[str, Any]) -> None:
    """Move several controls at once, from a callback."""
    st.session_state.update(values)
