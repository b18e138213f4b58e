"""An OpenML server on loopback. Import `openml_replay` or `openml_recordings` into a test module to use it."""

import csv
import hashlib
import json
import re
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import xmltodict

SHARED = Path(__file__).resolve().parents[4] / "shared"
RECORDINGS = SHARED / "openml_responses"
API = "/api/v1/xml"
HOST = re.compile(rb"(url>)https?://[^/<]+")


@dataclass
class Reply:
    body: bytes
    status: int = 200
    promised: int | None = None  # a Content-Length other than the body's
    silent: bool = False  # never answer


def xml(root, content):
    """OpenML's XML for content laid out like its JSON."""

    def prefixed(value):
        if isinstance(value, dict):
            return {key if key[0] in "@#" else f"oml:{key}": prefixed(item) for key, item in value.items()}
        return [prefixed(item) for item in value] if isinstance(value, list) else value

    return xmltodict.unparse(prefixed({root: {"@xmlns:oml": "http://openml.org/openml", **content}})).encode()


def error(code, message):
    return Reply(xml("error", {"code": code, "message": message}), status=412)


class Replay(ThreadingHTTPServer):
    """Answers from `replies`, by URL path, and lists the paths asked for in `requests`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies, self.requests, self.stopped = {}, [], threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        self.stopped.set()
        self.shutdown()
        self.server_close()

    def add_recordings(self):
        """The client speaks XML, so JSON recordings are converted where there is no XML one."""
        with (RECORDINGS / "index.csv").open(encoding="utf-8") as index:
            for row in csv.DictReader(index):
                path, body = row["url_path"], (RECORDINGS / row["file"]).read_bytes()
                if re.fullmatch(r"/api/v1/json/data/(features/)?\d+", path):
                    [(root, content)] = json.loads(body, strict=False).items()
                    self.replies.setdefault(path.replace("json", "xml"), Reply(xml(root, content)))
                elif "/json/" not in path:
                    self.replies[path] = Reply(body, int(row["http_status"]))

    def add_dataset(self, dataset_id, arff, name="toy", **description):
        """Returns the reply that holds the data."""
        body = arff.encode()
        description = {
            **{"id": dataset_id, "name": name, "version": 1, "format": "ARFF", "url": f"{self.url}/data/{dataset_id}"},
            **{"md5_checksum": hashlib.md5(body).hexdigest(), "default_target_attribute": "class", **description},
        }
        feature = {"index": 0, "name": "class", "data_type": "nominal", "nominal_value": ["a", "b"]}
        self.replies[f"{API}/data/{dataset_id}"] = Reply(xml("data_set_description", description))
        self.replies[f"{API}/data/features/{dataset_id}"] = Reply(xml("data_features", {"feature": [feature]}))
        self.replies[f"{API}/data/list/data_name/{name}"] = Reply(
            xml("data", {"dataset": [{"did": dataset_id + 1000, "version": 2}, {"did": dataset_id, "version": 1}]})
        )
        self.replies[f"/data/{dataset_id}"] = Reply(body)
        return self.replies[f"/data/{dataset_id}"]

    def add_task(self, task_id, dataset_id, n_rows, folds=2, target="class", task_type=1):
        """Row i is tested in fold i % folds. Returns the reply that holds the splits."""
        procedure = {
            "type": "crossvalidation",
            "data_splits_url": f"{self.url}/splits/{task_id}",
            "parameter": [{"@name": "number_repeats", "#text": "1"}, {"@name": "number_folds", "#text": str(folds)}],
        }
        inputs = [
            {"@name": "source_data", "data_set": {"data_set_id": dataset_id, "target_feature": target}},
            {"@name": "estimation_procedure", "estimation_procedure": procedure},
        ]
        kind = {1: "Supervised Classification", 2: "Supervised Regression", 5: "Clustering"}[task_type]
        task = {"task_id": task_id, "task_type_id": task_type, "task_type": kind, "input": inputs}
        lines = ["@relation splits", "@attribute type {TRAIN,TEST}"]
        lines += [*(f"@attribute {name} numeric" for name in ("rowid", "repeat", "fold")), "@data"]
        lines += [f"{'TEST' if i % folds == f else 'TRAIN'},{i},0,{f}" for f in range(folds) for i in range(n_rows)]
        self.replies[f"{API}/task/{task_id}"] = Reply(xml("task", task))
        self.replies[f"/splits/{task_id}"] = Reply("\n".join([*lines, ""]).encode())
        return self.replies[f"/splits/{task_id}"]

    def add_suite(self, suite_id, task_ids):
        study = dict.fromkeys(("name", "description", "status", "creation_date", "creator"), "toy")
        study |= {"id": suite_id, "main_entity_type": "task", "tasks": {"task_id": task_ids}}
        self.replies[f"{API}/study/{suite_id}"] = Reply(xml("study", study))

    def reply_to(self, path):
        if name := re.search(r"/data/list/(.*/)?data_name/([^/]+)", path):
            return self.replies.get(f"{API}/data/list/data_name/{name[2]}", error(372, "No results"))
        return self.replies.get(path, error(111, "Unknown dataset"))


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        self.server.requests.append(self.path)
        reply = self.server.reply_to(path)
        if reply.silent:
            self.server.stopped.wait()
            return
        # Recorded descriptions point at real hosts.
        body = HOST.sub(rb"\1" + self.server.url.encode(), reply.body) if path.startswith(API) else reply.body
        self.send_response(reply.status)
        self.send_header("Content-Type", "text/plain; charset=utf-8")
        self.send_header("Content-Length", str(reply.promised or len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def openml_replay(monkeypatch, tmp_path):
    """An empty server and an empty cache, which this process and its children use."""
    server = Replay()
    monkeypatch.setenv("FORESTLAB_OPENML_SERVER", server.url)
    monkeypatch.setenv("OPENML_CACHE_DIR", str(tmp_path / "openml-cache"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield server
    server.stop()


@pytest.fixture
def openml_recordings(openml_replay):
    """The same server, with replies recorded from OpenML. Import `openml_replay` too."""
    if not RECORDINGS.is_dir():
        pytest.skip("needs the recorded OpenML replies in ../shared")
    openml_replay.add_recordings()
    return openml_replay
