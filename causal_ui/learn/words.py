"""Numbers as the lessons say them."""

import math


def points(difference: float) -> str:
    return f"{100 * difference:+.1f} points".replace("-", "−") if difference else "none"


def chance(share: float) -> str:
    """Never rounded to certainty, or to impossibility."""
    if not 0.001 <= share <= 0.999:
        return "under 0.1%" if share < 0.5 else "over 99.9%"
    return f"{100 * share:.1f}".removesuffix(".0") + "%"


def about(rows: float) -> str:
    return f"about {_two_digits(rows)}" if math.isfinite(rows) else "billions of"


def between(fewest: float, most: float) -> str:
    return f"{_two_digits(fewest)} to {_two_digits(most)}"


def _two_digits(rows: float) -> str:
    return f"{float(f'{rows:.2g}'):,.0f}"
