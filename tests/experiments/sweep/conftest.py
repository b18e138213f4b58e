import json
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from hydra.core.config_store import ConfigStore

from forestlab.experiments import cli, load_results
from forestlab.experiments.sweep import methods
from forestlab.variants import registry
from tests.experiments.data.replay import openml_recordings, openml_replay  # noqa: F401

COMMAND = str(Path(sys.executable).with_name("forestlab"))
PROBE = ("variant=probe.py", "dataset=iris", "protocol.folds=3")
QUIET = ("out=out", "report=false", "workers=1")


@pytest.fixture(autouse=True)
def workplace(openml_replay, tmp_path, monkeypatch):  # noqa: F811
    """A folder of one's own with probe.py in it, no real OpenML, and a registry that is restored afterwards."""
    shutil.copy(Path(__file__).with_name("probe.py"), tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FORESTLAB_DATA", raising=False)
    monkeypatch.setattr(registry, "_variants", dict(registry._variants))
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    ConfigStore.instance().repo.pop("variant", None)
    methods._included.clear()


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def forestlab(capsys):
    """The command, in this process."""

    def call(*arguments):
        try:
            status = cli.main(list(arguments))
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capsys.readouterr())

    return call


@pytest.fixture
def run(forestlab):
    """`forestlab run` into out/, without a report, and with the expected exit status."""

    def call(*arguments, status=0):
        outcome = forestlab("run", *QUIET, *arguments)
        assert outcome.status == status, outcome.err
        return outcome

    return call


@pytest.fixture
def start():
    """Start `forestlab run` as a process group, which is ended with the test."""
    started = []

    def call(*arguments):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "start_new_session": True}
        started.append(psutil.Popen([COMMAND, "run", *QUIET, *arguments], **options))
        return started[-1]

    yield call
    for process in started:
        if process.poll() is None:
            process.kill()
        process.stdout.close()


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def fits():
    log = Path("fits.log")
    return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []


def scores(folder="out"):
    return load_results(folder)[["variant", "dataset", "repeat", "fold", "status", "accuracy", "log_loss"]]


def write_csv(name, seed=0, n=120):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(n, 3)).round(3), columns=["a", "b", "c"])
    table["label"] = np.where(table.a + rng.normal(size=n) > 0, "yes", "no")
    Path(name).parent.mkdir(exist_ok=True)
    table.to_csv(name, index=False)
    return table
