"""How to read one file, where its content does not tell."""

import codecs
import tomllib
from dataclasses import dataclass
from pathlib import Path
from types import GenericAlias
from typing import get_args, get_type_hints

from forestlab.core.errors import InputError, unknown


@dataclass(frozen=True)
class Options:
    """The settings of `FILE.toml`, beside the data file `FILE`. None leaves the choice to the reader."""

    target: str | None = None
    task: str | None = None
    source: str | None = None
    ignore: list[str] | None = None
    keep: list[str] | None = None
    categorical: list[str] | None = None
    missing: list[str] | None = None
    header: int | None = None
    separator: str | None = None
    decimal: str | None = None
    date_format: str | None = None
    encoding: str | None = None
    sheet: str | None = None


class Ambiguous(InputError):
    """A file that can be read in more than one way. `setting` is a line of `FILE.toml` that would settle it."""

    def __init__(self, problem: str, setting: str) -> None:
        super().__init__(problem)
        self.setting = setting


def options_path(data_file: Path) -> Path:
    return data_file.with_name(f"{data_file.name}.toml")


def read_options(data_file: Path) -> Options:
    path = options_path(data_file)
    if not path.is_file():
        return Options()
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        for key, value in settings.items():
            _check(key, value)
    except (ValueError, LookupError) as error:
        raise InputError(f"In {path.name}: {error}") from error
    return Options(**settings)


def _check(key: str, value: object) -> None:
    hints = get_type_hints(Options)
    if key not in hints:
        raise unknown("setting", key, hints)
    kind = get_args(hints[key])[0]
    if isinstance(kind, GenericAlias):
        if not (isinstance(value, list) and all(isinstance(item, str) for item in value)):
            raise InputError(f'{key} must be a list of quoted values, such as ["a", "b"].')
    elif type(value) is not kind:
        raise InputError(f"{key} must be {'a whole number' if kind is int else 'text in quotes'}.")
    elif key == "decimal" and value not in (".", ","):
        raise InputError('decimal must be "." or ",".')
    elif key == "separator" and len(str(value)) != 1:
        raise InputError("separator must be one character.")
    elif key == "encoding":
        codecs.lookup(str(value))
