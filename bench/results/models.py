"""What is stored beside a model's weights: enough to label new files exactly as in training."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field

from actionbench.bench.results.folder import CONDITIONS, MODEL, RECORD
from actionbench.bench.results.migrations import model_1_to_2
from actionbench.bench.results.records import Stored
from actionbench.datamodules.files import write_text


class SavedModel(Stored):
    migrations: ClassVar = {1: model_1_to_2}

    format_version: int = 2
    config: dict[str, Any]
    classes: list[str]
    reading: dict[str, dict[str, Any]]  # The settings of each modality's reader.
    typical_seconds: float  # The median and the longest clip of its dataset.
    longest_seconds: float
    mirror: bool = False
    frozen_weights: dict[str, str] = Field(default_factory=dict)  # Digests of what its views load, by origin.
    revisions: dict[str, str] = Field(default_factory=dict)  # Commits on the Hugging Face Hub, by model.
    member_weights: list[float] = Field(default_factory=list)  # Only a fusion has members, and it has no config.

    @staticmethod
    def in_folder(folder: Path) -> "SavedModel":
        return SavedModel.read(folder / MODEL)

    def write(self, folder: Path) -> None:
        write_text(folder / MODEL, self.text())

    def write_fusion(self, folder: Path, members: Sequence[Path], weights: list[float]) -> None:
        """A fusion for this model's classes, with its own copy of each member."""
        for number, member in enumerate(members):
            scores = shutil.ignore_patterns(RECORD, CONDITIONS, "*.csv", "*.onnx")
            shutil.copytree(member, member_folder(folder, number), ignore=scores)
        reading = {modality: own for member in members for modality, own in self.in_folder(member).reading.items()}
        own = {"config": {}, "reading": reading, "frozen_weights": {}, "revisions": {}, "member_weights": weights}
        self.model_copy(update=own).write(folder)


def member_folder(fusion: Path, number: int) -> Path:
    return fusion / "members" / str(number)
