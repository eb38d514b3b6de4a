"""What records say about a dataset and its folds."""

from actionbench.bench.stored import Part


class DatasetInfo(Part):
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
    is_development_set: bool = False
    all_classes: int = 0  # How many the whole dataset has, where that is known.


class SplitInfo(Part):
    protocol: str
    digest: str
    folds: int
    is_shuffled: bool
    shared_groups: int

    @property
    def is_averaged(self) -> bool:
        """Papers report the mean over a dataset's official splits. Other folds are pooled."""
        return self.protocol == "official" and self.folds > 1
