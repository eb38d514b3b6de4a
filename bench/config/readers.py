"""The reader of each modality, from a dataset's settings or from a saved model."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from pydantic import TypeAdapter

from actionbench.bench.config.settings import DatasetSettings, explained
from actionbench.datamodules.imu.reader import ImuReader
from actionbench.datamodules.reader import Reader
from actionbench.datamodules.skeleton.layout import read_layout
from actionbench.datamodules.skeleton.reader import PoseReader
from actionbench.datamodules.video.reader import VideoReader

Readers = Mapping[str, Reader]
Reading = dict[str, dict[str, Any]]  # Readers as plain values.

KINDS: dict[str, TypeAdapter] = {
    "video": TypeAdapter(VideoReader),
    "skeleton": TypeAdapter(PoseReader),
    "imu": TypeAdapter(ImuReader),
}


def readers_of(dataset: DatasetSettings) -> dict[str, Reader]:
    """Skeletons can be read once a layout is set, and wearables once sensors are named."""
    given = {key: value for key, value in dataset if value is not None}
    kinds: dict[str, type[Reader]] = {"video": VideoReader}
    if dataset.layout:
        given["layout"] = read_layout(dataset.layout, dimensions=dataset.dimensions, up=dataset.up)
        kinds["skeleton"] = PoseReader
    if dataset.sensors:
        kinds["imu"] = ImuReader
    names = {modality: given.keys() & {field.name for field in fields(kind)} for modality, kind in kinds.items()}
    with explained("dataset"):
        return restored({modality: {name: given[name] for name in own} for modality, own in names.items()})


def described(readers: Readers, modalities: frozenset[str]) -> Reading:
    return {name: KINDS[name].dump_python(readers[name], mode="json") for name in sorted(modalities)}


def restored(reading: Reading) -> dict[str, Reader]:
    return {modality: KINDS[modality].validate_python(settings) for modality, settings in reading.items()}
