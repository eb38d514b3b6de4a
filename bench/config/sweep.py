"""Expand Hydra overrides into one checked config per job."""

import copy
import math
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import accumulate, product
from pathlib import Path
from typing import Any, cast

import yaml
from omegaconf import DictConfig, OmegaConf

from actionbench import conf
from actionbench.bench.config.hydra_adapter import CONFIG_ERRORS, Loader, literal
from actionbench.bench.config.joint_subsets import subset_ablations
from actionbench.bench.config.nested import flatten
from actionbench.bench.config.settings import DatasetSettings, Settings, explained
from actionbench.bench.console import log
from actionbench.datamodules.errors import InputError, suggest

# These take the text as typed: commas, brackets and accents are part of a path, not Hydra's grammar.
LITERAL = re.compile(r".*(\.root|\.manifest|\.label_map|\.layout|\.extend|_dir|_file|_pattern)")
NAMES_IN_FILES = re.compile(r".*\.(columns\.(?!ignore)\w+|sheet|annotator|recording)")
GROUPS = ("dataset", "model", "protocol", "experiment", "logger", "hydra/launcher")
MOST_JOBS = 20_000
MOST_BRACKETS = 20  # Open at once, in one override.


class Composer:
    """Composes the shipped configs with those in the user's `conf/`. Where names clash, the shipped one wins."""

    def __init__(self, config_dir: str | os.PathLike[str] | None = None) -> None:
        if config_dir and not Path(config_dir).is_dir():
            raise InputError(f"The config folder {config_dir} does not exist.")
        self.has_config_dir = bool(config_dir)
        config_dir = Path(config_dir or "conf").absolute()
        self.code_dirs = [str(Path.cwd()), str(config_dir.parent)]
        make_importable(self.code_dirs)
        OmegaConf.register_new_resolver("joint_subsets", subset_ablations, replace=True)
        self.loader = Loader(config_dir)
        self._merged: dict[tuple[str, ...], DictConfig] = {}
        shipped_config = yaml.safe_load((Path(conf.__file__).parent / "config.yaml").read_bytes())
        self._shared = flatten(_without_sections(shipped_config))
        self._added: set[str] = set()
        for file in sorted(config_dir.glob("*/*.yaml")):
            shipped = Path(conf.__file__).parent / file.parent.name / file.name
            if shipped.exists() and not shipped.samefile(file):
                log.warning("%s is not used, since actionbench ships that name. Rename it to use it.", file)

    def options(self, group: str) -> list[str]:
        return self.loader.options(group)

    def sections(self, group: str) -> dict[str, dict[str, Any]]:
        """Each option's own settings, unresolved. Other programs' files in a user's `conf/` are passed over."""
        found = {}
        for name in self.options(group):
            with suppress(InputError), self._explained([]):
                section = cast(dict, OmegaConf.to_container(self.loader.option(group, name))).get(group) or {}
                if section.keys() & {"_target_", "views", "members"}:
                    found[name] = section
        return found

    def expand(self, arguments: Sequence[str]) -> list[list[str]]:
        """Every combination of the swept values. The command line wins over an experiment's own sweep."""
        jobs: list[list[str]] = []
        axes = self._axes(arguments)
        for experiment in axes.pop("experiment", [""]):
            params = self.compose([experiment]).hydra.sweeper.params if experiment else None
            merged = self._axes([f"{key}={value}" for key, value in (params or {}).items()]) | axes
            _refuse_too_many(len(jobs) + math.prod(map(len, merged.values())))
            jobs += [[experiment, *values] if experiment else list(values) for values in product(*merged.values())]
        return jobs

    def compose(self, overrides: Sequence[str]) -> DictConfig:
        """Files are merged once for each choice of them, and values are then set on a copy."""
        choices = tuple(filter(self._chooses_files, overrides))
        with self._explained(overrides):
            if choices not in self._merged:
                self._merged[choices] = self._merge(choices)
            config = copy.deepcopy(self._merged[choices])
            # Lightning's own arguments need no + in front, and are checked with the settings.
            values = [re.sub(r"^\+?(?=trainer\.)", "++", one) for one in overrides if one not in choices]
            self.loader.set_values(config, values)
        return config

    def resolve(self, overrides: Sequence[str]) -> dict[str, Any]:
        config = self.compose(overrides)
        with self._explained(overrides):
            sections = {str(key): config[key] for key in config if key != "hydra"}
            return {
                key: OmegaConf.to_container(node, resolve=True, throw_on_missing=True)
                if OmegaConf.is_config(node)
                else node
                for key, node in sections.items()
            }

    def settings(self, overrides: list[str]) -> Settings:
        resolved = self.resolve(overrides)
        if _implies_official(resolved, overrides):
            resolved = self.resolve(["protocol=official", *overrides])
        self._added |= {key for key in flatten(_without_sections(resolved)) if key not in self._shared}
        with explained():
            return Settings.model_validate(resolved | {"overrides": overrides, "has_config_dir": self.has_config_dir})

    def sweep(self, arguments: Sequence[str]) -> list[Settings]:
        jobs = self.expand(arguments)
        sweep = [self.settings(job) for job in jobs]
        self._refuse_unused(jobs)
        return sweep

    def single(self, arguments: Sequence[str]) -> Settings:
        """For commands that read one dataset under one protocol. Other axes of a sweep do not matter to them."""
        first, *others = self.sweep(arguments)
        if any((other.dataset, other.protocol) != (first.dataset, first.protocol) for other in others):
            raise InputError("This command takes one dataset and one protocol, not a sweep over them.")
        return first

    def transfer_target(self, settings: Settings) -> Settings:
        """The same settings, with the dataset that `transfer` names."""
        resolved = self.resolve([f"dataset={settings.transfer.dataset}"])["dataset"]
        given = {key: value for key, value in (settings.transfer.model_extra or {}).items() if value is not None}
        with explained("transfer"):
            dataset = DatasetSettings(**resolved | {"skip_broken": settings.dataset.skip_broken} | given)
        return settings.model_copy(update={"dataset": dataset})

    def _merge(self, choices: Sequence[str]) -> DictConfig:
        """On a dataset of features, `model=probe` means `model=features/probe`."""
        config = self.loader.merge(choices)
        modality, model = OmegaConf.select(config, "dataset.modality"), config.hydra.runtime.choices.get("model")
        if modality and model in self.options(f"model/{modality}"):
            others = [choice for choice in choices if not choice.startswith("model=")]
            return self.loader.merge([*others, f"model={modality}/{model}"])
        return config

    def _refuse_unused(self, jobs: Sequence[Sequence[str]]) -> None:
        """A setting of the user's own, outside the sections, is a typo unless some job interpolates it."""
        unused, self._added = self._added, set()
        for job in jobs:
            if unused:
                used = re.findall(r"\$\{(?:oc\.\w+:)?\s*\.*([\w.]+)", str(OmegaConf.to_container(self.compose(job))))
                unused = {key for key in unused if not any(f"{key}.".startswith(f"{name}.") for name in used)}
        for key in sorted(unused):
            known = [*self._shared, *flatten(self.resolve(jobs[0]))]
            raise InputError(f"There is no setting {key}. {suggest(key, set(known) - unused)}")

    def _chooses_files(self, override: str) -> bool:
        key, _, value = override.lstrip("+~").partition("=")
        is_group = self.loader.is_group(key.partition("@")[0]) and not value.startswith("{")
        return is_group or key.startswith("hydra")

    def _axes(self, arguments: Sequence[str]) -> dict[str, list[str]]:
        axes = {}
        for argument in arguments:
            key, equals, value = argument.partition("=")
            if not equals and not key.startswith("~"):
                raise InputError(f"{argument!r} is not an override. Write key=value, such as model=cnn3d_lstm.")
            if (LITERAL.fullmatch(key) or NAMES_IN_FILES.fullmatch(key)) and value not in ("", "null"):
                axes[key] = [f"{key}={literal(value)}"]
                continue
            if max(accumulate((c in "[{(") - (c in "]})") for c in argument)) > MOST_BRACKETS:
                raise InputError(f"{key}: a value is nested at most {MOST_BRACKETS} deep.")
            swept = self.loader.swept_values(argument, _refuse_too_many)
            axes[key] = [argument] if swept is None else [f"{key}={one}" for one in dict.fromkeys(swept)]
        return axes

    @contextmanager
    def _explained(self, overrides: Sequence[str]) -> Iterator[None]:
        try:
            yield
        except CONFIG_ERRORS as error:
            raise InputError(self._typo(overrides, str(error)) or str(error).split("\n\n")[0]) from error

    def _typo(self, overrides: Sequence[str], message: str) -> str | None:
        choices = [override for override in overrides if override.partition("=")[0] in GROUPS]
        for group, _, name in (choice.partition("=") for choice in choices):
            if name not in self.options(group):
                extra = " Launchers come with: pip install '.[launchers]'" if group == "hydra/launcher" else ""
                return f"There is no {group} {name}. {suggest(name, self.options(group))}{extra}"
        if (match := re.match(r"Could not override '(.+?)'", message)) and list(overrides) != choices:
            known = flatten(cast(dict, OmegaConf.to_container(self.compose(choices))))
            scope = f" with {' '.join(choices)}" if choices else ""
            return f"There is no setting {match[1]}{scope}. {suggest(match[1], [*known, *GROUPS])}"
        return None


def _implies_official(resolved: dict[str, Any], overrides: Sequence[str]) -> bool:
    """Whoever asks for all official splits, and for no other folds, means to be tested on them."""
    dataset, protocol = resolved.get("dataset"), resolved.get("protocol")
    if not isinstance(dataset, dict) or not isinstance(protocol, dict) or dataset.get("split") != "all":
        return False
    is_chosen = any(override.startswith("protocol=") for override in overrides)
    return protocol.get("name") == "kfold" and not is_chosen and not protocol.get("folds_file")


def _without_sections(config: dict[str, Any]) -> dict[str, Any]:
    """The settings that exist only to be interpolated, such as `video.size`."""
    return {key: value for key, value in config.items() if key not in {*Settings.model_fields, "hydra"} - {"overrides"}}


def _refuse_too_many(jobs: float) -> None:
    if not jobs <= MOST_JOBS:
        raise InputError(f"A sweep has at most {MOST_JOBS:,} jobs.")


def make_importable(folders: Sequence[str]) -> None:
    """Last on the path, so that a user's file never shadows a library."""
    sys.path += [folder for folder in dict.fromkeys(folders) if folder not in sys.path]
