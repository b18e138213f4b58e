"""Downloads kept on disk. An entry is one zip file, so it has checksums and appears by one atomic rename."""

import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from forestlab.core.errors import InputError

Members = dict[str, bytes]
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


def cached(path: Path, download: Callable[[], Members]) -> Members:
    """The entry at `path`, downloaded if it is absent or damaged. Processes that race each write a whole entry."""
    with suppress(*DAMAGE), zipfile.ZipFile(path) as entry:
        return {name: entry.read(name) for name in entry.namelist()}
    try:
        members = download()
    except InputError as error:
        if path.exists():
            raise InputError(f"The cached file {path} is damaged, and a new download failed. {error}") from error
        raise
    try:
        _write(path, members)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Set OPENML_CACHE_DIR to another folder.") from error
    return members


def _write(path: Path, members: Members) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=".partial-") as folder:
        partial = Path(folder, path.name)
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as entry:
            for name, content in members.items():
                entry.writestr(name, content)
        partial.replace(path)
