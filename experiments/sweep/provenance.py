"""Where and with what a result was computed."""

import functools
import importlib.metadata
import json
import os
import platform
from datetime import UTC, datetime
from typing import Any


def provenance(libraries: dict[str, str], command: str, threads: int) -> dict[str, Any]:
    """The provenance columns of a row computed now, in this process."""
    return {
        "versions": json.dumps(_own_versions() | libraries, sort_keys=True),
        "hardware": _hardware(),
        "threads": threads,
        "command": command,
        "created": datetime.now(UTC),
    }


@functools.cache
def _own_versions() -> dict[str, str]:
    return {"python": platform.python_version(), "forestlab": importlib.metadata.version("forestlab")}


@functools.cache
def _hardware() -> str:
    from llvmlite.binding import get_host_cpu_name

    cores = os.cpu_count()
    return f"{get_host_cpu_name()} ({platform.machine()}), {cores} logical cores, {platform.system()}"
