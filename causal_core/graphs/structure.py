"""Learn a graph from a table, by the order-independent PC algorithm.

Start with every pair of columns linked. In round k, unlink a pair if some k neighbours of either column make the two
independent. Pairs are unlinked together, after a pass over all of them, so the order of the columns cannot matter. Then
A — M — B, with A and B unlinked, is a collider if M is in no set that separates them, and none if it is in all.
"""

import math
import time
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations, count

import numpy as np
import pandas as pd

from causal_core.errors import InputError
from causal_core.graphs.chi_square import is_many_valued
from causal_core.graphs.claims import Independence, Significance
from causal_core.graphs.columns import CodedColumn, CodedRows, column_names, encode
from causal_core.graphs.dag import MOST_NAMED, Edge
from causal_core.graphs.fisher_z import require_numbers
from causal_core.graphs.independence import Test, choose_test, require_level
from causal_core.graphs.orientation import Triple, extend_to_dag, orient
from causal_core.wording import listing, plural

MAX_COLUMNS = 50
MAX_TESTS = 200_000
_MAX_NAMED_LEVELS = 100
_FIRST_LOOK = 3
_SECONDS_BETWEEN_REPORTS = 0.1

Progress = Callable[[float, str], object]
Given = tuple[Hashable, ...]


@dataclass(frozen=True)
class LearnedGraph:
    """A class of graphs that the data cannot tell apart."""

    directed: set[Edge]  # (cause, effect)
    undirected: set[Edge]  # each pair once, its names in alphabetical order
    doubtful: set[Edge]  # those of the edges above that a test could neither confirm nor remove
    tests: int
    notes: tuple[str, ...]


def learn_structure(
    data: pd.DataFrame,
    *,
    method: str = "chi2",
    alpha: float = 0.05,
    counts: Hashable | None = None,
    progress: Progress | None = None,
) -> LearnedGraph:
    """Suggest a graph over the table's columns, assuming that no common cause of two of them is left out.

    `method` and `counts` are those of `independence_test`, and `alpha` is the level of each test.
    `progress(fraction, text)` is called about ten times a second.
    """
    test = choose_test(method)
    require_level(alpha)
    names = sorted(column_names(data, counts), key=str)
    if len(names) > MAX_COLUMNS:
        raise InputError(f"A graph can be learned from at most {MAX_COLUMNS} columns, not {len(names):,}. Pick fewer.")
    sample = encode(data, names, counts)
    usable = [name for name in names if _is_usable(sample.columns[name], sample)]
    if len(usable) < 2:
        raise InputError("Learning a graph takes two or more columns that vary and are not identifiers. Pick others.")
    if method == "fisher_z":
        require_numbers(sample.columns[name] for name in usable)

    search = _Search(sample, usable, test, alpha, progress)
    search.unlink_independent_pairs()
    directed = orient(search.neighbours, *search.classify_triples())
    undirected = {(a, b) for a, b in search.pairs(linked=True) if (a, b) not in directed and (b, a) not in directed}
    doubtful = {edge for edge in directed | undirected if frozenset(edge) in search.unsettled}
    if progress:
        progress(1.0, f"Done after {len(search.outcomes):,} tests")

    notes = []
    if left_out := [name for name in names if name not in usable]:
        notes.append(
            f"Left out, for having one value or too many different names: {listing(left_out, most=MOST_NAMED)}."
        )
    if method != "fisher_z" and (binned := [name for name in usable if is_many_valued(sample.columns[name])]):
        notes.append(f"Cut into quantile bins, so that weak links may be missed: {listing(binned, most=MOST_NAMED)}.")
    if doubtful:
        pairs = listing(f"{a} — {b}" for a, b in sorted(doubtful, key=str))
        notes.append(f"Kept in doubt, because a test that might have removed the edge was untestable: {pairs}.")
    return LearnedGraph(directed, undirected, doubtful, len(search.outcomes), tuple(notes))


def starting_graph(structure: LearnedGraph, order: Mapping[Hashable, int] | None = None) -> list[Edge]:
    """A graph with no cycle, to edit. The pairs in `structure.undirected` get a direction that is only a guess.

    It runs from a lower to a higher `order` where it can; a node without one has 0.
    """
    return extend_to_dag(structure.directed, structure.undirected, order or {})


def _is_usable(column: CodedColumn, sample: CodedRows) -> bool:
    most_names = min(_MAX_NAMED_LEVELS, sample.weights.sum() / 2)
    return column.levels > 1 and (column.numbers is not None or column.levels <= most_names)


class _Search:
    """The skeleton as it thins, and the tests made so far."""

    def __init__(self, sample: CodedRows, names: list[Hashable], test: Test, alpha: float, progress: Progress | None):
        self.sample, self.names, self.test, self.alpha, self.progress = sample, names, test, alpha, progress
        self.neighbours = {name: set(names) - {name} for name in names}
        self.outcomes: dict[Independence, Significance] = {}
        self.strength: dict[Edge, float] = {}  # the statistic with nothing held fixed
        self.unsettled: set[frozenset[Hashable]] = set()
        self.separated_at: dict[Edge, int] = {}
        self.rounds = 0
        self.reported_at = -math.inf

    def pairs(self, *, linked: bool) -> list[Edge]:
        return [(a, b) for a, b in combinations(self.names, 2) if (b in self.neighbours[a]) == linked]

    def unlink_independent_pairs(self) -> None:
        for size in count():
            if not any(self._count(pair, size) for pair in self.pairs(linked=True)):
                return
            # A first look at the likeliest sets removes most false neighbours cheaply. That also saves true edges: a
            # false neighbour that nearly copies a column leaves a test too little variation to find them.
            self._unlink(size, most=_FIRST_LOOK)
            self._unlink(size, most=None)

    def _unlink(self, size: int, most: int | None) -> None:
        sizes = dict.fromkeys(self.pairs(linked=True), range(size, size + 1))
        doing = f"Testing {plural(len(sizes), 'pair')}, with {plural(size, 'other column')} held fixed"
        for a, b in [pair for pair, found in self._round(sizes, doing, most) if next(found, None) is not None]:
            self.neighbours[a].remove(b)
            self.neighbours[b].remove(a)
            self.separated_at[a, b] = size

    def classify_triples(self) -> tuple[list[Triple], list[Triple]]:
        """The colliders and the non-colliders. A triple on which the separating sets disagree is neither."""
        # One size more than it took to separate the pair: a true collider makes it dependent again when added.
        sizes = {
            (a, b): range(self.separated_at[a, b] + 2)
            for a, b in self.pairs(linked=False)
            if self.neighbours[a] & self.neighbours[b]
        }
        colliders, non_colliders = [], []
        for (a, b), found in self._round(sizes, "Finding directions", most=None):
            separators = list(found)
            for middle in self.neighbours[a] & self.neighbours[b]:
                votes = {middle in given for given in separators}
                if votes == {False}:
                    colliders.append((a, middle, b))
                elif votes == {True}:
                    non_colliders.append((a, middle, b))
        return colliders, non_colliders

    def _round(self, sizes: dict[Edge, range], doing: str, most: int | None) -> Iterator[tuple[Edge, Iterator[Given]]]:
        """Each pair with its separating sets of the given sizes, which are tested only as they are asked for."""
        planned = sum(self._count(pair, size) for pair in sizes for size in sizes[pair])
        if len(self.outcomes) + planned > MAX_TESTS:
            raise InputError(
                f"These columns are so closely linked that learning a graph could take over {MAX_TESTS:,} tests. "
                "Pick fewer columns, or test at a stricter level."
            )
        for done, pair in enumerate(sizes):
            # The number of rounds is not known ahead, so each takes an eighth of what is left of the bar.
            fraction = 1 - (7 / 8) ** self.rounds * (1 - done / len(sizes) / 8)
            yield pair, self._separators(pair, self._candidates(pair, sizes[pair])[:most], fraction, doing)
        self.rounds += 1

    def _separators(self, pair: Edge, candidates: list[Given], fraction: float, doing: str) -> Iterator[Given]:
        for given in candidates:
            claim = Independence(*pair, given)
            if claim not in self.outcomes:
                self._report(fraction, doing)
                self.outcomes[claim] = self.test(self.sample, claim)
                if not given:
                    self.strength[pair] = self.strength[pair[::-1]] = np.nan_to_num(self.outcomes[claim].statistic)
            if not self.outcomes[claim].testable:  # no evidence of independence, so the edge stays
                self.unsettled.add(frozenset(pair))
            elif self.outcomes[claim].p_value > self.alpha:
                yield given

    def _candidates(self, pair: Edge, sizes: range) -> list[Given]:
        """Sets of either end's neighbours. Those most strongly tied to both ends come first."""
        if sizes == range(1):
            return [()]
        sides = [[name for name in self.names if name in self.neighbours[end] and name not in pair] for end in pair]
        tie = {name: min(self.strength[end, name] for end in pair) for side in sides for name in side}
        sets = dict.fromkeys(given for size in sizes for side in sides for given in combinations(side, size))
        return sorted(sets, key=lambda given: -sum(tie[name] for name in given))

    def _count(self, pair: Edge, size: int) -> int:
        one, other = (self.neighbours[end].difference(pair) for end in pair)
        return math.comb(len(one), size) + math.comb(len(other), size) - math.comb(len(one & other), size)

    def _report(self, fraction: float, doing: str) -> None:
        if self.progress and time.monotonic() - self.reported_at >= _SECONDS_BETWEEN_REPORTS:
            self.progress(fraction, f"{doing} ({len(self.outcomes):,} tests so far)")
            self.reported_at = time.monotonic()
