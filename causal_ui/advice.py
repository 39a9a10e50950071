"""On a page, advice points to a control.

The core words each way out once, in plain English, and adds the argument or the flag in brackets: "Lower the rule
length (max_length)". A page shows the control's name there instead.
"""

import re

_OVERRIDES = "under “How the file was read” on the Data page"
CONTROLS = {
    "sheet": f"“Sheet”, {_OVERRIDES}",
    "encoding": f"“Encoding”, {_OVERRIDES}",
    "delimiter": f"“Delimiter”, {_OVERRIDES}",
    "decimal": f"“Decimal mark”, {_OVERRIDES}",
    "header": f"“Header”, {_OVERRIDES}",
    "skip_rows": f"“Lines above the header”, {_OVERRIDES}",
    "day_first": f"“Dates”, {_OVERRIDES}",
    "missing_values": "“Values that mean missing”, on the Data page",
    "target_value": "“Target value”, on the Data page",
    "counts": "“Counts”, on the Data page",
    "weights": "“Sampling weights”, on the Data page",
    "cluster": "“Repeated units”, on the Data page",
    "missing_confounders": "“Rows that lack a confounder”, on the Data page",
    "randomized": "“Assigned at random”, on the Data page",
    "hold_others": "“Hold the other actionable columns fixed”, on the Data page",
    "strata": "“Insist on exact combinations”, on the Data page",
    "cuts": "“Cut points”, on the Data page",
    "orders": "“Order”, on the Data page",
    "nominal": "“Treat these numbers as names”, on the Data page",
    "graph": "on the Causal graph page",
    "family": "“Family”, on the Rules page",
    "min_support": "“Minimum support”, on the Rules page",
    "max_length": "“Rule length”, on the Rules page",
    "n_trials": "“Monte-Carlo trials n”, on the Rules page",
}
# A bare word in brackets may be part of a column's name, so it takes an underscore, an equals sign or two dashes.
_ARGUMENT = re.compile(r"\((?:--([a-z-]+)|([a-z_]+)=|([a-z]+_[a-z_]+)(?=\)| or --))[^()]*\)")


def for_page(message: object) -> str:
    def control(found: re.Match[str]) -> str:
        name = next(filter(None, found.groups())).replace("-", "_")
        return f"({CONTROLS[name]})" if name in CONTROLS else found[0]

    return _ARGUMENT.sub(control, str(message))
