import logging
import os
from multiprocessing import get_context

import numpy as np
import pytest

from forestlab.core.errors import InputError
from forestlab.experiments.data import configure_openml, load_dataset, suite_datasets, summarize
from forestlab.experiments.data.settings import openml_cache, openml_server
from tests.experiments.data.replay import API, Replay, Reply, error

HEADER = "@relation toy\n" + "".join(f"@attribute {name} numeric\n" for name in ("row", "x", "leak"))
HEADER += "@attribute class {a,b}\n@data\n"
DENSE = HEADER + "".join(f"{i},{i % 3},{i // 4},{'ab'[i // 4]}\n" for i in range(8))
SPARSE = HEADER + "".join(f"{{0 {i},1 {i % 3},2 {i // 4},3 {'ab'[i // 4]}}}\n" for i in range(8))


@pytest.fixture(autouse=True)
def no_wait_between_tries(isolated, monkeypatch):
    monkeypatch.setattr("openml._api_calls._human_delay", lambda _: 0)


def failure(name, **options):
    with pytest.raises(InputError) as caught:
        load_dataset(name, **options)
    return str(caught.value)


def test_ids_names_tasks_and_suites_work_offline_once_cached(openml_replay):
    openml_replay.add_dataset(7, DENSE)
    openml_replay.add_task(70, 7, n_rows=8)
    openml_replay.add_suite(99, [70])
    for _ in ("online", "offline"):
        assert suite_datasets("cc18") == suite_datasets(99) == ["task:70"]
        by_id, by_name, task = map(load_dataset, ["openml:7", "openml:toy", "task:70"])
        assert by_id.content_hash == by_name.content_hash == task.content_hash
        assert (task.openml_id, task.source) == (7, "OpenML dataset 7 (toy, version 1), task 70")
        assert [split.test.tolist() for split in task.official_splits] == [[0, 2, 4, 6], [1, 3, 5, 7]]
        openml_replay.stop()
    assert openml_replay.requests.count("/data/7") == 1


@pytest.mark.parametrize("arff", [DENSE, SPARSE], ids=["dense", "sparse"])
@pytest.mark.parametrize(
    ("flags", "kept"),
    [
        ({"row_id_attribute": "row"}, "x,leak"),
        ({"ignore_attribute": "leak"}, "row,x"),
        ({"ignore_attribute": ["row", "leak", "absent"]}, "x"),
        ({"ignore_attribute": '"row","leak"'}, "x"),
        ({"row_id_attribute": "row", "ignore_attribute": ["leak", "class"]}, "x"),
    ],
)
def test_flagged_columns_never_become_features(openml_replay, read, arff, flags, kept):
    openml_replay.add_dataset(7, arff, **flags)
    dropped = [name for name in ("row", "x", "leak") if name not in kept.split(",")]
    expected = read(DENSE, "data.arff", settings=f"ignore = {dropped}\nkeep = {kept.split(',')}")
    assert load_dataset("openml:7").content_hash == expected.content_hash


def test_a_dataset_without_one_target(openml_replay):
    openml_replay.add_dataset(7, DENSE, default_target_attribute=None)
    openml_replay.add_dataset(8, DENSE, default_target_attribute="leak,class")
    assert "no target" in failure("openml:7")
    assert "several targets (leak, class)" in failure("openml:8")
    assert load_dataset("openml:8", target="class").X.columns.tolist() == ["row", "x"]


def test_a_catalogued_name_is_fetched_by_its_id(openml_replay):
    openml_replay.add_dataset(31, DENSE, name="credit-g")
    dataset = load_dataset("credit-g")
    assert (dataset.openml_id, dataset.source.split(";")[0]) == (31, "Hofmann")


def test_kinds_of_task(openml_replay):
    openml_replay.add_dataset(7, DENSE)
    openml_replay.add_task(71, 7, n_rows=8, target="x", task_type=2)
    openml_replay.add_task(72, 7, n_rows=8, task_type=5)
    assert load_dataset("task:71").task == "regression"
    assert "This task predicts 'x'" in failure("task:71", target="class")
    assert "Clustering task" in failure("task:72")


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (error(111, "Unknown dataset"), "Unknown dataset (OpenML error 111)"),
        (error(107, "Database connection error"), "Database connection error"),
        (error(112, "No access granted"), "No access granted"),
        (Reply(b"Bad gateway", 502), "HTTP 502"),
        (Reply(b"<html><body>Maintenance</body></html>", 503), "HTTP 503"),
        (Reply(b"<html>Log in to the network</html>"), "could not be read"),
        (Reply(b"<oml:data_set_desc"), "malformed"),
        (Reply(b"", silent=True), "did not answer in time"),
    ],
)
def test_error_replies_fail_with_the_cause(openml_replay, monkeypatch, reply, cause):
    monkeypatch.setenv("FORESTLAB_OPENML_TIMEOUT", "1")
    openml_replay.replies[f"{API}/data/7"] = reply
    assert cause in failure("openml:7")
    assert len(openml_replay.requests) <= 2


def test_an_outage_and_an_unknown_name(openml_replay):
    assert "no active dataset named 'nothing'" in failure("openml:nothing")
    openml_replay.stop()
    message = failure("openml:7")
    assert openml_replay.url in message
    assert "cannot be reached" in message
    assert "refused" in message


@pytest.mark.parametrize(("promised", "cause"), [(None, "checksum is wrong"), (len(DENSE), "cut short")])
def test_a_truncated_download_is_never_cached(openml_replay, promised, cause):
    reply = openml_replay.add_dataset(7, DENSE)
    reply.body, reply.promised = reply.body.removesuffix(b"7,1,1,b\n"), promised
    assert cause in failure("openml:7")
    openml_replay.add_dataset(7, DENSE)
    assert len(load_dataset("openml:7").y) == 8


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda body: body.removesuffix(b"TEST,7,0,1\n"), "fold 1 of the official splits is incomplete"),
        (lambda body: body[: body.index(b"TRAIN,0,0,1")], "it has 1 of 2"),
        (lambda body: body[:-5], "could not be read"),
        (lambda body: body + b"TRAIN,0,0,0\n", "tests on training rows"),
    ],
)
def test_bad_splits_are_never_cached(openml_replay, damage, cause):
    openml_replay.add_dataset(7, DENSE)
    reply = openml_replay.add_task(70, 7, n_rows=8)
    reply.body = damage(reply.body)
    assert cause in failure("task:70")
    openml_replay.add_task(70, 7, n_rows=8)
    assert len(load_dataset("task:70").official_splits) == 2


def test_a_damaged_cache_is_fetched_again_or_named(openml_replay):
    openml_replay.add_dataset(7, DENSE)
    expected = load_dataset("openml:7").content_hash
    [entry] = openml_cache().iterdir()
    whole = entry.read_bytes()
    entry.write_bytes(whole[: len(whole) // 2])
    assert load_dataset("openml:7").content_hash == expected
    assert openml_replay.requests.count("/data/7") == 2
    openml_replay.stop()
    for position in range(0, len(whole), 3):
        entry.write_bytes(whole[:position] + bytes([whole[position] ^ 0x55]) + whole[position + 1 :])
        try:
            assert load_dataset("openml:7").content_hash == expected  # the byte was in a field that nothing reads
        except InputError as caught:
            assert f"{entry} is damaged" in str(caught)


def test_two_workers_want_one_dataset(openml_replay):
    openml_replay.add_dataset(7, DENSE)
    with get_context("fork").Pool(2) as workers:
        hashes = [dataset.content_hash for dataset in workers.map(load_dataset, ["openml:7"] * 2)]
    openml_replay.stop()
    assert hashes == [load_dataset("openml:7").content_hash] * 2
    assert [path.name for path in openml_cache().iterdir()] == ["dataset-7.zip"]


def test_each_server_has_its_own_cache(openml_replay):
    openml_replay.add_dataset(7, DENSE)
    first = load_dataset("openml:7")
    other = Replay()
    other.add_dataset(7, DENSE + "8,0,0,a\n")
    configure_openml(f"{other.url}/api/v1/xml/")
    configure_openml(None)
    try:
        assert os.environ["FORESTLAB_OPENML_SERVER"] == openml_server() == other.url + API
        assert len(load_dataset("openml:7").y) == len(first.y) + 1
    finally:
        other.stop()
    with pytest.raises(InputError, match="starts with http"):
        configure_openml("127.0.0.1")


def test_the_client_keeps_its_settings_and_its_key(openml_replay, monkeypatch, caplog):
    import openml

    monkeypatch.setattr(openml.config, "apikey", "secret")
    before = openml.config.get_config_as_dict()
    openml_replay.add_dataset(7, DENSE)
    with caplog.at_level(logging.WARNING):
        load_dataset("openml:7")
    assert openml.config.get_config_as_dict() == before
    assert "secret" not in "".join(openml_replay.requests)
    assert not caplog.records


def test_recorded_task_1882(openml_recordings):
    for _ in ("online", "offline"):
        dataset = load_dataset("task:1882")
        assert "898 rows, 38 features, target 'class' (classification, 5 classes)" in summarize(dataset)
        assert len(dataset.official_splits) == 100
        assert dataset.official_splits[0].train[:4].tolist() == [16, 371, 527, 800]
        tested = np.concatenate([split.test for split in dataset.official_splits])
        assert (np.bincount(tested) == 10).all()
        openml_recordings.stop()


@pytest.mark.parametrize(
    ("mirrored", "remote"), [("kr-vs-kp", "task:3"), ("iris", "openml:61"), ("anneal", "openml:2")]
)
def test_the_mirror_and_openml_agree(openml_recordings, shared_mirror, mirrored, remote):
    ours, theirs = load_dataset(mirrored), load_dataset(remote)
    assert (ours.content_hash, ours.openml_id) == (theirs.content_hash, theirs.openml_id)


def test_recorded_flags_and_types(openml_recordings):
    assert "animal" not in load_dataset("openml:62").X
    assert load_dataset("openml:561").task == "regression"
    assert load_dataset("openml:292").X.shape == (85, 14)
    assert load_dataset("openml:40945").X.shape == (1309, 13)
    mice = load_dataset("openml:40966", target="DYRK1A_N")  # the recording is cut to one class
    assert not {"MouseID", "Genotype", "Treatment", "Behavior"} & set(mice.X)
