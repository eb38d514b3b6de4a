"""How each column of a recording's files is read, in words."""

from collections.abc import Sequence

from actionbench.datamodules.imu.formats import Readings
from actionbench.datamodules.imu.header import CHANNELS, Channel
from actionbench.datamodules.imu.joining import unit_of
from actionbench.datamodules.imu.settings import SensorSettings
from actionbench.datamodules.imu.units import spelt

READINGS = {"a": "acceleration", "g": "rotation", "m": "magnetic field", "v": "gravity"}


def describe_columns(file: Readings, settings: SensorSettings) -> list[tuple[str, str]]:
    """Each heading and its meaning. Those that play no part come last, together."""
    if not file.header:
        return []
    described, unread = [], []
    if not file.clock:
        described.append(("(no clock)", f"rows at {file.conventions.rate or settings.rate:g} Hz"))
    for place, heading in enumerate(file.header.headings):
        channel = file.header.channels.get(place)
        if file.clock and heading == file.clock.heading:
            described.append((heading, f"the clock, {file.clock.about}"))
        elif channel and (settings.has_gyroscope or channel.name[0] != "g"):
            described.append((heading, _meaning(file, channel, settings)))
        elif heading:
            unread.append(heading)
    return described + [(_listed(unread), "not read")] * bool(unread)


def _meaning(file: Readings, channel: Channel, settings: SensorSettings) -> str:
    kind, axis = channel.name[0], channel.name[1]
    meaning = f"{READINGS[kind]} {axis}" + f" of {file.sensors[channel.sensor]}" * (len(settings.sensors) > 1)
    if kind == "m":
        return meaning
    if kind == "v":
        return f"{meaning}, added where the acceleration lacks it"
    unit, source = unit_of(file, channel.sensor, CHANNELS.index(channel.name), settings)
    return f"{meaning}, in {spelt(unit)} by {source}" if unit else f"{meaning}, in no known unit"


def _listed(headings: Sequence[str], most: int = 6) -> str:
    return ", ".join(headings[:most]) + f" and {len(headings) - most} more" * (len(headings) > most)
