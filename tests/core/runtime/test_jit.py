import os
import shutil
import subprocess
import sys

import pytest

from causal_core.runtime import jit

KERNELS = """
import gc, numba
kernels = [one for one in gc.get_objects() if type(one) is numba.core.registry.CPUDispatcher]
kernels = [one for one in kernels if one.targetoptions.get("nogil")]
assert len(kernels) > 5
"""


def test_the_first_screen_and_the_manuals_first_example_compile_nothing():
    script = f"""
from causal_core import discover
from causal_core.examples import planted, whickham
discover(whickham().frame, **whickham().choices).retune(delta=0.01).rules
discover(planted().frame, "bought_again", confounders=["age_group"], target_value="yes").findings
{KERNELS}
assert not (used := [kernel for kernel in kernels if kernel.signatures]), used
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.slow
def test_the_warm_up_compiles_every_loop(tmp_path):
    script = f"""
from causal_core.explore.warm_up import compile_kernels
compile_kernels()
{KERNELS}
assert not (left := [kernel for kernel in kernels if not kernel.signatures]), left
"""
    # A loop that is loaded from a cache brings its helpers along, so that they would never show as compiled.
    subprocess.run([sys.executable, "-c", script], check=True, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)})


@pytest.fixture
def install(tmp_path):
    """A package with our `jit`, and a loop whose helper and constant lie in other files."""
    package = tmp_path / "package"
    (package / "runtime").mkdir(parents=True)
    shutil.copy(jit.__file__, package / "runtime")
    (package / "helper.py").write_text("from .runtime.jit import inlined\n@inlined\ndef factor(): return 2\n")
    (package / "constant.py").write_text("MORE = 0")
    (package / "loop.py").write_text(
        "from .runtime.jit import compiled\nfrom .helper import factor\nfrom .constant import MORE\n"
        "@compiled\ndef times(x): return x * factor() + MORE\n"
    )
    return package


def answer_and_cache_hits(package, home):
    script = "from package.loop import times; print(times(10), sum(times.stats.cache_hits.values()))"
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA", "XDG"))}
    command = [sys.executable, "-B", "-c", script]
    output = subprocess.check_output(command, cwd=package.parent, env=environment | {"HOME": str(home)})
    return tuple(map(int, output.split()))


def test_a_loop_is_kept_until_an_upgrade_changes_what_it_imports(install, tmp_path):
    assert answer_and_cache_hits(install, tmp_path) == (20, 0)
    assert answer_and_cache_hits(install, tmp_path) == (20, 1)
    helper = install / "helper.py"
    helper.write_text(helper.read_text().replace("return 2", "return 3"))
    assert answer_and_cache_hits(install, tmp_path) == (30, 0)
    (install / "constant.py").write_text("MORE = 1")
    assert answer_and_cache_hits(install, tmp_path) == (31, 0)


@pytest.mark.skipif(os.name != "posix", reason="Windows does not find its cache folder through HOME")
def test_loops_run_where_no_cache_can_be_written(install, tmp_path):
    # Files stand where the folders would go. Unlike permissions, that also stops root.
    for blocked in (install / "__pycache__", tmp_path / "home"):
        blocked.touch()
    assert answer_and_cache_hits(install, tmp_path / "home") == (20, 0)
    assert not list(tmp_path.rglob("*.nbi"))
