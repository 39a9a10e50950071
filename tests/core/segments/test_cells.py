import numpy as np
import pytest

from causal_core.effects.terms import Condition
from causal_core.runtime.shards import LocalShards
from causal_core.segments.cells import cut
from causal_core.segments.halves import Half
from causal_core.table.batch import Batch
from causal_core.table.coding import Coding

COLUMNS = [
    Coding("age", 4, ("20", "40", "60"), ordered=True, has_missing=True),
    Coding("shop", 4, ("a", "b", "c", "d"), ordered=False, has_missing=False),
    Coding("new", 2, ("no", "yes"), ordered=False, has_missing=False),
]
CODES = np.random.default_rng(0).integers(0, [[5], [4], [2]], (3, 2000), np.uint8)
BATCH = Batch(0, CODES[0], CODES, CODES[:0])


def cells_of(*rules):
    return cut(LocalShards(lambda: [BATCH], 1), COLUMNS, [Condition(rule) for rule in rules], 0.01)


def test_cells_are_named_as_simply_as_they_can_be():
    assert [one.text for one in cells_of(((2, (1,)),), ((1, (0,)), (2, (1,))))] == [
        "shop = a & new = yes",
        "not (shop = a) & new = yes",
        "new = no",
    ]
    assert [one.text for one in cells_of(((0, (2, 3)),), ((0, (3,)),))] == [
        "age > 60",
        "age > 40 & age <= 60",
        "not (age > 40)",
    ]


@pytest.mark.parametrize("seed", range(30))
def test_every_row_is_in_one_cell(seed):
    random = np.random.default_rng(seed)
    parts = [[(0, 1), (1, 2), (2, 3), (3,)], [(0,), (1,), (2,)], [(0,), (1,)]]
    rules = [
        tuple((at, parts[at][random.integers(len(parts[at]))]) for at in sorted(random.permutation(3)[: 1 + nth % 3]))
        for nth in random.permutation(5)
    ]
    cells = cells_of(*rules)
    inside = np.array([one(BATCH) for one in cells])
    assert (inside.sum(axis=0) == 1).all()
    assert inside.sum(axis=1).tolist() == [one.rows for one in cells]
    assert len({one.text for one in cells}) == len(cells) > 1


def test_a_unit_lies_in_one_half():
    batch = Batch(0, CODES[0], CODES, CODES[:0], units=np.arange(2000, dtype=np.int32)[None] % 400)
    first, second = (set(Half(0, side).of(0, batch).units[0]) for side in (True, False))
    assert first.isdisjoint(second)
    assert len(first | second) == 400
    assert 160 < len(first) < 240
