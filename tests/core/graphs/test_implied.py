import numpy as np
import pandas as pd
import pytest

from causal_core.errors import InputError
from causal_core.graphs import check_independences, implied_independences, independence_test, parse_graph


def chain(rows=3000):
    """A → B → C → D, each a noisy copy of the one before."""
    flips = np.random.default_rng(0).random((rows, 4)) < [0.5, 0.2, 0.2, 0.2]
    return pd.DataFrame(flips.cumsum(axis=1) % 2, columns=list("ABCD"))


@pytest.mark.parametrize(
    ("text", "observed", "claims"),
    [
        ("X <- Z -> Y", None, ["X is independent of Y given Z"]),
        ("X -> Z <- Y", None, ["X is independent of Y"]),
        ("X <- Z -> Y", ["X", "Y"], []),
        ("X <-> Z <-> Y", None, ["X is independent of Y"]),
        ("I -> X -> Y; X <-> Y", None, []),
        ("X -> A, B -> Y", None, ["A is independent of B given X", "X is independent of Y given A and B"]),
    ],
)
def test_lists_what_the_graph_implies(text, observed, claims):
    assert [str(claim) for claim in implied_independences(parse_graph(text), observed)] == claims


def test_the_true_graph_is_consistent_and_a_wrong_one_is_not():
    assert list(check_independences(chain(), parse_graph("A -> B -> C -> D")).verdict) == ["consistent"] * 3
    wrong = check_independences(chain(), parse_graph("A -> B <- C -> D"))
    assert (wrong.claim[0], wrong.verdict[0]) == ("A is independent of C", "contradicted")


def test_holm_corrects_over_the_testable_claims_only():
    data = chain().assign(same=1)
    frame = check_independences(data, parse_graph("A -> B -> C -> D -> same"), method="g2")
    assert list(frame.verdict[3:]) == ["untestable"] * 3
    low, middle, high = (
        independence_test(data, r.x, r.y, r.given, method="g2").p_value for r in frame[:3].itertuples()
    )
    expected = np.minimum([3 * low, max(3 * low, 2 * middle), max(3 * low, 2 * middle, high)], 1)
    assert list(frame.p_adjusted[:3]) == pytest.approx(expected)


def test_a_graph_that_implies_nothing_gives_an_empty_frame():
    frame = check_independences(chain(), parse_graph("A -> B -> C"), latent=["B"])
    assert frame.empty
    assert "verdict" in frame


def test_too_many_pairs_are_refused():
    with pytest.raises(InputError, match="at most 1,000"):
        implied_independences((node, node + 1) for node in range(60))


def test_selection_takes_claims_away():
    assert [str(claim) for claim in implied_independences("A -> S <- B", ["A", "B"])] == ["A is independent of B"]
    assert implied_independences("A -> S <- B; S [selected]", ["A", "B"]) == []


def test_a_misspelt_column_is_refused_and_not_passed_over():
    data = pd.DataFrame({"age": [0, 1], "smoker": [0, 1], "died": [0, 1]})
    with pytest.raises(InputError, match="Did you mean 'age'"):
        check_independences(data, [("Age", "smoker"), ("smoker", "died")])
