"""Timing that leaves out compilation."""

import time
from collections.abc import Callable
from typing import TypeVar

from numba.core import event

T = TypeVar("T")

# numba holds this lock while it compiles a function or loads one from its cache.
COMPILING = "numba:compiler_lock"


def timed(call: Callable[[], T]) -> tuple[T, float]:
    """The result of a call and its seconds. If it compiled anything it is made again, and that call is timed."""
    for _ in range(2):
        result, seconds, compiling = stopwatch(call)
        if not compiling:
            break
    return result, seconds


def stopwatch(call: Callable[[], T]) -> tuple[T, float, float]:
    """The result of a call, its seconds less those spent compiling, and the latter."""
    listener = event.TimingListener()
    with event.install_listener(COMPILING, listener):
        start = time.perf_counter()
        result = call()
        elapsed = time.perf_counter() - start
    compiling = listener.duration if listener.done else 0.0
    return result, elapsed - compiling, compiling
