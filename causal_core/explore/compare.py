"""The same rules under every family and bound, on the scale of the effect."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..discovery import Result
from ..errors import InputError
from ..families import FAMILIES
from ..report.guarantee import is_void
from ..report.ranking import Ranking, count_significant
from ..report.scale import Scale, widest_effect
from ..settings import BOUNDS

METHODS = {
    f"{family.title}, {bound} bound" if family.functions else family.title: {"family": name, "bound": bound}
    for name, family in FAMILIES.items()
    for bound in (BOUNDS if family.functions else BOUNDS[:1])
}


@dataclass(frozen=True)
class MethodsCompared:
    methods: pd.DataFrame  # a row for each method, as text
    # Most families split a numeric target. For each view of it: one result, and the chosen rules under each method.
    views: list[tuple[Result, pd.DataFrame]]
    verdicts: pd.DataFrame  # those rules × methods

    @property
    def rules(self) -> pd.DataFrame:
        return pd.concat([rows for _, rows in self.views])


def compare(result: Result, rules: Sequence[str], value: Any = None) -> MethodsCompared:
    """Counts and widths are those of the adjusted rules when there are confounders."""
    methods, verdicts, numbers = [], {}, [result.language.find(rule) for rule in rules]
    views: dict[bool, tuple[Result, list[pd.DataFrame]]] = {result.target.numeric: (result, [])}
    for title, knobs in METHODS.items():
        try:
            other = result.retune(progress=None, **knobs)
        except InputError as error:
            methods.append({"method": title, "guarantee": f"Not run. {error}"})
            continue
        methods.append({"method": title, **_summary(other)})
        is_alike = other.target.numeric == result.target.numeric
        shown = (Ranking.leading_value(result) if value is None else value) if is_alike else other.target.values[-1]
        rows = other.on_effect_scale(Ranking.of(other, shown).rows_of(numbers)).assign(method=title)
        views.setdefault(other.target.numeric, (other, []))[1].append(rows)
        verdicts[title] = rows[rows["adjusted"] == other.adjusted].set_index("rule")["significant"]
    return MethodsCompared(
        pd.DataFrame(methods, columns=["method", "significant rules", "findings", "median width", "guarantee"]).fillna(
            ""
        ),
        [(one, pd.concat(parts)) for one, parts in views.values()],
        pd.DataFrame(verdicts),
    )


def _summary(result: Result) -> dict[str, str]:
    widths = np.concatenate(
        [
            ((one.estimates.upper - one.estimates.lower) * one.to_effect)[one.overlap > 0]
            for one in result.lists
            if one.adjusted == result.adjusted
        ]
    )
    width = float(np.median(widths)) if len(widths) else np.inf
    needs_independence = is_void(result) and result.family.corrected
    return {
        "significant rules": f"{count_significant(result, adjusted=result.adjusted):,}",
        "findings": f"{len(result.found):,}",
        "median width": Scale.of_rules(result).size(width) if width < 2 * widest_effect(result) else "any effect fits",
        "guarantee": "nothing here: it needs independent rows" if needs_independence else result.family.guarantee,
    }
