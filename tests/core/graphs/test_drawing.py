import re
from itertools import pairwise

import pytest

from causal_core.graphs import parse_graph, to_dot

NODE = re.compile(r'^  n\d+ \[label="((?:[^"\\]|\\.)*)", shape=(\w+), style=(\w+), fillcolor="[#\w]+"\];$', re.M)


def test_roles_differ_without_colour():
    edges = parse_graph("Z -> X -> M -> Y <- Z\nX <-> Y")
    assert set(NODE.findall(to_dot(edges, actionable=["X"], target="Y", confounders=["Z", "apart"]))) == {
        (r"X\n(actionable)", "hexagon", "filled"),
        (r"Y\n(target)", "doubleoctagon", "filled"),
        (r"Z\n(adjusted for)", "box", "filled"),
        (r"apart\n(adjusted for)", "box", "filled"),
        ("M", "ellipse", "solid"),
        (r"hidden cause of X and Y\n(unmeasured)", "ellipse", "dashed"),
    }


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ('"]; x [URL="y', r"\"]; x [URL=\"y"),
        ("<b>&lt;</b>", "<b>&amp;lt;</b>"),
        ("\\N ends in \\", r"\\N ends in \\"),
        ("two\nlines\0", "two lines"),
        ("גיל", "גיל"),
        ("node", "node"),
    ],
)
def test_names_stay_text(name, label):
    assert {found[0] for found in NODE.findall(to_dot([(name, "Y")]))} == {label, "Y"}


def test_undirected_edges_and_themes():
    light, dark = (to_dot([("A", "B")], undirected=[("B", "C")], dark=dark) for dark in (False, True))
    assert "n0 -> n1;" in light
    assert "n1 -> n2 [dir=none" in light
    assert 'bgcolor="transparent"' in dark
    assert re.findall('fontcolor="(.*?)"', light) < ["#4"] < ["#c"] < re.findall('fontcolor="(.*?)"', dark)


def test_a_long_chain_runs_down_the_page_with_a_key_in_place_of_captions():
    short, long = (to_dot(pairwise(range(size)), actionable=[0], target=1) for size in (3, 12))
    assert "rankdir=LR" in short and "(actionable)" in short
    assert "rankdir=TB" in long and "(actionable)" not in long and "Hexagon: actionable" in long
