"""Sums over each unit's lines, squared and added up, for many rules: in NumPy, and compiled for large searches."""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ...rules.language import ALWAYS, Terms
from ...rules.weighted import where_rules_hold
from ...runtime.jit import compiled, inlined

ABREAST = 64  # rules, one for each bit of a word
# Each of their sums lies in a stretch of one array, so that the compiler can see that none overlap.
_MASS, _RESIDUAL, _SHARE, _SCORE, _INFORMATION, _TOTAL, _CONTRAST, _PRODUCTS = range(0, 8 * ABREAST, ABREAST)
_ROOM = _PRODUCTS + 7 * ABREAST


class Visits(NamedTuple):
    """Sorted by unit. A residual is weighted by its mass."""

    line_mass: np.ndarray
    line_residual: np.ndarray
    starts: np.ndarray  # each visit's first line, then the end
    of_units: np.ndarray  # each unit's first visit, then the end
    stratum: np.ndarray  # this and the rest are for each visit
    mass: np.ndarray
    residual: np.ndarray
    inflation: np.ndarray  # of its mean residual


@inlined
def _of_visit(mass_with: Any, residual_with: Any, share: Any, mass: Any, residual: Any, inflation: Any) -> Any:
    """Σ a·r, Σ a·x, Σ w·x and Σ a, the first three with the visit's own means of r and x inflated."""
    contrast = mass_with - share * mass
    added = contrast * ((inflation - 1) / mass)
    score = residual_with - share * residual + added * residual
    return score, mass_with - share * (mass_with + contrast) + added * contrast, inflation * contrast, contrast


@inlined
def products(score: Any, information: Any, total: Any, contrast: Any, residual: Any) -> Any:
    """Of one unit: (r·r, r·x, x·x) of its sums weighted by a, the same of those weighted by w, and (Σ a)²."""
    sandwich = score * score, score * information, information * information
    return sandwich + (residual * residual, residual * total, total * total, contrast * contrast)  # noqa: RUF005


def by_masks(visits: Visits, codes: np.ndarray, terms: Terms, rules: np.ndarray, shares: np.ndarray) -> np.ndarray:
    holds, first = where_rules_hold(terms, rules, codes), visits.of_units[:-1]
    inside = (np.add.reduceat(holds * own, visits.starts[:-1], axis=1) for own in visits[:2])
    sums = _of_visit.py_func(*inside, shares[visits.stratum].T, visits.mass, visits.residual, visits.inflation)
    of_units = (np.add.reduceat(own, first, axis=-1) for own in (*sums, visits.inflation * visits.residual))
    return np.array(np.broadcast_arrays(*(own.sum(axis=-1) for own in products.py_func(*of_units))))


def by_bits(visits: Visits, codes: np.ndarray, terms: Terms, rules: np.ndarray, shares: np.ndarray) -> np.ndarray:
    padding = -len(rules) % ABREAST
    found = np.zeros(((len(rules) + padding) // ABREAST, 7 * ABREAST))
    shares = np.pad(shares, ((0, 0), (0, padding)))
    words = np.empty(codes.shape[1], np.uint64)
    for block, first in enumerate(range(0, len(rules), ABREAST)):
        _mark(codes, terms.column, terms.low, terms.high, rules[first : first + ABREAST], words)
        _add_units(visits, words, shares[:, first : first + ABREAST].copy(), found[block])
    return found.reshape(-1, 7, ABREAST).transpose(1, 0, 2).reshape(7, -1)[:, : len(rules)]


@compiled
def _mark(
    codes: np.ndarray, column: np.ndarray, low: np.ndarray, high: np.ndarray, rules: np.ndarray, words: np.ndarray
) -> None:
    """For each line, a bit for each rule that holds."""
    every = ~np.uint64(0) >> np.uint64(ABREAST - len(rules))
    words[:] = every
    allowed = np.empty(256, np.uint64)
    for own in range(len(codes)):
        allowed[:], is_used = every, False
        for rule in range(len(rules)):
            for term in rules[rule]:
                if term != ALWAYS and column[term] == own:
                    is_used, others = True, ~(np.uint64(1) << np.uint64(rule))
                    for code in range(256):
                        allowed[code] &= others if code < low[term] or code > high[term] else every
        if is_used:
            source = codes[own]
            for line in range(len(words)):
                words[line] &= allowed[source[line]]


@compiled
def _add_units(visits: Visits, words: np.ndarray, shares: np.ndarray, found: np.ndarray) -> None:
    room, stratum = np.zeros(_ROOM), -1
    for unit in range(len(visits.of_units) - 1):
        total = 0.0
        for visit in range(visits.of_units[unit], visits.of_units[unit + 1]):
            for line in range(np.uint64(visits.starts[visit]), np.uint64(visits.starts[visit + 1])):
                word = words[line]
                while word:
                    rule = np.uint64(trailing_zeros(word))  # type: ignore[call-arg]
                    room[np.uint64(_MASS) + rule] += visits.line_mass[line]
                    room[np.uint64(_RESIDUAL) + rule] += visits.line_residual[line]
                    word &= word - np.uint64(1)
            if stratum != visits.stratum[visit]:
                stratum = visits.stratum[visit]
                for at in range(ABREAST):
                    room[_SHARE + at] = shares[stratum, at]
            _add_visit(room, visits.mass[visit], visits.residual[visit], visits.inflation[visit])
            total += visits.inflation[visit] * visits.residual[visit]
        _add_unit(room, total)
    for at in range(7 * ABREAST):
        found[at] = room[_PRODUCTS + at]


@inlined
def _add_visit(room: np.ndarray, mass: float, residual: float, inflation: float) -> None:
    for at in range(ABREAST):
        sums = _of_visit(room[_MASS + at], room[_RESIDUAL + at], room[_SHARE + at], mass, residual, inflation)
        room[_MASS + at] = room[_RESIDUAL + at] = 0
        room[_SCORE + at] += sums[0]
        room[_INFORMATION + at] += sums[1]
        room[_TOTAL + at] += sums[2]
        room[_CONTRAST + at] += sums[3]


@inlined
def _add_unit(room: np.ndarray, residual: float) -> None:
    for at in range(ABREAST):
        squares = products(
            room[_SCORE + at], room[_INFORMATION + at], room[_TOTAL + at], room[_CONTRAST + at], residual
        )
        room[_SCORE + at] = room[_INFORMATION + at] = room[_TOTAL + at] = room[_CONTRAST + at] = 0
        for part in range(7):
            room[_PRODUCTS + part * ABREAST + at] += squares[part]
