"""Wearable sensors as a modality."""

from collections.abc import Mapping
from typing import Any

from actionbench.datamodules.base.modality import Modality
from actionbench.datamodules.base.view import View
from actionbench.datamodules.imu.previews import SensorAnimation, SignalStrip
from actionbench.datamodules.imu.reader import ImuReader


class Imu(Modality):
    name = "imu"
    reader_type = ImuReader
    sheet = "signals"

    def reader_settings(self, dataset: Mapping[str, Any]) -> dict[str, Any] | None:
        return super().reader_settings(dataset) if dataset.get("sensors") else None

    def strip(self, reader: ImuReader, typical_seconds: float) -> View:
        return SignalStrip(reader=reader, typical_seconds=typical_seconds)

    def animation(self, reader: ImuReader) -> View:
        return SensorAnimation(reader=reader)
