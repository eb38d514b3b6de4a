"""What a table says above its header, and what its maker's manual says where it is silent."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from actionbench.datamodules.imu.units import plain

# As in `OutputRate:,60Hz` and `// Update Rate: 100.0Hz`.
STATED_RATE = re.compile(
    r"\W*(?:(?:output|update|sample|sampling|data)[ _]?)?(?:rate|freq|frequency)[\W_]*(?:hz\W*)?"
    r"(\d+(?:\.\d+|,\d+(?= ?hz))?) ?(?:hz)?\W*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Conventions:
    rate: float | None = None
    vendor: str = ""
    units: Mapping[str, str] = field(default_factory=dict)  # By kind of reading. The user's settings count first.
    ticks: str = "us"  # Of Xsens's SampleTimeFine.
    may_lack_gravity: bool = False


def conventions(stem: str, preamble: Sequence[str], headings: Sequence[str]) -> Conventions:
    stated = (STATED_RATE.fullmatch(line[:200]) for line in preamble)
    rates = {float(match[1].replace(",", ".")) for match in stated if match} - {0}
    rate = rates.pop() if len(rates) == 1 else None
    names, starts = set(map(plain, headings)), tuple(line.strip('" ').casefold() for line in preamble)
    if "secondselapsed" in names:
        units = {"g": "rad/s"} | ({} if stem == "Headphone" else {"a": "m/s2"})  # That file may mix g and m/s2.
        return Conventions(rate, "Sensor Logger", units, may_lack_gravity=stem.endswith("Accelerometer"))
    if "sampletimefine" not in names:
        return Conventions(rate)
    if any(start.startswith("//") for start in starts):
        return Conventions(rate, "Xsens MT Manager", {"a": "m/s2", "g": "rad/s"}, ticks="100us")
    if any(start.startswith(("sep=", "devicetag")) for start in starts):
        return Conventions(rate, "Xsens DOT", {"a": "m/s2", "g": "deg/s"})
    return Conventions(rate, "Xsens", {"a": "m/s2"})  # Its programs differ in the unit of rotation.
