"""Where the data come from: an upload, an example or a simulation."""

from dataclasses import replace
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from causal_core import InputError
from causal_core.errors import require_columns
from causal_core.examples import EXAMPLES, Dataset, simulated
from causal_core.examples.structures import EDGES, Structure
from causal_core.explore.overview import guess_roles, profile_columns
from causal_core.reading import sheet_names
from causal_core.report.saved import Analysis
from causal_core.runtime.progress import stage

from ..feedback import input_errors, progress_bar
from ..state import load, showing, workspace
from ..text import escape
from .upload import Upload, hold

MOST_SIMULATED_ROWS = 5_000_000
NOTES_IN_VIEW = 4
_OVERRIDES: dict[str, tuple[str, dict[Any, str]]] = {
    "header": ("Header", {True: "the first line names the columns", False: "there is no header"}),
    "delimiter": ("Delimiter", {",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe", " ": "space"}),
    "decimal": ("Decimal mark", {".": "point, as in 1,234.5", ",": "comma, as in 1.234,5"}),
    "encoding": (
        "Encoding",
        {name: name for name in ("utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "shift_jis", "gb18030")},
    ),
    "day_first": ("Dates", {True: "day first", False: "month first"}),
}


def choose_source() -> None:
    upload, example, simulation, saved = st.tabs(
        ["Upload a file", "Pick an example", "Simulate", "Load saved settings"], key="source"
    )
    with upload:
        _upload()
    with example:
        title = workspace().dataset.title
        chosen = showing("example", title if title in EXAMPLES else None, lambda name: name and load(EXAMPLES[name]()))
        st.selectbox("Example", EXAMPLES, index=None, placeholder="Choose one", width=480, **chosen)
    with simulation, input_errors():
        _simulation()
    with saved:
        _saved_settings()


def _upload() -> None:
    def received() -> None:
        if isinstance(file := st.session_state["file"], UploadedFile):
            st.session_state["upload"] = Upload.taken_from(file)

    label = (
        "CSV or other delimited text (gzipped too), Excel, Parquet or Stata. "
        "It stays in the memory of the machine that runs this page."
    )
    st.file_uploader(label, key="file", on_change=received)
    if (upload := st.session_state.get("upload")) is None:
        return
    with st.container():
        if not upload.is_read:
            _read(upload)
        if upload.error:
            st.error(escape(upload.error), icon=":material/error:")
        elif not (reading := workspace().reading):
            st.button(f"Go back to {escape(upload.name)}", on_click=_override)
            return
        else:
            _show_notes(
                reading.notes
                + ["Only one column was read. Check the delimiter, below."] * (reading.frame.shape[1] == 1)
            )
    _how_it_was_read(upload)


def _show_notes(notes: list[str]) -> None:
    lines = [f"• {note}" for note in notes]
    st.text("\n".join(lines[:NOTES_IN_VIEW]))
    if more := lines[NOTES_IN_VIEW:]:
        st.expander(f"{len(more)} more on how it was read", type="compact").text("\n".join(more))


def _read(upload: Upload) -> None:
    """A file that cannot be read leaves the present data and choices as they are."""
    try:
        with progress_bar(), stage("Reading the file"):
            reading = upload.read()
    except InputError as error:
        upload.error, upload.is_read = str(error), True
        return
    # Columns that were seen before get their choices back: after a wrong override, or in a corrected file.
    earlier, columns = st.session_state.setdefault("earlier_choices", {}), tuple(reading.frame.columns)
    if (old := workspace()).reading:
        earlier[tuple(old.dataset.frame.columns)] = old.choices, old.graph, old.roles_are_a_guess
    with progress_bar():
        profiles = profile_columns(reading.frame)
        choices, graph, is_guess = earlier.get(columns) or (guess_roles(reading.frame, profiles), "", True)
        new = load(Dataset(upload.name, reading.frame, choices, graph=graph))
        new.reading, new.read_options, new.remembered["profiles"] = reading, upload.options, (None, profiles)
        new.roles_are_a_guess, upload.error, upload.is_read = is_guess, "", True


def _override(**changes: Any) -> None:
    upload = st.session_state["upload"]
    upload.options, upload.is_read = replace(upload.options, **changes), False


def _how_it_was_read(upload: Upload) -> None:
    reading = None if upload.error else workspace().reading
    with (
        st.expander("How the file was read, and overrides", expanded=bool(upload.error), key="overrides"),
        st.container(horizontal=True),
    ):
        overrides = dict(_OVERRIDES)
        if sheets := reading.sheets if reading else _sheets(upload):
            overrides = {"sheet": ("Sheet", {name: name for name in sheets}), **overrides}
            del overrides["delimiter"], overrides["encoding"]
        for name, (title, names) in overrides.items():
            used, given = getattr(reading.options, name) if reading else None, getattr(upload.options, name)
            automatic = "automatic" + ("" if used is None or given is not None else f": {names.get(used, used)}")
            _offer_override(name, title, {given: str(given)} | {None: automatic} | names, given)
        skipped = f"automatic: {reading.options.skip_rows or 0}" if reading else "automatic"
        tie = showing("read_skip_rows", upload.options.skip_rows, lambda count: _override(skip_rows=count))
        st.number_input("Lines above the header", 0, 1_000_000, None, placeholder=skipped, width=290, **tie)


def _offer_override(name: str, title: str, texts: dict[Any, str], given: Any) -> None:
    values = {text: value for value, text in sorted(texts.items(), key=lambda item: item[0] is not None)}
    tie = showing(f"read_{name}", texts[given], lambda text: _override(**{name: values[text]}))
    st.selectbox(title, values, width=290, **tie)


def _sheets(upload: Upload) -> list[str]:
    try:
        return sheet_names(upload.content, upload.name)
    except InputError:
        return []  # the reading's own error is already on the page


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
            dataset = simulated(Structure(name, **options), rows, seed, noise_columns)
            hold(dataset.frame)
            load(dataset)


def _saved_settings() -> None:
    """A settings file replaces the roles, knobs and graph, now or as soon as its table is uploaded."""

    def received() -> None:
        st.session_state["saved"] = (file := st.session_state["settings_file"]) and file.getvalue()

    label = "A settings file from the Rules page or the command line. Load it before or after its data."
    st.file_uploader(label, "json", key="settings_file", on_change=received, max_upload_size=1)
    if content := st.session_state.get("saved"):
        if error := workspace().remember("saved", content, lambda: _try_to_apply(content)):  # once for each table
            st.error(escape(error), icon=":material/error:")
        else:
            del st.session_state["saved"]
            workspace().remembered.pop("saved", None)
            st.rerun()


def _try_to_apply(content: bytes) -> str:
    try:
        _apply(Analysis.from_json(content))
    except InputError as error:
        return str(error)
    return ""


def _apply(saved: Analysis) -> None:
    upload = st.session_state.get("upload")
    if upload and (upload.error or workspace().reading) and upload.options != saved.reading:
        again = replace(upload, options=saved.reading)
        require_columns(saved.settings.columns, again.read().frame.columns)  # before anything is replaced
        _read(again)
        st.session_state["upload"] = again
    space, settings = workspace(), saved.settings
    require_columns(settings.named_columns, space.dataset.frame.columns)
    space.choices.update(vars(settings))
    space.graph, space.roles_are_a_guess = saved.graph, False
    st.toast("The saved settings are loaded.")
