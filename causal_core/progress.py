"""Progress reports and parallel steps. A listener that raises an exception stops the work."""

import functools
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")
Listener = Callable[[float, str], object]
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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


def each(function: Callable[[T], R], items: Iterable[T], count: int | None) -> Iterator[R]:
    """Map lazily, giving each item an equal share of the bar. With no count the bar creeps towards its end."""
    span = _span.get()
    for index, item in enumerate(items):
        start, width = (index / count, 1 / count) if count else (index / (index + 50), 0.0)
        with _within(replace(span, start=span.start + span.width * start, width=span.width * width)):
            result = function(item)
        yield result


def in_parallel(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Map on every core. Each call owns its threads, so that no visitor queues behind another."""
    if len(items) < 2:
        return [function(item) for item in items]
    pool = ThreadPoolExecutor(min(CORES, len(items)))
    try:
        return list(each(lambda future: future.result(), [pool.submit(function, item) for item in items], len(items)))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


_blas_lock, _blas_users = threading.Lock(), ExitStack()
_blas_count = 0


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """BLAS's own threads spin while they wait, and made a fit ten times slower on a busy machine.

    The setting is the whole process's, so the first to enter changes it and the last to leave restores it.
    """
    global _blas_count
    with _blas_lock:
        if not _blas_count:
            _blas_users.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
        _blas_count += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_count -= 1
            if not _blas_count:
                _blas_users.close()


_thread_pools = functools.cache(ThreadpoolController)


def slices(total: int, size: int) -> list[slice]:
    """Consecutive parts of at most `size`, all about as long; one empty part when there is nothing."""
    parts = max(1, -(-total // max(size, 1)))
    return [slice(total * part // parts, total * (part + 1) // parts) for part in range(parts)]
