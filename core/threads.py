"""Python threads over kernels that release the GIL. No pool outlives a call, so forking stays safe."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def run_all(
    work: Callable[[T], R], tasks: Sequence[T], n_threads: int, cancel: Callable[[], None] | None = None
) -> list[R]:
    """Do every task and return the results in order.

    A running kernel cannot see Ctrl-C. Long tasks therefore come with `cancel`, which tells them to stop: they run off
    the calling thread, so that it is free to take the signal.
    """
    if cancel is None and min(n_threads, len(tasks)) <= 1:
        return [work(task) for task in tasks]
    with ThreadPoolExecutor(n_threads) as pool:
        try:
            return list(pool.map(work, tasks))
        except BaseException:
            if cancel:
                cancel()
            pool.shutdown(cancel_futures=True)
            raise
