"""One job's resolved config, typed and checked."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from platformdirs import user_cache_path
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
    field_validator,
    model_validator,
    validate_call,
)

from actionbench.bench.config.hydra_adapter import locate
from actionbench.bench.config.signatures import signature
from actionbench.bench.config.trainer_arguments import INCIDENTAL_ARGUMENTS, check_trainer_argument
from actionbench.datamodules.errors import InputError, suggest
from actionbench.datamodules.labels.settings import LabelSettings

Location = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
Seed = Annotated[int, Field(ge=0, lt=2**32)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Plugin(Section):
    """A section that names a function. Its further keys are that function's arguments."""

    model_config = ConfigDict(extra="allow")

    name: str
    target: str = Field(alias="_target_")

    def call(self, section: str, **offered: object) -> Any:
        """Call the function, with those of the offered arguments that it asks for."""
        function = locate(self.target)
        parameters = signature(function).parameters
        arguments = {**(self.model_extra or {}), **{k: v for k, v in offered.items() if k in parameters}}
        if unknown := sorted(arguments.keys() - parameters.keys()):
            known = [*parameters, *type(self).model_fields]
            raise InputError(f"{section}={self.name} has no setting {unknown[0]}. {suggest(unknown[0], known)}")
        with explained(section):
            lenient = ConfigDict(arbitrary_types_allowed=True, coerce_numbers_to_str=True)
            return validate_call(config=lenient)(function)(**arguments)


class DatasetSettings(Plugin, LabelSettings):
    root: Location | None
    manifest: Path | None = None
    classes: list[str] | None
    label_map: str | dict[str, str] | None = None
    mirror: bool
    skip_broken: bool
    merge_duplicates: bool
    simulated: bool = False
    credit: str = ""
    about: str = ""
    note: str = ""  # What readers of its leaderboard must know.
    development_set: bool = False  # The shipped defaults were chosen on it.
    class_counts: list[int] = Field(default_factory=list)  # Of each published edition.
    leak: str = ""  # How its samples give their labels away, if they do.
    single_actions: bool = False  # Each sample is one whole action, even if all have one length.
    lone_repeats: PositiveInt = 1  # What `protocol.repeats=auto` means when all samples are of one group.
    # How its files are read. Each modality's reader takes the settings that it has fields for.
    modality: str | None = None  # Named where models have a form of their own for it, in conf/model/<modality>/.
    array: str | None = None
    time_axis: int | None = None
    extractor: str | None = None
    decoder: str
    layout: str | None = None
    dimensions: int | None = None
    up: str | None = None
    fps: float | None = None
    people: int | None = None
    last_column: str | None = None
    until_release: bool | None = None
    sensors: list[str] | None = None
    rate: float | None = None
    acceleration_unit: str | None = None
    rotation_unit: str | None = None
    time_unit: str | None = None
    longest_gap: float | None = None
    align: str | None = None
    sort_rows: bool | None = None


class ProtocolSettings(Plugin):
    per_class: Annotated[int, Field(ge=1, strict=True)] | None = None
    seed: Seed
    folds_file: Location | None
    extend: Location | None
    refit: bool | Literal["auto"]

    @model_validator(mode="after")
    def _one_file(self) -> Self:
        if self.folds_file and self.extend:
            raise ValueError("folds_file takes a file as it is, and extend adds to one. Give only one of them")
        return self


class TrainerSettings(Section):
    """Further keys are arguments of Lightning's Trainer."""

    model_config = ConfigDict(extra="allow")

    max_epochs: Annotated[int, Field(ge=1, le=100_000)]
    batch_size: PositiveInt
    balance_classes: bool
    precision: Literal["auto", "bf16", "fp32"]
    accelerator: Literal["auto", "cpu", "gpu", "cuda", "mps"]
    devices: Annotated[int, Field(ge=1, le=64)]
    strategy: Literal["auto", "ddp", "ddp_spawn"]  # Several devices always mean DDP in spawned processes.

    @field_validator("precision", mode="before")
    @classmethod
    def _lightning_names(cls, value: object) -> object:
        return {"bf16-mixed": "bf16", "32-true": "fp32", "32": "fp32"}.get(str(value), value)

    @model_validator(mode="after")
    def _safe_arguments(self) -> Self:
        for key in self.model_extra or {}:
            check_trainer_argument(key, type(self).model_fields)
        return self

    @property
    def decisive(self) -> dict[str, Any]:
        """The settings that can change a network's predictions."""
        return self.model_dump(exclude={"accelerator", "strategy", *INCIDENTAL_ARGUMENTS})


class TuneSettings(Section):
    trials: Annotated[int, Field(ge=0, le=100_000)]


class TransferSettings(Section):
    """Further keys are the other dataset's own settings."""

    model_config = ConfigDict(extra="allow")

    dataset: str | None
    label_map: Location | None

    @model_validator(mode="after")
    def _needs_a_dataset(self) -> Self:
        if not self.dataset and (given := [key for key, value in self if value is not None]):
            raise ValueError(f"{given[0]} is set, but transfer.dataset is not")
        return self


class Settings(Section):
    # Other top-level keys, such as `video`, exist to be interpolated.
    model_config = ConfigDict(extra="ignore")

    dataset: DatasetSettings
    model: dict[str, Any]
    protocol: ProtocolSettings
    logger: dict[str, Any]
    trainer: TrainerSettings
    tune: TuneSettings
    transfer: TransferSettings
    robustness: bool | str | list[str]
    task: str
    ablation: str
    fold: NonNegativeInt | Literal["all", "final"]
    seed: Seed
    rank_by: str | None
    data_dir: Location
    results_dir: Location
    cache_dir: Location
    cache_views: bool
    threads: Annotated[int, Field(ge=1, le=1024)] | Literal["auto"]
    overrides: list[str]
    has_config_dir: bool = False  # Whether the command named a folder of configs.

    @field_validator("cache_dir", mode="before")
    @classmethod
    def _default_cache(cls, value: object) -> object:
        return value or user_cache_path("actionbench")


@contextmanager
def explained(*section: str) -> Iterator[None]:
    """Turn a failed validation into a message that names the setting."""
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join([*section, *(str(part) for part in first["loc"] if str(part).isidentifier())])
        value = "" if isinstance(first["input"], Mapping) else f"={first['input']}"
        raise InputError(f"{key}{value}: {first['msg'].removeprefix('Value error, ')}.") from error
