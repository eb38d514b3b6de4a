"""The only module that imports Hydra. Composing without `hydra.main` needs some of its internals."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import yaml
from hydra._internal.callbacks import Callbacks
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import CachingConfigRepository
from hydra._internal.defaults_list import create_defaults_list
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.hydra_config import HydraConfig
from hydra.core.object_type import ObjectType
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString, RangeSweep
from hydra.core.plugins import Plugins
from hydra.core.utils import setup_globals
from hydra.errors import HydraException, InstantiationException, MissingConfigException
from hydra.types import HydraContext, RunMode
from hydra.utils import get_object, instantiate
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from actionbench.datamodules.errors import InputError, import_extra

# What a mistake in an override or a YAML file can raise.
CONFIG_ERRORS = (
    *(HydraException, MissingConfigException, OmegaConfBaseException),
    *(yaml.YAMLError, ValueError, RecursionError),
)


class Loader:
    """Reads the shipped configs, and then those in a user's folder."""

    def __init__(self, config_dir: Path) -> None:
        setup_globals()
        search_path = create_config_search_path("pkg://actionbench.conf")
        if config_dir.is_dir():
            search_path.append("user", f"file://{config_dir}", anchor=SearchPathQuery("main"))
        self._loader = ConfigLoaderImpl(search_path)
        self._files = CachingConfigRepository(self._loader.repository)

    def is_group(self, name: str) -> bool:
        return self._loader.repository.group_exists(name)

    def options(self, group: str) -> list[str]:
        return self._loader.get_group_options(group, ObjectType.CONFIG)

    def option(self, group: str, name: str) -> DictConfig:
        """One file with its own defaults, and without the main config."""
        parts = create_defaults_list(self._files, f"{group}/{name}", [], prepend_hydra=False, skip_missing=False)
        return self._loader._compose_config_from_defaults_list(parts.defaults, self._files)

    def merge(self, choices: Sequence[str]) -> DictConfig:
        return self._loader.load_configuration("config", [*choices], RunMode.RUN, from_shell=False)

    def set_values(self, config: DictConfig, overrides: Sequence[str]) -> None:
        self._loader._apply_overrides_to_config(OverridesParser.create().parse_overrides([*overrides]), config)

    def swept_values(self, argument: str, check_count: Callable[[float], None]) -> list[str] | None:
        """None unless the override sweeps. A range's length is checked before it is expanded."""
        try:
            [override] = OverridesParser.create(self._loader).parse_overrides([argument])
            check_count(_range_length(override))
            return list(override.sweep_string_iterator()) if override.is_sweep_override() else None
        except HydraException as error:
            hint = "Put quotes around a value with spaces or accents, as in \"key='a b'\"."
            raise InputError(f"Cannot read {argument!r}: {str(error).splitlines()[0]}. {hint}") from error

    def launch(self, config: DictConfig, task: Callable[[int], None], count: int) -> Exception | None:
        """Call the task with each number below `count`, through the config's launcher. Returns that one's error."""
        context = HydraContext(self._loader, Callbacks(config))
        launcher = Plugins.instance().instantiate_launcher(context, partial(_with_job_number, task), config)
        try:
            for finished in launcher.launch([[] for _ in range(count)], initial_job_idx=0):
                finished.return_value  # noqa: B018 (Raises what the task raised.)
        except Exception as error:
            return error
        return None


def literal(value: str) -> str:
    """Quote text so that Hydra and OmegaConf leave it as it is."""
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        value = value[1:-1]
    return QuotedString(re.sub(r"(\\*)\$\{", r"\1\1\\${", value), Quote.single).with_quotes()


def locate(target: str) -> Callable[..., Any]:
    try:
        return get_object(target)
    except ImportError as error:
        if target.startswith("xgboost."):
            import_extra("xgboost", "xgboost")
        raise InputError(f"Cannot import {target}: {error.__cause__ or error}") from error


def factory(node: Mapping[str, Any]) -> Callable[..., Any]:
    """A node's `_target_`, with the node's other keys as its arguments."""
    try:
        return instantiate(node, _convert_="all", _partial_=True)
    except InstantiationException as error:
        raise error.__cause__ or error from None


def _with_job_number(task: Callable[[int], None], _: DictConfig) -> None:
    task(HydraConfig.get().job.num)


def _range_length(override: Override) -> float:
    if not isinstance(swept := override.value() if override.is_range_sweep() else None, RangeSweep):
        return 1
    return ((swept.stop or 0) - (swept.start or 0)) / swept.step if swept.step else math.inf
