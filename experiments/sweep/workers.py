"""Worker processes, which may die without harm to the sweep and never outlive it."""

import contextlib
import faulthandler
import multiprocessing
import multiprocessing.forkserver
import os
import signal
import threading
from collections.abc import Callable, Iterator
from multiprocessing.context import ForkServerContext, ForkServerProcess
from typing import Any

from pebble import ProcessPool

PRELOADED = ["forestlab.experiments.sweep.execute", "forestlab.experiments.sweep.launcher"]
THREAD_VARIABLES = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "LOKY_MAX_CPU_COUNT"]
CLEAN_EXIT = 256  # stands for exit status 0


class _Worker(ForkServerProcess):
    """pebble takes status 0 for a planned retirement, and would wait for ever on a job whose library called exit(0)."""

    @property
    def exitcode(self) -> int | None:
        return CLEAN_EXIT if super().exitcode == 0 else super().exitcode


class _Context(ForkServerContext):
    Process = _Worker


def start_server() -> None:
    """Start the process that workers are forked from. It imports the libraries once, while the sweep is planned."""
    multiprocessing.set_forkserver_preload(PRELOADED)
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)  # inherited, so that Ctrl-C is answered by us alone
    try:
        multiprocessing.forkserver.ensure_running()
    finally:
        signal.signal(signal.SIGINT, handler)


@contextlib.contextmanager
def worker_pool(size: int, threads: int) -> Iterator[ProcessPool]:
    """A pool that replaces dead workers, and ends the running ones on leaving."""
    start_server()
    environment = dict(os.environ) | dict.fromkeys(THREAD_VARIABLES, str(threads))
    pool = ProcessPool(size, initializer=_prepare, initargs=[environment], context=_Context())
    try:
        yield pool
    finally:
        pool.stop()
        pool.join()


def isolated(task_function: Callable[[Any], None], cfg: Any) -> None:
    """Run a job in a worker of its own, for launchers that would not survive its death."""
    with worker_pool(1, cfg.threads) as pool:
        pool.schedule(task_function, [cfg]).result()


def _prepare(environment: dict[str, str]) -> None:
    os.environ.clear()
    os.environ.update(environment)
    faulthandler.enable()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # a handler written in Python would wait for compiled code
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
