"""`causal-rules experiments`."""

import argparse

import pytest

from causal_core import InputError
from causal_core.learn import command


def experiments(flags, progress=lambda fraction, stage: None):
    parser = argparse.ArgumentParser()
    command.add_arguments(parser)
    return command.run(parser.parse_args(flags.split()), progress)


def test_all_24_run_with_steady_progress():
    fractions = []
    found = experiments("--data-sets 3 --seed 11", lambda fraction, stage: fractions.append(fraction))
    assert found.table.tolist() == [f"5.{number}" for number in range(4, 28)]
    assert fractions == sorted(fractions) and fractions[-1] > 0.95


def test_a_table_stands_beside_its_published_figures():
    (line,) = experiments("--table 5.17 --data-sets 10").itertuples()
    assert (line.structure, line.thesis_statistic, line.thesis_unadjusted) == ("chain", 0.3404, 100)
    assert (line.unadjusted, line.adjusted, line.agrees) == (100, 0, True)


def test_an_experiment_of_ones_own():
    found = experiments("--family exact --rows 2000 --data-sets 10")
    assert found.structure.tolist() == ["chain", "fork", "collider"]
    assert found.adjusted.iloc[2] == 100 and "thesis_length" not in found


def test_the_seed_fixes_the_samples():
    first, second = (experiments(f"--table 5.18 --data-sets 5 --seed {seed}").statistic[0] for seed in (1, 2))
    assert first != second


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--rows 0", "rows must be"),
        ("--rows -5", "rows must be"),
        ("--rows 99999999999999", "rows must be"),
        ("--data-sets 0", "data sets"),
        ("--data-sets 1000000", "data sets"),
        ("--seed -1", "seed"),
        ("--table 5.4 --rows 10", "either a table"),
    ],
)
def test_bad_flags_are_refused(flags, cause):
    with pytest.raises(InputError, match=cause):
        experiments(flags)
