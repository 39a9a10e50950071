"""Rules and effects as tables for reading: in the words and units that the sentences use."""

import numpy as np
import pandas as pd

from ..result.answer import Answer, Subject
from ..table.values import label
from .cards import is_blank
from .phrases import confidence, level
from .scale import Scale
from .style import shortened


def verdicts(rows: pd.DataFrame) -> np.ndarray:
    return np.select([rows["significant"], rows["overlap"] == 0], ["significant", "untestable"], "not significant")


def rules_table(result: Answer, rows: pd.DataFrame) -> pd.DataFrame:
    """Some rows of `Result.rules`, as text. F_R and F_e keep their own scale, and get the effect beside it."""
    scale, names = Scale.of_rules(result), [column.name for column in result.language.columns]
    testable = rows["overlap"] > 0

    def numbers(name: str, *, in_points: bool = result.family.in_points) -> pd.Series:
        return rows[name].map(scale.number if in_points else "{:.3g}".format).where(testable, "")

    shown = {"rule": rows["rule"].map(lambda rule: shortened(rule, names))}
    if result.adjusted:
        shown["adjusted"] = rows["adjusted"].map({True: "yes", False: "no"})
    shown |= {"verdict": verdicts(rows), gap_title(result): numbers("effect", in_points=True)}
    if not result.family.in_points:
        shown |= {result.family.title: numbers("statistic"), "with no link": numbers("null")}
    shown |= {"lower": numbers("lower"), "upper": numbers("upper")}
    if rows["p_adjusted"].notna().any():
        shown["adjusted p"] = rows["p_adjusted"].map(_chance).where(testable, "")
    shown["rows"] = (rows["support"] * result.rows).map("{:,.0f}".format)
    shown["support"] = rows["support"].map("{:.1%}".format)
    if result.adjusted:
        shown["overlap"] = rows["overlap"].map("{:.0%}".format)
    if rows["explained_by"].notna().any():
        shown["explained by"] = rows["explained_by"].fillna("").map(lambda rule: shortened(rule, names))
    return pd.DataFrame(shown)


def gap_title(result: Subject) -> str:
    return "gap" if result.target.numeric else "gap, points"


def effects_table(result: Answer) -> pd.DataFrame:
    """Each level of each lever against its baseline, as text."""
    own = "mean" if result.target.numeric else "rate"
    titles = [own, "against", gap_title(result), f"{confidence(result)} interval"]
    lines = []
    for lever in result.levers:
        for one in lever.effects:
            line = {
                "lever": shortened(str(lever.name), [lever.name]),
                "level": level(one.rule, lever.name),
                "baseline": level(one.compared_with, lever.name),
            }
            line |= {"target value": label(lever.target_value)} if len(result.target.outcomes) > 1 else {}
            scale, numbers, verdict = Scale.of(result, one.error), [""] * len(titles), "cannot be compared"
            if not is_blank(one):
                numbers = [*map(scale.outcome, (one.outcome_with, one.outcome_without)), scale.number(one.effect)]
                numbers.append(scale.limits(one.lower, one.upper))
                verdict = "significant" if one.significant else "not significant"
            lines.append(
                line | {"verdict": verdict, **dict(zip(titles, numbers, strict=True)), "rows": f"{one.rows:,}"}
            )
    return pd.DataFrame(lines)


def _chance(p_value: float) -> str:
    return f"{p_value:.2g}" if p_value >= 1e-4 else "< 0.0001"
