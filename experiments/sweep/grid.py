"""From the command line and a study's defaults to each job's overrides."""

import itertools
from typing import Any

from hydra.core.override_parser.types import Glob, Override
from omegaconf import DictConfig

from forestlab.core.errors import InputError
from forestlab.experiments.data import dataset_names, suite_datasets
from forestlab.experiments.sweep.arguments import open_key, quoted
from forestlab.experiments.sweep.composer import Composer

SWEPT = ("variant", "dataset", "target", "task", "protocol", "curve", "tune", "seed")
NOT_SWEPT = (
    *("study", "suite", "include", "out", "timeout", "threads", "workers"),
    *("keep_predictions", "report", "metric", "openml_server"),
)


def expand(study: dict[str, Any], arguments: list[str], master: DictConfig, composer: Composer) -> list[list[str]]:
    """Every combination of the swept values. The command line replaces the study's values key by key."""
    defaults = _axes([open_key(f"{key}={value}") for key, value in study.items()], composer)
    given = _axes(arguments, composer)
    if master.suite is not None and ("suite" in given or "dataset" not in given):
        members = [f"dataset={quoted(name)}" for name in suite_datasets(master.suite)]
        given["dataset"] = given.get("dataset", []) + members
    return [list(overrides) for overrides in itertools.product(*(defaults | given).values())]


def _axes(arguments: list[str], composer: Composer) -> dict[str, list[str]]:
    overrides = [composer.parse(argument) for argument in arguments]
    return {override.key_or_group: _values(override) for override in overrides}


def _values(override: Override) -> list[str]:
    key, value = override.get_key_element(), override.value()
    if isinstance(value, list) and not override.is_sweep_override() and key in SWEPT:
        # Hydra would merge the options of a group into one job.
        raise InputError(f"To sweep, leave out the brackets: {key}={','.join(map(str, value))}")
    if not override.is_sweep_override():
        return [str(override.input_line)]
    if override.key_or_group in NOT_SWEPT:
        raise InputError(f"{override.key_or_group} holds for the whole sweep and takes one value.")
    if not override.is_discrete_sweep():
        raise InputError(f"{override.input_line} is not a finite list of values; use a list or range().")
    if key == "dataset" and isinstance(value, Glob):
        values = [quoted(name) for name in value.filter(sorted(set().union(*dataset_names().values())))]
    else:
        values = list(override.sweep_string_iterator())
    if not values:
        raise InputError(f"{override.input_line} matches nothing.")
    return [f"{key}={value}" for value in values]
