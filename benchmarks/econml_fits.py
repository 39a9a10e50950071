"""Fit EconML, with its defaults, to the CSV files that are named. It runs in an environment of its own."""

import json
import sys
import time
import warnings

import numpy as np
import pandas as pd
from econml.cate_interpreter import SingleTreeCateInterpreter, SingleTreePolicyInterpreter
from econml.dml import CausalForestDML, LinearDML


def linear(y, x, columns, _):
    start = time.process_time()
    fit = LinearDML(discrete_treatment=True, random_state=0).fit(y, x, W=columns)
    fit.ate_interval()
    return {"seconds": time.process_time() - start, "effect": float(fit.ate())}


def forest(y, x, columns, cost):
    shape = {"max_depth": 2, "min_samples_leaf": len(y) // 100, "random_state": 0}
    start = time.process_time()
    fit = CausalForestDML(discrete_treatment=True, random_state=0, n_jobs=1).fit(y, x, X=columns)
    tree = SingleTreeCateInterpreter(**shape).interpret(fit, columns).tree_model_
    seconds = time.process_time() - start
    leaves = tree.apply(columns)
    limits = [fit.ate_interval(columns[leaves == leaf]) for leaf in np.unique(leaves)]
    policy = SingleTreePolicyInterpreter(**shape).interpret(fit, columns, sample_treatment_costs=cost)
    return {
        "seconds": seconds,
        "leaves": leaves.tolist(),
        "leaves_differ": bool(max(lower for lower, _ in limits) > min(upper for _, upper in limits)),
        "treated": policy.treat(columns).astype(bool).tolist(),
    }


warnings.simplefilter("ignore")
method, cost, *files = sys.argv[1:]
for file in files:
    table = pd.read_csv(file)
    columns = pd.get_dummies(table.drop(columns=["y", "x"])).to_numpy(float)
    fitted = {"linear": linear, "forest": forest}[method](table.y.to_numpy(), table.x.to_numpy(), columns, float(cost))
    print(json.dumps(fitted), flush=True)
