"""The expected figures are statsmodels', on the original files."""

import pytest

from causal_core import discover
from causal_core.examples import hillstrom, nsw, ohio


@pytest.mark.parametrize(
    ("example", "changes", "rule", "effect", "error", "significant"),
    [
        (nsw, {}, "training = yes", 1794.34, 670, True),
        (ohio, {}, "mother_smokes = yes", 0.03585, 0.024, False),
        (hillstrom, {}, "treatment = Womens E-Mail", 0.04523, 0.00323, True),
        (hillstrom, {"target": "spend", "target_value": None}, "treatment = Mens E-Mail", 0.7698, 0.145, True),
    ],
)
def test_examples_give_their_known_answers(example, changes, rule, effect, error, significant):
    dataset = example()
    result = discover(dataset.frame, **dataset.choices | changes)
    (found,) = [one for lever in result.levers for one in lever.effects if one.rule == rule]
    assert (found.effect, found.significant) == (pytest.approx(effect, rel=1e-3), significant)
    assert found.error == pytest.approx(error, rel=0.02)
    assert result.cluster == ("child" if example is ohio else None)
