import numpy as np
import pytest

from causal_core.rules import bundles, weighted
from causal_core.rules.language import Language
from causal_core.rules.strata import Strata
from causal_core.settings import Settings
from causal_core.table import sources
from causal_core.table.codebook import make_codebook
from causal_core.table.encode import encode
from tests import plain


@pytest.mark.parametrize("by_cells", [False, True])
@pytest.mark.parametrize(("count", "strata", "step"), [(1, 1, 1), (6, 1, 3), (4, 2, 1), (9, 3, 7)])
def test_sums_equal_those_taken_rule_by_rule(by_cells, count, strata, step, monkeypatch):
    monkeypatch.setattr(sources, "BATCH_ROWS", 110)
    monkeypatch.setattr(bundles, "CELLS_PER_SLAB", 60)
    monkeypatch.setattr(weighted, "SMALL", 0 if by_cells else 10**9)
    data = plain.mixed_table(count)
    table = encode(make_codebook(data, Settings(target="y", **plain.MIXED)))
    language, values = Language(table.actionable, 3), np.random.default_rng(0).normal(size=(count, len(data)))
    rules, stratum = np.arange(language.size)[::-step], np.minimum(data.z.to_numpy(), strata)

    def of_batch(array):
        return lambda batch: array[..., batch.start : batch.start + len(batch)]

    found = weighted.sum_by_stratum(table.batches, language, rules, of_batch(values), Strata(strata, of_batch(stratum)))
    masks = plain.language(data, plain.MIXED["actionable"], plain.MIXED["cuts"], 3)
    holds, present = np.array([masks[text] for text in language.texts.take(rules).to_pylist()]).transpose(1, 2, 0)
    by_stratum = values[:, None] * (stratum == np.arange(strata)[:, None])
    assert found.inside == pytest.approx(by_stratum @ holds)
    assert found.present[..., found.margin_of] == pytest.approx(by_stratum @ present)

    inside, among = weighted.sum_by_rule(table.batches, language, rules, of_batch(values))
    assert inside == pytest.approx((values @ holds).T)
    assert among == pytest.approx((values @ present).T)
