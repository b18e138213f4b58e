import subprocess
import sys

import pytest

from forestlab.experiments import load_results
from forestlab.experiments.data import load_dataset
from tests.experiments.data.samples import CLEAN, MESSY

QUIET = ["report=false", "workers=1"]


def run(*arguments):
    command = [sys.executable, "-c", "from forestlab.experiments.cli import main; main()", "run", *QUIET, *arguments]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stderr
    return process.stdout


def test_task_1882_runs_on_its_official_splits_and_again_offline(openml_recordings, monkeypatch, tmp_path):
    """A majority vote, because its score on each official fold is known."""
    (tmp_path / "majority.yaml").write_text("classifier: {_target_: sklearn.dummy.DummyClassifier}\ncategories: keep")
    monkeypatch.setenv("FORESTLAB_OPENML_SERVER", f"{openml_recordings.url}/wrong")  # the option overrides it
    arguments = ["include=[majority.yaml]", "variant=majority", f"openml_server={openml_recordings.url}"]
    for out in ("online", "offline"):
        assert "100 official splits" in run(*arguments, "dataset=task:1882", f"out={out}")
        openml_recordings.stop()
    task = load_dataset("task:1882")
    expected = {(split.repeat, split.fold): (task.y[split.test] == "3").mean() for split in task.official_splits}
    for out in ("online", "offline"):
        assert load_results(out).set_index(["repeat", "fold"])["accuracy"].to_dict() == pytest.approx(expected)


def test_messy_files_score_exactly_as_the_clean_one(tmp_path):
    forms = ["decimal commas", "byte-order mark", "windows encoding", "title", "upper case", "everything"]
    files = {"clean.csv": CLEAN} | {f"{form.replace(' ', '_')}.csv": MESSY[form] for form in forms}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    printed = run("variant=sklearn_rf", "variant.n_estimators=3", f"dataset={','.join(files)}", "out=out")
    assert "clean.csv: 40 rows, 6 features, target 'label' (classification, 2 classes)" in printed
    scores = load_results("out").pivot(index=["repeat", "fold"], columns="dataset", values="brier")
    assert sorted(scores) == sorted(files)
    assert scores["clean.csv"].nunique() > 1
    assert scores.eq(scores["clean.csv"], axis=0).all(axis=None)
