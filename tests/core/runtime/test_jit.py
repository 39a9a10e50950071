import subprocess
import sys
from unittest.mock import patch

import pandas as pd
import pytest

from causal_core import discover
from causal_core.runtime.jit import Tiered
from tests.plain import MIXED, from_strata, mixed_table
from tests.workloads import roles, with_causes, workload

MANY = with_causes(workload(1500, columns=6, strata=20), 3)
TABLES = {
    "mixed": (mixed_table(3, rows=900), {"target": "y", **MIXED}),
    "many rules and strata": (MANY, roles(MANY, adjusted=True)),
    "pure arms": (from_strata([[9, 0, 0, 7], [1, 0, 0, 0], [0, 2, 0, 1]]), {}),
    "billions": (from_strata([[3 * 10**9, 1, 40, 25], [0, 10**9, 2, 10**9]]), {}),
}


@pytest.mark.parametrize("name", TABLES)
def test_the_loops_give_the_same_bits_plain_and_compiled(name):
    table, options = TABLES[name]
    options = options or {"target": "y", "actionable": ["x"], "confounders": ["z"], "counts": "n"}

    def rules(tier):
        with patch.object(Tiered, "__call__", lambda loop, *arguments, steps: getattr(loop, tier)(*arguments)):
            return discover(table, **options).rules

    pd.testing.assert_frame_equal(rules("_plain"), rules("_compiled"), check_exact=True)


def test_the_first_screen_compiles_no_loop_and_the_warm_up_compiles_them_all():
    script = """
import gc
from causal_core import discover
from causal_core.examples import whickham
from causal_core.runtime.jit import Tiered
from causal_core.explore.warm_up import compile_kernels
loops = [one for one in gc.get_objects() if type(one) is Tiered]
discover(whickham().frame, **whickham().choices).retune(delta=0.01)
assert len(loops) > 5 and not any(loop._compiled.signatures for loop in loops)
compile_kernels()
assert not (left := [loop._plain for loop in loops if not loop._compiled.signatures]), left
"""
    subprocess.run([sys.executable, "-c", script], check=True)
