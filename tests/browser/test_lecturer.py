"""A lecturer has ten minutes on colliders, and a 1280 × 720 projector."""

import pytest

from tests.browser.driver import Visitor

pytestmark = pytest.mark.slow


@pytest.fixture
def lecturer(visitor):
    visitor.page.set_viewport_size({"width": 1280, "height": 720})
    return visitor


def collider(visitor):
    return visitor.page.get_by_test_id("stColumn").filter(has_text="Collider")


def lesson(visitor, title):
    visitor.page.get_by_role("tab", name=title, exact=True).click()
    return visitor.settle()


def press(visitor, slider, key, times=1):
    for _ in range(times):
        visitor.page.get_by_role("slider", name=slider).press(key)
    return visitor.settle()


def pictures_fit(visitor):
    visitor.page.locator(".js-plotly-plot").first.wait_for()
    screen = visitor.page.viewport_size
    boxes = [chart.bounding_box() for chart in visitor.page.get_by_test_id("stPlotlyChart").all()]
    return all(box["y"] >= 0 and box["y"] + box["height"] <= screen["height"] for box in boxes)


def test_ten_minutes_on_colliders(lecturer, browser):
    lecturer.open().go_to("Chain, fork, collider")
    assert pictures_fit(lecturer)

    # The class guesses, and guesses wrong.
    lesson(lecturer, "Predict")
    assert "True effect" not in lecturer.text
    collider(lecturer).get_by_text("neither way").click()
    lecturer.settle().click("Reveal")
    for words in ("You said: neither way", "Adjusted: significant", "True effect: none", "Adjusting invents"):
        assert words in collider(lecturer).inner_text()

    # Why: among the selected rows, one cause makes the other less likely.
    lesson(lecturer, "Within Z").choose("Scene", "Selection bias")
    assert "Within Z, averaged: −51.1 points" in collider(lecturer).inner_text()
    assert pictures_fit(lecturer)

    # On few rows F_R misses the invented link. The exact test does not.
    press(lesson(lecturer, "Side by side"), "Rows m", "ArrowLeft", 4)
    assert "missed the adjusted link" in collider(lecturer).inner_text()
    lecturer.choose("Family", "Exact").click("Fresh sample")
    assert "Adjusted: significant" in collider(lecturer).inner_text()

    # A student opens the link, and sees the same sample.
    student = Visitor(browser, lecturer.url, height=720, scheme="dark")
    student.open(lecturer.page.url.removeprefix(f"{lecturer.url}/"))
    assert pictures_fit(student) and "Selection bias" in student.text
    drawn = "chart => chart.data.map(trace => trace.x)"
    ours, theirs = (collider(one).locator(".js-plotly-plot").evaluate(drawn) for one in (lecturer, student))
    assert ours == theirs
    student.leave()

    # The real tool, on that sample, warns against the adjustment.
    collider(lecturer).get_by_role("button", name="Open in Rules").click()
    lecturer.page.get_by_role("heading", name="Rules", exact=True).wait_for()
    assert "Simulated collider" in lecturer.settle().text and "Z is a collider" in lecturer.text

    # It was no accident of one sample.
    assert "On 1,000 rows of the fork, F_R" in lecturer.go_to("Experiments").text
    lecturer.choose("Thesis table", "5.25")
    assert "On 10,000 rows of the collider, F_R finds the real link in 100 of 100 data sets" in lecturer.text
    assert pictures_fit(lecturer)


def test_the_lessons_work_by_keyboard(lecturer):
    lecturer.open("bounds")
    lecturer.page.get_by_role("tab", name="Averages").focus()
    lecturer.page.keyboard.press("ArrowRight")
    assert "A 95% interval" in lecturer.settle().text
    assert "A 94% interval" in press(lecturer, "Confidence", "ArrowLeft").text
    assert "lesson=Intervals" in lecturer.page.url and "confidence=94" in lecturer.page.url
    lesson(lesson(lesson(lecturer, "The p-value"), "Two errors"), "The p-value")
    assert "alpha=0.1" in press(lecturer, "Significance level", "ArrowRight").page.url


@pytest.mark.parametrize(
    ("page", "words"),
    [("structures", "Adjusting hides"), ("experiments", "The thesis has 74"), ("bounds", "bell-shaped")],
)
def test_a_cold_link_with_nonsense_opens_on_a_phone(visitor, page, words):
    visitor.page.set_viewport_size({"width": 375, "height": 720})
    visitor.open(f"{page}?lesson=%00&rows=-1&noise=nan&seed=1e99&family=%3Cb%3E&draws=0&preset=x")
    assert words in visitor.text
    assert visitor.page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")


def test_one_press_of_back_leaves_a_preset(lecturer):
    lecturer.open("structures").choose("Scene", "Simpson's paradox")
    assert "Simpson's paradox" in lecturer.text and "direct=-35" in lecturer.page.url
    lecturer.page.go_back()
    assert "Does X cause Y?" in lecturer.settle().text and lecturer.page.url.endswith("/structures")


def test_the_mark_of_a_prediction_is_on_the_screen(lecturer):
    collider(lecturer.open("structures?lesson=Predict")).get_by_text("only adjusted").click()
    box = lecturer.settle().click("Reveal").page.get_by_text("You were right").bounding_box()
    assert 0 < box["y"] < 720 - box["height"]


def test_a_link_keeps_the_sample_and_reads_a_typed_number(lecturer):
    def drawn():
        return lecturer.page.locator(".js-plotly-plot").evaluate("chart => chart.data.map(trace => [trace.x, trace.y])")

    lecturer.open("bounds?lesson=Intervals")
    first = drawn()
    link, second = lecturer.click("Fresh sample").page.url, drawn()
    lecturer.open(link.removeprefix(f"{lecturer.url}/"))
    assert drawn() == second != first
    assert "a study of 1,000 tests" in lecturer.open("bounds?lesson=Many+tests&tests=1000&each_alpha=0.1").text
    assert "tests=1%2C000" in lecturer.page.url and "each_alpha=0.1" in lecturer.page.url
