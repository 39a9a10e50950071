import io

import pandas as pd


def test_from_a_finding_to_each_rows_action_and_the_report(visitor):
    visitor.open("data").click("Pick an example").choose("Example", "Hillstrom: e-mails and visits to a shop")
    assert b"<h2>For whom</h2>" not in visitor.go_to("Rules").download("Report")
    visitor.click("For whom?").page.get_by_text("What to do").wait_for()
    assert "treatment = Womens E-Mail works better where womens = 1" in visitor.settle().text
    for action, points in (("Mens", "9"), ("Womens", "4")):
        cost = visitor.page.get_by_role("spinbutton", name=f"Cost of {action} E-Mail, points", exact=True)
        cost.fill(points)
        cost.press("Enter")
        visitor.settle()
    rows = pd.read_csv(io.BytesIO(visitor.download("Each row's segment and action")))
    assert set(rows.query("womens == 0").best_action) == {"treatment = No E-Mail"}
    assert set(rows.query("mens == 0").best_action) == {"treatment = Womens E-Mail"}
    report = visitor.go_to("Rules").download("Report").decode()
    assert "net of costs: 9 points for <code>treatment = Mens E-Mail</code>" in report

    visitor.go_to("For whom").page.set_viewport_size({"width": 390, "height": 800})
    main = visitor.settle().page.get_by_test_id("stMain")
    assert main.evaluate("main => main.scrollWidth <= main.clientWidth")
