"""Twenty visitors at once, on this machine. `pytest -s` prints the server's memory."""

import os
import re
import sys
import time

import numpy as np
import pandas as pd
import psutil
import pytest

from tests.browser.driver import APP, Visitor, serve

VISITORS, LARGE = 20, 4


def own_table(number):
    """The same file name and columns for all, but other values and another effect."""
    rows, random = (1_000_000 if number < LARGE else 3000), np.random.default_rng(number)
    treated = random.random(rows) < 0.5
    table = pd.DataFrame(random.integers(0, 4, (rows, 12))).add_prefix("c")
    table["drug"] = pd.Categorical.from_codes(treated.astype(int), [f"none_{number}_", f"secret_{number}_"])
    table["outcome"] = (random.random(rows) < 0.2 + treated * (0.2 + number / 50)).astype(int)
    return table, table.outcome[treated].mean() - table.outcome[~treated].mean()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads the server's memory and open files as Linux reports them")
def test_twenty_visitors_get_their_own_results_and_leave_nothing_behind(browser, tmp_path):
    effects = []
    for number in range(VISITORS):
        (tmp_path / str(number)).mkdir()
        table, effect = own_table(number)
        table.to_parquet(tmp_path / str(number) / "table.parquet")
        effects.append(effect)
    (scratch := tmp_path / "scratch").mkdir()
    command = [sys.executable, "-m", "streamlit", "run", str(APP), "--server.disconnectedSessionTTL=12"]

    with serve(command, env=os.environ | {"TMPDIR": str(scratch)}) as server:
        process = psutil.Process(server.pid)

        def megabytes():
            return process.memory_info().rss >> 20

        visitors = [Visitor(browser, server.url).open("data") for _ in range(VISITORS)]
        before = megabytes()
        for number, visitor in enumerate(visitors):
            visitor.page.locator("input[type=file]").first.set_input_files(tmp_path / str(number) / "table.parquet")
        for visitor in visitors:
            visitor.page.get_by_text("table.parquet ·").wait_for()
            visitor.page.get_by_text("2,630 rules").wait_for()
        for visitor in visitors:
            visitor.page.get_by_role("button", name="Find rules").dispatch_event("click")
        for number, visitor in enumerate(visitors):
            visitor.page.get_by_text("What this rests on").wait_for()
            text = visitor.text
            assert f"secret_{number}_" in text
            assert float(re.search(r"by ([\d.]+) points", text)[1]) == pytest.approx(100 * effects[number], abs=0.051)
            assert not any(f"secret_{other}_" in text for other in range(VISITORS) if other != number)
            assert not visitor.outside_requests
        crowded = megabytes()
        for visitor in visitors:
            visitor.leave()

        deadline = time.monotonic() + 60
        while megabytes() > before + (crowded - before) / 3 and time.monotonic() < deadline:
            time.sleep(1)
        time.sleep(3)
        print(f"Server memory: {before} MB before, {crowded} MB with the crowd, {megabytes()} MB after it has left")
        assert crowded < 4000
        assert megabytes() <= before + (crowded - before) / 3
        assert not list(scratch.iterdir())
        assert not [
            link for link in os.scandir(f"/proc/{server.pid}/fd") if os.path.realpath(link).startswith(str(scratch))
        ]
        assert "Whickham" in Visitor(browser, server.url).open().text
