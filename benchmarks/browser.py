"""From moving a slider to the repainted chart, in Chromium."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from causal_core.examples import EXAMPLES
from causal_core.report.saved import Analysis
from causal_core.settings import Settings
from tests.browser.driver import Visitor, serve
from tests.workloads import roles, workload

# Resolves with the milliseconds from the key to the frame after the visible chart's last change, and to the frame
# after the server's last message. If the chart stays the same, the second stands for both.
WATCH = """() => { window.repainted = new Promise(done => {
    const send = WebSocket.prototype.send, listening = new AbortController(), painted = {};
    let pressed, sent, quiet;
    const changed = part => requestAnimationFrame(() => setTimeout(() => {
        painted[part] = performance.now() - pressed;
        clearTimeout(quiet);
        quiet = setTimeout(finish, 600);
    }));
    // Streamlit hides the old chart, and removes it when the script ends.
    const chart = '[data-stale=false] [data-testid=stPlotlyChart]';
    const inChart = ({target}) => target.isConnected && target.closest(chart);
    const watcher = new MutationObserver(changes => sent && changes.some(inChart) && changed('chart'));
    const finish = () => {
        if (document.querySelector('[data-testid=stApp]').dataset.testScriptState !== 'notRunning') return;
        watcher.disconnect();
        listening.abort();
        done([painted.chart ?? painted.page, Math.max(...Object.values(painted))]);
    };
    watcher.observe(document.body, {subtree: true, childList: true, attributeFilter: ['d']});
    addEventListener('keydown', () => pressed = performance.now(), {once: true, capture: true});
    WebSocket.prototype.send = function (data) {
        sent = true;
        WebSocket.prototype.send = send;
        this.addEventListener('message', () => changed('page'), {signal: listening.signal});
        send.call(this, data);
    };
    setTimeout(() => done([NaN, NaN]), 30000);
}) }"""


def milliseconds(visitor, label, key):
    visitor.page.get_by_role("slider", name=label).focus()
    visitor.page.evaluate(WATCH)
    visitor.page.keyboard.press(key)
    return visitor.page.evaluate("window.repainted")


def turn(visitor, label):
    keys = ["ArrowLeft"] * 2 + ["ArrowRight"] * 4 + ["ArrowLeft"] * 2
    chart, page = np.median([milliseconds(visitor, label, key) for key in keys], axis=0)
    return f"{chart:4.0f} ms (whole page {page:4.0f} ms)"


def open_reference_workload(visitor, folder, **options):
    table, file, settings = workload(), Path(folder) / "reference.parquet", Path(folder) / "settings.json"
    table.to_parquet(file)
    settings.write_text(Analysis(Settings(**roles(table) | options, target_value=True)).to_json())
    visitor.open("data").upload(file).click("Load saved settings").upload(settings, 1).click("Find rules")


def main():
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder, serve() as server:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        visitor = Visitor(browser, server.url).open()
        visitor.page.wait_for_timeout(10_000)  # the server compiles in the background at first

        def measure(name):
            times = [turn(visitor, label) for label in ("Error rate δ", "Minimum support")]
            print(f"{name:37}", *times, sep="  ", flush=True)

        print(f"{'A knob should answer in about 300 ms':40}{'δ':30}support")
        for title in EXAMPLES:
            visitor.go_to("Data").click("Pick an example").choose("Example", title).click("Find rules")
            measure(title.split(":")[0])
        for name, options in {
            "exact": {},
            "exact, 50 strata": {"confounders": ["z"]},
            "F_R": {"family": "ratio"},
            "F_4": {"family": "four"},
            "F_e": {"family": "effect"},
            "baseline": {"family": "normal"},
        }.items():
            open_reference_workload(visitor, folder, **options)
            measure(f"Reference workload, {name}")
