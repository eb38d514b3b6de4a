"""What one fit leaves behind. Every table and plot is a function of these."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict

from actionbench.datamodules.digests import digest
from actionbench.datamodules.errors import InputError

Fold = int | Literal["final"]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True)


class Stored(Part):
    """A JSON file. Each kind has its own version, and a migration from each earlier one to the next."""

    migrations: ClassVar[dict[int, Callable[[dict[str, Any]], dict[str, Any]]]] = {}

    format_version: int = 1

    @classmethod
    def read(cls, path: Path) -> Self:
        """Raises OSError or ValueError for a damaged file."""
        fields, current = json.loads(path.read_bytes()), cls.model_fields["format_version"].default
        if isinstance(fields, dict):
            if (version := fields.get("format_version", 1)) not in range(1, current + 1):
                raise InputError(f"{path} has format version {version}. Upgrade actionbench to read it.")
            for old in range(int(version), current):
                fields = cls.migrations[old](fields) | {"format_version": old + 1}
        return cls.model_validate(fields)

    def text(self) -> str:
        return self.model_dump_json(indent=1) + "\n"


class Data(Part):
    name: str
    digest: str  # Of the ids, labels and groups.
    content: dict[str, str]  # By modality, for those that the model reads.
    samples: int
    groups: int
    classes: list[str]
    has_groups: bool
    excluded: int
    simulated: bool
    credit: str
    note: str = ""
    leak: str = ""
    lone_group: str = ""


class Split(Part):
    protocol: str
    digest: str
    folds: int
    is_shuffled: bool
    shared_groups: int


class Entry(Part):
    """One model, ablation and seed on one dataset's folds."""

    data: Data
    split: Split
    model: str
    config: dict[str, Any]  # All that shapes the result, before the ablation.
    source: str
    ablation: str = "none"
    changes: dict[str, Any] = {}  # The ablation's overlay.
    ablation_source: str = ""
    seed: int = 0
    pretraining: str = "none"
    imported: bool = False
    command: str = ""

    def name(self, fold: Fold, *ignored: str) -> str:
        """The name of this fold's record. Whatever could change the predictions changes it."""
        identity = self.model_dump(exclude={"command", *ignored})
        for remark in ("credit", "note", "leak", "lone_group"):
            del identity["data"][remark]
        # The order of views and steps matters, and a digest sorts keys.
        order = [list(self.config.get("model", {}).get(key) or {}) for key in ("views", "steps")]
        words = [self.data.name, self.model, self.ablation, "final" if fold == "final" else f"fold{fold}"]
        return f"{slug(*(word for word in words if word != 'none'))}-{digest(identity, order)[:16]}"

    def name_without_fold(self, *ignored: str) -> str:
        return self.name(0, *ignored).replace("-fold0-", "-")

    @property
    def is_leaky(self) -> bool:
        return self.split.is_shuffled or self.split.shared_groups > 0 or bool(self.data.leak)

    @property
    def title(self) -> str:
        ablation = f" {self.ablation}" if self.ablation != "none" else ""
        return f"{self.data.name} {self.model}{ablation}{f' seed {self.seed}' if self.seed else ''}"


class Record(Stored):
    entry: Entry
    fold: int
    tested: int
    majority: str  # The training side's commonest label.
    inputs: list[list[int]] = []
    parameters: int | None = None
    epochs: int | None = None
    tuned: dict[str, Any] = {}
    flops: int | None = None
    train_seconds: float | None = None
    latency_seconds: float | None = None
    environment: dict[str, str] = {}
    revisions: dict[str, str] = {}  # The commit of each model from the Hugging Face Hub.


class Condition(Stored):
    """A further test of a record's model: a corruption at some level, or transfer to another dataset."""

    name: str
    level: int = 0
    source: str = ""  # Of the corruption's code.
    target: Data | None = None
    tested: int = 0

    @property
    def key(self) -> str:
        return f"{slug(self.name, str(self.level))}-{digest(self.model_dump(exclude={'tested'}))[:12]}"


class Failure(Stored):
    entry: Entry
    fold: Fold
    cause: str
    traceback: str = ""


def slug(*words: str) -> str:
    """A name that is safe in any file system."""
    return "-".join(re.sub(r"[^A-Za-z0-9_]+", "_", word)[:40] for word in words)
