"""Causal graphs: read and draw one, check an adjustment against it, test it on a table, or learn one."""

from causal_core.graphs.adjustment import AdjustmentCheck, check_adjustment
from causal_core.graphs.claims import Independence
from causal_core.graphs.controls import GraphControls, controls_for, descendants
from causal_core.graphs.drawing import to_dot
from causal_core.graphs.implied import check_independences, implied_independences
from causal_core.graphs.independence import METHOD_LABELS, IndependenceResult, independence_test
from causal_core.graphs.matching import as_graph_text
from causal_core.graphs.structure import MAX_COLUMNS, LearnedGraph, learn_structure, starting_graph
from causal_core.graphs.text import StatedGraph, add_arrows, graph_text, parse_graph, read_graph, remove_arrows

__all__ = [
    "MAX_COLUMNS",
    "METHOD_LABELS",
    "AdjustmentCheck",
    "GraphControls",
    "Independence",
    "IndependenceResult",
    "LearnedGraph",
    "StatedGraph",
    "add_arrows",
    "as_graph_text",
    "check_adjustment",
    "check_independences",
    "controls_for",
    "descendants",
    "graph_text",
    "implied_independences",
    "independence_test",
    "learn_structure",
    "parse_graph",
    "read_graph",
    "remove_arrows",
    "starting_graph",
    "to_dot",
]
