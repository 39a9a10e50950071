"""Where the data come from: an upload, an example or a simulation; and saved settings."""

from collections.abc import Callable
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from causal_core import InputError
from causal_core.examples import EXAMPLES, simulated
from causal_core.examples.structures import EDGES, Structure
from causal_core.report.saved import Analysis
from causal_core.wording import listing

from ..feedback import dismissable, input_errors, progress_bar
from ..server import desk
from ..state import load, showing, workspace
from ..text import code
from .keeping import go_back
from .opening import lacking, open_attempt, receive_settings
from .upload import Attempt, Upload

MOST_SIMULATED_ROWS = 5_000_000


def choose_source() -> None:
    upload, example, simulation, saved = st.tabs(
        ["Upload a file", "Pick an example", "Simulate", "Load saved settings"], key="source"
    )
    with upload:
        label = (
            "CSV or other text, Excel, OpenDocument, Parquet, Stata, SPSS or SAS; zipped or gzipped too. "
            "It stays in the memory of the machine that runs this page."
        )
        _uploader("file", label, lambda file: setattr(desk(), "attempt", Attempt(file)))
        open_attempt()
    with saved:
        _saved_settings()
    with example:
        title = workspace().dataset.title
        chosen = showing("example", title if title in EXAMPLES else None, pick_example)
        st.selectbox("Example", EXAMPLES, index=None, placeholder="Choose one", width=480, **chosen)
    with simulation, input_errors():
        _simulation()


def _uploader(name: str, label: str, receive: Callable[[Upload], None], **options: Any) -> None:
    """It empties after each file, so that it never names a file other than the one in use."""
    key = f"{name}_{st.session_state.setdefault(f'{name}s_received', 0)}"

    def received() -> None:
        if isinstance(file := st.session_state[key], UploadedFile):
            st.session_state[f"{name}s_received"] += 1
            receive(Upload.taken_from(file))

    st.file_uploader(label, key=key, on_change=received, **options)


def pick_example(title: str | None) -> None:
    if title in desk().tables:
        go_back(title)
    elif title:
        with input_errors():
            load(EXAMPLES[title]())


def _simulation() -> None:
    def arrows(name: str) -> str:
        return f"{name}: {', '.join(f'{cause} → {effect}' for cause, effect in EDGES[name])}"

    kept: dict[str, Any] = {"persist_state": "session"}
    with st.form("simulation", border=False):
        with st.container(horizontal=True):
            name = st.selectbox(
                "Structure", EDGES, index=1, format_func=arrows, key="simulate_structure", width=240, **kept
            )
            rows = st.number_input("Rows", 10, MOST_SIMULATED_ROWS, 1000, 1000, key="simulate_rows", width=170, **kept)
            noise_columns = st.number_input(
                "Extra columns of noise", 0, 40, 0, key="simulate_columns", width=170, **kept
            )
            seed = st.number_input("Seed", 0, 10**9, 0, key="simulate_seed", width=140, **kept)
        with st.container(horizontal=True, gap="medium"):
            labels = {f"coin_{node.lower()}": f"Chance that {node} is 1 by itself" for node in "XZY"}
            labels |= {"noise": "Chance that a value flips", "direct": "Direct effect of X on Y"}
            options = {
                option: st.slider(
                    label,
                    -1.0 if option == "direct" else 0.0,
                    1.0,
                    getattr(Structure, option),
                    key=f"simulate_{option}",
                    width=170,
                    **kept,
                )
                for option, label in labels.items()
            }
        if st.form_submit_button("Simulate these data"):
            load(simulated(Structure(name, **options), rows, seed, noise_columns))
            st.rerun()  # the other tabs were drawn for the old table


def _saved_settings() -> None:
    label = "A settings file from the Rules page or the command line. Load it before or after its data."
    _uploader("settings_file", label, lambda file: st.session_state.update(saved=file), type="json", max_upload_size=1)
    with input_errors(), progress_bar():
        if file := st.session_state.get("saved"):
            try:
                receive_settings(Analysis.from_json(file.content))
            except InputError:
                del st.session_state["saved"]
                raise
            del st.session_state["saved"]  # only now, since a newer input may stop the reading


def say_what_waits() -> None:
    if not (saved := desk().waiting):
        return
    if absent := lacking(saved, workspace().dataset):
        message = f"The saved settings are waiting for their data. Upload the file that has {listing(absent, code)}."
    else:
        message = "The saved settings fit this example. They are also waiting for their own file, if you upload it."
    dismissable(st.info, message, ":material/hourglass_top:", "waiting", lambda: setattr(desk(), "waiting", None))
