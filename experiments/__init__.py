"""Sweeps, stored results and reports."""

from typing import Any

__all__ = ["load_predictions", "load_results"]


def __getattr__(name: str) -> Any:
    """Import pandas on first use, so that the command line starts at once."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from forestlab.experiments import results

    return getattr(results, name)
