"""The same rules under every family and bound, on the scale of the effect."""

from dataclasses import dataclass

import pandas as pd

from ..discovery import Result
from ..errors import InputError
from ..families import FAMILIES
from ..report.ranking import count_significant
from ..settings import BOUNDS

METHODS = {
    f"{family.title}, {bound} bound" if family.functions else family.title: {"family": name, "bound": bound}
    for name, family in FAMILIES.items()
    for bound in (BOUNDS if family.functions else BOUNDS[:1])
}


@dataclass(frozen=True)
class Comparison:
    methods: pd.DataFrame  # a row for each method
    rules: pd.DataFrame  # the chosen rows of `Result.rules` under each method
    verdicts: pd.DataFrame  # those rules × methods


def compare(result: Result, rows: pd.Index) -> Comparison:
    """Counts and widths are those of the adjusted rules when there are confounders."""
    methods: list[dict[str, object]] = []
    rules = []
    for title, knobs in METHODS.items():
        guarantee = FAMILIES[knobs["family"]].guarantee
        try:
            other = result.retune(progress=None, **knobs)
        except InputError as error:
            methods.append({"method": title, "guarantee": f"Not run. {error}"})
            continue
        testable = (other.rules["adjusted"] == other.adjusted) & (other.rules["overlap"] > 0)
        widths = ((other.rules["upper"] - other.rules["lower"]) * other.to_effect)[testable]
        found = {"significant": count_significant(other, adjusted=other.adjusted), "findings": len(other.findings)}
        methods.append({"method": title, **found, "width": widths.median(), "guarantee": guarantee})
        rules.append(other.on_effect_scale(other.rows_at(rows)).assign(method=title))
    deciding = [part[part["adjusted"] == result.adjusted].set_index("rule") for part in rules]
    verdicts = pd.DataFrame({part["method"].iloc[0]: part["significant"] for part in deciding})
    return Comparison(pd.DataFrame(methods), pd.concat(rules), verdicts)
