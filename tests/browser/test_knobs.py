"""A knob redraws only the result. Nothing on the page may be left over from the last one."""

import io

import pandas as pd
from playwright.sync_api import expect

from causal_core import discover
from causal_core.examples import EXAMPLES, planted
from tests.browser.test_journeys import open_first_rule
from tests.workloads import workload

SHOP = next(title for title in EXAMPLES if "Simulated shop" in title)


def turn(visitor, label, *keys):
    for key in keys:
        visitor.page.get_by_role("slider", name=label).press(key)
    return visitor


def open_shop(visitor):
    return visitor.open("data").click("Pick an example").choose("Example", SHOP).click("Find rules")


def rules_in_chart(visitor):
    assert visitor.page.get_by_test_id("stPlotlyChart").count() == 1
    return [text.strip().replace("\xa0", " ") for text in visitor.page.locator(".textpoint").all_text_contents()]


def test_quick_turns_leave_the_chart_the_files_and_the_details_of_the_last_one(visitor):
    open_first_rule(open_shop(visitor))
    visitor.page.keyboard.press("Escape")
    turn(turn(visitor.settle(), "Error rate δ", "ArrowLeft", "ArrowLeft"), "Minimum support", "End").settle()
    expected = discover(planted().frame, **planted().choices, delta=0.01, min_support=0.4)

    assert not visitor.page.get_by_role("dialog").count()
    assert "With 99% confidence" in visitor.text
    assert set(rules_in_chart(visitor)) == set(expected.rules.rule)
    rules = pd.read_csv(io.BytesIO(visitor.download("rows as CSV")))
    pd.testing.assert_series_equal(rules.lower, expected.rules.lower)
    assert "With 99% confidence" in visitor.download("Report").decode()
    assert "δ is shared" in open_first_rule(visitor).inner_text()


def test_the_page_of_rules_stays_while_it_exists(visitor):
    first = rules_in_chart(open_shop(visitor))
    visitor.page.get_by_test_id("stPagination").get_by_text("9", exact=True).click()
    last = rules_in_chart(visitor.settle())
    assert len(last) == 3 and not set(last) & set(first)
    assert set(rules_in_chart(turn(visitor, "Error rate δ", "ArrowLeft").settle())) == set(last)

    turn(visitor, "Minimum support", "End", "ArrowLeft").settle()
    count = discover(planted().frame, **planted().choices, min_support=0.3).rules.rule.nunique()
    current = visitor.page.get_by_test_id("stPagination").locator("[aria-current=page]").inner_text()
    assert len(rules_in_chart(visitor)) == min(10, count - 10 * (int(current) - 1))


def test_another_family_starts_on_the_first_page_and_a_heading_sorts_all_the_pages(visitor):
    pages = open_shop(visitor).page.get_by_test_id("stPagination")
    pages.get_by_text("9", exact=True).click()
    visitor.settle().choose("Family", "Robust")
    expect(pages.locator("[aria-current=page]")).to_have_text("1")

    table = visitor.page.get_by_test_id("stDataFrame")
    table.evaluate("table => table.scrollIntoView({block: 'center'})")
    table.hover(position={"x": 40, "y": 18})
    table.click(position={"x": 40, "y": 18})
    everything = discover(planted().frame, **planted().choices).rules.rule
    expect(visitor.page.locator(".textpoint").first).to_contain_text(everything.min())


def test_a_rule_that_a_finding_explains_opens_on_a_click(visitor):
    open_shop(visitor).page.get_by_text("that it explains").first.click()
    table = visitor.settle().page.get_by_test_id("stDataFrame").first
    table.evaluate("table => table.scrollIntoView({block: 'center'})")
    table.hover(position={"x": 40, "y": 52})
    table.click(position={"x": 40, "y": 52})
    expect(visitor.page.get_by_role("dialog")).to_contain_text("explained by the finding", timeout=60_000)


def test_the_knobs_show_their_values_on_the_next_page(visitor):
    turn(visitor.open(), "Error rate δ", "ArrowLeft").settle().go_to("Compare methods")
    for label, value in {"Error rate δ": "0.02", "Minimum support": "1%"}.items():
        expect(visitor.page.get_by_role("slider", name=label)).to_have_attribute("aria-valuetext", value)


def test_a_knob_stops_the_long_run_that_it_or_another_started(visitor, tmp_path):
    workload(rows=200_000).to_parquet(tmp_path / "large.parquet")
    visitor.open("data").upload(tmp_path / "large.parquet").click("Find rules").choose("Rule length", "up to 3")
    running = visitor.page.get_by_text("Running Monte-Carlo trials")
    visitor.page.get_by_role("combobox", name="Family").click()
    visitor.page.get_by_role("option", name="F_e").click()
    for _ in range(2):  # first the whole page is being drawn, then only the result
        expect(running).to_be_visible(timeout=60_000)
        turn(visitor, "Monte-Carlo trials n", "Home").settle()
        assert "Running" not in visitor.text
        assert len(rules_in_chart(visitor)) == 10
        assert not visitor.page.locator("[data-stale=true]").count()
        turn(visitor, "Monte-Carlo trials n", "End")
