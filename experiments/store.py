"""A folder of results: Parquet files that appear by atomic rename and are never changed. It needs no lock."""

import uuid
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from forestlab.core.errors import InputError
from forestlab.experiments.metrics import METRICS

FORMAT = 1
FORMAT_FIELD = b"forestlab_format"


def _fields(kind: pa.DataType, names: str) -> list[tuple[str, pa.DataType]]:
    return [(name, kind) for name in names.split()]


SCHEMA = pa.schema(
    _fields(pa.string(), "variant setting params family fidelity citation dataset task target data_hash source")
    + _fields(pa.int64(), "openml_id n_rows n_features")
    + _fields(pa.string(), "protocol splits_hash")
    + _fields(pa.int64(), "seed repeat fold n_train n_test")
    + _fields(pa.string(), "curve")
    + _fields(pa.float64(), "curve_x")
    + _fields(pa.string(), "code status error traceback")
    + _fields(pa.float64(), " ".join(METRICS) + " n_nodes tune_seconds")
    + _fields(pa.string(), "tuned resolved_params versions hardware command predictions job key")
    + _fields(pa.int64(), "threads job_rows")
    + _fields(pa.timestamp("us", "UTC"), "created stored")
)
BLANK = {field.name: "" for field in SCHEMA if field.type == pa.string()}


class Store:
    """The result files of one output folder. `on_damage` is told of each file that cannot be read."""

    def __init__(self, folder: str | Path, on_damage: Callable[[Path], None] = lambda path: None) -> None:
        self.results = Path(folder) / "results"
        self.predictions = Path(folder) / "predictions"
        self.on_damage = on_damage

    def write(self, rows: list[dict[str, Any]], predictions: pa.Table | None = None) -> None:
        """Add a file with some rows of one job, after the file with their predictions."""
        name = f"{rows[0]['key']}-{uuid.uuid4().hex[:12]}.parquet"
        stamp: dict[str, Any] = {"stored": datetime.now(UTC)}
        if predictions is not None:
            _write(predictions, self.predictions / name)
            stamp["predictions"] = name
        _write(pa.Table.from_pylist([BLANK | row | stamp for row in rows], SCHEMA), self.results / name)

    def read(self, keys: Iterable[str] | None = None) -> pa.Table:
        """Every stored row, or those in the files of some keys."""
        paths = sorted(self.results.glob("[!.]*.parquet"))
        if keys is not None:
            wanted = set(keys)
            paths = [path for path in paths if path.name.partition("-")[0] in wanted]
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            tables = [table for table in pool.map(self.read_file, paths) if table is not None]
        return pa.concat_tables([SCHEMA.empty_table(), *tables], promote_options="default").combine_chunks()

    def read_file(self, path: Path) -> pa.Table | None:
        try:
            content = path.read_bytes()
        except FileNotFoundError:  # another sweep has just set it aside
            return None
        try:
            table = pq.ParquetFile(pa.BufferReader(content), page_checksum_verification=True).read(use_threads=False)
            version = int((table.schema.metadata or {})[FORMAT_FIELD])
        except (OSError, pa.ArrowException, KeyError, ValueError):
            self.on_damage(path)
            return None
        if version != FORMAT:
            raise InputError(f"{path} is in result format {version}; this version of forestlab reads format {FORMAT}.")
        return table.replace_schema_metadata()


def _write(table: pa.Table, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    table = table.replace_schema_metadata({FORMAT_FIELD: str(FORMAT)})
    pq.write_table(table, partial, write_page_checksum=True, write_statistics=False)
    partial.rename(path)
