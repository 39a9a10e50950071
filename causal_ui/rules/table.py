"""Rows of the result as the page shows them."""

from typing import Any

import pandas as pd
import streamlit as st

from causal_core import Result
from causal_core.report.charts import verdicts

_number = st.column_config.NumberColumn
_COLUMNS = {
    "statistic": _number("estimate", format="%.3g", help="The effect in points; under F_R and F_e, their statistic"),
    "lower": _number(format="%.3g"),
    "upper": _number(format="%.3g"),
    "null": _number(format="%.3g", help="The statistic that is expected with no link"),
    "effect": _number(format="%.3g", help="In points, with strata weighted by their size"),
    "p_adjusted": _number("adjusted p", format="%.2g", help="The p-value times the number of tests that share δ"),
    "support": _number(format="percent", help="The share of the rows that satisfy the rule"),
    "overlap": _number(format="percent", help="The share of the rule's rows that have a comparison in their stratum"),
    "rows": _number(format="localized"),
    "screened": st.column_config.CheckboxColumn(
        help="Tested on risk-score strata only, which can understate an effect"
    ),
}
SORTABLE = ("statistic", "lower", "upper", "p_adjusted", "support", "overlap", "rows", "rule")


def columns_for(rows: pd.DataFrame) -> dict[str, Any]:
    """The grid measures its text only once, which would cut off the longer words of another page."""

    def text(title: str, cells: Any, **options: Any) -> Any:
        # Capitals and other scripts are wider than small Latin letters.
        letters = max(len(cell.encode()) + 0.4 * sum(map(str.isupper, cell)) for cell in [title, *cells])
        return st.column_config.TextColumn(title, width=min(round(6.3 * letters) + 22, 340), **options)

    return _COLUMNS | {
        "rule": text("rule", rows["rule"], pinned=True),
        "verdict": text("verdict", verdicts(rows)),
        "explained_by": text("explained by", rows["explained_by"].dropna()),
    }


def for_display(result: Result, rows: pd.DataFrame) -> pd.DataFrame:
    unit = 100 if result.family.in_points else 1
    shown = {"rule": rows["rule"], "adjusted": rows["adjusted"], "verdict": verdicts(rows)}
    shown |= {name: rows[name] * unit for name in ("statistic", "lower", "upper", "null")}
    shown |= {"p_adjusted": rows["p_adjusted"], "effect": rows["effect"] * 100}
    shown |= {name: rows[name] for name in ("support", "overlap", "rows", "screened") if name in rows}
    shown["explained_by"] = rows["explained_by"].fillna("")
    idle = (
        ["null", "effect"] * result.family.in_points
        + ["p_adjusted"] * bool(rows["p_adjusted"].isna().all())
        + ["adjusted", "overlap"] * (not result.adjusted)
    )
    return pd.DataFrame({name: column for name, column in shown.items() if name not in idle})
