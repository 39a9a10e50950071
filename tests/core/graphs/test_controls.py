import random
from itertools import combinations

import networkx as nx
import pytest

from causal_core.errors import InputError
from causal_core.graphs import GraphControls, as_graph_text, controls_for, descendants, parse_graph


def subsets(names):
    return [set(subset) for size in range(len(names) + 1) for subset in combinations(names, size)]


def open_paths(graph, lever, target, adjusted):
    """Every open back-door path, straight from the definition."""

    def passes(before, node, after):
        if graph.has_edge(before, node) and graph.has_edge(after, node):
            return bool(({node} | nx.descendants(graph, node)) & adjusted)
        return node not in adjusted

    paths = nx.all_simple_paths(graph.to_undirected(), lever, target)
    return {tuple(p) for p in paths if graph.has_edge(p[1], lever) and all(map(passes, p, p[1:], p[2:], strict=False))}


@pytest.mark.slow
def test_agrees_with_brute_force_on_random_graphs():
    rng = random.Random(1)
    seen = set()
    for _ in range(250):
        graph = nx.DiGraph([pair for pair in combinations(rng.sample("ABCDEFGH", 8), 2) if rng.random() < 0.3])
        if len(graph) < 6:
            continue
        target, *others = rng.sample(sorted(graph), len(graph))
        levers = [others.pop() for _ in range(3)]
        measured = [node for node in others if rng.random() < 0.7]
        chosen = {node for node in measured if rng.random() < 0.5}
        for lever, found in controls_for(graph.edges, [target, *levers, *measured], target, levers, chosen).items():
            after, adjusted = nx.descendants(graph, lever), set(found.confounders)
            usable = [node for node in levers + measured if node != lever and node not in after]
            valid_sets = [subset for subset in subsets(usable) if not open_paths(graph, lever, target, subset)]
            assert found.valid == bool(valid_sets)
            if chosen - after in valid_sets or not valid_sets:
                assert adjusted == chosen - after
            else:
                assert adjusted in valid_sets
            assert set(found.levers) <= set(levers).intersection(usable) - adjusted
            before = open_paths(graph, lever, target, adjusted)
            for held in subsets(found.levers):
                assert open_paths(graph, lever, target, adjusted | held) <= before
            assert set(found.unmeasured) == set(others) - set(measured)
            seen.add((found.valid, adjusted == chosen, bool(found.levers)))
    assert len(seen) == 8


@pytest.mark.parametrize(
    ("text", "chosen", "for_x", "for_w"),
    [
        ("Z -> X, W, Y; X, W -> Y", "Z", ("Z", "W", True), ("Z", "X", True)),
        ("W -> X -> Y <- W; Z -> Y", "Z", ("ZW", "", True), ("Z", "", True)),  # W confounds X, and X mediates W
        ("X -> Z -> W -> Y <- Z", "Z", ("", "", True), ("Z", "X", True)),
        ("Z -> X -> Y <- Z; W -> Y", "", ("Z", "W", True), ("", "X", True)),  # a column with no role comes in
        ("X <-> W <-> Y; X -> Y", "", ("", "", True), ("", "X", False)),  # holding W would open a path
        ("X <-> Z <-> Y; X, W -> Y", "Z", ("", "W", True), ("Z", "X", True)),
        ("U -> X, W, Y; X -> Z -> Y", "Z", ("", "W", False), ("Z", "X", False)),
        ("X -> Z -> Y", "Z", ("", "W", False), ("Z", "X", False)),  # W is not drawn
        ("X, W -> Y", "Z", ("Z", "W", False), ("Z", "X", False)),  # nor is Z
        ("X -> Z, W", "Z", ("", "", False), ("Z", "X", False)),  # nor is the target
    ],
)
def test_each_lever_gets_its_own_set(text, chosen, for_x, for_w):
    found = controls_for(text, ["W", "X", "Y", "Z"], "Y", ["X", "W"], list(chosen))
    for lever, (confounders, levers, valid) in {"X": for_x, "W": for_w}.items():
        own = found[lever]
        assert (own.confounders, own.levers, own.valid) == (tuple(confounders), tuple(levers), valid)
        assert own.confounded == ("U ->" in text or (lever == "W" and "W <-> Y" in text))


def test_a_latent_column_is_never_brought_in():
    found = controls_for("dag { Z [latent] Z -> {X Y} X -> Y }", ["X", "Y", "Z"], "Y", ["X"])
    assert found == {"X": GraphControls((), (), False, ("Z",), confounded=True)}


def test_text_names_columns_that_are_numbers():
    text = as_graph_text([(0, 1), (0, 2), (1, 2)])
    assert controls_for(text, [0, 1, 2], 2, [1])[1] == GraphControls((0,), (), True, ())
    assert descendants(text, [0, 1, 2], 0) == (1, 2)


def test_descendants_are_columns_and_pass_through_unmeasured_nodes():
    assert descendants("Z -> X -> U -> Y", ["Y", "X", "Z"], "X") == ("Y",)
    assert descendants("X -> Y", ["X", "Y", "Z"], "Z") == ()


def test_text_is_kept_as_it_is():
    assert as_graph_text("# mine\nA -> B") == "# mine\nA -> B"
    assert parse_graph(as_graph_text([("a, b", "c")])) == [("a, b", "c")]


@pytest.mark.parametrize(
    ("node", "meant"),
    [
        ("Quit_smoking", "quit_smoking"),
        ("quit smoking", "quit_smoking"),
        ("quit_smokng", "quit_smoking"),
        ("weight", "weight_kg"),
        ("aeg", "age"),
        ("âge", "age"),
        ("12. age", "age"),
    ],
)
def test_a_node_that_is_nearly_a_column_is_refused(node, meant):
    columns = ["quit_smoking", "weight_kg", "age", "died"]
    with pytest.raises(InputError, match=f"Did you mean '{meant}'"):
        controls_for([(node, "died"), ("quit_smoking", "died")], columns, "died", ["quit_smoking"])
    with pytest.raises(InputError, match=f"Did you mean '{meant}'"):
        descendants([(node, "died")], columns, "age")


def test_other_nodes_are_unmeasured():
    text = "dag { ses -> sex; U -> died; Age [latent] Age -> age; sex <-> age }"
    found = controls_for(text, ["age", "sex", "died"], "died", ["sex"])
    assert found["sex"].unmeasured == ("Age", "U", "hidden cause of age and sex", "ses")
