"""The files in saved_by_0_1_2 were written by that release: some settings, and the rules that it found with them."""

import json
from pathlib import Path

import pandas as pd
import pytest

from causal_core import InputError, discover, read_table
from causal_core.report.saved import Analysis
from causal_core.settings import Settings

OLD = Path(__file__).parent / "saved_by_0_1_2"


@pytest.mark.parametrize("name", ["median_split", "gaps_in_a_confounder", "with_a_graph"])
def test_a_file_of_version_1_opens_whole_and_keeps_its_meaning(name):
    text = (OLD / f"{name}.json").read_text()
    analysis, old = Analysis.from_json(text), json.loads(text)
    new = json.loads(analysis.to_json())
    assert (old["version"], new["version"]) == (1, 2)
    assert new["settings"].items() >= old["settings"].items()
    assert (new["reading"], analysis.graph, analysis.settings.graph) == (old["reading"], old["graph"], None)
    assert Analysis.from_json(analysis.to_json()) == analysis

    rules = discover(read_table(OLD / "table.csv", **vars(analysis.reading)), **vars(analysis.settings)).rules
    columns = ["rule", "target_value", "adjusted", "rows", "statistic", "p_value", "significant"]
    pd.testing.assert_frame_equal(rules[columns], pd.read_csv(OLD / f"{name}.csv")[columns], check_dtype=False)


@pytest.mark.parametrize("cluster", [None, False, 0, "", "False"])
def test_no_cluster_differs_from_looking_for_one_and_from_every_name(cluster):
    analysis = Analysis(Settings(target="y", actionable=("x",), cluster=cluster))
    assert repr(Analysis.from_json(analysis.to_json()).settings.cluster) == repr(cluster)
    assert (f"cluster={cluster!r}," in analysis.python("t.csv")) == (cluster is not None)
    assert ("--no-cluster" in analysis.command("t.csv")) == (cluster is False)


def test_a_later_version_is_refused():
    with pytest.raises(InputError, match="version 3; this program reads 1 and 2"):
        Analysis.from_json('{"format": "causal-rules-analysis", "version": 3}')
