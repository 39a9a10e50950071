"""Published tables with known effects. The figures are statsmodels' or the sources'."""

from pathlib import Path

import pytest

from causal_core import discover, read_table

REAL = Path(__file__).parents[3] / "../shared/data/real"
pytestmark = pytest.mark.skipif(not REAL.exists(), reason="needs the public tables")
SERVICES = ["Contract", "PaymentMethod", "PaperlessBilling", "TechSupport", "OnlineSecurity", "DeviceProtection"]
CUSTOMERS = ["gender", "SeniorCitizen", "Partner", "Dependents", "tenure"]


@pytest.mark.parametrize("traits", [[], ["womens", "mens", "newbie"]])
def test_both_of_hillstroms_e_mails_raise_visits(traits):
    result = discover(REAL / "hillstrom.csv.gz", "visit", ["treatment", *traits])
    effects = result.effects[result.effects.column == "treatment"]
    assert effects.effect.tolist() == pytest.approx([0.077, 0.045], abs=0.001)
    assert (effects.outcome_with[1], effects.outcome_without[1]) == pytest.approx((0.151, 0.106), abs=0.001)
    assert (result.findings.effect[result.findings.rule.str.contains("E-Mail")] > 0).all()
    sides = [[side.effect for side in one.sides.values()] for one in result.found if one.sides]
    assert sides == [pytest.approx([0.073, 0.011], abs=0.002)] * bool(traits)


def test_telcos_services():
    table, levers = read_table(REAL / "telco.csv.gz"), [*SERVICES, "MonthlyCharges"]
    effects = discover(table, "Churn", levers, [*CUSTOMERS, "InternetService"]).effects.set_index("rule")
    known = {"Contract = Two year": -0.12, "TechSupport = Yes": -0.057, "OnlineSecurity = Yes": -0.063}
    assert effects.effect[list(known)].to_dict() == pytest.approx(known, abs=0.01)
    assert effects.significant[list(known)].all()
    assert not effects.significant["DeviceProtection = Yes"]
    assert effects.overlap["TechSupport = No internet service"] == 0
    (price,) = [one for one in discover(table, "Churn", levers, CUSTOMERS).found if one.levers == ("MonthlyCharges",)]
    assert next(iter(price.omitted)) == "InternetService"


def test_the_banks_thin_comparisons_are_called_so():
    clients = ["age", "job", "education", "housing", "poutcome"]
    text = str(discover(REAL / "bank.csv", "y", ["contact", "month", "campaign"], clients))
    assert text.count("but few rows there are comparable") == 1
    assert "The effect of month is unsettled" in text
