"""Wall-clock targets. They need a quiet machine, so they run only on request; see docs/sweeps.md."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

from forestlab.experiments import load_results
from tests.experiments.sweep.conftest import COMMAND

MIRROR = os.environ.get("FORESTLAB_DATA") and str(Path(os.environ["FORESTLAB_DATA"]).resolve())
UCI = (
    "anneal,audiology,autos,balance-scale,banknote,breast-w,car,cmc,credit-a,credit-g,"
    "dermatology,ecoli,glass,heart-c,hypothyroid,ionosphere,kr-vs-kp,sonar,spambase,vehicle"
)

pytestmark = pytest.mark.skipif(not (MIRROR and "FORESTLAB_TEST_SPEED" in os.environ), reason="see docs/sweeps.md")


def seconds(*command):
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, env=os.environ | {"FORESTLAB_DATA": MIRROR})
    return time.perf_counter() - start


def test_a_sweep_against_hydra_joblib_and_scikit_learn():
    sweep = (COMMAND, "run", "variant=breiman", f"dataset={UCI}")
    seconds(*sweep, "out=warm-up", "report=false")
    ours, reported = seconds(*sweep, "out=ours", "report=false"), seconds(*sweep, "out=reported")
    script = Path(__file__).with_name("plain_sweep.py")
    theirs = seconds(sys.executable, script, "-m", "hydra/launcher=joblib", f"+dataset={UCI}")
    their_accuracy = pd.concat(pd.read_csv(f"{name}.csv") for name in UCI.split(",")).test_score.mean()
    print(f"\nHydra, joblib and scikit-learn: {theirs:.1f} s, accuracy {their_accuracy:.4f}")
    print(f"forestlab: {ours:.1f} s ({theirs / ours:.2f}x), accuracy {load_results('ours').accuracy.mean():.4f}")
    print(f"forestlab with its report: {reported:.1f} s ({theirs / reported:.2f}x)")
    assert theirs / ours >= 3


def test_repeating_a_finished_sweep_of_400_jobs():
    sweep = (COMMAND, "run", "variant=breiman,extra_trees", f"dataset={UCI}", "variant.n_estimators=range(1,11)")
    seconds(*sweep)
    bare, reported = seconds(*sweep, "report=false"), seconds(*sweep)
    print(f"\nRepeating 400 finished jobs: {bare:.1f} s; with the report, {reported:.1f} s")
    assert reported < 15
