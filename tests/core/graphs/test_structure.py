import random
from itertools import combinations, permutations, product

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from causal_core.errors import InputError
from causal_core.graphs import independence, learn_structure, starting_graph, structure
from causal_core.graphs.claims import Significance
from causal_core.graphs.orientation import extend_to_dag, orient
from tests import networks


def linear(edges, *, rows, seed=0):
    rng, graph = np.random.default_rng(seed), nx.DiGraph(edges)
    columns = {}
    for node in nx.topological_sort(graph):
        columns[node] = rng.normal(size=rows) + 0.6 * sum(columns[parent] for parent in graph.predecessors(node))
    return pd.DataFrame(columns)


def v_structures(edges):
    edges = set(edges)
    return {
        (a, m, b) for (a, m), (b, n) in permutations(edges, 2) if m == n and (a, b) not in edges and (b, a) not in edges
    }


def equivalent_graphs(edges):
    turned = product(*[[(a, b), (b, a)] for a, b in edges])
    same = (set(graph) for graph in turned if v_structures(graph) == v_structures(edges))
    return [graph for graph in same if nx.is_directed_acyclic_graph(nx.DiGraph(list(graph)))]


@pytest.mark.parametrize("seed", range(60))
def test_a_perfect_test_gives_exactly_the_equivalence_class(seed, monkeypatch):
    rng = random.Random(seed)
    edges = rng.sample(list(combinations(rng.sample("ABCDEF", 6), 2)), rng.randint(4, 10))
    graph = nx.DiGraph(edges)

    def oracle(_, claim):
        return Significance(1.0, 1, float(nx.is_d_separator(graph, claim.x, claim.y, set(claim.given))), 1)

    monkeypatch.setitem(independence._TESTS, "chi2", oracle)
    learned = learn_structure(linear(edges, rows=5))
    members = equivalent_graphs(edges)
    assert learned.directed == set.intersection(*members)
    assert learned.undirected == {tuple(sorted(edge)) for edge in set(edges) - learned.directed}
    assert set(starting_graph(learned)) in members


@pytest.mark.parametrize("method", ["chi2", "g2", "fisher_z"])
def test_learns_from_numbers(method):
    learned = learn_structure(linear(["AB", "BD", "CD", "DE"], rows=5000), method=method, alpha=0.01)
    assert learned.directed == {("B", "D"), ("C", "D"), ("D", "E")}
    assert learned.undirected == {("A", "B")}
    assert any("quantile bins" in note for note in learned.notes) == (method != "fisher_z")


@pytest.mark.parametrize("seed", range(8))
def test_neither_order_nor_names_matter_even_when_tests_err(seed):
    rng = random.Random(seed)
    data = linear(rng.sample(list(combinations("ABCDEFGH", 2)), 14), rows=300, seed=seed) > 0
    renamed = dict(zip(data, rng.sample(list(data), data.shape[1]), strict=True))
    first = learn_structure(data)
    second = learn_structure(data.sample(frac=1, axis=1, random_state=seed)[::-1].rename(columns=renamed))
    assert second.directed == {(renamed[a], renamed[b]) for a, b in first.directed}
    assert second.undirected == {tuple(sorted([renamed[a], renamed[b]])) for a, b in first.undirected}
    assert nx.is_directed_acyclic_graph(nx.DiGraph(starting_graph(first)))


def test_conflicting_colliders_leave_their_edge_undirected():
    neighbours = {"A": {"B"}, "B": {"A", "C"}, "C": {"B", "D"}, "D": {"C"}}
    assert orient(neighbours, [("A", "B", "C"), ("B", "C", "D")], []) == {("A", "B"), ("D", "C")}


def test_colliders_that_close_a_cycle_leave_it_undirected():
    graph = nx.Graph(["AB", "BC", "CA", "aA", "bB", "cC"])
    arrows = orient({node: set(graph[node]) for node in graph}, [tuple("ABb"), tuple("BCc"), tuple("CAa")], [])
    assert arrows == {("a", "A"), ("b", "B"), ("c", "C")}


def test_a_ring_that_fits_no_graph_still_gives_one_without_a_cycle():
    graph = nx.DiGraph(extend_to_dag([], [("A", "B"), ("B", "C"), ("C", "D"), ("A", "D")], {}))
    assert graph.number_of_edges() == 4
    assert nx.is_directed_acyclic_graph(graph)


def test_counts_useless_columns_and_progress():
    data = linear(["XZ", "YZ"], rows=2000) > 0
    reports = []
    learned = learn_structure(
        data.value_counts().reset_index().assign(same=1),
        counts="count",
        progress=lambda *report: reports.append(report),
    )
    assert (learned.directed, learned.undirected) == ({("X", "Z"), ("Y", "Z")}, set())
    assert "same" in learned.notes[0]
    fractions = [fraction for fraction, _ in reports]
    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1]) == (0, 1)
    assert "id" in learn_structure(data.assign(id=data.index.astype(str))).notes[0]


def test_a_copied_column_does_not_explain_an_edge_away():
    data = linear(["XY"], rows=1000) > 0
    learned = learn_structure(data.assign(copy=data.X))
    assert learned.undirected == {("X", "Y"), ("X", "copy"), ("Y", "copy")}
    assert learned.doubtful == {("X", "Y"), ("Y", "copy")}


def test_limits(monkeypatch):
    with pytest.raises(InputError, match="at most 50 columns"):
        learn_structure(pd.DataFrame(np.eye(51)))
    with pytest.raises(InputError, match="two or more columns"):
        learn_structure(pd.DataFrame({"a": [1, 2], "b": [1, 1]}))
    with pytest.raises(InputError, match="alpha"):
        learn_structure(pd.DataFrame(np.eye(3)), alpha=5)
    monkeypatch.setattr(structure, "MAX_TESTS", 5)
    with pytest.raises(InputError, match="over 5 tests"):
        learn_structure(linear(["AB", "BC"], rows=500))


@pytest.mark.skipif(not networks.ALARM.exists(), reason="needs ALARM's BIF file")
@pytest.mark.parametrize("seed", range(3))
def test_finds_the_edges_of_alarm(seed):
    network = networks.read_bif(networks.ALARM)
    truth = networks.links(network)
    learned = learn_structure(networks.sample(network, rows=20_000, seed=seed))
    found = {frozenset(edge) for edge in learned.directed | learned.undirected}
    assert len(truth) == 46
    assert len(found & truth) >= 43
    assert len(found - truth) <= 2


def test_finds_the_edges_of_a_random_sparse_network():
    network = networks.random_network(nodes=25, arrows=35, levels=3, seed=100)
    learned = learn_structure(networks.sample(network, rows=20_000, seed=0))
    found = {frozenset(edge) for edge in learned.directed | learned.undirected}
    assert len(found & networks.links(network)) >= 33
    assert len(found - networks.links(network)) <= 2


def test_a_given_order_settles_the_links_that_the_data_leave_open():
    assert extend_to_dag(set(), {("a", "b")}, {"b": -1}) == [("b", "a")]
    assert extend_to_dag({("a", "b")}, set(), {"b": -1}) == [("a", "b")]
