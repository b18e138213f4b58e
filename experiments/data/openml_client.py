"""Downloads through the official client, which is slow to import and so is used only when the cache misses."""

import logging
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partialmethod
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import shorten
from typing import Any
from unittest.mock import patch

import openml
import requests
from openml.exceptions import OpenMLHashException, OpenMLServerException

from forestlab.core.errors import InputError
from forestlab.experiments.data.settings import openml_server, openml_timeout
from forestlab.experiments.dataset import Split

CONNECT_SECONDS = 5
TASKS = {
    openml.tasks.TaskType.SUPERVISED_CLASSIFICATION: "classification",
    openml.tasks.TaskType.SUPERVISED_REGRESSION: "regression",
}
_LOCK = threading.Lock()


def download_dataset(dataset_id: int) -> tuple[dict[str, Any], bytes]:
    """A dataset's description and its ARFF file, which unlike its Parquet file has a checksum."""
    with _client(f"dataset {dataset_id}"):
        dataset = openml.datasets.get_dataset(dataset_id, download_data=True)
        facts = {
            "name": dataset.name,
            "version": dataset.version,
            "target": dataset.default_target_attribute,
            "flagged": [name for name in (dataset.row_id_attribute, *(dataset.ignore_attribute or ())) if name],
        }
        return facts, Path(str(dataset.data_file)).read_bytes()


def download_task(task_id: int) -> tuple[dict[str, Any], list[Split]]:
    with _client(f"task {task_id}"):
        task = openml.tasks.get_task(task_id)
        if not isinstance(task, openml.tasks.OpenMLSupervisedTask) or task.task_type_id not in TASKS:
            raise InputError(f"This is a {task.task_type} task; only classification and regression tasks can be run.")
        parameters: Any = task.estimation_procedure["parameters"]
        facts = {
            "dataset": task.dataset_id,
            "target": task.target_name,
            "task": TASKS[task.task_type_id],
            "procedure": task.estimation_procedure["type"],
            "splits": int(parameters.get("number_repeats") or 1) * int(parameters.get("number_folds") or 1),
        }
        repeats = task.download_split().split
        return facts, [Split(r, f, *repeats[r][f][0]) for r in sorted(repeats) for f in sorted(repeats[r])]


def download_dataset_id(name: str) -> int:
    """The id of the oldest active dataset of this name."""
    with _client(f"the dataset named {name!r}"):
        found = openml.datasets.list_datasets(data_name=name, status="active", output_format="dataframe")
    if found.empty:
        raise InputError(f"OpenML has no active dataset named {name!r}.")
    return int(found["did"].min())


def download_suite(suite_id: int) -> list[int]:
    with _client(f"suite {suite_id}"):
        tasks = openml.study.get_suite(suite_id).tasks
    if not tasks:
        raise InputError(f"OpenML's suite {suite_id} has no tasks.")
    return tasks


@contextmanager
def _client(wanted: str) -> Iterator[None]:
    """Set the client up for one download, and leave its global settings as they were.

    It gets an empty folder, because it neither writes its own cache atomically nor checks it. It has no setting for
    a timeout, and would wait for a silent server for ever.
    """
    server, seconds = openml_server(), openml_timeout()
    timeout = (min(seconds, CONNECT_SECONDS), seconds)
    request = partialmethod(requests.Session.request, timeout=timeout, hooks={"response": _check_status})
    with (
        _LOCK,
        TemporaryDirectory() as folder,
        patch.multiple(
            openml.config,
            server=server,
            apikey=openml.config.apikey if server == openml.config.server else "",
            retry_policy="human",
            connection_n_retries=2,
            _root_cache_directory=Path(folder),
        ),
        patch.dict(os.environ, OPENML_SKIP_PARQUET="true"),
        patch.object(requests.Session, "request", request),
        patch("openml._api_calls.logging", logging.Logger("openml", logging.ERROR)),  # it warns on the root logger
    ):
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # a malformed reply can raise anything in the client's parsers
            cause = re.sub(r"api_key=\w+", "api_key=...", _cause(error))
            raise InputError(f"Could not get {wanted} from {server}: {cause}.") from None


def _check_status(response: requests.Response, **_: Any) -> None:
    """The client understands OpenML's own errors, which have status 412, but not a gateway's page."""
    if response.status_code != requests.codes.precondition_failed:
        response.raise_for_status()


def _cause(error: BaseException) -> str:
    if isinstance(error, OpenMLServerException):
        return f"{error.message.removesuffix(' - None')} (OpenML error {error.code})"
    if isinstance(error, OpenMLHashException):
        return "the download is incomplete or damaged, as its checksum is wrong"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the download was cut short"
    if isinstance(error, requests.Timeout):
        return "the server did not answer in time"
    if isinstance(error, requests.ConnectionError):
        reason = getattr(error.args[0], "reason", error)  # urllib3 wraps the system's error twice
        return f"the server cannot be reached ({reason.__cause__ or reason})"
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered with HTTP {error.response.status_code}"
    return f"the reply could not be read ({shorten(repr(error), 200)})"
