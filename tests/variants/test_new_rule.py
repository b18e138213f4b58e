"""A split rule in a user's own file, swept from the command line."""

import subprocess
import sys
from pathlib import Path

from forestlab.experiments import load_results

EXAMPLE = Path(__file__).parents[2] / "docs" / "median_forest.py"
COMMAND = "run variant=mine.py dataset=wine,diabetes variant.n_estimators=20 protocol.folds=3 report=false out=out"


def sweep(folder):
    subprocess.run([Path(sys.executable).with_name("forestlab"), *COMMAND.split()], cwd=folder, check=True)
    results = load_results(folder / "out")
    assert set(results.variant) == {"median"}
    assert list(results.status) == ["ok"] * 6
    return results.accuracy.mean(), results.r2.mean()


def test_a_new_rule_is_swept_and_its_edits_take_effect(tmp_path):
    (tmp_path / "mine.py").write_text(EXAMPLE.read_text())
    accuracy, r2 = sweep(tmp_path)
    assert accuracy > 0.9
    assert r2 > 0.3
    (tmp_path / "mine.py").write_text(EXAMPLE.read_text().replace("while draw_feature", "while False and draw_feature"))
    accuracy, r2 = sweep(tmp_path)
    assert accuracy < 0.45
    assert r2 < 0.01
