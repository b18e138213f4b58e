"""Where data comes from. Settings live in the environment, so worker processes and cluster jobs inherit them."""

import os
from pathlib import Path
from urllib.parse import urlsplit

from forestlab.core.errors import InputError

MIRROR_VARIABLE = "FORESTLAB_DATA"
SERVER_VARIABLE = "FORESTLAB_OPENML_SERVER"
TIMEOUT_VARIABLE = "FORESTLAB_OPENML_TIMEOUT"
MAIN_SERVER = "https://www.openml.org"


def configure_openml(server: str | None) -> None:
    """Use this OpenML server here and in processes started from now on. None changes nothing."""
    if server is not None:
        os.environ[SERVER_VARIABLE] = _api_address(server)


def openml_server() -> str:
    return _api_address(os.environ.get(SERVER_VARIABLE) or MAIN_SERVER)


def openml_timeout() -> float:
    """The seconds for which the server may stay silent."""
    seconds = os.environ.get(TIMEOUT_VARIABLE) or "20"
    if not seconds.isdecimal() or int(seconds) == 0:
        raise InputError(f"{TIMEOUT_VARIABLE} must be a positive whole number of seconds, not {seconds!r}.")
    return int(seconds)


def openml_cache() -> Path:
    """Each server has a folder, since servers give the same ids to different data."""
    default = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "openml")
    root = Path(os.environ.get("OPENML_CACHE_DIR") or default).expanduser()
    return root / "forestlab" / urlsplit(openml_server()).netloc.replace(":", "-")


def mirror_files() -> dict[str, Path]:
    """The Parquet files of the offline mirror, by dataset name."""
    if not os.environ.get(MIRROR_VARIABLE):
        return {}
    folder = Path(os.environ[MIRROR_VARIABLE]).expanduser()
    if not folder.is_dir():
        raise InputError(f"{MIRROR_VARIABLE} is set to {str(folder)!r}, which is not a folder.")
    return {path.stem: path for path in sorted(folder.glob("*.parquet"))}


def _api_address(server: str) -> str:
    if not server.startswith(("http://", "https://")):
        raise InputError(f"The OpenML server must be an address that starts with http:// or https://, not {server!r}.")
    return server.rstrip("/").removesuffix("/xml").removesuffix("/api/v1") + "/api/v1/xml"
