"""Find causal rules in a table, with a guarantee that none of the rules tried is a fluke."""

from .discovery import Result, discover
from .errors import InputError
from .examples.structures import simulate
from .graphs import check_adjustment, independence_test, learn_structure
from .reading import read_table
from .segmentation import Segments, find_segments

__all__ = [
    "InputError",
    "Result",
    "Segments",
    "check_adjustment",
    "discover",
    "find_segments",
    "independence_test",
    "learn_structure",
    "read_table",
    "simulate",
]
