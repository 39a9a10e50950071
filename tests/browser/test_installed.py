"""An installed copy, run from another folder. CI names one in CAUSAL_RULES_COMMAND; otherwise this is the checkout."""

import os
import subprocess
import sys

from app import PAGES
from causal_core.examples import whickham
from tests.browser.driver import Visitor, serve

COMMAND = (
    [os.environ["CAUSAL_RULES_COMMAND"]]
    if "CAUSAL_RULES_COMMAND" in os.environ
    else [sys.executable, "-m", "causal_core"]
)


def test_app_serves_every_page_with_its_theme_and_examples(browser, tmp_path):
    with serve([*COMMAND, "app"], cwd=tmp_path) as server:
        visitor = Visitor(browser, server.url, scheme="dark").open()
        assert "That is a reversal" in visitor.text
        assert (
            visitor.page.get_by_test_id("stApp").evaluate("app => getComputedStyle(app).backgroundColor")
            == "rgb(20, 23, 28)"
        )
        for _, title in (page for pages in PAGES.values() for page in pages):
            assert visitor.go_to(title).page.locator("h1").inner_text() == title
        visitor.go_to("Data").click("Pick an example").choose("Example", "NHEFS: quitting smoking and death")
        assert "risk score" in visitor.click("Find rules").text
        assert not visitor.outside_requests
        visitor.leave()


def test_analyze_works(tmp_path):
    whickham().frame.to_excel(tmp_path / "w.xlsx", index=False)
    roles = ["--target", "outcome", "--target-value", "dead", "--confounders", "age_group", "--counts", "count"]
    assert b"by 4.9 points" in subprocess.check_output([*COMMAND, "analyze", "w.xlsx", *roles], cwd=tmp_path)
