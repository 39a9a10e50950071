"""`python -m benchmarks` prints every speed ratio; `python -m benchmarks NAME …` runs chosen parts."""

import argparse
import importlib

SPEED = ["speed", "shapes", "confounders", "waits", "browser", "streaming"]
OTHERS = ["findings", "error_rates", "robust", "segments", "thesis", "structure", "reading"]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(SPEED + OTHERS)}")
    for part in parser.parse_args().parts or SPEED:
        print(f"\n== {part}", flush=True)
        importlib.import_module(f"benchmarks.{part}").main()
