import numpy as np
import pandas as pd
import pytest

from forestlab.experiments.cli import main
from forestlab.experiments.speed import timing


def test_the_printed_ratio_comes_from_the_measurements(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(timing, "_LEAST_SECONDS", 0)
    options = ["--peers", "scikit-learn", "--threads", "1", "--rounds", "2", "--csv", str(tmp_path / "times.csv")]
    assert main(["speed", "wine", "diabetes", *options]) == 0
    rows = pd.read_csv(tmp_path / "times.csv")
    assert len(rows) == 2 * 2 * 2
    fits, nodes = (rows.pivot_table(value, "dataset", "library", "median") for value in ("fit", "nodes"))
    ratio = np.sqrt((fits["scikit-learn"] / fits["forestlab"]).prod())
    assert f"geometric mean {ratio:.2f}" in capsys.readouterr().out
    assert list(nodes["forestlab"]) == pytest.approx(list(nodes["scikit-learn"]), rel=0.1)
