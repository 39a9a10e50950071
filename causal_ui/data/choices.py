"""Changes to the choices that keep them consistent with each other."""

from collections.abc import Hashable, Sequence
from typing import Any

# The choices that name columns.
SINGLES = ("target", "counts", "weights", "cluster")
LISTS = ("actionable", "confounders", "nominal")
BY_COLUMN = ("cuts", "orders", "baseline")
# A column has at most one of these. The unit is not among them, since matched pairs are a confounder too.
ROLES = {
    "target": "target",
    "actionable": "actionable",
    "confounders": "confounder",
    "counts": "counts",
    "weights": "sampling weights",
}


def roles_by_column(choices: dict[str, Any]) -> dict[Hashable, str]:
    singles = {choices[role]: role for role in ROLES if role in SINGLES and choices[role] is not None}
    return singles | {name: role for role in ROLES if role in LISTS for name in choices[role]}


def assign(choices: dict[str, Any], role: str | None, names: Sequence[Hashable]) -> None:
    """The columns leave their old roles. A role for one column goes to the last of them, and its holder loses it."""
    old_target = choices["target"]
    for other in ROLES.keys() - {role}:
        if other in LISTS:
            choices[other] = [name for name in choices[other] if name not in names]
        elif choices[other] in names:
            choices[other] = None
    if role in LISTS:
        choices[role] = list(dict.fromkeys([*choices[role], *names]))
    elif role is not None:
        choices[role] = names[-1] if names else None
    if role not in (None, "confounders") and choices["cluster"] is not False and choices["cluster"] in names:
        choices["cluster"] = None
    if choices["target"] != old_target:
        choices["target_value"] = None


def choose_unit(choices: dict[str, Any], unit: Hashable | None) -> None:
    if unit is not None and unit is not False and unit not in choices["confounders"]:
        assign(choices, None, [unit])
    choices["cluster"] = unit


def treat(choices: dict[str, Any], key: str, name: Hashable, values: Sequence[Any]) -> None:
    """Set a column's "cuts" or "orders"; no values clear them. Its levels change, so what named one of them goes."""
    choices[key] = _without(choices[key], name) | ({name: list(values)} if values else {})
    choices["baseline"] = _without(choices["baseline"], name)
    if name == choices["target"] and (key == "cuts" or name in choices["cuts"]):
        choices["target_value"] = None
    if key == "orders" and not values and name in choices["cuts"]:
        treat(choices, "cuts", name, [])  # names without an order cannot be cut


def treat_as_names(choices: dict[str, Any], name: Hashable, nominal: bool) -> None:
    choices["nominal"] = [other for other in choices["nominal"] if other != name] + [name] * nominal
    treat(choices, "cuts", name, [])
    treat(choices, "orders", name, [])


def _without(by_column: dict[Hashable, Any], name: Hashable) -> dict[Hashable, Any]:
    return {other: kept for other, kept in by_column.items() if other != name}
