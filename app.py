"""The dashboard's entry point and navigation. Start it with `causal-rules app` or `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from causal_ui.cookie import give_secrets
from causal_ui.data.keeping import say_if_work_is_gone
from causal_ui.feedback import input_errors
from causal_ui.places import page
from causal_ui.redraw import redraw_page
from causal_ui.server import lifespan, note_visit, warm_up

PAGES = {
    "Explore": [
        ("rules", "Rules"),
        ("whom", "For whom"),
        ("data", "Data"),
        ("compare", "Compare methods"),
        ("graph", "Causal graph"),
    ],
    "Learn": [("structures", "Chain, fork, collider"), ("experiments", "Experiments"), ("bounds", "Bounds and tests")],
}


def main() -> None:
    st.set_page_config(page_title="Causal Rules", layout="wide", initial_sidebar_state=220)
    note_visit()
    redraw_page()
    groups = {
        group: [st.Page(page(name), title=title, url_path=name, default=name == "rules") for name, title in pages]
        for group, pages in PAGES.items()
    }
    chosen = st.navigation(groups, expanded=True)
    if chosen in groups["Explore"]:
        say_if_work_is_gone()
    with input_errors():
        chosen.run()
    warm_up()


app = st.App(main, lifespan=lifespan, middleware=[Middleware(give_secrets)])
