"""Work is kept with its table and across a reload, for its own browser only."""

import sys

import numpy as np
import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

from causal_core.examples import whickham
from causal_core.report.saved import Analysis
from causal_core.settings import Settings
from tests.browser.driver import APP, Visitor, serve

pytestmark = pytest.mark.slow

GRAPH = "dose -> outcome"


def clinic(rows=400):
    random = np.random.default_rng(0)
    columns = {
        "dose": random.integers(-50, 3000, rows),
        "ward": random.choice(["low", "mid", "top"], rows),
        "diet": random.choice(["a", "b"], rows),
        "outcome": random.choice(["yes", "no"], rows),
    }
    return pd.DataFrame(columns)


@pytest.fixture
def file(tmp_path):
    clinic().to_csv(tmp_path / "clinic.csv", index=False)
    return tmp_path / "clinic.csv"


def treat(visitor):
    return visitor.click("Change cut points, treat numbers as names, or order categories")


def value(visitor, label):
    return visitor.page.get_by_role("textbox", name=label).locator("visible=true").first.input_value()


def test_a_reload_keeps_the_work_a_link_shows_none_and_forgetting_clears_every_tab(visitor, browser, file):
    visitor.open("data").upload(file).give_role("Confounder", "ward").go_to("Causal graph").type("Your graph", GRAPH)
    assert value(visitor.reload(), "Your graph") == GRAPH
    assert "Confounders: ward" in visitor.go_to("Data").text

    (secret,) = [cookie for cookie in visitor.page.context.cookies() if cookie["name"].startswith("causal_rules")]
    assert secret["httpOnly"] and secret["value"] not in visitor.page.url
    stranger = Visitor(browser, visitor.url).open(visitor.page.url.removeprefix(f"{visitor.url}/"))
    assert "Whickham" in stranger.text and "clinic" not in stranger.text and "is gone" not in stranger.text
    stranger.leave()

    # A second tab starts as a copy, and then goes its own way. Each reloads as itself.
    second = visitor.another_tab().open("data")
    assert "Confounders: ward and diet" in second.give_role("Confounder", "diet").text
    assert "Confounders: ward\n" in visitor.reload().text
    assert "Confounders: ward and diet" in second.reload().text

    visitor.click("Forget my data").page.get_by_role("button", name="Forget it all now").click()
    visitor.page.get_by_role("heading", name="Whickham").wait_for()
    second.page.get_by_role("button", name="Find rules").click()
    second.page.get_by_role("heading", name="Whickham").wait_for()
    for tab in (visitor, second):
        assert "clinic" not in tab.settle().text and "is gone" not in tab.text


def test_choices_stay_with_their_table(visitor, file):
    treat(visitor.open("data").upload(file).give_role("Confounder", "ward")).type("Cut points", "0")
    visitor.go_to("Causal graph").type("Your graph", GRAPH).go_to("Chain, fork, collider").click("Open in Rules")
    visitor.page.get_by_role("heading", name="Rules", exact=True).wait_for()
    visitor.settle().go_to("Data").click("Pick an example").choose("Example", "Titanic: sex and survival")
    assert "Confounders: ward" in visitor.click("Go back to clinic.csv").text

    clinic().assign(nurse=["x", "y"] * 200).to_csv(file, index=False)
    assert "New, and not used yet: nurse." in visitor.click("Upload a file").upload(file).text
    assert "Confounders: ward" in visitor.text
    assert value(treat(visitor), "Cut points") == "0"
    assert value(visitor.go_to("Causal graph"), "Your graph") == GRAPH
    assert visitor.go_to("Rules").page.get_by_role("combobox", name="Family").input_value() == "Automatic"


def test_saved_settings_wait_for_their_file_and_a_broken_one_touches_nothing(visitor, tmp_path):
    whickham().frame.to_csv(tmp_path / "whickham.csv", index=False)
    settings = Settings(target="smoker", actionable=("age_group",), counts="count")
    (tmp_path / "analysis.json").write_text(Analysis(settings).to_json())
    (tmp_path / "broken.parquet").write_bytes(b"PAR1 and no more")
    visitor.open("data").click("Load saved settings").upload(tmp_path / "analysis.json", 1).click("Upload a file")
    assert "waiting" in visitor.text
    visitor.upload(tmp_path / "whickham.csv")
    assert "whickham.csv ·" in visitor.text and "Actionable: age_group" in visitor.text
    assert "waiting" not in visitor.text

    assert "broken.parquet could not be read" in visitor.upload(tmp_path / "broken.parquet").text
    assert "broken.parquet" not in visitor.click("Dismiss").text
    assert "Actionable: age_group" in visitor.text


def test_a_cut_is_used_as_typed_and_roles_are_set_in_the_table(visitor, file):
    visitor.page.set_viewport_size({"width": 1280, "height": 1600})
    grid = treat(visitor.open("data").upload(file)).page.get_by_test_id("stDataFrame").first
    visitor.type("Cut points", "2")
    expect(grid.locator("tbody tr").first.locator("td").last).to_have_text("2")
    assert "with a point, as in 2.5" in visitor.type("Cut points", "2,5").text and "In use: 2." in visitor.text

    def click(x, row):
        box = grid.bounding_box()
        place = box["x"] + x, box["y"] + 35 * row + 52
        visitor.page.mouse.move(*place, steps=3)  # the grid takes a click only where it has seen the pointer
        visitor.settle().page.mouse.click(*place, delay=50)
        return visitor.settle()

    click(22, 1)
    assert "Confounders: ward and diet" in click(22, 2).click("Confounder").text
    click(190, 2)
    click(190, 2).page.get_by_role("option", name="target").click()
    assert "Confounders: ward\n" in visitor.settle().text
    expect(grid.locator("tbody tr").last).to_contain_text("not used")
    visitor.choose("Target", "outcome")
    expect(grid.locator("tbody tr").nth(2)).to_contain_text("not used")


@pytest.mark.skipif(sys.platform != "linux", reason="counts the bytes that the server writes as Linux reports them")
def test_a_large_upload_is_not_written_to_disk(visitor, server, tmp_path):
    (tmp_path / "large.parquet").write_bytes(b"PAR1" + bytes(20 << 20))
    visitor.open("data")
    before = psutil.Process(server.pid).io_counters().write_chars
    visitor.upload(tmp_path / "large.parquet").page.get_by_text("could not be read").wait_for()
    assert psutil.Process(server.pid).io_counters().write_chars - before < 10 << 20


@pytest.mark.slow
def test_a_lecturer_still_reaches_a_class_server_and_hears_when_work_has_expired(browser, file):
    flags = ["--server.allowedHosts", "lectern.example.edu", "--server.disconnectedSessionTTL", "1"]
    with serve([sys.executable, "-m", "streamlit", "run", str(APP), *flags]) as server:
        visitor = Visitor(browser, server.url).open("data").upload(file)
        assert "clinic.csv" in visitor.text
        visitor.page.goto("about:blank")
        visitor.page.wait_for_timeout(6000)
        assert "What you had open before is gone" in visitor.open().text and "clinic" not in visitor.text
        assert "is gone" not in visitor.click("Dismiss").text
        visitor.leave()
