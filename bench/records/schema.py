"""The JSON files of a record."""

from typing import Annotated, Any, Literal

from pydantic import AliasChoices, Field

from actionbench.bench.data.info import DatasetInfo, SplitInfo
from actionbench.bench.stored import Part, Stored
from actionbench.datamodules.files.digests import digest
from actionbench.datamodules.files.names import slug

Fold = int | Literal["final"]

# What a dataset says of itself, which changes no number.
REMARKS = ("credit", "note", "leak", "lone_group", "is_development_set", "all_classes")


class RunSpec(Part):
    """What was asked for: one model, ablation and seed on one dataset's folds. Each fold gets a record."""

    task: str = "clip"
    data: DatasetInfo
    split: SplitInfo
    model: str
    config: dict[str, Any]  # All that shapes the result, before the ablation.
    source: str  # The identity of the code and of any pretrained weights.
    ablation: str = "none"
    changes: dict[str, Any] = Field(default_factory=dict)  # The ablation's overlay.
    ablation_source: str = ""
    seed: int = 0
    pretraining: str = "none"
    imported: bool = False
    # These only describe it.
    command: str = ""
    about: str = ""
    ablation_about: str = ""
    reductions: list[str] = Field(default_factory=list)  # Where it had less than its model's defaults.

    def name(self, fold: Fold, *ignored: str) -> str:
        """The name of this fold's record. Whatever could change the predictions changes it."""
        identity = self.model_dump(exclude={"command", "about", "ablation_about", "reductions", *ignored})
        for remark in REMARKS:
            del identity["data"][remark]
        # The order of views and steps matters, and a digest sorts keys.
        order = [list(self.config.get("model", {}).get(key) or {}) for key in ("views", "steps")]
        labels = f"per_class{self.per_class}" if self.per_class else "none"
        words = [self.data.name, self.model, self.ablation, labels, "final" if fold == "final" else f"fold{fold}"]
        return f"{slug(*(word for word in words if word != 'none'))}-{digest(identity, order)[:16]}"

    def name_without_fold(self, *ignored: str) -> str:
        return self.name(0, *ignored).replace("-fold0-", "-")

    @property
    def per_class(self) -> int | None:
        """The most labels of each class that a fit sees: 0 for a model that uses none, and None for all of them."""
        return self.config.get("protocol", {}).get("per_class")

    @property
    def is_leaky(self) -> bool:
        return self.split.is_shuffled or self.split.shared_groups > 0 or bool(self.data.leak)

    @property
    def title(self) -> str:
        ablation = f" {self.ablation}" if self.ablation != "none" else ""
        labels = f" per_class={self.per_class}" if self.per_class else ""
        return f"{self.data.name} {self.model}{ablation}{labels}{f' seed {self.seed}' if self.seed else ''}"


StoredSpec = Annotated[RunSpec, Field(validation_alias=AliasChoices("spec", "entry"), serialization_alias="entry")]


class FitMetadata(Stored):
    """record.json: what was run, and what it cost."""

    spec: StoredSpec
    fold: int
    tested: int
    # What the chance row knows of the training side.
    prior: str = Field(validation_alias=AliasChoices("prior", "majority"), serialization_alias="majority")
    # With `per_class`, how many samples of each class there were to draw from.
    available: dict[str, int] = Field(default_factory=dict)
    inputs: list[list[int]] = Field(default_factory=list)
    parameters: int | None = None
    epochs: int | None = None
    tuned: dict[str, Any] = Field(default_factory=dict)
    flops: int | None = None
    train_seconds: float | None = None
    latency_seconds: float | None = None
    environment: dict[str, str] = Field(default_factory=dict)
    revisions: dict[str, str] = Field(default_factory=dict)  # The commit of each model from the Hugging Face Hub.


class Condition(Stored):
    """A further test of a record's model: a corruption at some level, or transfer to another dataset."""

    name: str
    level: int = 0
    source: str = ""  # The identity of the corruption's code.
    target: DatasetInfo | None = None
    tested: int = 0

    @property
    def key(self) -> str:
        identity = self.model_dump(exclude={"tested": True, "target": set(REMARKS)})
        return f"{slug(self.name, str(self.level))}-{digest(identity)[:12]}"


class Failure(Stored):
    spec: StoredSpec
    fold: Fold
    cause: str
    traceback: str = ""


class Ranking(Stored):
    rank_by: str
