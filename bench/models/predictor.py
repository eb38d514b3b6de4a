"""A trained model. The runner, `predict` and `export` all score through it."""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from actionbench.baselines.recognizer import Recognizer
from actionbench.bench.data.dataset import Dataset
from actionbench.bench.data.readers import Readers, described, restored
from actionbench.bench.models.model import Model
from actionbench.bench.models.recordings import Batch, find_takes, view_batches
from actionbench.bench.models.saved import SavedModel
from actionbench.bench.tasks.task import SHORTEST_WINDOW, Outputs, task_named
from actionbench.datamodules.base.reader import Durations
from actionbench.datamodules.base.view import View, joint_variants
from actionbench.datamodules.catalog import Source
from actionbench.datamodules.errors import InputError, unreadable

Location = str | os.PathLike[str]


@dataclass(frozen=True)
class Labels:
    table: pd.DataFrame
    broken: list[str]  # The cause for each file that could not be read.


class Predictor(ABC):
    """What `actionbench.load` returns."""

    def __init__(self, saved: SavedModel) -> None:
        self.saved, self.task = saved, task_named(saved.task)

    @property
    def classes(self) -> list[str]:
        """The class names, in the order of the probabilities."""
        return list(self.saved.classes)

    @cached_property
    def readers(self) -> Readers:
        return restored(self.saved.reading)

    @property
    @abstractmethod
    def views(self) -> list[View]: ...

    @abstractmethod
    def outputs(self, batches: Iterable[Batch]) -> Outputs:
        """For batches of the views' stored arrays."""

    def predict(
        self,
        files: Location | Iterable[Location],
        window: float | None = None,
        start: float | None = None,
        end: float | None = None,
    ) -> pd.DataFrame:
        """Label files, with one row per file, or per segment of a long one.

        Args:
            files: Videos, poses or sensor recordings, or folders of them.
            window: The seconds of a long recording's windows. 0 labels files whole.
            start: Label only from this second on.
            end: Label only up to this second.

        Returns:
            The columns `path`, `start`, `end`, `predicted` and `confidence`, then `p_<class>` for each class.

        Raises:
            InputError: Naming each file that cannot be read.
        """
        paths = [files] if isinstance(files, str | os.PathLike) else files
        labels = self.label([Path(path) for path in paths], window, start, end)
        if labels.broken:
            raise InputError(unreadable(labels.broken))
        return labels.table

    def probabilities(self, array: Any, rate: float | Mapping[str, float] | None = None) -> pd.Series:
        """Each class's probability for one sample in memory.

        Args:
            array: Frames as uint8 RGB of (frames, height, width, 3). Joints as ([people,] frames, joints,
                coordinates), in the dataset's layout. Signals as (time, sensors, 6), acceleration and then rotation,
                in the dataset's units. A fusion of modalities takes a dict of those, by modality.
            rate: Frames or rows a second, or such a dict of them. For joints and signals it defaults to the dataset's.
        """
        arrays = array if isinstance(array, Mapping) else {self.views[0].modality: array}
        if arrays.keys() != self.readers.keys():
            raise InputError(f"This model takes a dict with an array for each of: {', '.join(self.readers)}.")
        computed: dict[View, np.ndarray] = {}
        for modality, reader in self.readers.items():
            per_second = rate.get(modality) if isinstance(rate, Mapping) else rate
            if per_second is not None and not 0 < per_second < math.inf:
                raise InputError(f"The rate is a number above 0, not {per_second}.")
            views = list(dict.fromkeys(view for view in self.views if view.modality == modality))
            try:
                recordings = reader.from_array(np.asarray(arrays[modality]), per_second, views)
            except ValueError as error:
                raise InputError(f"The {modality} array cannot be used: {error}.") from error
            computed |= {view: view.compute(recording) for view, recording in zip(views, recordings, strict=True)}
        return pd.Series(self.outputs([[torch.tensor(computed[view][None]) for view in self.views]])[0], self.classes)

    def label(self, paths: Sequence[Path], window: float | None, start: float | None, end: float | None) -> Labels:
        """As `predict`, but files that cannot be read are set aside."""
        if not all(0 <= seconds < math.inf for seconds in (window, start, end) if seconds is not None):
            raise InputError("The window, start and end are seconds, from 0 up.")
        if window and window < SHORTEST_WINDOW:
            raise InputError(f"The window is at least {SHORTEST_WINDOW} seconds, or 0 to label files whole.")
        broken: list[str] = []
        lead = self.views[0].modality
        takes = {take[lead]: take for take in find_takes(paths, self.readers, broken)}
        durations = Durations(self.saved.typical_seconds, self.saved.longest_seconds, self.saved.single_actions)
        pieces = []
        for file in takes:
            try:
                pieces.append(self.task.cut(Source(file, start, end), self.readers[lead], durations, window))
            except InputError as error:
                broken.append(str(error))

        sources = [piece.source for recording in pieces for piece in recording]
        samples = [
            {name: replace(source, path=path) for name, path in takes[source.path].items()} for source in sources
        ]
        outputs: dict[Source, Outputs] = {}
        for numbers, batch in view_batches(self.readers, self.views, samples, broken):
            outputs.update(zip([sources[i] for i in numbers], self.outputs([batch]), strict=True))
        return Labels(self.task.label(pieces, outputs, self.classes), list(dict.fromkeys(broken)))


class SinglePredictor(Predictor):
    def __init__(self, saved: SavedModel, model: Model, recognizer: Recognizer) -> None:
        super().__init__(saved)
        self.model, self.recognizer = model, recognizer

    @property
    def views(self) -> list[View]:
        return self.model.views

    def outputs(self, batches: Iterable[Batch]) -> Outputs:
        count = None if self.model.multi_view else 1
        variants = (joint_variants(self.views, batch, self.saved.mirror)[:count] for batch in batches)
        return self.task.predict(self.recognizer, variants)

    def save(self, folder: Path) -> None:
        self.recognizer.save(folder)
        self.saved.write(folder)


class FusedPredictor(Predictor):
    def __init__(self, saved: SavedModel, members: Sequence[Predictor]) -> None:
        super().__init__(saved)
        self.members = members

    @property
    def views(self) -> list[View]:
        return [view for member in self.members for view in member.views]

    def outputs(self, batches: Iterable[Batch]) -> Outputs:
        unread = [iter(batch) for batch in batches]
        outputs = [member.outputs([[*islice(batch, len(member.views))] for batch in unread]) for member in self.members]
        return self.task.fuse(outputs, self.saved.member_weights)


def describe_model(model: Model, task: str, classes: list[str], dataset: Dataset) -> SavedModel:
    """What a model needs, besides its weights, to read new files as it read the dataset's."""
    seconds = dataset.summary(model.views[0].modality)["seconds"]
    return SavedModel(
        task=task,
        config=model.fitted_config,
        classes=classes,
        reading=described(dataset.readers, model.modalities),
        typical_seconds=round(float(np.median(seconds)), 3),
        longest_seconds=round(float(seconds.max()), 3),
        single_actions=dataset.settings.single_actions,
        mirror=dataset.settings.mirror,
        view_code=model.view_code,
        frozen_weights=model.frozen_weights,
        revisions=model.revisions,
    )
