"""A slow, plain second implementation of the method, row by row and rule by rule. Tests compare against it."""

import itertools
import math
import operator
from fractions import Fraction

import numpy as np
import pandas as pd

COMPARE = {"=": operator.eq, "<=": operator.le, ">": operator.gt}


def language(data, actionable, cuts, max_length):
    """{rule text: (rows where it holds, rows where its columns are present)}"""
    conditions = []
    for name in actionable:
        if name in cuts:
            conditions += [(name, sign, cut) for sign in (">", "<=") for cut in cuts[name]]
        else:
            conditions += [(name, "=", level) for level in sorted(data[name].dropna().unique())]

    def compatible(first, second):
        return first[0] != second[0] or ((first[1], second[1]) == (">", "<=") and first[2] < second[2])

    rules = {}
    for length in range(1, max_length + 1):
        for rule in itertools.combinations(conditions, length):
            if all(compatible(*pair) for pair in itertools.combinations(rule, 2)):
                present = np.all([data[name].notna() for name, _, _ in rule], axis=0)
                holds = np.all([COMPARE[sign](data[name], value) for name, sign, value in rule], axis=0) & present
                rules[" & ".join(f"{name} {sign} {value}" for name, sign, value in rule)] = holds, present
    return rules


def tables(holds, present, y, strata):
    """[A, B, C, D] for each stratum."""
    corners = (holds & y, holds & ~y, present & ~holds & y, present & ~holds & ~y)
    return [[int((corner & (strata == stratum)).sum()) for corner in corners] for stratum in np.unique(strata)]


def with_both_arms(strata):
    return [(a, b, c, d) for a, b, c, d in strata if a + b and c + d]


def effect(strata):
    strata = with_both_arms(strata)
    return sum((a + b + c + d) * (a / (a + b) - c / (c + d)) for a, b, c, d in strata) / sum(map(sum, strata))


def risk_difference(strata):
    weights = [(a + b) * (c + d) / (a + b + c + d) for a, b, c, d in with_both_arms(strata)]
    return np.average([a / (a + b) - c / (c + d) for a, b, c, d in with_both_arms(strata)], weights=weights)


def exact_p(strata):
    """Twice the smaller tail of ΣA, in whole-number arithmetic."""
    ways = np.array([1], dtype=object)
    for a, b, c, d in strata:
        own = [math.comb(a + b, x) * math.comb(c + d, a + c - x) for x in range(min(a + b, a + c) + 1)]
        ways = np.convolve(ways, np.array(own, dtype=object))
    observed = sum(stratum[0] for stratum in strata)
    return float(min(1, 2 * Fraction(min(sum(ways[observed:]), sum(ways[: observed + 1])), sum(ways))))


def row_weights(holds, present, strata):
    """The weight of each row's y in the effect."""
    weights = np.zeros(len(holds))
    for stratum in np.unique(strata):
        inside, outside = holds & (strata == stratum), present & ~holds & (strata == stratum)
        if inside.any() and outside.any():
            size = inside.sum() + outside.sum()
            weights[inside], weights[outside] = size / inside.sum(), -size / outside.sum()
    return weights / max(np.count_nonzero(weights), 1)


def sample_functions(family, rules, targets, strata, min_support):
    """The thesis's matrix A, transposed, for each of the family's classes of functions."""
    rows = len(strata)
    targets = [side for y in targets for side in (y, ~y)]
    if family == "ratio":
        return [[present * np.where(holds == y, 1, -1) for holds, present in rules.values() for y in targets]]
    if family == "effect":
        return [
            [
                row_weights(holds, present, grouping) * y
                for holds, present in rules.values()
                if min(holds.sum(), (present & ~holds).sum()) >= min_support * rows
                for grouping in (np.zeros(rows), strata)
                for y in targets
            ]
        ]
    scopes = [np.ones(rows, bool), *(strata == stratum for stratum in np.unique(strata))]
    inside = [holds & scope for holds, _ in rules.values() for scope in scopes]
    outside = [present & ~holds & scope for holds, present in rules.values() for scope in scopes]
    return [
        [arm & y for arm in inside for y in targets],
        [arm & y for arm in outside for y in targets],
        inside,
        outside,
    ]


def mcera(signs, functions):
    return (signs @ np.array(functions, float).T).max(axis=1).mean() / signs.shape[1]


def mixed_table(seed, rows=300):
    """Every kind of column, with missing values, a confounder and a real cause."""
    random = np.random.default_rng(seed)
    z = random.integers(0, 3, rows)
    data = pd.DataFrame(
        {
            "flag": np.where(random.random(rows) < 0.3 + 0.2 * z, "on", "off"),
            "colour": random.choice(["red", "green", "blue"], rows, p=[0.6, 0.3, 0.1]),
            "size": random.integers(0, 10, rows).astype(float),
            "shape": random.choice(["round", "square"], rows),
            "z": z,
        }
    )
    data["y"] = (random.random(rows) < 0.1 + 0.15 * z + 0.35 * (data.colour == "green")).astype(int)
    data["grade"] = np.where(data.y == 1, "a", random.choice(["b", "c"], rows))
    return data.assign(**{name: data[name].mask(random.random(rows) < 0.1) for name in ("colour", "size")})


MIXED = {"actionable": ["flag", "colour", "size", "shape"], "confounders": ["z"], "cuts": {"size": [2, 6]}}


def from_strata(strata):
    """A table with counts from [A, B, C, D] lists."""
    corners = ((1, 1), (1, 0), (0, 1), (0, 0))
    lines = [
        (*corner, f"s{z}", count) for z, own in enumerate(strata) for corner, count in zip(corners, own, strict=True)
    ]
    return pd.DataFrame(lines, columns=["x", "y", "z", "n"])


def row(result, rule, adjusted, value=None):
    rules = result.rules
    found = rules[(rules.rule == rule) & (rules.adjusted == adjusted) & (value is None or rules.target_value == value)]
    assert len(found) == 1
    return found.iloc[0]
