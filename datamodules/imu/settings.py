"""The settings that say how a dataset's sensor files are read."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

UNIT_SETTINGS = {"a": "acceleration_unit", "g": "rotation_unit"}  # By kind of reading.


@dataclass(frozen=True)
class SensorSettings:
    """Those that are None by default stay out of a record's name until they are set.

    Attributes:
        sensors: The names of the body-worn sensors.
        rate: What every recording is resampled to, and the rate of one that neither has times nor states a rate.
        acceleration_unit: Of columns that state none.
        rotation_unit: The same. With "none", all rotation reads as zero.
        time_unit: Of a clock that states none.
        longest_gap: Seconds. Shorter ones are bridged.
        align: How the files of one recording are joined: by their shared clock, as by default, or at their starts.
        sort_rows: Whether to sort rows by time even where the clock may have started again.
        needs_clock: The user gave no rate, so a file must tell its own.
        lacks_gravity: The dataset's acceleration has had gravity taken out.
    """

    sensors: tuple[str, ...]
    rate: Annotated[float, Field(gt=0, le=1e4)]
    acceleration_unit: Literal["m/s2", "g"] | None = None
    rotation_unit: Literal["rad/s", "deg/s", "none"] | None = None
    time_unit: Literal["s", "ms", "us", "ns"] = "s"
    longest_gap: Annotated[float, Field(gt=0)] = 0.5
    align: Literal["clock", "start"] | None = None
    sort_rows: bool | None = None
    needs_clock: bool | None = None
    lacks_gravity: bool | None = None

    @property
    def has_gyroscope(self) -> bool:
        return self.rotation_unit != "none"

    def unit_of(self, kind: str) -> str | None:
        return self.rotation_unit if kind == "g" else self.acceleration_unit
