"""Progress reports. A listener that raises an exception stops the work."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace

Listener = Callable[[float, str], object]


@dataclass(frozen=True)
class _Span:
    """The part of the progress bar that the running step fills."""

    listener: Listener | None = None
    text: str = ""
    start: float = 0.0
    width: float = 1.0


_span: ContextVar[_Span] = ContextVar("span", default=_Span())  # noqa: B039 (it is frozen)


@contextmanager
def _within(span: _Span) -> Iterator[None]:
    token = _span.set(span)
    try:
        if span.listener and span.text:
            span.listener(span.start, span.text)
        yield
    finally:
        _span.reset(token)


@contextmanager
def reporting(listener: Listener | None) -> Iterator[None]:
    """Send (fraction of the stage done, name of the stage) to the listener, on the calling thread."""
    with _within(_Span(listener) if listener else _span.get()):
        yield


@contextmanager
def stage(text: str) -> Iterator[None]:
    with _within(_Span(_span.get().listener, text)):
        yield


def each[T, R](function: Callable[[T], R], items: Iterable[T], count: int | None) -> Iterator[R]:
    """Map lazily, giving each item an equal share of the bar. With no count the bar creeps towards its end."""
    span = _span.get()
    for index, item in enumerate(items):
        start, width = (index / count, 1 / count) if count else (index / (index + 50), 0.0)
        with _within(replace(span, start=span.start + span.width * start, width=span.width * width)):
            result = function(item)
        yield result
