import pytest

from forestlab.experiments import store as store_module
from forestlab.experiments.store import Store


@pytest.fixture
def store(tmp_path, monkeypatch):
    """Five files of a row each, remembered."""
    monkeypatch.setattr(store_module, "BATCH", 2)
    store = Store(tmp_path)
    for fold in range(5):
        store.write([{"key": f"k{fold}", "fold": fold}])
    store.read(remember=True)
    return store


def folds(store):
    return sorted(store.read()["fold"].to_pylist())


def test_remembered_files_are_not_opened_again(store, monkeypatch):
    store.write([{"key": "k5", "fold": 5}])
    opened = []
    monkeypatch.setattr(store, "read_file", lambda path: opened.append(path.name[:2]) or Store.read_file(store, path))
    assert folds(store) == [0, 1, 2, 3, 4, 5]
    assert opened == ["k5"]
    assert store.read().schema == store_module.SCHEMA


def test_the_copy_hides_no_deleted_or_damaged_file(store):
    deleted, damaged, *_ = sorted(store.results.iterdir())
    deleted.unlink()
    damaged.write_bytes(b"damaged")
    named = []
    store.on_damage = named.append
    assert folds(store) == [2, 3, 4]
    assert named == [damaged]


def test_a_damaged_copy_loses_nothing(store):
    store.cache.write_bytes(store.cache.read_bytes()[:500])
    store.on_damage = pytest.fail
    assert folds(store) == [0, 1, 2, 3, 4]
