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
    """A simulated number of rows, to the two digits that it deserves."""
    return f"about {float(f'{rows:.2g}'):,.0f}" if math.isfinite(rows) else "billions of"
