import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

from forestlab.experiments.data import hashing
from forestlab.experiments.data.build import build_dataset
from forestlab.experiments.data.table import Table

X = pd.DataFrame({"a": [0.0, 1, 2, 0], "b": [np.nan, 0, 0.5, 3], "c": list("pqpr")})
Y = pd.Series(list("uvuv"))


def hash_of(X=X, y=Y):
    return build_dataset("toy", Table(X, y)).content_hash


def test_storage_names_and_category_order_do_not_count():
    stored = X.astype({"a": "uint8", "b": "float32", "c": pd.CategoricalDtype(["unused", "r", "q", "p"])})
    assert hash_of(stored.set_axis(list("xyz"), axis=1), Y.astype(pd.CategoricalDtype(["v", "u"]))) == hash_of()
    assert hash_of(X.assign(a=[-0.0, 1, 2, 0], b=[-np.nan, 0, 0.5, 3])) == hash_of()


def test_sparse_form_and_block_size_do_not_count(monkeypatch):
    dense = X[["a", "b"]]
    sparse, expected = csr_array(dense.to_numpy()), hash_of(dense)
    assert hash_of(sparse) == expected
    sparse.data[sparse.data == 3] = 0  # a stored zero
    assert hash_of(sparse) == hash_of(dense.replace(3, 0))
    monkeypatch.setattr(hashing, "BLOCK_CELLS", 1)
    assert hash_of(dense) == expected


@pytest.mark.parametrize(
    "changed",
    [
        {"X": X.assign(a=[0, 1, np.nextafter(2, 3), 0])},
        {"X": X.assign(a=[1, 0, 2, 0])},
        {"X": X.fillna(0)},
        {"X": X.assign(c=list("pqps"))},
        {"X": X.assign(c=[None, *"qpr"])},
        {"X": X.astype({"a": "category"})},
        {"X": X.assign(zeros=0)},
        {"X": X[["b", "a", "c"]]},
        {"X": X[::-1], "y": Y[::-1]},
        {"y": pd.Series(list("uvvv"))},
    ],
)
def test_any_change_of_values_counts(changed):
    assert hash_of(**changed) != hash_of()


def test_category_codes_do_not_follow_the_order_of_rows():
    dataset = build_dataset("sorted by class", Table(pd.DataFrame({"name": list("dbca")}), pd.Series(list("uuvv"))))
    assert dataset.X["name"].cat.codes.tolist() == [3, 1, 2, 0]
