"""Features as a modality."""

from collections.abc import Mapping
from typing import Any

from actionbench.datamodules.base.modality import Modality
from actionbench.datamodules.base.view import View
from actionbench.datamodules.features.reader import FeatureReader
from actionbench.datamodules.features.views import FeatureStrip


class Features(Modality):
    name = "features"
    reader_type = FeatureReader
    sheet = "features"

    def reader_settings(self, dataset: Mapping[str, Any]) -> dict[str, Any] | None:
        return super().reader_settings(dataset) if dataset.get("modality") == self.name else None

    def strip(self, reader: FeatureReader, typical_seconds: float) -> View:
        return FeatureStrip(reader=reader)
