"""From moving a slider to the repainted chart, in Chromium, against a page with one trivial chart."""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

from benchmarks.workloads import roles, workload
from causal_core.examples import EXAMPLES
from causal_core.saved import Analysis
from causal_core.settings import Settings
from tests.browser.driver import Visitor, serve

# Resolves with the milliseconds from the key, and from the message to the server (the slider waits a moment before it
# sends one), to the frame after the chart's last change or, if the chart stays the same, after the server's last message.
WATCH = """() => { window.repainted = new Promise(done => {
    const send = WebSocket.prototype.send, chart = '[data-testid=stPlotlyChart]';
    let pressed, sent, painted, quiet, redrawn;
    const changed = inChart => requestAnimationFrame(() => setTimeout(() => {
        if (inChart || !redrawn) painted = performance.now();
        redrawn ||= inChart;
        clearTimeout(quiet);
        quiet = setTimeout(finish, 900);
    }));
    const touchesChart = change => change.target.closest?.(chart) || change.addedNodes[0]?.querySelector?.(chart);
    const watcher = new MutationObserver(changes => sent && changes.some(touchesChart) && changed(true));
    const finish = () => {
        if (document.querySelector('[data-testid=stApp]').dataset.testScriptState !== 'notRunning') return;
        watcher.disconnect();
        done([painted - pressed, painted - sent]);
    };
    watcher.observe(document.body, {subtree: true, childList: true, attributeFilter: ['d']});
    addEventListener('keydown', () => pressed = performance.now(), {once: true, capture: true});
    WebSocket.prototype.send = function (data) {
        sent = performance.now();
        WebSocket.prototype.send = send;
        this.addEventListener('message', () => changed(false));
        send.call(this, data);
    };
    setTimeout(() => done([NaN, NaN]), 30000);
}) }"""


def milliseconds(visitor, label):
    slider, times = visitor.page.get_by_role("slider", name=label), []
    for key in ["ArrowLeft"] * 2 + ["ArrowRight"] * 3 + ["ArrowLeft"]:
        slider.focus()
        visitor.page.evaluate(WATCH)
        visitor.page.keyboard.press(key)
        times.append(visitor.page.evaluate("window.repainted"))
    return np.median(times, axis=0)


def open_reference_workload(visitor, folder, **options):
    table, file, settings = workload(), Path(folder) / "reference.parquet", Path(folder) / "settings.json"
    table.to_parquet(file)
    settings.write_text(Analysis(Settings(**roles(table) | options, target_value=True)).to_json())
    visitor.open("data").upload(file).click("Load saved settings").upload(settings, 1).click("Find rules")


def main():
    yardstick = [sys.executable, "-m", "streamlit", "run", str(Path(__file__).with_name("trivial_page.py"))]
    times = {}
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        with serve(yardstick) as server:
            visitor = Visitor(browser, server.url).open()
            trivial = milliseconds(visitor, "Error rate δ")
            visitor.leave()
        with serve() as server:
            visitor = Visitor(browser, server.url).open()
            visitor.page.wait_for_timeout(10_000)  # the server compiles in the background at first

            def measure(name):
                times[name] = [
                    *(milliseconds(visitor, label) / trivial for label in ("Error rate δ", "Minimum support"))
                ]

            for title in EXAMPLES:
                visitor.go_to("Data").click("Pick an example").choose("Example", title).click("Find rules")
                measure(title.split(":")[0])
            for name, options in {
                "exact": {},
                "exact, 50 strata": {"confounders": ["z"]},
                "F_R": {"family": "ratio"},
            }.items():
                open_reference_workload(visitor, folder, **options)
                measure(f"Reference workload, {name}")
    columns = ["δ", "δ, from the message", "support", "support, from the message"]
    print(
        f"The trivial page takes {trivial[0]:.0f} ms from the key, {trivial[1]:.0f} ms from the message. Times that (target: 2):"
    )
    print(
        pd.DataFrame([np.ravel(row) for row in times.values()], list(times), columns).to_string(
            float_format="{:.2f}".format
        )
    )
