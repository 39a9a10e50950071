"""False discoveries on pure noise, against the number of rules tried."""

from functools import lru_cache

import numpy as np
import pandas as pd
from scipy.special import betaincinv, ndtr, ndtri

from ..families import FAMILIES
from ..runtime.progress import each, stage
from .experiment import seeds
from .sample import searched

ROWS = 500
COLUMNS = (1, 3, 7, 16, 40)  # k coins give 2k² rules of one or two conditions


def false_discoveries(*, data_sets: int, delta: float = 0.05, seed: int = 0) -> pd.DataFrame:
    """For each family and size of search, the `share` of data sets with a false rule, and its 95% interval."""
    tasks = [(columns, one, delta) for one in seeds(data_sets, seed) for columns in COLUMNS]
    with stage(f"Searching {len(tasks):,} tables of noise"):
        lines = [line for search in each(lambda task: _search(*task), tasks, len(tasks)) for line in search]
    return fooled_shares(pd.DataFrame(lines, columns=["family", "rules", "false_rules"]))


def fooled_shares(searches: pd.DataFrame) -> pd.DataFrame:
    """Searches that agree in all but `false_rules` become one line, with the share that were fooled."""
    design = [name for name in searches if name != "false_rules"]
    found = (
        searches.assign(fooled=searches.false_rules > 0)
        .groupby(design, sort=False, as_index=False)
        .agg(data_sets=("fooled", "size"), fooled=("fooled", "sum"), false_rules=("false_rules", "mean"))
    )
    fooled, clean = found.fooled.to_numpy(), (found.data_sets - found.fooled).to_numpy()
    return found.assign(  # Clopper and Pearson's limits
        share=fooled / found.data_sets,
        lower=np.nan_to_num(betaincinv(fooled, clean + 1, 0.025), nan=0),
        upper=np.nan_to_num(betaincinv(fooled + 1, clean, 0.975), nan=1),
    )


def baseline_level(delta: float) -> float:
    """The real level of the normal baseline for one fair coin, whose interval is √2 times the textbook's."""
    return float(2 * ndtr(np.sqrt(2) * ndtri(delta / 2)))


@lru_cache(maxsize=10_000)
def _search(columns: int, seed: int, delta: float) -> tuple[tuple[str, int, int], ...]:
    """(family, rules tried, false rules) on one table of fair coins."""
    coins = pd.DataFrame(np.random.default_rng([seed, columns]).integers(0, 2, (ROWS, 1 + columns))).add_prefix("coin")
    answers = searched(
        coins, [{"family": name} for name in FAMILIES], target="coin0", target_value=1, delta=delta, seed=seed
    )
    return tuple((one.family_name, one.size, int(one.rules.significant.sum())) for one in answers)
