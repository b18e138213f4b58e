import os
from pathlib import Path

import pandas as pd
import pytest

from forestlab.experiments import load_results
from tests.experiments.sweep.conftest import PROBE, fits, scores

SWEEP = (*PROBE, "dataset=iris,wine")
slurm = pytest.mark.skipif("FORESTLAB_TEST_SLURM" not in os.environ, reason="see docs/cluster.md")


@pytest.mark.parametrize(
    "launcher",
    [
        "workers=2",
        "hydra/launcher=basic",
        "hydra/launcher=joblib hydra.launcher.n_jobs=2",
        "hydra/launcher=submitit_local",
        pytest.param("hydra/launcher=submitit_slurm", marks=slurm),
    ],
)
def test_every_launcher_gives_the_serial_scores(run, launcher):
    run(*SWEEP, "out=serial")
    run(*SWEEP, *launcher.split())
    pd.testing.assert_frame_equal(scores(), scores("serial"))


@pytest.mark.parametrize("launcher", ["basic", pytest.param("submitit_slurm", marks=slurm)])
def test_other_launchers_survive_a_death_and_a_timeout(run, launcher):
    run(*PROBE, "variant.act=kill,hang,ok", "timeout=3", f"hydra/launcher={launcher}", status=1)
    assert load_results("out").status.tolist() == ["timeout", "failed", "ok", "ok", "ok"]


def test_a_job_that_the_scheduler_loses_spares_the_others(run, monkeypatch):
    monkeypatch.setattr("submitit.Job._results_timeout_s", 1)
    run(*PROBE, "variant.act=kill_parent,ok", "hydra/launcher=submitit_local", status=1)
    rows = load_results("out")
    assert rows.status.tolist() == ["failed", "ok", "ok", "ok"]
    assert "The scheduler ended job" in rows.error[0]


@pytest.mark.parametrize("threads", [1, 2])
def test_cores_are_not_oversubscribed(run, monkeypatch, threads):
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)
    run(*SWEEP, "variant.max_depth=null", "variant.act=slow", "workers=null", f"threads={threads}")
    assert {fit["n_jobs"] for fit in fits()} == {threads}
    assert max(fit["pools"] for fit in fits()) <= threads
    assert len({fit["pid"] for fit in fits()}) * threads <= 2


def test_hydras_job_settings_reach_the_workers(run):
    Path("probe.py").write_text(Path("probe.py").read_text().replace("lambda: None", 'lambda: os.environ["NEEDED"]'))
    run(*PROBE, status=1)
    run(*PROBE, "+hydra.job.env_set.NEEDED=yes")
    assert set(scores().status) == {"ok"}
