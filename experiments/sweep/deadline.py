"""A time limit that holds inside compiled code."""

import contextlib
import signal
from collections.abc import Iterator

from numba.core import event

from forestlab.experiments.evaluation.timing import COMPILING


@contextlib.contextmanager
def deadline(seconds: float | None) -> Iterator[None]:
    """End this process by SIGALRM after so many seconds.

    The clock stops while numba compiles. Otherwise a short limit would kill every attempt to fill a cold cache.
    """
    signal.setitimer(signal.ITIMER_REAL, seconds or 0)
    try:
        with event.install_listener(COMPILING, _Pause()):
            yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


class _Pause(event.Listener):
    def __init__(self) -> None:
        self.depth = 0
        self.left = 0.0

    def on_start(self, _: event.Event) -> None:
        self.depth += 1
        self.left = signal.setitimer(signal.ITIMER_REAL, 0)[0] or self.left

    def on_end(self, _: event.Event) -> None:
        self.depth -= 1
        if not self.depth:
            signal.setitimer(signal.ITIMER_REAL, self.left)
