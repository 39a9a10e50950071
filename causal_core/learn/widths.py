"""Where a Rademacher interval's width comes from (the thesis's section 4.3), on samples of its chain."""

from dataclasses import dataclass, replace
from functools import lru_cache

import pandas as pd

from ..examples.structures import Structure
from ..result.answer import Answer
from ..runtime.progress import each, stage
from ..settings import BOUNDS
from .sample import searched

CHAIN = Structure("chain")
GRIDS: dict[str, tuple[float, ...]] = {
    "rows": (100, 300, 1_000, 3_000, 10_000, 30_000, 100_000, 300_000, 1_000_000, 3_000_000, 10_000_000),
    "n_trials": (10, 30, 100, 300, 1_000, 3_000, 10_000, 30_000),
    "delta": (0.0001, 0.001, 0.01, 0.05, 0.1, 0.2),
    "min_support": (0.001, 0.003, 0.01, 0.03, 0.1, 0.3),
}


@dataclass(frozen=True, kw_only=True)
class Setting:
    family: str = "ratio"
    rows: int = 1_000
    n_trials: int = 1_000
    delta: float = 0.05
    min_support: float = 0.01


def terms(setting: Setting, varied: str) -> dict[str, pd.DataFrame]:
    """For each bound, a column for each term of ε and a line for each value of the varied setting.

    For F₄ this is the bound on the first of its four means.
    """
    found = _along(setting, varied)
    return {bound: pd.DataFrame([one[bound][0] for one in found], index=GRIDS[varied]) for bound in BOUNDS}


def half_widths(setting: Setting) -> pd.DataFrame:
    """Half the interval as a difference of rates: a column for each bound, and a line for each number of rows."""
    found = _along(setting, "rows")
    return pd.DataFrame({bound: [one[bound][1] for one in found] for bound in BOUNDS}, index=GRIDS["rows"])


_Measures = dict[str, tuple[dict[str, float], float]]  # by bound: its terms, and the half-width


def _along(setting: Setting, varied: str) -> list[_Measures]:
    settings = [replace(setting, **{varied: value}) for value in GRIDS[varied]]  # type: ignore[arg-type]
    with stage("Working out the bounds"):
        return list(each(_measure, settings, len(settings)))


@lru_cache(maxsize=2_000)
def _measure(setting: Setting) -> _Measures:
    knobs = {name: value for name, value in vars(setting).items() if name != "rows"}
    knobs |= {"target": "Y", "actionable": ["X"], "counts": "count", "target_value": 1}
    answers = searched(CHAIN.counts(setting.rows), [{"bound": bound} for bound in BOUNDS], **knobs)
    return {one.settings.bound: (one.bounds[0].terms, _half_width(one)) for one in answers}


def _half_width(result: Answer) -> float:
    rule = result.on_effect_scale(result.rules).iloc[0]
    return float(rule.upper - rule.lower) / 2
