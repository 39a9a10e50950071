"""Segments may overlap. Cells are what they cut the rows into, so that each row gets one action."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..effects.terms import Condition
from ..runtime.shards import Shards
from ..table.batch import Batch
from ..table.coding import Coding

MOST_RULES, MOST_CELLS = 12, 12
EVERYONE = "everyone"
Parts = tuple[tuple[int, tuple[int, ...]], ...]  # of a rule: traits, and the codes that each may have
Sides = tuple[tuple[Condition, bool], ...]  # rules, and whether each holds


@dataclass(frozen=True)
class Cell:
    conditions: tuple[Condition, ...]
    text: str
    rows: int
    share: float  # of the total weight
    within: frozenset[Condition]  # the rules that hold for most of its rows

    def __call__(self, batch: Batch) -> np.ndarray:
        return np.all([np.ones(len(batch), bool), *(one(batch) for one in self.conditions)], axis=0)


def cut(batches: Shards, columns: Sequence[Coding], rules: Sequence[Condition], least_share: float) -> list[Cell]:
    """Each rule in turn splits every cell in which it leaves enough rows on both sides."""
    rules = list(dict.fromkeys(rules))[:MOST_RULES]
    rows, mass = batches.total(partial(_by_pattern, rules), light=True)
    patterns, least = np.arange(len(rows)), max(least_share * rows.sum() * (1 - 1e-12), 1)
    cells: list[tuple[Sides, np.ndarray]] = [((), np.ones(len(rows), bool))]
    for bit, rule in enumerate(rules):
        holds = patterns >> bit & 1 == 1
        for at in reversed(range(len(cells))):
            sides, inside = cells[at]
            parts = [((*sides, (rule, side)), inside & (holds == side)) for side in (True, False)]
            if len(cells) < MOST_CELLS and all(rows[part].sum() >= least for _, part in parts):
                cells[at : at + 1] = parts
    found = []
    for sides, inside in cells:
        conditions = _simplified(sides, columns)
        text = " & ".join(_text(one, columns) for one in conditions) or EVERYONE
        size = rows[inside].sum()
        within = (rule for bit, rule in enumerate(rules) if rows[inside & (patterns >> bit & 1 == 1)].sum() > size / 2)
        found.append(Cell(conditions, text, round(size), mass[inside].sum() / mass.sum(), frozenset(within)))
    return found


def _by_pattern(rules: Sequence[Condition], batch: Batch) -> np.ndarray:
    pattern = sum((rule(batch).astype(np.intp) << bit for bit, rule in enumerate(rules)), np.zeros(len(batch), np.intp))
    return np.array([np.bincount(pattern, by, 1 << len(rules)) for by in (batch.rows, batch.mass)], float)


def _all_codes(column: Coding) -> set[int]:
    return set(range(column.size + column.has_missing))


def _simplified(sides: Sides, columns: Sequence[Coding]) -> tuple[Condition, ...]:
    """The same rows, as the values that each trait may have, and the combinations that are still left out."""
    allowed = [_all_codes(column) for column in columns]
    for trait, codes in (part for rule, holds in sides if holds for part in rule.codes):
        allowed[trait] &= set(codes)
    excluded = [rule.codes for rule, holds in sides if not holds]
    while True:
        excluded = [
            tuple((trait, codes) for trait, codes in rule if not allowed[trait] <= set(codes))
            for rule in excluded
            if all(allowed[trait].intersection(codes) for trait, codes in rule)
        ]
        if not (lone := [rule[0] for rule in excluded if len(rule) == 1]):
            break
        for trait, codes in lone:
            allowed[trait] -= set(codes)
    kept = [Condition.on(trait, codes) for trait, codes in enumerate(allowed) if codes != _all_codes(columns[trait])]
    widest = [rule for rule in excluded if not any(other != rule and _implies(rule, other) for other in excluded)]
    return (*kept, *(Condition(rule, negated=True) for rule in dict.fromkeys(widest)))


def _implies(rule: Parts, other: Parts) -> bool:
    return all(trait in dict(rule) and set(dict(rule)[trait]) <= set(codes) for trait, codes in other)


def _text(condition: Condition, columns: Sequence[Coding]) -> str:
    text = " & ".join(_values(columns[trait], codes) for trait, codes in condition.codes)
    return f"not ({text})" if condition.negated else text


def _values(column: Coding, codes: Sequence[int]) -> str:
    def either(some: Sequence[int]) -> list[str]:
        present = np.array([code for code in some if code < column.size], int)
        if column.ordered and len(present):
            runs = np.split(present, np.flatnonzero(np.diff(present) > 1) + 1)
            texts = [column.between(run[0], run[-1]) or f"{column.name} is not missing" for run in runs]
        else:
            texts = [column.describe(code) for code in present]
        return texts + [column.describe(column.size)] * (column.size in some)

    own, others = either(codes), either(sorted(_all_codes(column).difference(codes)))
    if len(own) > len(others):
        return f"not ({' or '.join(others)})"
    return own[0] if len(own) == 1 else f"({' or '.join(own)})"
