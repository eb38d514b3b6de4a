"""Wearable sensors as a modality."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from actionbench.datamodules.base.modality import Modality
from actionbench.datamodules.base.view import View
from actionbench.datamodules.imu.previews import SensorAnimation, SignalStrip
from actionbench.datamodules.imu.reader import ImuReader

TYPICAL_RATE = 100  # Stands in until the files have told theirs.


class Imu(Modality):
    name = "imu"
    reader_type = ImuReader
    sheet = "signals"

    def reader_settings(self, dataset: Mapping[str, Any]) -> dict[str, Any] | None:
        unknown_rate = {} if "rate" in dataset else {"rate": TYPICAL_RATE, "needs_clock": True}
        return super().reader_settings({**dataset, **unknown_rate}) if dataset.get("sensors") else None

    def transfer_reader(self, trained_with: Any, target: Any) -> ImuReader:
        return replace(target, rate=trained_with.rate) if target.needs_clock else target

    def strip(self, reader: ImuReader, typical_seconds: float) -> View:
        return SignalStrip(reader=reader, typical_seconds=typical_seconds)

    def animation(self, reader: ImuReader) -> View | None:
        return None if reader.lacks_gravity else SensorAnimation(reader=reader)
