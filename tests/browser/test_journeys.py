"""The analyst's and the epidemiologist's jobs from start to end, and the first steps of a newcomer.

They use the public files in ../shared where that folder is present, and simulated look-alikes elsewhere.
"""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from app import PAGES
from causal_core.examples import planted
from tests import scenarios
from tests.awkward import AWKWARD, awkward_table
from tests.browser.driver import Visitor
from tests.workloads import workload

pytestmark = pytest.mark.slow

REAL = Path(__file__).parents[3] / "shared" / "data" / "real"


def open_first_rule(visitor):
    marker = visitor.page.locator(".scatterlayer .point").first
    marker.evaluate("point => point.scrollIntoView({block: 'center'})")
    marker.hover(force=True)
    marker.click(force=True)
    visitor.page.get_by_text("What a hidden confounder would need").wait_for()
    return visitor.settle().page.get_by_role("dialog")


@pytest.mark.parametrize(("path", "title"), [page for pages in PAGES.values() for page in pages])
def test_a_cold_link_opens_each_page_on_a_dark_phone(browser, server, path, title):
    visitor = Visitor(browser, server.url, width=390, height=800, scheme="dark").open("" if path == "rules" else path)
    assert visitor.page.locator("h1").inner_text() == title
    assert len(visitor.text) > 300
    assert visitor.page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")
    assert not visitor.outside_requests
    visitor.leave()


def test_a_newcomer_sees_the_classics_and_turns_a_knob_by_keyboard(visitor):
    assert "That is a reversal" in visitor.open().text
    for _ in range(2):
        visitor.page.get_by_role("slider", name="Error rate δ").press("ArrowLeft")
    assert "None of the 2 rules is significant" in visitor.settle().text
    visitor.go_to("Data").click("Pick an example").choose("Example", "Berkeley: gender and admission").click(
        "Find rules"
    )
    assert "goes with −14.2 points" in visitor.text
    assert "Once adjusted, the gap is +1.8 points" in visitor.text
    assert "With 99% confidence" in visitor.text


def test_an_uploaded_csv_gives_its_rules(visitor, tmp_path):
    planted().frame.to_csv(tmp_path / "shop.csv", index=False)
    visitor.open("data").upload(tmp_path / "shop.csv").click("Find rules")
    assert "coupon = yes raises the chance of bought_again = yes" in visitor.text
    visitor.page.get_by_label("Search the rules").fill("gift")
    visitor.page.keyboard.press("Enter")
    expect(visitor.settle().page.locator(".textpoint").first).to_contain_text("gift_wrap")
    visitor.click("Build a rule by hand").choose("Conditions", "loyalty_card = yes").click("Test this rule")
    assert "loyalty_card = yes is not significant" in visitor.page.get_by_role("dialog").inner_text()


def test_an_analyst_hands_over_a_report(visitor, tmp_path):
    file, actionable, confounders = (
        REAL / "bank-full.csv.gz",
        ["contact", "month", "campaign"],
        ["job", "education", "housing", "poutcome"],
    )
    finding = "month = mar raises the chance of y = yes"
    if not file.exists():
        file, actionable, confounders = tmp_path / "shop.csv.gz", ["coupon", "channel", "express"], []
        finding = "coupon = yes goes with a higher chance of bought_again = yes"
        planted().frame.to_csv(file, sep=";", index=False)
    visitor.open("data").upload(file).assign(actionable, confounders)
    assert finding in visitor.click("Find rules").text

    rules = pd.read_csv(io.BytesIO(visitor.download("rows as CSV")))
    assert (
        pd.read_excel(io.BytesIO(visitor.download("Excel workbook")), "Rules", engine="calamine").rule.tolist()
        == rules.rule.tolist()
    )
    with visitor.page.expect_download() as picture:
        visitor.page.locator(".modebar-btn").dispatch_event("click")
    assert Path(picture.value.path()).read_bytes().startswith(b"\x89PNG")
    (tmp_path / "report.html").write_bytes(visitor.download("Report"))
    (tmp_path / "analysis.json").write_bytes(
        visitor.click("Reproduce it, or save the settings").download("Settings file")
    )

    visitor.open("data").upload(file).click("Load saved settings").upload(tmp_path / "analysis.json", 1).click(
        "Find rules"
    )
    pd.testing.assert_frame_equal(pd.read_csv(io.BytesIO(visitor.download("rows as CSV"))), rules)
    report = visitor.page.context.new_page()
    visitor.page.context.set_offline(True)
    report.goto((tmp_path / "report.html").as_uri())
    expect(report.locator("body")).to_contain_text(finding)
    expect(report.locator(".scatterlayer .point").first).to_be_attached()
    report.set_viewport_size({"width": 1200, "height": 800})
    report.locator("summary").click()
    assert report.locator("html, .table").evaluate_all("all => all.every(one => one.scrollWidth <= one.clientWidth)")


def test_an_epidemiologist_justifies_the_adjustment(visitor, tmp_path):
    file, target, treatment, rule = (
        REAL / "rhc.csv",
        "dth30",
        "swang1",
        "swang1 = RHC raises the chance of dth30 = Yes by 5.",
    )
    confounders, later = ["cat1", "age", "sex", "aps1", "meanbp1", "pafi1", "surv2md1", "dnr1"], "t3d30"
    if not file.exists():
        file, target, treatment, rule = (
            tmp_path / "trial.csv",
            "y",
            "cause",
            "cause = True raises the chance of y = True by 1",
        )
        confounders, later = [f"z{index}" for index in range(5)], "null_x"
        scenarios.confounded(np.random.default_rng(0), "curved", effect=0.15).to_csv(file, index=False)
    visitor.open("data").upload(file).choose("Target", target)
    visitor.assign([treatment], [*confounders, later]).click("Find rules")

    visitor.go_to("Causal graph").click("Start from what my roles assume")
    arrows = [f"{name} -> {effect}" for name in confounders for effect in (treatment, target)]
    visitor.page.get_by_role("textbox").fill("\n".join([*arrows, f"{treatment} -> {later} -> {target}"]))
    visitor.page.keyboard.press("Control+Enter")
    assert f"{later} is a mediator" in visitor.settle().text
    assert f"{later} is a mediator" in visitor.go_to("Rules").text
    visitor.go_to("Causal graph").click("Use the valid set").go_to("Rules")
    assert rule in visitor.text
    assert "is valid" in visitor.text
    assert "strata of a risk score" in visitor.text
    assert "(the E-value)" in open_first_rule(visitor).inner_text()


@pytest.mark.parametrize("name", ["\n".join(AWKWARD[:2]), " ".join(AWKWARD[:1:-1])], ids=["markup", "symbols"])
def test_users_text_stays_text_everywhere(visitor, tmp_path, name):
    awkward_table(name).to_parquet(tmp_path / "![a](b).parquet")
    piece = "**b** :red[r] :smile:" if name.startswith("!") else "-x --> y {=2+2} =1+1"
    rendered = "img, .katex, a[href*=example], a[href*=':9'], code strong"

    def assert_only_text(page, text):
        assert piece in text.replace("\u2060", "")
        assert page.locator("[data-testid=stMain], [role=dialog], body:not(:has(#root))").locator(rendered).count() == 0
        assert page.title() != "run"

    visitor.open("data").upload(tmp_path / "![a](b).parquet")
    visitor.page.get_by_role("combobox", name="Set many at once").press("ArrowDown")
    visitor.page.get_by_role("option").nth(-2).click()
    assert_only_text(visitor.page, visitor.click("Data").click("Confounder").text)
    assert_only_text(visitor.page, visitor.click("Find rules").text)
    for title in ("Compare methods", "Causal graph"):
        visitor.go_to(title)
    assert_only_text(visitor.page, visitor.click("Start from what my roles assume").click("Test one independence").text)
    expect(visitor.page.get_by_test_id("stGraphVizChart").locator(".node")).to_have_count(3)
    visitor.go_to("Rules").click("Reproduce it, or save the settings")
    label = visitor.page.locator(".textpoint").first
    lines = label.locator("tspan.line").all_text_contents() or [label.text_content()]
    assert_only_text(visitor.page, " ".join(lines).replace("\xa0", " "))
    (tmp_path / "report.html").write_bytes(visitor.download("Report"))
    assert_only_text(visitor.page, open_first_rule(visitor).inner_text())
    report = visitor.page.context.new_page()
    report.goto((tmp_path / "report.html").as_uri())
    assert_only_text(report, report.locator("body").inner_text())


def test_a_long_run_shows_progress_and_yields_to_a_newer_input(visitor, tmp_path):
    workload(rows=200_000).to_parquet(tmp_path / "large.parquet")
    visitor.open("data").upload(tmp_path / "large.parquet").click("Find rules").choose("Rule length", "up to 3")

    def pick(family):
        visitor.page.get_by_role("combobox", name="Family").click()
        visitor.page.get_by_role("option", name=family).click()

    pick("F_e")
    expect(visitor.page.get_by_text("Running Monte-Carlo trials")).to_be_visible(timeout=60_000)
    pick("Normal baseline")
    assert "guarantees nothing" in visitor.settle().text
    assert "Running" not in visitor.text
