"""A user's variant that logs its fits and misbehaves on request. Tests copy this file out of the checkout."""

import ctypes
import json
import multiprocessing
import os
import signal
import time
from pathlib import Path

import numba
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.tree import ExtraTreeClassifier
from threadpoolctl import threadpool_info

from forestlab.variants import register


def compile_slowly():
    with numba.core.compiler_lock.global_compiler_lock:
        time.sleep(2)


ACTS = {
    "ok": lambda: None,
    "raise": lambda: 1 / 0,
    "kill": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "exit": lambda: os._exit(0),
    "memory": lambda: np.empty(2**58, dtype=np.uint8),
    "hang": lambda: ctypes.PyDLL(None).sleep(600),  # holds the interpreter lock
    "slow": lambda: time.sleep(0.4),
    "compile": compile_slowly,
    "flaky": lambda: Path("repaired").read_text(),
    "kill_parent": lambda: (os.kill(multiprocessing.parent_process().pid, signal.SIGKILL), time.sleep(60)),
}


class Probe(ClassifierMixin, BaseEstimator):
    def __init__(self, act="ok", max_depth=3, n_jobs=None, random_state=None):
        self.act, self.max_depth, self.n_jobs, self.random_state = act, max_depth, n_jobs, random_state

    def fit(self, X, y):
        if len(y) > 60:  # not the warm-up
            ACTS[self.act]()
            entry = {"pid": os.getpid(), "n_jobs": self.n_jobs, "seed": self.random_state}
            if self.max_depth is None:
                entry["pools"] = max(pool["num_threads"] for pool in threadpool_info())
            with Path("fits.log").open("a") as log:
                log.write(json.dumps(entry) + "\n")
        self.tree_ = ExtraTreeClassifier(max_depth=self.max_depth, random_state=self.random_state).fit(X, y)
        self.classes_ = self.tree_.classes_
        return self

    def predict(self, X):
        return self.tree_.predict(X)

    def predict_proba(self, X):
        return self.tree_.predict_proba(X)


register("probe", classifier=Probe)
