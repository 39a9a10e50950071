"""Sharing work among the processor's cores."""

import functools
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from threadpoolctl import ThreadpoolController

from .progress import each

CORES = os.process_cpu_count() or 1


def in_parallel[T, R](function: Callable[[T], R], items: Sequence[T]) -> list[R]:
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
