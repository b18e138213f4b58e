import subprocess
import sys

import numpy as np
import pandas as pd

from forestlab.experiments import load_results
from tests.experiments.data.samples import CLEAN, MESSY

SMALL = ["variant=sklearn_rf", "variant.n_estimators=3", "report=false", "workers=1"]


def run(*arguments):
    command = [sys.executable, "-c", "from forestlab.experiments.cli import main; main()", "run", *SMALL, *arguments]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stderr
    return process.stdout


def test_task_1882_runs_on_its_official_splits_and_again_offline(openml_recordings, monkeypatch):
    monkeypatch.setenv("FORESTLAB_OPENML_SERVER", f"{openml_recordings.url}/wrong")  # the option overrides it
    scores = []
    for out in ("online", "offline"):
        assert "100 official splits" in run("dataset=task:1882", f"openml_server={openml_recordings.url}", f"out={out}")
        openml_recordings.stop()
        scores.append(load_results(out).set_index(["repeat", "fold"])["accuracy"].sort_index())
    assert scores[0].index.tolist() == list(np.ndindex(10, 10))
    assert scores[0].mean() > 684 / 898  # the largest class
    pd.testing.assert_series_equal(*scores)


def test_messy_files_score_exactly_as_the_clean_one(tmp_path):
    forms = ["decimal commas", "byte-order mark", "windows encoding", "title", "upper case", "everything"]
    files = {"clean.csv": CLEAN} | {f"{form.replace(' ', '_')}.csv": MESSY[form] for form in forms}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    printed = run(f"dataset={','.join(files)}", "out=out")
    assert "clean.csv: 40 rows, 6 features, target 'label' (classification, 2 classes)" in printed
    scores = load_results("out").pivot(index=["repeat", "fold"], columns="dataset", values="brier")
    assert sorted(scores) == sorted(files)
    assert scores["clean.csv"].nunique() > 1
    assert scores.eq(scores["clean.csv"], axis=0).all(axis=None)
