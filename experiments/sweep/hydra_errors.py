"""Hydra's errors, in the user's terms."""

from pathlib import Path

from hydra.errors import MissingConfigException, OverrideParseException
from omegaconf import OmegaConf
from omegaconf.errors import ConfigAttributeError, ConfigKeyError

from forestlab.core.errors import InputError, unknown
from forestlab.experiments.sweep.plan import parameters
from forestlab.variants import names


def plain(error: Exception, conf: Path) -> InputError:
    """The error in one sentence. `conf` is the folder of the configuration's groups."""
    cause = error.__cause__
    if isinstance(error, MissingConfigException) and error.missing_cfg_file:
        group, _, option = error.missing_cfg_file.rpartition("/")
        return unknown(group or "configuration", option, error.options or [])
    if isinstance(cause, ConfigAttributeError | ConfigKeyError) and cause.parent_node is not None:
        prefix = str(cause.full_key).removesuffix(str(cause.key))
        siblings = [*cause.parent_node, *([] if prefix else ["study"])]
        misspelt = unknown("option", cause.full_key, [f"{prefix}{key}" for key in siblings])
        return _misplaced(prefix.rstrip("."), str(cause.key), conf) or misspelt
    if isinstance(error, OverrideParseException):
        return InputError(f"Cannot read {error.override.lstrip('+')!r} as key=value: {str(error).splitlines()[0]}")
    return InputError(" ".join(str(text).strip() for text in (error, cause or "")).strip())


def _misplaced(group: str, key: str, conf: Path) -> InputError | None:
    """The error for a key that exists, but under another choice of its group or with a group's name before it."""
    owners = [file for file in sorted(conf.glob("*/*.yaml")) if key in OmegaConf.load(file)]
    if choices := [f"{group}={file.stem}" for file in owners if file.parent.name == group]:
        return InputError(f"{group}.{key} needs {' or '.join(choices)}.")
    groups = {file.parent.name for file in owners} | {"variant" for name in names() if key in parameters(name)}
    return unknown("option", key, [f"{name}.{key}" for name in groups]) if groups and not group else None
