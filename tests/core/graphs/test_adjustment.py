import random
import re
from itertools import combinations, pairwise

import networkx as nx
import numpy as np
import pytest

from causal_core.errors import InputError
from causal_core.graphs import check_adjustment, graph_text, parse_graph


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
        if graph.has_edge(path[1], action) and all(map(passes, path, path[1:], path[2:], strict=False))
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
    assert "each can have its own: adjust X for W." in result.suggestion_reason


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


@pytest.mark.parametrize("edges", [7, ["XY"], [("X", "Y", "Z")], [("X", None)]])
def test_refuses_edges_that_are_not_pairs(edges):
    with pytest.raises(InputError, match="pairs"):
        check_adjustment(edges, actionable=["X"], target="Y")


NHEFS = {"actionable": ["quit_smoking"], "target": "died", "observed": ["quit_smoking", "weight_kg", "died", "age"]}


@pytest.mark.parametrize("form", [str, parse_graph])
def test_a_capital_letter_cannot_hide_a_mediator(form):
    text = "quit_smoking -> died; Quit_smoking -> weight_kg -> died"
    with pytest.raises(InputError, match=r"'Quit_smoking'.*Did you mean 'quit_smoking'"):
        check_adjustment(form(text), confounders=["weight_kg"], **NHEFS)


def test_the_numbers_of_a_list_are_not_taken_for_unmeasured_causes():
    text = "1. erk --> akt\n2. mek --> erk\n3. pka --> akt\n4. pka --> erk"
    with pytest.raises(InputError, match=r"'1. erk'.*Did you mean 'erk'"):
        check_adjustment(text, actionable=["erk"], target="akt", observed=["erk", "akt", "mek", "pka"])


@pytest.mark.parametrize(
    ("text", "valid"),
    [("genes, stress -> died <- quit_smoking", True), ("genes, stress -> died, quit_smoking", False)],
)
def test_every_verdict_names_the_unmeasured_nodes(text, valid):
    result = check_adjustment(text, **NHEFS)
    assert (result.valid, result.unmeasured) == (valid, ("genes", "stress"))
    assert result.summary.endswith("It takes genes and stress as unmeasured.")
    assert "genes and stress as unmeasured" in check_adjustment(text, confounders=["age"], **NHEFS).summary


def test_a_column_marked_latent_is_not_suggested():
    assert check_adjustment("age -> quit_smoking, died", **NHEFS).suggestion == ("age",)
    assert check_adjustment("age -> quit_smoking, died; age [latent]", **NHEFS).suggestion is None


@pytest.mark.parametrize(
    ("text", "reason", "suggestion"),
    [
        ("X -> S <- Y", "The path X → S ← Y is open. Selecting the rows on the collider S opens it.", None),
        ("X -> Y; X -> S <- Y", "selected on S, which is a collider (X → S ← Y)", None),
        ("X -> Y -> S", "selected on S, which is a descendant of the target Y", None),
        ("X -> S -> Y", "selected on S, which is a mediator", None),
        ("X -> Y; Y [selected]", "selected on Y, which is the target", None),
        ("X -> Y; X -> S <- Z -> Y", "Adjusting for Z would block it", ("Z",)),
        ("X <-> C <- Z -> Y; C -> S", "a descendant of the collider C (S) opens it", ("Z",)),
        ("X -> Y; X -> S", None, ()),
        ("X -> Y <- Z -> S", None, ()),
    ],
)
def test_a_selected_sample(text, reason, suggestion):
    result = check(f"dag {{ S [selected] {text} }}")
    assert (result.valid, result.suggestion) == (reason is None, suggestion)
    assert reason is None or reason in result.reasons[0]


def test_a_set_is_valid_in_a_selected_sample_only_if_it_recovers_the_effect():
    """In a linear model, selection on S biases the regression just as holding S fixed does."""
    rng = random.Random(2)
    verdicts = []
    for _ in range(400):
        order = rng.sample("XYSABC", 6)
        weights = np.triu([[rng.uniform(0.5, 1.5) * (rng.random() < 0.4) for _ in order] for _ in order], 1)
        edges = [(order[i], order[j]) for i, j in zip(*np.nonzero(weights), strict=True)]
        adjusted = [node for node in "ABC" if rng.random() < 0.4]
        if len({node for edge in edges for node in edge}) < 6:
            continue
        weights = np.pad(weights, (0, 1))
        weights[order.index("S"), 6] = 1  # the rows are those with one value of S plus noise
        total = np.linalg.inv(np.eye(7) - weights)
        covariance = total.T @ total
        x, y, *others = (order.index(node) for node in ["X", "Y", *adjusted])
        given = [x, *others, 6]
        slope = np.linalg.solve(covariance[np.ix_(given, given)], covariance[given, y])[0]
        unbiased = bool(abs(slope - total[x, y]) < 1e-9)
        valid = check(graph_text(edges) + "\nS [selected]", adjusted).valid
        if nx.descendants(nx.DiGraph(edges), "X").isdisjoint(adjusted):
            assert valid == unbiased
            verdicts.append(valid)
        else:
            assert not valid
    assert min(verdicts.count(True), verdicts.count(False)) > 20
