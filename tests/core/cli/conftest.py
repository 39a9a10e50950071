import sys

import pytest

from causal_core.cli import main
from causal_core.examples import whickham


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    whickham().frame.to_csv("w.csv", index=False)

    def run(*words):
        status = main(words)
        sys.stdout.flush()
        return status, *capfd.readouterr()

    return run
