import random
import re
from itertools import combinations, pairwise

import networkx as nx
import pytest

from causal_core.errors import InputError
from causal_core.graphs import check_adjustment, parse_graph


def check(text, confounders=(), actionable=("X",), **options):
    return check_adjustment(parse_graph(text), actionable=actionable, target="Y", confounders=confounders, **options)


def open_back_doors(graph, action, target, adjusted):
    """Every open back-door path, straight from the definition."""

    def passes(before, node, after):
        if graph.has_edge(before, node) and graph.has_edge(after, node):
            return bool(({node} | nx.descendants(graph, node)) & set(adjusted))
        return node not in adjusted

    return {
        action + "".join(f" {'→' if graph.has_edge(a, b) else '←'} {b}" for a, b in pairwise(path))
        for path in nx.all_simple_paths(graph.to_undirected(), action, target)
        if graph.has_edge(path[1], action) and all(map(passes, path, path[1:], path[2:]))
    }


def is_valid(graph, actions, target, adjusted):
    return not any(
        nx.descendants(graph, action) & set(adjusted) or open_back_doors(graph, action, target, adjusted)
        for action in actions
    )


def test_agrees_with_brute_force_on_random_graphs():
    rng = random.Random(0)
    seen = set()
    for _ in range(600):
        graph = nx.DiGraph([pair for pair in combinations(rng.sample("ABCDEFG", 7), 2) if rng.random() < 0.35])
        if len(graph) < 5:
            continue
        target, *others = rng.sample(sorted(graph), len(graph))
        actions = [others.pop() for _ in range(rng.choice([1, 1, 2]))]
        measured = [node for node in others if rng.random() < 0.8]
        adjusted = [node for node in measured if rng.random() < 0.4]
        result = check_adjustment(
            graph.edges, actionable=actions, target=target, confounders=adjusted, observed=[target, *actions, *measured]
        )

        assert result.valid == is_valid(graph, actions, target, adjusted) == (not result.reasons)
        if len(result.reasons) <= 20 and not any(nx.descendants(graph, x) & set(adjusted) for x in actions):
            named = set(re.findall("path (.*?) is open", " ".join(result.reasons)))
            assert named == set().union(*(open_back_doors(graph, x, target, adjusted) for x in actions))
        if result.suggestion is None:
            subsets = (subset for size in range(len(measured) + 1) for subset in combinations(measured, size))
            assert not any(is_valid(graph, actions, target, subset) for subset in subsets)
        else:
            assert set(result.suggestion) <= set(measured)
            assert is_valid(graph, actions, target, result.suggestion)
        seen.add((len(actions), result.valid, result.suggestion is None))
    assert len(seen) == 6


@pytest.mark.parametrize(
    ("text", "confounders", "reason", "suggestion"),
    [
        ("X <- Z -> Y", [], "X ← Z → Y is open. Adjusting for Z would block it", ("Z",)),
        ("X -> Z -> Y", ["Z"], "Z is a mediator (X → Z → Y)", ()),
        ("X -> Z <- Y", ["Z"], "Z is a collider (X → Z ← Y)", ()),
        ("X -> Z <- Y; Z -> D", ["D"], "D is a descendant of the collider Z", ()),
        ("X -> M -> Y; M -> D", ["D"], "D is a descendant of the mediator M", ()),
        ("X -> Y -> D", ["D"], "D is a descendant of the target Y", ()),
        ("Y <- X -> D", ["D"], "D is a descendant of X", ()),
        ("X <- A -> C <- B -> Y", ["C"], "Adjusting for the collider C opens it", ()),
        ("X <- A -> C <- B -> Y; C -> D", ["D"], "a descendant of the collider C (D) opens it", ()),
        ("Y -> X", [], "The target Y is a cause of X", None),
        ("X <-> Y", [], "Nothing on it is measured", None),
    ],
)
def test_names_the_fault(text, confounders, reason, suggestion):
    result = check(text, confounders)
    assert not result.valid
    assert len(result.reasons) == 1
    assert reason in result.reasons[0]
    assert result.suggestion == suggestion


def test_a_valid_set_is_kept_and_a_missing_effect_is_noted():
    result = check("X <- Z -> Y", ["Z"])
    assert (result.valid, result.reasons, result.suggestion) == (True, (), ("Z",))
    assert result.summary == "If the causal graph is right, adjusting for Z is valid for the effect of X on Y."
    assert "no effect on Y" in result.notes[0]


def test_the_suggestion_keeps_harmless_choices():
    assert check("Z -> X -> M -> Y <- Z; P -> Y", ["M", "P"]).suggestion == ("P", "Z")


def test_another_actionable_column_confounds():
    result = check("W -> X -> Y <- W", actionable=["W", "X"])
    assert (result.invalid_for, result.suggestion) == (("X",), None)
    assert "actionable column W" in result.reasons[0]
    assert "Study X separately, adjusting for W" in result.suggestion_reason


def test_a_column_that_the_graph_leaves_out_is_never_valid():
    result = check("X <- Z -> Y", ["Z", "age"], observed=["X", "Y", "Z", "age"])
    assert (result.valid, result.suggestion) == (False, None)
    assert "leaves out age" in result.reasons[0]
    assert check("Z -> Y", observed=["X", "Y", "Z"]).suggestion is None


def test_a_dense_graph_gives_a_few_reasons_with_the_shortest_paths_first():
    result = check_adjustment(combinations(range(60), 2), actionable=[58], target=59, confounders=[])
    assert len(result.reasons) == 21
    assert result.reasons[0].count("←") + result.reasons[0].count("→") == 2
    assert set(result.suggestion) == set(range(58))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("X -> Y -> Z -> X", {}, "cycle: X → Y → Z → X"),
        ("X -> Y", {"confounders": ["typo"]}, "no node 'typo'"),
        ("X -> Y", {"confounders": ["X"]}, "two roles"),
        ("X -> Y", {"actionable": []}, "actionable is empty"),
        ("X <- U -> Y", {"confounders": ["U"], "observed": ["X", "Y"]}, "not measured"),
    ],
)
def test_refuses_bad_input(text, options, message):
    with pytest.raises(InputError, match=message):
        check(text, **options)


@pytest.mark.parametrize("edges", ["X -> Y", ["XY"], [("X", "Y", "Z")], [("X", None)]])
def test_refuses_edges_that_are_not_pairs(edges):
    with pytest.raises(InputError, match="pairs"):
        check_adjustment(edges, actionable=["X"], target="Y")
