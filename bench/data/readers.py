"""The reader of each modality, from a dataset's settings or from a saved model."""

from collections.abc import Mapping
from typing import Any

from pydantic import TypeAdapter

from actionbench.bench.config.settings import DatasetSettings, explained
from actionbench.datamodules.base.reader import Reader
from actionbench.datamodules.modalities import MODALITIES

Readers = Mapping[str, Reader]
Reading = dict[str, dict[str, Any]]  # Readers as plain values.

_TYPES = {name: TypeAdapter(modality.reader_type) for name, modality in MODALITIES.items()}


def readers_of(dataset: DatasetSettings) -> dict[str, Reader]:
    """For each modality whose files the settings say how to read."""
    given = {key: value for key, value in dataset if value is not None}
    reading = {name: modality.reader_settings(given) for name, modality in MODALITIES.items()}
    with explained("dataset"):
        return restored({name: settings for name, settings in reading.items() if settings is not None})


def described(readers: Readers, modalities: frozenset[str]) -> Reading:
    return {name: _TYPES[name].dump_python(readers[name], mode="json") for name in sorted(modalities)}


def restored(reading: Reading) -> dict[str, Reader]:
    return {name: _TYPES[name].validate_python(settings) for name, settings in reading.items()}
