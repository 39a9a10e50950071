import pickle

import pandas as pd
import pytest

from causal_core import InputError, discover
from causal_core.examples import nhefs, planted


@pytest.mark.parametrize("example", [planted, nhefs])
def test_a_pickled_result_keeps_its_tables_and_sentences_but_no_rows(example):
    data = example()
    result = discover(data.frame, **data.choices)
    stored = pickle.dumps(result)
    copy = pickle.loads(stored)
    for name in ("rules", "effects", "findings"):
        pd.testing.assert_frame_equal(getattr(copy, name), getattr(result, name))
    assert str(copy) == str(result)
    assert len(copy.to_html()) > 1000 and copy.plot().data
    assert b"causal_core.table.batch" not in stored and len(stored) < 100_000
    with pytest.raises(InputError, match="pickled"):
        copy.retune(delta=0.01)


def test_findings_have_the_columns_of_rules_even_when_there_are_none():
    for data in (planted(), nhefs()):
        result = discover(data.frame, **data.choices)
        assert list(result.findings) == [*result.rules, "compared_with", "outcome_with", "outcome_without"]


def test_a_path_brings_the_readers_notes(tmp_path):
    (tmp_path / "table.csv").write_text("Sales of the year\n\nx,y\n" + "a,1\nb,0\na,0\n" * 9)
    assert any("Sales of the year" in note for note in discover(tmp_path / "table.csv", "y").notes)
