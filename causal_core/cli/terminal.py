"""Text and progress on a terminal."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from ..runtime.progress import Listener, reporting


def harmless(text: str) -> str:
    """A name in the data must not be able to steer the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)


@contextmanager
def progress_bar() -> Iterator[Listener]:
    """On standard error, once the work has taken a second."""
    interval = 0.1 if sys.stderr.isatty() else 5
    with tqdm(
        total=1,
        delay=1,
        leave=False,
        mininterval=interval,
        miniters=0,
        bar_format="{desc} {bar:24} {percentage:3.0f}% {elapsed}",
    ) as bar:

        def show(fraction: float, text: str) -> None:
            bar.set_description_str(text, refresh=False)
            bar.update(fraction - bar.n)

        with reporting(show):
            yield show
