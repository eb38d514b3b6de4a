"""What a file's name says: which take it is of, which body-worn sensor, and which kind of reading."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache

ACCELEROMETER = "acc|accl|accel|acceleration|accelerometer"
GYROSCOPE = "gyr|gyro|gyros|gyroscope"
MAGNETOMETER = "mag|magn|magnet|magnetometer|magnetic field"
WITHOUT_GRAVITY = f"(?:linear|lin|user|free) ?(?:{ACCELEROMETER})"
# What x-io's programs, phyphox, Sensor Logger and MetaBase save beside the inertial readings.
OTHERS = (
    "activity|altitude|ambient light|analogue|annotation|auxserial|barometer|battery|battery temp|bluetooth.*"
    "|brightness|button|cal batt and therm|commands?|compass|date time|earth|errors?|euler"
    "|euler angles|heart rate|humidity|illuminance|light|location|magnitudes|matrix|metadata|microphone|network"
    "|notification|orientation|pedometer|pressure|proximity|quaternion|raw batt and therm|registers"
    "|rotation matrix|rssi|serial accessory|study metadata|tags|temperature|wi ?fi"
)
BEST, USUAL, LAST_RESORT = range(3)
# Each kind, and how gladly its file is read where two hold the same readings. The first that fits counts.
KINDS = [
    ("a", BEST, f"total ?(?:{ACCELEROMETER})"),
    ("a", LAST_RESORT, f"{WITHOUT_GRAVITY}|(?:{ACCELEROMETER}) uncalibrated|high g ?accelerometer"),
    ("a", LAST_RESORT, "^wrist motion$|^headphone$"),
    ("g", LAST_RESORT, f"(?:{GYROSCOPE}) uncalibrated"),
    ("m", LAST_RESORT, f"(?:{MAGNETOMETER}) uncalibrated"),
    ("other", LAST_RESORT, "^watch .*|^linear$|earth acceleration|raw inertial and mag"),
    ("a", USUAL, f"cal inertial and mag|inertial|imu|^sensors$|^raw data$|{ACCELEROMETER}"),
    ("g", USUAL, GYROSCOPE),
    ("m", USUAL, MAGNETOMETER),
    ("v", USUAL, "gravity"),
    ("other", LAST_RESORT, "|".join(sorted(OTHERS.split("|"), key=len, reverse=True))),
]
PATTERNS = [(kind, rank, re.compile(f"(?<![a-z])(?:{words})(?![a-z])")) for kind, rank, words in KINDS]
RATE = re.compile(r"\d+(?:\.\d+)? ?Hz", re.IGNORECASE)
SERIAL_NUMBER = re.compile(r"(?<![^\W_])(?=\d*[A-F])(?:[\dA-F]{8}|[\dA-F]{2}(?:[-:]?[\dA-F]{2}){5})(?![^\W_])")
MOMENT = re.compile(r"(20\d\d)-?(\d\d)-?(\d\d)[T_ -](\d\d)[-.:]?(\d\d)[-.:]?(\d\d)(?:[._]\d{3}(?!\d))?")


@dataclass(frozen=True)
class Name:
    take: str  # What is left without the words for the rest.
    sensor: str = ""  # Only where the dataset has several.
    second: int = 0  # When that sensor was started, since each names its file by its own start.
    kind: str = ""  # A channel's letter, or "other".
    rank: int = USUAL


def words_of(text: str) -> str:
    """`LinearAcceleration_2` becomes `linear acceleration 2`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", text).casefold()))


@lru_cache(2**16)
def parse_name(stem: str, sensors: tuple[str, ...] = ()) -> Name:
    text = words_of(RATE.sub(" ", stem))
    sensor, second = "", 0
    if len(sensors) > 1:
        shared = words_of(SERIAL_NUMBER.sub(" ", MOMENT.sub(" ", RATE.sub(" ", stem))))
        for name in sorted(sensors, key=len, reverse=True):
            rest, count = re.subn(rf"\b{words_of(name).replace(' ', ' ?')}\b", " ", shared, count=1)
            if count:
                sensor, second, text = name, _second(stem), words_of(rest)
                break
    for kind, rank, pattern in PATTERNS:
        rest, count = pattern.subn(" ", text)
        if count:
            return Name(words_of(rest), sensor, second, kind, rank)
    return Name(text, sensor, second)


def _second(stem: str) -> int:
    if moment := MOMENT.search(stem):
        with suppress(ValueError):
            return int(datetime.strptime("".join(moment.groups()), "%Y%m%d%H%M%S").replace(tzinfo=UTC).timestamp())
    return 0
