"""Downloads kept on disk. An entry is one zip file, so it has checksums and appears by one atomic rename."""

import json
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from forestlab.core.errors import InputError
from forestlab.experiments.data.settings import openml_cache

Entry = tuple[Any, bytes]  # facts that JSON can hold, and the content of a file
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, OSError, RuntimeError, ValueError)


def cached(key: str, download: Callable[[], Entry]) -> Entry:
    """The entry, downloaded if it is absent or damaged. Processes that race each write a whole entry."""
    path = openml_cache() / f"{key}.zip"
    with suppress(*DAMAGE), zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("facts.json")), archive.read("content")
    try:
        entry = download()
    except InputError as error:
        if path.exists():
            raise InputError(f"The cached file {path} is damaged, and a new download failed. {error}") from error
        raise
    try:
        _write(path, *entry)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Set OPENML_CACHE_DIR to another folder.") from error
    return entry


def _write(path: Path, facts: Any, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=".partial-") as folder:
        partial = Path(folder, path.name)
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr("facts.json", json.dumps(facts))
            archive.writestr("content", content)
        partial.replace(path)
