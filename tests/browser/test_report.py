"""A report's summary fits on its first screen, and nothing runs off a printed page."""

import pytest

from causal_core import discover, find_segments
from causal_core.examples import hillstrom
from causal_core.report import for_whom_html
from causal_core.report.report import report
from tests.core.report.test_report import COINS, many_causes

A4_TEXT_WIDTH = 688  # pixels


def eight_findings_and_for_whom():
    segments = find_segments(many_causes(), "y", "a", COINS[1:], counts="n")
    return report(discover(many_causes(), "y", COINS, counts="n"), for_whom=for_whom_html.section(segments))


def segments_of_two_actions():
    mails = hillstrom()
    return find_segments(mails.frame, "visit", "treatment", mails.traits, counts=mails.choices["counts"]).to_html()


def a_long_name():
    return discover(many_causes().rename(columns={"a": "long" * 40}), "y", ["long" * 40, "b"], counts="n").to_html()


@pytest.mark.parametrize("write", [eight_findings_and_for_whom, segments_of_two_actions, a_long_name])
def test_the_summary_is_one_screen_and_the_tables_fit_on_paper(browser, write):
    with browser.new_page(viewport={"width": 1200, "height": 800}) as page:
        page.set_content(write())
        assert page.get_by_text("A point is a percentage point").bounding_box()["y"] < 780
        page.emulate_media(media="print")
        page.set_viewport_size({"width": A4_TEXT_WIDTH, "height": 1000})
        assert page.locator("html, .table").evaluate_all("all => all.every(one => one.scrollWidth <= one.clientWidth)")
