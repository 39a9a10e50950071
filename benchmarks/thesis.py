"""The thesis's 24 experiments beside its figures, and the rows that the exact family and F_R need for 80% power."""

import time

from causal_core.examples.structures import EDGES, Structure
from causal_core.learn import power, thesis
from causal_core.learn.experiment import Experiment

POWER_DATA_SETS = 400


def main() -> None:
    start = time.perf_counter()
    lines = thesis.compare(thesis.all_experiments())
    seconds = time.perf_counter() - start
    print(lines.to_string(index=False, float_format="{:.4g}".format))
    print(f"\n{lines.agrees.sum()} of {len(lines)} experiments agree with the thesis, in {seconds:.1f} s.")

    print(f"\nRows for 80% power, from {POWER_DATA_SETS} data sets at each size")
    print(f"{'structure':<10}{'exact':>8}{'F_R':>8}{'F_R / exact':>14}")
    for name in EDGES:
        designs = [
            Experiment(structure=Structure(name), family=family, data_sets=POWER_DATA_SETS)
            for family in ("exact", "ratio")
        ]
        exact, ratio = (curve.rows_for(0.8) for curve in power.curves(designs))
        print(f"{name:<10}{exact:>8,.0f}{ratio:>8,.0f}{ratio / exact:>14.1f}", flush=True)


if __name__ == "__main__":
    main()
