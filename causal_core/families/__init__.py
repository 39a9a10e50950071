"""The families of statistics. Pages and reports read this table, so a new family touches none of them."""

from . import effect, exact, four, normal, ratio, robust
from .base import Family

FAMILIES: dict[str, Family] = {
    "exact": exact.FAMILY,
    "ratio": ratio.FAMILY,
    "four": four.FAMILY,
    "effect": effect.FAMILY,
    "normal": normal.FAMILY,
    "robust": robust.FAMILY,
}
