"""Every choice that defines an analysis, checked once."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from .errors import InputError, require_whole
from .limits import MAX_LENGTH, MAX_ROLE_COLUMNS, MAX_SEED, MAX_TRIALS, refuse_above
from .wording import listing

FAMILY_NAMES = ("exact", "ratio", "four", "effect", "normal", "robust")
FAMILY_CHOICES = ("auto", *FAMILY_NAMES)
MISSING_CHOICES = ("drop", "level")
# The usual values of min_support. F_e keeps what it needs to move among them without new trials.
SUPPORTS = (0.0, 0.001, 0.002, 0.005, 0.01, 0.015, 0.02, 0.03, 0.05, 0.1, 0.2, 0.3, 0.4)
BOUNDS = ("basic", "variance")
STRATA_CHOICES = ("auto", "exact")
# What `retune` can change without reading the table again.
KNOBS = (
    "family",
    "bound",
    "delta",
    "n_trials",
    "min_support",
    "max_length",
    "seed",
    "baseline",
    "hold_others",
    "randomized",
)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The arguments of `discover`, which documents them."""

    target: Hashable
    actionable: tuple[Hashable, ...]
    confounders: tuple[Hashable, ...] = ()
    target_value: Any = None
    counts: Hashable | None = None
    cuts: Mapping[Hashable, tuple[Any, ...]] = field(default_factory=dict)
    nominal: tuple[Hashable, ...] = ()
    orders: Mapping[Hashable, tuple[Any, ...]] = field(default_factory=dict)
    strata: str = "auto"
    missing_confounders: str = "drop"
    cluster: Hashable | None = None  # or False
    weights: Hashable | None = None
    baseline: Mapping[Hashable, Any] = field(default_factory=dict)
    hold_others: bool = True
    graph: str | None = None
    randomized: bool = False
    family: str = "auto"
    bound: str = "basic"
    delta: float = 0.05
    n_trials: int = 1000
    min_support: float = 0.01
    max_length: int = 2
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("actionable", "confounders", "nominal"):
            object.__setattr__(self, name, as_tuple(name, getattr(self, name)))
        for name in ("cuts", "orders"):
            object.__setattr__(self, name, _as_lists_by_column(name, getattr(self, name)))
        if self.baseline is not None and not isinstance(self.baseline, Mapping):
            raise InputError(f"baseline must map each lever's name to one of its levels; it is {self.baseline!r}.")
        object.__setattr__(self, "baseline", dict(self.baseline or {}))
        object.__setattr__(self, "graph", self.graph or None)
        self._check_roles()
        self._check_knobs()

    @staticmethod
    def for_columns(columns: Iterable[Hashable], **choices: Any) -> Settings:
        """With no actionable columns named, all those that have no other role."""
        if choices.get("actionable") is None:
            choices["confounders"] = as_tuple("confounders", choices.get("confounders"))
            taken = (choices["target"], choices.get("counts"), choices.get("weights"), *choices["confounders"])
            taken += () if choices.get("cluster") is False else (choices.get("cluster"),)
            choices["actionable"] = dict.fromkeys(name for name in columns if name not in taken)
        return Settings(**choices)

    @property
    def columns(self) -> tuple[Hashable, ...]:
        """The columns that have a role."""
        return (self.target, *self.actionable, *self.confounders, *self._bookkeeping.values())

    @property
    def _bookkeeping(self) -> dict[str, Hashable]:
        roles = {"the counts": self.counts, "the weights": self.weights}
        return {role: name for role, name in roles.items() if name is not None}

    @property
    def named_columns(self) -> tuple[Hashable, ...]:
        """Every column that the table must have."""
        cluster = () if self.cluster is None or self.cluster is False else (self.cluster,)
        return (*self.columns, *cluster, *self.cuts, *self.nominal, *self.orders)

    def _check_roles(self) -> None:
        if not self.actionable:
            raise InputError("Choose at least one actionable column: rules are built from those.")
        refuse_above(MAX_ROLE_COLUMNS, len(self.columns), "columns", "Choose fewer actionable columns or confounders.")
        roles = ["the target", *["actionable"] * len(self.actionable), *["a confounder"] * len(self.confounders)]
        seen: dict[Hashable, str] = {}
        for name, role in zip(self.columns, [*roles, *self._bookkeeping], strict=True):
            as_tuple(role, [name])
            if seen.get(name) == role:
                raise InputError(f"Column {name!r} is listed twice as {role}. List it once.")
            if name in seen:
                raise InputError(f"Column {name!r} is both {seen[name]} and {role}. Give each column one role.")
            seen[name] = role
        as_tuple("cluster", [self.cluster])
        if self.cluster is True:
            raise InputError("cluster must be a column's name, None to look for one, or False for independent rows.")
        if self.cluster is not False and (other := seen.get(self.cluster, "")) in ("the target", *self._bookkeeping):
            raise InputError(f"Column {self.cluster!r} is both {other} and the cluster. Give each column one role.")
        if self.target_value is not None:
            as_tuple("target_value", [self.target_value])
        for name, level in self.baseline.items():
            if name not in self.actionable:
                levers = listing(self.actionable, repr, 12)
                raise InputError(f"baseline names {name!r}, which is not actionable. The levers are {levers}.")
            as_tuple(f"the baseline of {name!r}", [level])
        if not isinstance(self.graph, str | None):
            raise InputError(f"graph must be text, or pairs of a cause and its effect; it is {self.graph!r}.")

    def _check_knobs(self) -> None:
        for name, choices in (
            ("family", FAMILY_CHOICES),
            ("bound", BOUNDS),
            ("strata", STRATA_CHOICES),
            ("missing_confounders", MISSING_CHOICES),
            ("hold_others", (True, False)),
            ("randomized", (True, False)),
        ):
            if getattr(self, name) not in choices:
                raise InputError(
                    f"{name} must be one of {', '.join(map(str, choices))}; it is {getattr(self, name)!r}."
                )
        if not (_is(Real, self.delta) and 1e-300 <= self.delta < 1):
            raise InputError(f"delta (the error rate δ) must lie strictly between 0 and 1; it is {self.delta!r}.")
        if not (_is(Real, self.min_support) and 0 <= self.min_support <= 0.5):
            raise InputError(f"min_support must be a share from 0 to 0.5; it is {self.min_support!r}.")
        if self.family == "effect" and self.min_support == 0:
            raise InputError("F_e needs a minimum support (min_support) above 0. Raise it, or choose another family.")
        for role, column in (("cluster", self.cluster), ("weights", self.weights)):
            if column is not None and column is not False and self.family not in ("auto", "robust"):
                raise InputError(
                    f"The {self.family} family needs independent, unweighted rows, so it cannot use the {role} "
                    f"{column!r}. Choose the robust family, or name no such column ({role}=None)."
                )
        require_whole(
            n_trials=(self.n_trials, 1, MAX_TRIALS),
            max_length=(self.max_length, 1, MAX_LENGTH),
            seed=(self.seed, 0, MAX_SEED),
        )


def _is(kind: type, value: object) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def as_tuple(what: str, items: Any) -> tuple[Any, ...]:
    if items is None:
        return ()
    if isinstance(items, str | bytes) or not isinstance(items, Iterable):
        raise InputError(f"{what} must be a list, such as [{items!r}].")
    found = tuple(items)
    for item in found:
        if not isinstance(item, Hashable):
            raise InputError(f"Expected a single name or value for {what}, but found {item!r}.")
    return found


def _as_lists_by_column(what: str, lists: Any) -> dict[Hashable, tuple[Any, ...]]:
    if lists is not None and not isinstance(lists, Mapping):
        raise InputError(f"{what} must map each column's name to a list; it is {lists!r}.")
    return {name: as_tuple(f"{what} of {name!r}", items) for name, items in (lists or {}).items()}
