"""What is stored beside a model's weights: enough to label new files exactly as in training."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field

from actionbench.bench.models.migrations import model_1_to_2
from actionbench.bench.stored import Stored
from actionbench.datamodules.files.writing import write_text

MODEL = "model.json"


class SavedModel(Stored):
    migrations: ClassVar = {1: model_1_to_2}

    format_version: int = 2
    task: str = "clip"
    config: dict[str, Any]
    classes: list[str]
    reading: dict[str, dict[str, Any]]  # The settings of each modality's reader.
    typical_seconds: float  # The median and the longest clip of its dataset.
    longest_seconds: float
    single_actions: bool = False
    mirror: bool = False
    view_code: dict[str, str] = Field(default_factory=dict)  # Digests of the users' classes in its views, by name.
    frozen_weights: dict[str, str] = Field(default_factory=dict)  # Digests of what its views load, by origin.
    revisions: dict[str, str] = Field(default_factory=dict)  # Commits on the Hugging Face Hub, by model.
    member_weights: list[float] = Field(default_factory=list)  # Only a fusion has members, and it has no config.

    @staticmethod
    def in_folder(folder: Path) -> SavedModel:
        return SavedModel.read(folder / MODEL)

    def write(self, folder: Path) -> None:
        write_text(folder / MODEL, self.text())

    def fused_with(self, members: Sequence[SavedModel], weights: list[float]) -> SavedModel:
        """A fusion for this model's classes. Each member lies in its `member_folder`."""
        reading = {modality: settings for member in members for modality, settings in member.reading.items()}
        cleared: dict[str, Any] = {name: {} for name in ("config", "view_code", "frozen_weights", "revisions")}
        return self.model_copy(update=cleared | {"reading": reading, "member_weights": weights})


def member_folder(fusion: Path, number: int) -> Path:
    return fusion / "members" / str(number)
