"""Job configurations at a fraction of Hydra's cost, which is more than many whole jobs'."""

import copy
import functools
from collections.abc import Sequence
from typing import Any, cast

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra.core.hydra_config import HydraConfig
from hydra.core.object_type import ObjectType
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf, open_dict


class Composer:
    """Hydra composes each combination of group choices once; plain values are then set on copies of the result."""

    def __init__(self, context: HydraContext, master: DictConfig) -> None:
        self.loader, self.master = context.config_loader, master
        parser = OverridesParser.create(self.loader)
        self.parse = functools.cache(lambda text: parser.parse_overrides([text])[0])
        self.groups = set(self.loader.get_group_options("", ObjectType.GROUP))
        self._composed = functools.cache(self._compose)

    def task_config(self, overrides: Sequence[str]) -> DictConfig:
        """A job's configuration without the `hydra` node."""
        choices, values = self._divide(overrides)
        task, hydra = self._composed(choices)
        HydraConfig.instance().cfg = cast(Any, hydra)  # for ${hydra:...}
        config = copy.deepcopy(task)
        ConfigLoaderImpl._apply_overrides_to_config(values, config)
        return config

    def resolved(self, overrides: Sequence[str]) -> Any:
        """The same as plain dictionaries, with interpolations resolved."""
        return OmegaConf.to_container(self.task_config(overrides), resolve=True)

    def full_config(self, overrides: Sequence[str]) -> DictConfig:
        """What Hydra's `load_sweep_config` gives."""
        config = self.task_config(overrides)
        with open_dict(config):
            config.hydra = self._composed(self._divide(overrides)[0])[1].hydra
        config.hydra.overrides.task = list(overrides)
        return config

    def _divide(self, overrides: Sequence[str]) -> tuple[tuple[str, ...], list[Override]]:
        choices = tuple(text for text in overrides if self.parse(text).key_or_group in self.groups)
        return choices, [self.parse(text) for text in overrides if text not in choices]

    def _compose(self, choices: tuple[str, ...]) -> tuple[DictConfig, DictConfig]:
        config = self.loader.load_sweep_config(self.master, list(choices))
        task = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
        OmegaConf.set_struct(task, True)  # so that a misspelt key is an error
        return task, config
