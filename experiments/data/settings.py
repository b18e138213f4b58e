"""Where data comes from. Settings live in the environment, so worker processes and cluster jobs inherit them."""

import os
from pathlib import Path

from forestlab.core.errors import InputError

MIRROR_VARIABLE = "FORESTLAB_DATA"
SERVER_VARIABLE = "FORESTLAB_OPENML_SERVER"


def configure_openml(server: str | None) -> None:
    """Use this OpenML server here and in processes started from now on. None changes nothing."""
    if server is not None:
        os.environ[SERVER_VARIABLE] = server


def mirror_files() -> dict[str, Path]:
    """The Parquet files of the offline mirror, by dataset name."""
    if not os.environ.get(MIRROR_VARIABLE):
        return {}
    folder = Path(os.environ[MIRROR_VARIABLE]).expanduser()
    if not folder.is_dir():
        raise InputError(f"{MIRROR_VARIABLE} is set to {str(folder)!r}, which is not a folder.")
    return {path.stem: path for path in sorted(folder.glob("*.parquet"))}
