"""A round tests all its changes at once, so it must not make two that each count on the other's place."""

import numpy as np
import pandas as pd

from causal_core import discover
from causal_core.findings.candidates import Candidates
from causal_core.findings.rounds import Round
from causal_core.findings.strengths import Strengths


def round_from(kept, **effects):
    """On a table of independent yes-or-no causes with these effects, and `twin`, a copy of the first."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(0, 2, (20_000, len(effects))), columns=list(effects))
    table = table.assign(y=random.random(len(table)) < 0.1 + table @ pd.Series(effects), twin=table.iloc[:, 0])
    result = discover(table, "y", target_value=True)
    texts, (tabulation,) = result.search.language.texts.to_pylist(), result.search.tabulation.values()
    significant = result.rules.rule[result.rules.significant].tolist()
    rules = np.array([*map(texts.index, significant)])
    raises = (result.rules.effect[result.rules.significant] > 0).to_numpy()
    candidates = Candidates(Strengths(tabulation), rules, np.full(len(rules), 1e-4), raises)
    return Round(candidates, [*map(significant.index, kept)]), significant


def test_of_two_rules_that_make_each_other_needless_one_stays():
    start, texts = round_from(["a = 1", "twin = 1", "b = 1"], a=0.1, b=0.1)
    assert [texts[one] for one in start.pruned().kept] == ["a = 1", "b = 1"]


def test_two_places_do_not_both_go_to_rivals_that_bring_the_same_cause():
    start, texts = round_from(["a = 1", "b = 1"], a=0.12, b=0.05, c=0.3)
    assert sum("c = " in texts[one] for one in start.improved().kept[:2]) == 1
    for _ in range(3):
        start = start.improved()
    assert {texts[one] for one in start.kept} == {"a = 1", "b = 1", "c = 1"}
