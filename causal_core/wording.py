"""Small pieces of English that messages, notes and sentences share."""

from collections.abc import Callable, Iterable
from typing import Any

Quote = Callable[[str], str]  # marks up the user's own words for wherever they will be shown


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listing(names: Iterable[Any], quote: Quote = str, most: int = 4) -> str:
    """Such as "a, b and c", or "a, b, c and 5 others" if there are more than `most`."""
    everyone = list(names)
    shown = [quote(str(name)) for name in everyone[: most if len(everyone) <= most else most - 1]]
    shown += [f"{len(everyone) - len(shown)} others"] if len(shown) < len(everyone) else []
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
